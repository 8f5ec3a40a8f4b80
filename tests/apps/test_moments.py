import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support.browsing import playing
from support.commands import answer, invoke
from support.palette import COLOURS, MODEL, write_colour
from support.videos import frame_numbers, write_numbered

from bcn_mm import build_index
from bcn_mm.apps.search.cutting import cut_moments
from bcn_mm.apps.search.moments import find_moments
from bcn_mm.core.errors import InputError
from bcn_mm.formats import read_dataset
from bcn_mm.video.probe import duration


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def index():
    write_colour(Path("videos/both ends.avi"), "red", "red", "green", "blue", "red", seconds=2)
    write_colour(Path("videos/=short.mp4"), "red", shade=20, seconds=2)
    write_colour(Path("videos/other.mp4"), "green", "blue", shade=20, seconds=2)
    return build_index("videos", "index", model=MODEL, window=2, cache="cache")


def search(*words):
    hits = json.loads(invoke("search", "index", *words, "--json").stdout)
    return [(hit["id"], hit.get("start"), hit.get("end")) for hit in hits]


def listed(folder="cut"):
    rows = pd.read_csv(Path(folder, "corpus.csv"))
    return [(query, Path(source).name, *times) for _, query, _, source, *times in rows.itertuples(index=False)]


def test_a_thing_at_both_ends_is_two_moments_and_neighbours_are_one(index):
    assert [name for name, _, _ in search("red")] == ["both ends.avi", "=short.mp4", "other.mp4"]
    *ends, short = search("red", "--moments")
    assert (sorted(ends), short) == ([("both ends.avi", 0, 4), ("both ends.avi", 8, 10)], ("=short.mp4", 0, 2))
    assert search("red", "--moments", "--top", 2) == ends
    assert index.search("red", moments=True)["end"].tolist() == [end for _, _, end in (*ends, short)]
    typed = invoke("search", "index", "-i", "--moments", typed="green\n").stdout
    assert [line[8:] for line in typed.splitlines() if line] == [
        "both ends.avi  0:00:04-0:00:06",
        "other.mp4  0:00:00-0:00:02",
    ]


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([0.135, 0.0, 0.105], [(0, 1), (2, 3)]),
        ([0.135, 0.114, 0.105, 0.12, 0.0], [(0, 4)]),
        ([0.101, 0.1, 0.103, 0.1], [(0, 4)]),
        ([-0.05, -0.12, -0.11, -0.06, -0.04], [(3, 5), (0, 1)]),
        ([0.9, None, 0.8, 0.1], [(0, 1), (2, 3)]),  # a window that could not be read
    ],
)
def test_moments_follow_the_scale_of_the_scores(scores, expected):
    starts = np.arange(len(scores))
    windows = pd.DataFrame({"id": "a", "score": scores, "start": starts, "end": starts + 1, "video": "a"}).dropna()
    moments = find_moments(windows, windows["score"].to_numpy(np.float32))
    assert list(zip(moments["start"], moments["end"], strict=True)) == expected


def test_without_top_a_video_gives_all_its_moments():
    write_colour(Path("videos/flicker.mp4"), *["red", "blue"] * 12)
    moments = build_index("videos", "index", model=MODEL, window=1, cache="cache").search("red", moments=True)
    assert sorted(moments["start"]) == list(range(0, 24, 2))


def test_each_search_adds_a_class_to_a_corpus_that_audit_reads(index):
    for colour in ("green", "blue"):
        search(colour, "--moments", "--cut", "cut")
    assert listed() == [
        ("green", "both ends.avi", 4, 6),
        ("green", "other.mp4", 0, 2),
        ("blue", "both ends.avi", 6, 8),
        ("blue", "other.mp4", 2, 4),
    ]
    table = read_dataset(Path("cut").rename("moved"), "corpus")
    for row, label in enumerate(table.clips["label"]):
        pixels = np.stack(list(table.segment(row).pictures())).mean(axis=(1, 2))
        assert pixels.argmax(axis=1).tolist() == [list(COLOURS).index(table.classes[label])] * 4
    assert pd.factorize(table.sources())[0].tolist() == [0, 1, 0, 1]
    answer("audit", "moved/corpus.csv", "--model", MODEL, "--out", "audit")
    assert len(pd.read_csv("audit/audit.csv")) == 4


def test_a_cut_has_just_the_frames_of_its_moment_at_their_pace():
    video = write_numbered(Path("v_Odd_g01_c02.mkv"), size=(47, 65), pixels="yuv444p").absolute()
    Image.new("RGB", (31, 17)).save("picture.png")
    hits = [("a", 1, 1.5, 3.0, video), ("b", 1, np.nan, np.nan, Path("picture.png")), ("c", 1, 0, 1, Path("gone.mp4"))]
    cut_moments(Path("cut"), {"=1+1": pd.DataFrame(hits)})
    table = read_dataset(Path("cut"), "corpus")
    assert (table.classes, table.count_frames().tolist(), table.sources()[0]) == (["=1+1"], [15, 1], "v_Odd_g01")
    assert frame_numbers(table.segment(0).read(range(15))) == list(range(15, 30))
    assert duration(table.segment(0).path) == pytest.approx(1.5)


def test_a_search_again_replaces_its_own_clips_and_no_others(index):
    index.search("blue", cut="cut")
    index.search("red", cut="cut")
    edited = next(Path("cut").glob("_short*"))
    edited.write_bytes(b"mine")
    with pytest.raises(InputError, match="has changed since"):
        index.search("red", cut="cut")
    index.search("red.", top=1, cut="cut")
    assert [query for query, *_ in listed()] == ["blue", "blue", "red."]
    assert (len(list(Path("cut").glob("*.mp4"))), edited.read_bytes()) == (4, b"mine")

    next(Path("cut").glob("other*")).unlink()
    Path("videos").rename("elsewhere")
    before = listed()
    with pytest.raises(InputError, match="no moment could be cut"):
        index.search("red", cut="cut")
    assert listed() == before
    Path("elsewhere").rename("videos")
    index.search("green", top=1, cut="cut")
    assert [query for query, *_ in listed()] == ["blue", "red.", "green"]


def test_topics_are_cut_as_classes_and_make_no_run_of_moments(index):
    Path("topics.txt").write_text("1701 green\n1702 blue\n")
    invoke("search", "index", "--topics", "topics.txt", "--cut", "cut")
    assert [query for query, *_ in listed()] == ["green", "green", "blue", "blue"]
    with pytest.raises(InputError, match="a run lists each video once"):
        invoke("search", "index", "--topics", "topics.txt", "--moments", "--run", "run.txt")


@pytest.mark.needs("browser")
def test_a_hit_in_an_avi_plays_just_its_section_without_the_video(index, page):
    hits = index.search("<b>green", moments=True, html="hits.html")
    assert hits["id"][0] == "both ends.avi"
    Path("videos").rename("elsewhere")
    page.goto(Path("hits.html").absolute().as_uri())
    assert page.locator("h1").inner_text() == "<b>green"
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    seconds, colour = playing(page)
    assert (seconds, colour) == (pytest.approx(2, abs=0.1), "green")
