import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.commands import answer, invoke
from support.palette import COLOURS, MODEL, Colour, write_classes, write_colour

from bcn_mm import InputError, compare
from bcn_mm.video.encode import write_video

ROWS = "red.mp4,a red wall\ngreen.mp4,green grass\nblue.mp4,the blue sea\nblue.mp4,red and green\n"


class Inverted(Colour):
    def encode_sentences(self, sentences):
        return -super().encode_sentences(sentences)


class Undefined(Colour):
    def encode_sentences(self, sentences):
        return np.full((len(sentences), 3), np.nan)


class Remembering(Colour):
    def has_seen(self, table):
        return (table.clips["id"] == "red.mp4").to_numpy(bool)


@pytest.fixture(autouse=True)
def videos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for colour in COLOURS:
        write_colour(Path(f"{colour}.mp4"), colour)


def table(rows=ROWS, header="video,caption"):
    Path("captions.csv").write_text(f"{header}\n{rows}")
    return "captions.csv"


def ranks(data, **options):
    return compare(data, MODEL, copies=False, **options).ranks[MODEL].tolist()


def test_the_command_gives_recalls_and_counts_what_it_skips():
    Path("bad.mp4").touch()
    data = table(ROWS + "gone.mp4,red\nbad.mp4,red\n./red.mp4,\n")
    found = answer("compare", data, MODEL, "--no-copies", "--out", "out")[0]
    (row,) = found["rows"]
    assert (row["r1"], row["r5"], row["r10"], row["median_rank"], "top1" in row) == (75, 100, 100, 1, False)
    assert [found[count] for count in ("listed", "scored", "listed_videos", "videos")] == [7, 4, 5, 3]
    assert found["counts"] == {"missing": 1, "unreadable": 1, "seen": 0, "copies": 0}
    assert pd.read_csv("out/ranks.csv")[MODEL].tolist() == [1, 1, 1, 3]
    assert "Median rank" in Path("out/compare.html").read_text()
    assert "R@1 75.0 [" in invoke("compare", data, MODEL, "--no-copies", "--out", "out").stdout


@pytest.mark.parametrize(("sources", "verdict"), [(12, "supported"), (3, "inconclusive")])
def test_a_verdict_counts_sources_and_not_captions(sources, verdict):
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    vectors = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)

    class Right(Colour):
        def encode(self, frames):
            return vectors[round((frames[..., 0].mean() - 30) / 16)]

        def encode_sentences(self, sentences):
            return vectors[list(map(int, sentences))]

    class Wrong(Right):
        def encode_sentences(self, sentences):
            return -super().encode_sentences(sentences)

    for number in range(12):
        write_video(Path(f"{number}.mp4"), np.full((2, 16, 16, 3), 30 + 16 * number, np.uint8), rate=2)
    rows = "".join(f"{number}.mp4,{number},source {number % sources}\n" for number in range(12))
    found = compare(table(rows * 5, "video,caption,source_group"), [Right(), Wrong()], copies=False)
    assert found.models[["r1", "median_rank"]].to_numpy().tolist() == [[100, 1], [0, 12]]
    assert found.pairs[["gap", "verdict"]].to_numpy().tolist() == [[100, verdict]]


def test_a_table_with_labels_stays_a_classification_unless_retrieval_is_asked_for():
    write_classes(Path("clips"), 2)
    rows = "".join(f"clips/{colour}/{n}.mp4,{colour},so {colour}\n" for colour in COLOURS for n in range(2))
    data = table(rows, "video,label,caption")
    assert "top1" in compare(data, MODEL, protocol="knn", copies=False).models
    assert sorted(ranks(data, protocol="retrieval")) == [1, 1, 1, 2, 2, 2]


def test_sections_and_sides():
    write_colour(Path("long.mp4"), "red", "blue", seconds=2)
    rows = "long.mp4;0;2;red;test\nlong.mp4;2;4;blue;test\nlong.mp4;2;4;red;test\nred.mp4;;;red;train\n"
    data = table(rows, "Path;Start;End;Sentence;Split")
    assert ranks(data) == [1, 1, 2]
    with pytest.raises(InputError, match="no row whose split is val"):
        ranks(data, part="val")
    with pytest.raises(InputError, match=r"3.*another end"):
        ranks(table("long.mp4,0,2,red\nlong.mp4,0,4,blue\n", "video,start,end,caption"))


def test_msvd_and_msrvtt_are_known_by_their_annotations():
    said = {"red": "red", "green": "blue", "blue": "blue"}
    Path("msvd_test.json").write_text(json.dumps([{"video_id": v, "caption": [text]} for v, text in said.items()][::2]))
    assert ranks(".") == ranks(".", format="msvd") == [1, 1]
    videos = [{"video_id": video, "split": "test", "url": "https://example.org/one"} for video in said]
    sentences = [{"video_id": video, "caption": video} for video in said]
    Path("MSRVTT_data.json").write_text(json.dumps({"videos": videos, "sentences": sentences}))
    found = compare(".", MODEL, format="msrvtt", protocol="retrieval", copies=False)
    assert (found.ranks[MODEL].tolist(), found.captions["source"].nunique()) == ([1, 1, 1], 1)
    Path("MSRVTT_JSFUSION_test.csv").write_text("video_id,sentence\nred,blue\nblue,blue\n")
    assert ranks(".") == ranks(".", format="msrvtt_1ka") == [2, 1]


def test_a_clip_that_one_model_trained_on_is_searched_by_none():
    found = compare(table(), [Inverted(), Remembering()], copies=False)
    assert found.skipped[["clip", "cause"]].to_numpy().tolist() == [["red.mp4", "seen"]]
    assert found.ranks.to_numpy().tolist() == [[2, 1], [2, 1], [1, 2]]


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (ROWS, {"models": "support.palette:Blind"}, "Blind does not encode sentences.*text side"),
        (ROWS, {"models": Undefined()}, "3 finite numbers"),
        (ROWS, {"protocol": "knn"}, "has captions and no labels"),
        (ROWS, {"folds": 3}, "--folds does not go"),
        ("red.mp4,red\n", {}, "two clips or more"),
        ("red.mp4,\nblue.mp4,\n", {}, "has 0 captions"),
        ("red.mp4,red\n,blue\n", {}, "3.*no video"),
    ],
)
def test_a_mistake_is_named(rows, options, message):
    with pytest.raises(InputError, match=message):
        compare(table(rows), **{"models": MODEL, "copies": False} | options)
