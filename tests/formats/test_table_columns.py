"""A table's columns under their usual names."""

import datetime

import pandas as pd
import pytest
from support.videos import write_numbered

from bcn_mm.core.errors import InputError
from bcn_mm.corpus.sampling import write_clips
from bcn_mm.corpus.settings import Sampling
from bcn_mm.formats import read_dataset
from bcn_mm.formats.corpus import read_further_columns, read_titles


@pytest.fixture
def read(tmp_path):
    def read(text, name="t.csv"):
        (tmp_path / name).write_text(text)
        return read_dataset(tmp_path / name, "corpus")

    return read


@pytest.mark.parametrize(
    "header", ["file_name,label,split", "Path,Class,Subset", "Video Path,class_name,Split 1", "filename,category,set"]
)
def test_the_usual_names(read, header):
    table = read(f"{header}\na.mp4,dog,Training\nb.mp4,cat,test\nc.mp4,cat,")
    assert table.classes == ["cat", "dog"]
    rows = [["a.mp4", 1, "train"], ["b.mp4", 0, "test"], ["c.mp4", 0, ""]]
    assert table.clips[["video", "label", "split_1"]].to_numpy().tolist() == rows


def test_our_own_names_come_first(read, capsys):
    table = read("file_name,label,split,video,query,split_1\nx.mp4,0,train,a.mp4,cat,test")
    assert (table.classes, *table.clips.loc[0, ["video", "split_1"]]) == (["cat"], "a.mp4", "test")
    assert not capsys.readouterr().err


def test_a_choice_between_two_columns_is_said(read, capsys):
    assert read("video,label,label_name\na.mp4,0,cat").classes == ["cat"]
    assert "'label_name' is read, and not 'label'" in capsys.readouterr().err


def test_every_numbered_split_is_read(read):
    table = read("video,query,split_1,split2\na.mp4,cat,train,test\nb.mp4,cat,test,train")
    assert [table.held_out(split).tolist() for split in table.splits] == [[1], [0]]


@pytest.mark.parametrize("column", ["split", "split_2", "set"])
def test_a_split_of_another_meaning_changes_nothing_and_is_named(read, capsys, column):
    table = read(f"video,query,{column}\na.mp4,bowling,7-10\nb.mp4,bowling,none")
    assert table.digest() == read("video,query\na.mp4,bowling\nb.mp4,bowling").digest()
    assert f"{column!r} is not read as a split" in capsys.readouterr().err


def test_a_split_that_is_partly_understood_is_refused(read):
    with pytest.raises(InputError, match=r"line 3: split is 'holdout', not train, val, test or empty; .* rename it"):
        read("video,query,split\na.mp4,cat,train\nb.mp4,cat,holdout")


def test_titles_alone_are_read_under_the_same_names(tmp_path):
    (tmp_path / "t.csv").write_text("label,Video Title,split\ncat,It sleeps,test")
    table = read_titles(tmp_path / "t.csv")
    assert (table.classes, table.titles().tolist(), table.held_out().tolist()) == (["cat"], ["It sleeps"], [0])


@pytest.mark.parametrize("names", ["start,end_frame", "start_ms,end", "timestamp_start,timestamp_end"])
def test_one_side_of_a_section_is_not_passed_over(read, names):
    with pytest.raises(InputError, match="is not read; give sections as start and end"):
        read(f"video,query,{names}\na.mp4,q,1,4")


@pytest.mark.parametrize(
    ("line", "message"),
    [("{", "not valid JSON"), ("[1]", "expected one JSON object"), ('{"file_name": "b", "label": [1, 2]}', "label is")],
)
def test_a_faulty_json_line_is_named(read, line, message):
    with pytest.raises(InputError, match=f"line 3: {message}"):
        read(f'{{"file_name": "a", "label": 1}}\n\n{line}', "t.jsonl")


def test_half_an_emoji_in_a_json_line_is_replaced(read):
    assert read(r'{"video": "a", "label": 1, "title": "Cats \ud83d"}', "t.jsonl").titles().tolist() == ["Cats ?"]


def test_a_class_number_may_be_written_as_a_fraction(read):
    assert read("video,label\na,3\nb,3.0\nc,30\nd,3.5").clips["label"].tolist() == [0, 0, 2, 1]


def test_a_failed_look_up_is_no_class(read):
    with pytest.raises(InputError, match="line 3: label is a spreadsheet's error"):
        read("video,label\na,cat\nb,#N/A")


def test_clips_keep_the_side_and_the_source_of_their_video(read, tmp_path):
    for name in "abc":
        write_numbered(tmp_path / f"{name}.mp4", 40)
    videos = read("video,query,split,source_group\na.mp4,cat,train,x\nb.mp4,dog,test,y\nc.mp4,dog,test,y")
    write_clips(videos, tmp_path / "clips.csv", Sampling(2, 1, 1))
    clips = read_dataset(tmp_path / "clips.csv", "corpus").clips
    each = [["a.mp4", 0, "train", "x"], ["b.mp4", 1, "test", "y"], ["c.mp4", 1, "test", "y"]]
    assert clips[["video", "label", "split_1", "group"]].to_numpy().tolist() == sorted(each * 2)
    assert clips["start"].tolist() == [0.5, 2.5] * 3


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".jsonl"])
def test_further_columns_keep_their_headings_and_cells(tmp_path, suffix):
    read = {"Path": ["a.mp4", "b.mp4"], "Class": ["x", "y"], "Start (s)": [0, 1], "split_2": ["train", "test"]}
    further = {"Seen By": ["Zoë", ""], "set": ["007", "-8"], "source_group": ["p", "q"], "Day": ["2020-01-02"] * 2}
    rows, path = pd.DataFrame(read | further), tmp_path / f"t{suffix}"
    if suffix == ".jsonl":
        rows.to_json(path, orient="records", lines=True)
    elif suffix == ".parquet":
        rows.assign(Day=datetime.date(2020, 1, 2)).to_parquet(path)
    else:
        (rows.to_csv if suffix == ".csv" else rows.to_excel)(path, index=False)
    assert read_further_columns(path).to_dict("list") == further


@pytest.mark.parametrize("place", ["new/clips", "new", "new/audit"])
def test_a_table_follows_its_clips_folder(tmp_path, place):
    clip = tmp_path / "new/clips/dog/a.mp4"
    clip.parent.mkdir(parents=True)
    clip.touch()
    (tmp_path / place).mkdir(exist_ok=True)
    path, old = tmp_path / place / "t.csv", tmp_path / "old/clips"
    path.write_text(f"video,query,clips_folder\n{old}/cat/absent.mp4,cat,{old}\n{old}/dog/a.mp4,dog,{old}\n")
    assert read_dataset(path, "corpus").segment(1).path == clip
    # Not while the clips are where it says, and never without that column.
    (old / "dog").mkdir(parents=True)
    (old / "dog/a.mp4").touch()
    assert read_dataset(path, "corpus").segment(1).path == old / "dog/a.mp4"
    path.write_text("video,query\n/nowhere/clips/dog/a.mp4,dog\n")
    assert not read_dataset(path, "corpus").found().any()
