"""Seeded property tests: what is written is what is read, and damage is never anything but a named error."""

import csv
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support.videos import frame_numbers, write_awkward, write_numbered

from bcn_mm.core.errors import InputError
from bcn_mm.core.spreadsheet import write_csv
from bcn_mm.formats import read_dataset
from bcn_mm.formats.columns import map_columns, save_columns
from bcn_mm.formats.feature_store import FeatureStore, write_store
from bcn_mm.formats.folders import read_loose_videos
from bcn_mm.formats.packed import read_pack, write_pack
from bcn_mm.formats.tables import read_table
from bcn_mm.formats.trecvid import read_qrels, read_run, write_run
from bcn_mm.formats.yovo import write_yovo
from bcn_mm.video import Segment
from bcn_mm.video.pack import PackSettings

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
TRAPS = [
    "NA",
    "null",
    "007",
    "1e3",
    "=1+1",
    "'=1",
    "-",
    '"',
    ",",
    ";",
    "|",
    "\r",
    "\n",
    "\u2028",
    "\\",
    " ",
    "🐈",
    "<&>",
]
letters = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
texts = st.lists(st.sampled_from(TRAPS) | st.text(letters, max_size=3), max_size=4).map("".join)
titles = st.lists(texts.map(str.strip), min_size=1, max_size=5)
edits = st.lists(st.tuples(st.integers(0, 2**16), st.integers(0, 40), st.binary(max_size=4)), min_size=1, max_size=3)


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def damaged(data, changes):
    for position, removed, added in changes:
        place = position % (len(data) + 1)
        data = data[:place] + added + data[place + removed :]
    return data


def corpus_of(titles):
    return pd.DataFrame({"video": [f"v{n}" for n in range(len(titles))], "query": "q", "title": titles})


@seeded
@given(titles, st.sampled_from(",;|"), st.sampled_from(["utf-8", "utf-8-sig"]), st.booleans())
def test_titles_survive_any_csv_dialect(titles, separator, encoding, quote_all):
    titles = [title.lstrip("'").strip() for title in titles]  # the reader drops a spreadsheet's guard
    with scratch() as folder:
        options = {"sep": separator, "encoding": encoding, "lineterminator": "\r\n", "index": False}
        corpus_of(titles).to_csv(folder / "corpus.csv", quoting=int(quote_all), **options)
        assert read_dataset(folder, "corpus").clips["title"].tolist() == titles


@seeded
@given(titles)
@example(["a\rb"])
def test_our_csv_holds_no_formula_and_reads_back(titles):
    with scratch() as folder:
        write_csv(folder / "t.csv", corpus_of(titles))
        with (folder / "t.csv").open(encoding="utf-8", newline="") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(tuple("=+-@"))]
        assert read_table(folder / "t.csv", ["video", "title"])["title"].tolist() == titles


@seeded
@given(st.lists(texts.map(lambda text: " ".join(text.split())), min_size=1, max_size=5))
def test_yovo_lists_read_back(titles):
    titles = [title.lstrip("\ufeff") for title in titles]
    with scratch() as folder:
        write_yovo(folder, "web", ["q"], corpus_of(titles).assign(start=0.0, end=1.5, label=0))
        assert read_dataset(folder, "yovo").clips["title"].tolist() == titles


@seeded
@given(st.lists(texts, min_size=2), st.integers(0, 1))
def test_stored_columns_read_back(cells, skipped):
    table = pd.DataFrame({"text": pd.array(cells, "string[pyarrow]"), "number": range(len(cells))})[skipped:]
    with scratch() as folder:
        stored = map_columns(folder, save_columns(table, folder))
        assert stored.to_dict("list") == {"text": cells[skipped:], "number": list(range(skipped, len(cells)))}


@seeded
@given(
    st.lists(texts.filter(bool), min_size=3, max_size=3, unique=True),
    arrays("f4", (3, 2), elements=st.floats(-9, 9, width=32)),
)
def test_a_feature_store_finds_each_ids_row(ids, values):
    with scratch() as folder:
        write_store(folder, [(ids[:1], values[:1]), (ids[1:], values[1:])], {})
        store = FeatureStore(folder)
        np.testing.assert_array_equal(store.read(store.rows_of(ids[::-1])), values[::-1])


@seeded
@given(st.lists(texts.map(str.strip).filter(bool), min_size=1, max_size=4), st.sampled_from(["run.xml", "run.txt"]))
@example(["a\x01"], "run.xml")
def test_a_run_reads_back_or_is_refused(shots, name):
    with scratch() as folder:
        try:
            write_run(folder / name, {"1701": [(shot, -rank) for rank, shot in enumerate(shots)]}, tag="team")
        except InputError:
            assert not all(shot.isprintable() and " " not in shot for shot in shots)
            assert not list(folder.iterdir())
        else:
            assert [shot for shot, _ in read_run(folder / name)["1701"]] == shots


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packed")
    videos = [write_numbered(folder / f"{count}.mp4", count) for count in (23, 40)]
    write_pack(read_loose_videos(videos), folder / "pack", PackSettings(gop=5))
    return read_pack(folder / "pack")


@seeded
@given(st.integers(0, 1), st.lists(st.integers(0, 22), min_size=1, max_size=12))
def test_any_frames_of_a_pack_are_the_ones_asked_for(packed, row, indices):
    assert frame_numbers(packed.clip(row).read(indices)) == indices


@pytest.fixture(scope="module")
def whole_files(tmp_path_factory):
    folder, table = tmp_path_factory.mktemp("whole"), corpus_of(["a, b", "c"]).assign(start=[1, 2])
    table.to_csv(folder / "t.csv")
    table.to_excel(folder / "t.xlsx")
    table.to_parquet(folder / "t.parquet")
    (folder / "train.txt").write_text("a b.mp4 0\nc.mp4 1\n")
    (folder / "k.csv").write_text("label,youtube_id,time_start,time_end,split\nx,a,1,11,val\ny,b,2,12,val\n")
    (folder / "t.qrels").write_text("1701 0 shot1_1 1 1\n1701 0 shot1_2 2 -1\n")
    for name in ("h264.mp4", "vp9.webm", "mpeg4.avi", "animation.gif"):
        write_awkward(folder / name)
    return {path.name: path.read_bytes() for path in folder.iterdir()}


READERS = {
    **dict.fromkeys(["t.csv", "t.xlsx", "t.parquet"], lambda path: len(read_dataset(path, "corpus"))),
    **dict.fromkeys(["h264.mp4", "vp9.webm", "mpeg4.avi", "animation.gif"], lambda path: Segment(path).check()),
    "train.txt": lambda path: len(read_dataset(path, "list")),
    "k.csv": lambda path: len(read_dataset(path, "kinetics")),
    "t.qrels": lambda path: len(read_qrels(path)),
}


@pytest.mark.parametrize("name", READERS)
@seeded
@given(edits, st.booleans())
def test_a_damaged_file_is_read_or_named(whole_files, name, changes, same_length):
    changes = [(position, len(added) if same_length else removed, added) for position, removed, added in changes]
    with scratch() as folder:
        (folder / name).write_bytes(damaged(whole_files[name], changes))
        try:
            assert READERS[name](folder / name) > 0
        except InputError as error:
            assert str(folder) in str(error)
