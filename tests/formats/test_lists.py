import resource
import subprocess
import sys

import numpy as np
import pytest

from bcn_mm.core.errors import InputError
from bcn_mm.corpus.vocabulary import merge_queries
from bcn_mm.evaluation.benchmark import read_benchmark
from bcn_mm.evaluation.settings import Benchmark
from bcn_mm.formats import read_dataset
from bcn_mm.formats.feature_store import FeatureStore

HEADER = "label,youtube_id,time_start,time_end,split\n"
TWICE = f"{HEADER}air drumming,abcdefghijk,0,10,train\nyoga (hot),abcdefghijk,20,30,train\n"


@pytest.fixture
def read(tmp_path):
    def read(format, name, text, *videos):
        for video in videos:
            (tmp_path / video).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / video).touch()
        (tmp_path / name).write_text(text)
        return read_dataset(tmp_path / name, format)

    return read


@pytest.mark.parametrize(
    "videos",
    [
        ["air_drumming/abcdefghijk.mp4", "yoga_hot/abcdefghijk.mp4"],
        ["train/0/abcdefghijk_000000_000010.mp4", "train/17/abcdefghijk_000020_000030.mp4"],
        ["air drumming/abcdefghijk.mp4.mkv", "abcdefghijk_000020_000030.mp4.webm"],
    ],
)
def test_each_kinetics_row_finds_its_own_file(read, videos):
    assert read("kinetics", "k.csv", TWICE, *videos).clips["video"].tolist() == videos


def test_a_kinetics_row_does_not_take_another_classes_file(read):
    assert read("kinetics", "k.csv", TWICE, "air drumming/abcdefghijk.mp4").found().tolist() == [True, False]


def test_one_file_for_two_sections_is_refused(read):
    with pytest.raises(InputError, match=r"line 3: abcdefghijk\.mp4 may be abcdefghijk_000000_000010 or"):
        read("kinetics", "k.csv", TWICE, "abcdefghijk.mp4")


@pytest.mark.parametrize("line", ["a.mp4 1 3", "a.mp4 1 3 5", "gone.avi\t1\t3", "frames 12 3 5"])
def test_several_labels_are_named(read, line):
    with pytest.raises(InputError, match=r"line 1: \S+ has several labels"):
        read("list", "train.txt", line, "a.mp4", "frames/img_1.jpg")


def test_numbers_in_a_name_are_no_labels(read):
    table = read("list", "train.txt", "take 2.mp4 1\ntake 3 12 0", "take 2.mp4", "take 3/1.jpg", "take/1.jpg")
    assert table.clips[["video", "label"]].to_numpy().tolist() == [["take 2.mp4", 1], ["take 3", 0]]


@pytest.mark.parametrize("names", ["start_time,end_time", "time_start,time_end", "Start (s),End (s)", "begin,stop"])
def test_times_under_other_headings_give_the_section(read, names):
    clip = read("corpus", "c.csv", f"video,query,{names},start_date\na.mp4,q,1.5,4,today").segment(0)
    assert (clip.start, clip.end) == (1.5, 4)


def test_parts_and_groups_under_spaced_headings(read):
    table = read("corpus", "c.csv", "video,query,Split 1,Source Group\na.mp4,q,Validation,g\nb.mp4,q,train,")
    assert table.clips[["split_1", "group"]].to_numpy().tolist() == [["val", "g"], ["train", "b.mp4"]]


@pytest.mark.parametrize("names", ["start_frame,end_frame", "start_ms,end_ms", "start,duration", "start_s,begin"])
def test_times_that_cannot_be_read_are_not_passed_over(read, names):
    with pytest.raises(InputError, match=r"is not read; give sections as start and end|may both be the start"):
        read("corpus", "c.csv", f"video,query,{names}\na.mp4,q,1,4")


@pytest.mark.parametrize(
    ("separator", "times", "seconds"),
    [
        (";", ["2,5", "4"], (2.5, 4)),
        (";", ["2.5", "1.062,5"], (2.5, 1062.5)),
        (";", ["2,5", "1.062"], (2.5, 1062)),
        (";", ["0,25", "1,062"], (0.25, 1.062)),
        (";", ["0.5", "1.062"], (0.5, 1.062)),
        (";", ["999", "1.062,5"], (999, 1062.5)),
        (",", ["1", "1.062"], (1, 1.062)),
        (",", ["2.5", '"1,062"'], (2.5, 1062)),
        ("\t", ["2,5", "4"], (2.5, 4)),
    ],
)
def test_decimal_commas(read, separator, times, seconds):
    text = f"{separator.join(['video', 'query', 'start', 'end'])}\n{separator.join(['a.mp4', 'q', *times])}"
    clip = read("corpus", "c.csv", text).segment(0)
    assert (clip.start, clip.end) == seconds


def test_a_number_that_may_be_either_is_refused(read):
    with pytest.raises(InputError, match=r"line 2: time_start is '1\.062', which may be 1062 or a fraction"):
        read("kinetics", "k.csv", f"{HEADER}yoga,abcdefghijk,1.062,1.072,train".replace(",", ";"))


def test_such_a_number_is_refused_in_a_yovo_list_too(read):
    with pytest.raises(InputError, match="line 2: between semicolons, a point may mark thousands"):
        read("yovo", "x_video.csv", "a;1.5;10;0\nb;1.062;1.072;0\n")


@pytest.mark.parametrize(
    ("fields", "message"), [('"split": "train."', "split is 'train.'"), ('"split": "", "category": Infinity', "whole")]
)
def test_a_strange_msrvtt_entry_is_named(tmp_path, fields, message):
    (tmp_path / "videodatainfo.json").write_text(f'{{"videos": [{{"video_id": "a", {fields}}}], "sentences": []}}')
    with pytest.raises(InputError, match=message):
        read_dataset(tmp_path, "msrvtt")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "label,name\n0,playing guitar\n1,yoga"),
        ("a.csv", "class_id,class_name\n0,playing guitar\n1,yoga"),
        ("a.csv", "id,action\n0,playing guitar\n1,yoga"),
        ("a.tsv", "Class\tWord\nn01440764\tplaying guitar\nn01443537\tyoga"),
        ("a.csv", "query\nplaying guitar\nyoga"),
        ("a.csv", "Label\nplaying guitar\nyoga"),
        ("a.txt", "query\nplaying guitar\nyoga"),
        ("a.txt", "1. playing guitar\n2. yoga"),
        ("a.txt", "1) playing guitar\n2)yoga"),
        ("a.txt", "1. playing guitar\nyoga"),
        ("a.txt", "- playing guitar\n- yoga"),
    ],
)
def test_queries_are_the_names_alone(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert merge_queries([tmp_path / name])["query"].tolist() == ["playing guitar", "yoga"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("format", "name", "start"),
    [
        ("corpus", "c.csv", ""),
        ("corpus", "c.csv", "video,query\n"),
        ("list", "train.txt", ""),
        ("kinetics", "k.csv", HEADER),
        ("yovo", "x_video.csv", "a,0,1,0\n"),
        ("msrvtt", "videodatainfo.json", ""),
    ],
)
def test_three_gigabytes_without_a_line_end_are_refused_within_three_of_memory(tmp_path, format, name, start):
    with (tmp_path / name).open("w") as file:
        file.write(start)
        file.truncate(3 * 10**9)
    path = tmp_path if format in ("kinetics", "msrvtt") else tmp_path / name
    done = subprocess.run(
        [sys.executable, "-c", "from bcn_mm.cli.main import main; main()", "inspect", path, "--format", format],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (3 * 10**9,) * 2),
        capture_output=True,
        text=True,
    )
    assert done.stderr.startswith(f"error: {tmp_path / name}")
    assert "the limit of" in done.stderr


def test_word_vectors_that_are_not_utf_8_are_read_bytewise(tmp_path):
    (tmp_path / "id.txt").write_bytes(b"caf\xe9 no\xa0break \xc3\xa9 dog\n")
    (tmp_path / "shape.txt").write_text("4 1")
    np.arange(4, dtype="<f4").tofile(tmp_path / "feature.bin")
    store = FeatureStore(tmp_path)
    assert store.ids.tolist() == ["café", "no\xa0break", "Ã©", "dog"]
    assert store.read(store.rows_of(["dog"])).tolist() == [[3]]


@pytest.mark.parametrize("format", ["ucf101", "folders"])
def test_a_group_on_both_sides_is_not_trained_on(tmp_path, capsys, format):
    (lists := tmp_path / "ucfTrainTestlist").mkdir()
    (lists / "classInd.txt").write_text("1 Yoga")
    for part, names in {"train": ["g08_c01", "g09_c01"], "test": ["g08_c02", "g01_c01"]}.items():
        (lists / f"{part}list01.txt").write_text("\n".join(f"Yoga/v_Yoga_{name}.avi" for name in names))
        (tmp_path / part / "Yoga").mkdir(parents=True)
        for name in names:
            (tmp_path / part / f"Yoga/v_Yoga_{name}.avi").touch()
    table = read_benchmark(Benchmark(str(tmp_path), format))
    assert [name[-11:-4] for name in table.clips["id"].iloc[table.rows("train")]] == ["g09_c01"]
    assert len(table.held_out()) == 2
    assert "1 of 2 training clips share a source with a test clip" in capsys.readouterr().err


def test_the_official_splits_get_none(shared_data, capsys):
    for name in ("ucf101", "hmdb51"):
        read_benchmark(Benchmark(str(shared_data / name), name))
    assert capsys.readouterr().err == ""
