import json

import pytest
from support.videos import frame_numbers, write_numbered

from bcn_mm.corpus.sampling import uniform_sections
from bcn_mm.corpus.settings import Sampling
from bcn_mm.corpus.vocabulary import merge_queries
from bcn_mm.formats import read_dataset

LISTS = {
    "words.txt": "\ufeffname\r\n4 wheeler\r\n\r\n  Ice   Dancing. \r\nnull\r\niPhone\r\n",
    "ucf.txt": "1 IceDancing\n2 YoYo\n",
    "imagenet.txt": "n01440764 tench, Tinca tinca\nn01443537 goldfish\n",
    "moments.txt": "playing+music,0\nice_dancing,1\n",
    "kinetics.csv": 'Label;youtube_id\n"yo yo";a\nyo yo;b\n',
    "index.json": '{"0": ["n01440764", "tench"]}',
    "ssv2.json": '{"Holding [something]": "0"}',
}


def test_lists_of_every_kind_merge_and_keep_their_sources(tmp_path):
    for name, text in LISTS.items():
        (tmp_path / name).write_bytes(text.encode())
    assert merge_queries(tmp_path / name for name in LISTS).to_numpy().tolist() == [
        ["name", "words.txt"],
        ["4 wheeler", "words.txt"],
        ["ice dancing", "words.txt; ucf.txt; moments.txt"],
        ["null", "words.txt"],
        ["iphone", "words.txt"],
        ["yo yo", "ucf.txt; kinetics.csv"],
        ["tench", "imagenet.txt; index.json"],
        ["goldfish", "imagenet.txt"],
        ["playing music", "moments.txt"],
        ["holding something", "ssv2.json"],
    ]


def test_a_written_vocabulary_holds_no_formula_and_reads_back(run, tmp_path):
    (tmp_path / "words.txt").write_text("=sum(a1)\nkite, red\n")
    run("bcn-mm", "queries", "words.txt", "--out", "queries.csv", cwd=tmp_path)
    assert (tmp_path / "queries.csv").read_text().splitlines()[1] == "'=sum(a1),words.txt"
    assert merge_queries([tmp_path / "queries.csv"])["query"].tolist() == ["=sum(a1)", "kite, red"]


def test_the_real_label_lists(shared_data):
    lists = ("kinetics400/kinetics-400_val.csv", "ucf101/ucfTrainTestlist/classInd.txt")
    assert [len(merge_queries([shared_data / name])) for name in lists] == [400, 101]
    merged = merge_queries(shared_data / name for name in lists).set_index("query")["sources"]
    assert merged["playing guitar"] == "kinetics-400_val.csv; classInd.txt"


@pytest.mark.parametrize(
    ("length", "sections"),
    [
        (90, [(10, 20), (40, 50), (70, 80)]),
        (30, [(0, 10), (10, 20), (20, 30)]),
        (28, [(2, 12), (16, 26)]),
        (11, [(0.5, 10.5)]),
        (4.5, [(0, 4.5)]),
        (1.9, []),
    ],
)
def test_clips_are_spread_evenly_and_never_overlap(length, sections):
    assert uniform_sections(length, Sampling()) == sections


def test_clips_of_local_videos_read_back_as_a_corpus(run, tmp_path):
    write_numbered(tmp_path / "long.mp4", 180)
    write_numbered(tmp_path / "short.webm", 5, codec="libvpx-vp9")
    (tmp_path / "videos.csv").write_text("video,query,title\nlong.mp4,q,-t\nshort.webm,q,t\ngone.mp4,q,t\n")
    done = run("bcn-mm", "clips", "videos.csv", "--out", "out/corpus.csv", "--seconds", 2, "--json", cwd=tmp_path)
    assert [video["reason"] for video in json.loads(done.stdout)["left_out"]] == ["too short", "missing"]
    table = read_dataset(tmp_path / "out", "corpus")
    assert [frame_numbers(table.clip(row).read([0, 19])) for row in range(3)] == [[20, 39], [80, 99], [140, 159]]
    assert set(table.clips["title"]) == {"-t"}
