import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from support.videos import write_numbered

from bcn_mm.core.errors import InputError
from bcn_mm.corpus.sampling import write_clips
from bcn_mm.corpus.settings import Sampling
from bcn_mm.formats import READERS, ClipTable, read_dataset
from bcn_mm.formats.corpus import read_titles

BUILT_IN = ["corpus", "features", "folders", "hmdb51", "kinetics", "list", "msrvtt", "msrvtt_search", "pack"]
BUILT_IN += ["ssv1", "ssv2", "ucf101", "yovo"]


def table_of(root, classes=("a", "b"), **columns):
    cells = {"id": [1, 2], "video": [Path("x"), Path("y")], "label": [0, 1], "split_1": "train", **columns}
    return ClipTable(root, classes, pd.DataFrame({name: cell for name, cell in cells.items() if cell is not None}))


def test_every_built_in_reader_is_found_in_its_module():
    modules = {name: READERS.module_of(name) for name in BUILT_IN}
    assert {name: READERS.find(name).__module__ for name in READERS} == modules
    with pytest.raises(InputError, match=f"choose from {', '.join(BUILT_IN)}, or give your own as module:function"):
        read_dataset(".", "columns")


def read_with(monkeypatch, returned):
    monkeypatch.setattr(sys.modules[__name__], "own_reader", lambda _: returned, raising=False)
    return read_dataset(".", f"{__name__}:own_reader")


def test_a_users_reader_may_return_ordinary_columns(monkeypatch):
    table = read_with(monkeypatch, table_of("data", title=["t", None], end=[None, 2]))
    assert table.clips[["id", "title"]].to_numpy().tolist() == [["1", "t"], ["2", ""]]
    assert (table.segment(1).path, table.segment(0).end, table.segment(1).end) == (Path("data/y"), None, 2)


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (pd.DataFrame(), "a DataFrame, not a ClipTable"),
        (ClipTable(Path(), [], []), "clips are a list"),
        (table_of(".", label=None), "without the column 'label'; it has id, video, split_1"),
        (table_of(".", label=[1, 2]), "the label 2, but its 2 classes count from 0"),
        (table_of(".", label=["a", "b"]), "not all whole numbers"),
        (table_of(".", classes=[0, 1]), "not a list of names"),
        (table_of(".", video=["x", None]), "a clip has no video"),
        (table_of(".", start=["0:01", "0:02"]), "start is not a number"),
        (table_of(".", split_1=["train", "dev"]), "split_1 holds 'dev'"),
        (table_of(".", split_name="train"), "splits are named split_1"),
        (table_of(".").take(slice(0)), "without clips"),
    ],
)
def test_a_faulty_table_from_a_users_reader_is_named(monkeypatch, returned, message):
    with pytest.raises(InputError, match=f"own_reader returned .*{message}"):
        read_with(monkeypatch, returned)


def test_a_corpus_needs_no_titles_until_they_are_asked_for(tmp_path):
    write_numbered(tmp_path / "a.mp4", 40)
    (tmp_path / "corpus.csv").write_text("Video;Query;Titel\na.mp4;kite;A kite\n")
    table = read_dataset(tmp_path, "corpus")
    assert (table.classes, "title" in table.clips) == (["kite"], False)
    write_clips(table, tmp_path / "clips.csv", Sampling(1, 2, 1))
    assert (tmp_path / "clips.csv").read_text() == "video,query,start,end\na.mp4,kite,1.0,3.0\n"
    with pytest.raises(InputError, match=r"missing: title\); the nearest has 'video', 'query', 'titel'"):
        read_titles(tmp_path)


def test_a_tables_state_follows_content_and_sections_but_not_places(tmp_path):
    (tmp_path / "data/y").mkdir(parents=True)
    for name in ("x", "y/1.jpg"):
        (tmp_path / "data" / name).write_text("old")
    roots = tmp_path / "data", shutil.copytree(tmp_path / "data", tmp_path / "copy")
    table, copy = (table_of(root, video=["x", "y"]) for root in roots)
    assert (copy.video_state(), copy.digest()) == (table.video_state(), table.digest())
    states = [table_of(table.root, **{name: [1.0, 2.0]}).video_state() for name in ("start", "end")]
    digests = [table.digest()]
    for name in ("x", "y/1.jpg"):
        (copy.root / name).write_text("new")
        states.append(copy.video_state())
        digests.append(copy.digest())
    assert (len({table.video_state(), *states}), len(set(digests))) == (5, 3)
    assert copy.listing_digest() == table.listing_digest()


def test_the_listing_digest_is_the_one_that_older_checkpoints_hold(tmp_path):
    (tmp_path / "a.mp4").write_text("clip")
    (tmp_path / "corpus.csv").write_text("video,query,title,start\na.mp4,q,t,1\nb.mp4,r,,\n")
    assert (
        read_dataset(tmp_path, "corpus").listing_digest()
        == "53e353174a6c6522e0ee06f76e0562fa39634ddc3952fc543757c66d32771986"
    )
