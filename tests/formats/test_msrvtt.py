import json

import pandas as pd
import pytest

from bcn_mm.core.errors import InputError
from bcn_mm.formats import read_dataset
from bcn_mm.formats.captions import read_collection


def test_a_word_finds_by_four_captions_and_is_judged_by_the_others(tmp_path):
    # One level down, since the 1k-A lists are also looked for in the folders beside it.
    (folder := tmp_path / "msrvtt").mkdir()
    captions = {
        "video0": ["two Dogs run", "a car", "a carpet", "a cat", "a dog barks", "a car", "a horse"],
        "video1": ["some water", "a", "b", "c"],
    }
    videos = [{"video_id": name, "category": 1, "url": "watch?v=same", "split": "train"} for name in captions]
    sentences = [{"video_id": name, "caption": text} for name, texts in captions.items() for text in texts]
    (folder / "videodatainfo.json").write_text(json.dumps({"videos": videos, "sentences": sentences}))
    table = read_dataset(folder, "msrvtt_search")
    found = [(table.classes[row.label], row.id, row.title, row.right) for row in table.clips.itertuples()]
    assert found == [
        ("car", "video0", "two Dogs run", False),  # its only other mention is a repeat
        ("cat", "video0", "two Dogs run", False),
        ("dog", "video0", "two Dogs run", True),
        ("water", "video1", "some water", False),
    ]
    assert set(table.clips["group"]) == {"same"}
    (folder / "category.txt").write_text("music\t0\nsports\t1\nTotal\t1\n")
    with pytest.raises(InputError, match="line 3: expected a category's name and a new number"):
        read_dataset(folder, "msrvtt")
    with pytest.raises(InputError, match=r"no MSRVTT_JSFUSION_test\.csv here or in a folder beside"):
        read_collection(folder, "msrvtt_1ka", "test")


def test_the_real_categories_are_those_of_the_corpus_table(shared_data):
    table, listed = (
        read_dataset(shared_data / "msrvtt_stills", "msrvtt"),
        pd.read_csv(shared_data / "msrvtt_stills/corpus.csv"),
    )
    assert (len(table), table.sources().nunique()) == (4827, 3872)
    labels = table.clips.set_index("video")["label"][listed["video"]]
    assert [table.classes[label] for label in labels] == listed["query"].tolist()


def test_the_real_1ka_split(shared_data):
    train, val = (read_collection(shared_data / "msrvtt_stills", "msrvtt_1ka", part) for part in ("train", "val"))
    test = read_collection(shared_data / "msrvtt", "msrvtt_1ka", "test")
    assert (len(test.videos), len(test.captions)) == (1000, 1000)
    # 476 of the stills are test clips.
    assert len(train.videos) + len(val.videos) == len({*train.ids, *val.ids} - {*test.ids}) == 4827 - 476
