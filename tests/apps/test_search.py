import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.special import softmax
from sklearn.preprocessing import normalize
from support.architectures import write_search_model
from support.commands import answer, invoke
from support.palette import COLOURS, MODEL, Colour, write_colour
from support.tiny_models import write_image_model

from bcn_mm.apps.search import build
from bcn_mm.apps.search.build import build_index, window_times
from bcn_mm.apps.search.index import load_index
from bcn_mm.core.errors import InputError
from bcn_mm.encoders import load_encoder
from bcn_mm.retrieval.matching import BANK_SHARE, FRAME_TEMPERATURE


@pytest.fixture(autouse=True)
def videos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Colour, "encoded", 0)
    write_colour(Path("videos/red.mp4"), "red")
    write_colour(Path("videos/deep/green.mp4"), "green")
    write_colour(Path("videos/long.mp4"), "green", "green", "blue", "green", shade=30, seconds=10)


def index(*options):
    return answer("index", "videos", "--out", "index", *options)


def search(query, *options):
    return json.loads(invoke("search", "index", query, "--json", *options).stdout)


def test_a_sentence_a_picture_and_a_clip_find_their_video_and_time():
    Path("videos/bad.mp4").touch()
    assert index("--model", MODEL)[0] == {"listed": 4, "indexed": 3, "left_out": ["bad.mp4"]}
    hits = search("something green")
    assert [hit["id"] for hit in hits] == ["deep/green.mp4", "long.mp4", "red.mp4"]
    assert hits[0] == {"id": "deep/green.mp4", "score": pytest.approx(1, abs=0.01)}
    Image.new("RGB", (31, 17), COLOURS["blue"]).save("my photo.JPG")
    for query in ("blue", "my photo.JPG", "'my photo.JPG' ", write_colour(Path("clip.webm"), "blue")):
        (hit,) = search(query, "--top", 1)
        assert (hit["id"], hit["start"], hit["end"]) == ("long.mp4", 20, 30)
    assert "long.mp4  0:00:20-0:00:30" in invoke("search", "index", "blue", "--html", "page.html").stdout
    assert "long.mp4#t=20" in Path("page.html").read_text()
    with pytest.raises(InputError, match=r"gone\.png: no such file"):
        search("gone.png")


@pytest.mark.parametrize("name", ["IMG_1.HEIC", "a.avif", "a.tiff", "a.bmp", "a.jfif", "panorama.jpg"])
def test_a_picture_of_any_kind_is_searched_by_what_it_shows(name):
    index("--model", MODEL)
    Image.new("RGB", (9000 if "panorama" in name else 64, 48), COLOURS["red"]).save(name)
    assert search(name)[0]["id"] == "red.mp4"


def test_the_name_of_another_file_is_not_searched_as_a_sentence():
    index("--model", MODEL)
    Path("red.dng").touch()
    for name in ("red.dng", "gone/red.svg", "videos/deep"):
        with pytest.raises(InputError, match="not named like a picture or a video"):
            search(name)
    Path("red").mkdir()
    assert [search(sentence)[0]["id"] for sentence in ("red", "red " * 100 + "and/or so.")] == ["red.mp4"] * 2


@pytest.mark.slow
def test_a_second_run_encodes_only_what_changed():
    index("--model", MODEL)
    write_colour(Path("videos/red.mp4"), "blue")
    write_colour(Path("videos/new.mp4"), "red", shade=5)
    Path("videos/deep/green.mp4").rename("videos/moved.mp4")
    Colour.encoded = 0
    # With an empty cache, so that it is the index that remembers.
    done = invoke("index", "videos", "--out", "index", "--cache", "other")
    assert (Colour.encoded, done.stderr.splitlines()[-1]) == (2, "Added 2, updated 1, dropped 1; 1 unchanged.")
    assert [search(colour)[0]["id"] for colour in COLOURS] == ["new.mp4", "moved.mp4", "red.mp4"]
    updated = search("red and blue")
    Path("index").rename("earlier")
    index("--model", MODEL)
    assert search("red and blue") == updated
    assert "Added 0, updated 0, dropped 0; 4 unchanged." in index()[1]


@pytest.mark.slow
def test_a_video_that_breaks_is_dropped_and_one_that_is_mended_is_added():
    index("--model", MODEL)
    Path("videos/red.mp4").write_text("<html>")
    summary, noted = index()
    assert (summary["left_out"], "red.mp4: a web page" in noted, len(search("red"))) == (["red.mp4"], True, 2)
    write_colour(Path("videos/red.mp4"), "red")
    assert index()[0]["indexed"] == 3


def test_python_gets_tables_and_blocks_change_nothing(monkeypatch, capsys):
    Path("videos/bad.mp4").touch()
    shutil.copyfile("videos/red.mp4", "videos/copy of red.mp4")
    whole = build_index("videos", "whole", model=MODEL, cache="cache")
    monkeypatch.setattr(build, "VIDEOS_AT_ONCE", 1)
    built = build_index("videos", "index", model=MODEL, cache="cache")
    assert (built.changes.added, built.changes.left_out) == (4, ["bad.mp4"])
    assert build_index("videos", "index", cache="cache").changes.unchanged == 4
    hits = load_index("index").search("blue")
    assert hits.equals(whole.search("blue"))
    assert hits.iloc[0].tolist() == ["long.mp4", pytest.approx(1, abs=0.1), 20, 30, Path("videos/long.mp4").absolute()]
    features = load_encoder(MODEL).embed("videos", cache="cache")
    assert (len(features), features.loc["videos/red.mp4"].argmax(), capsys.readouterr().out) == (4, 0, "")


def test_a_manifest_that_lacks_a_field_is_named():
    index("--model", MODEL)
    manifest = Path("index/index.json")
    manifest.write_text(manifest.read_text().replace('"root"', '"rot"'))
    with pytest.raises(InputError, match=r"index\.json: is damaged \(root"):
        load_index("index")


def test_other_settings_make_it_anew():
    index("--model", MODEL)
    assert "made anew" in index("--window", 5)[1]
    hit = search("blue")[0]
    assert hit["end"] - hit["start"] == 5


def test_a_model_without_a_text_side_takes_clips_and_is_checked():
    write_image_model(Path("model"), 8)
    index("--model", "model")
    assert search("videos/red.mp4")[0] == {"id": "red.mp4", "score": pytest.approx(1)}
    with pytest.raises(InputError, match="search with a picture or a clip"):
        search("red")
    write_image_model(Path("model"), 12)
    with pytest.raises(InputError, match="was made with other weights"):
        search("videos/red.mp4")


def test_interactive_search_outlives_a_bad_query():
    index("--model", MODEL)
    done = invoke("search", "index", "--interactive", "--json", "--top", 1, typed="red\n\nno.mp4\nit's green\n")
    answers = [[hit["id"] for hit in json.loads(line)] for line in done.stdout.splitlines()]
    assert (done.exit_code, answers) == (0, [["red.mp4"], [], ["deep/green.mp4"]])
    assert "error: no.mp4: no such file" in done.stderr


@pytest.mark.needs("hub")
def test_the_default_model_knows_its_colours():
    Path("videos/long.mp4").unlink()
    index("--views", 1)
    done = invoke("search", "index", "-i", "--json", typed="plain red\nplain green\n")
    assert [json.loads(line)[0]["id"] for line in done.stdout.splitlines()] == ["red.mp4", "deep/green.mp4"]


def test_a_folder_without_a_readable_video_gets_a_message():
    Path("empty").mkdir()
    with pytest.raises(InputError, match="holds no video files"):
        invoke("index", "empty", "--out", "index")
    Path("empty/a.mp4").touch()
    with pytest.raises(InputError, match=r"none of its 1 videos can be read, such as a\.mp4: empty file"):
        invoke("index", "empty", "--out", "index", "--model", MODEL, "--cache", "cache")


def test_windows_cover_a_video():
    assert window_times(24, 10) == [(0, 10), (10, 24)]
    assert window_times(26, 10) == [(0, 10), (10, 20), (20, 26)]
    assert len(window_times(14, 10)) == 1


def test_a_bank_holds_back_the_videos_that_fit_all_its_sentences_and_is_remembered():
    def scores(query, *options):
        return {hit["id"]: hit["score"] for hit in reversed(search(query, *options))}

    index("--model", MODEL)
    plain, by_clip, near_bank = scores("red and green"), scores("videos/red.mp4"), scores("red")
    Path("bank.csv").write_text("caption\n" + "".join(f"red thing {number}\n" for number in range(100)))
    index("--bank", "bank.csv")
    Path("bank.csv").unlink()
    write_colour(Path("videos/new.mp4"), "red")
    index()
    banked = scores("red and green")
    for video in ("red.mp4", "deep/green.mp4"):
        assert banked[video] == pytest.approx(plain[video] - BANK_SHARE * near_bank[video], abs=1e-3)
    assert banked["new.mp4"] == pytest.approx(banked["red.mp4"])
    assert scores("red and green", "--moments")["deep/green.mp4"] == pytest.approx(banked["deep/green.mp4"])
    assert scores("videos/red.mp4")["red.mp4"] == pytest.approx(by_clip["red.mp4"])

    Path("few.txt").write_text("red\nred\ngreen\n")
    with pytest.raises(InputError, match="has 2 distinct sentences"):
        index("--bank", "few.txt")
    with pytest.raises(InputError, match="takes no bank"):
        index("--model", "support.palette:Blind")
    assert scores("red and green") == banked
    index("--bank", "none")
    assert scores("red and green")["red.mp4"] == pytest.approx(plain["red.mp4"])


@pytest.mark.slow
def test_frames_are_weighed_by_the_query():
    write_search_model(Path("model"), "siglip")
    write_colour(Path("videos/both.mp4"), "red", "green")
    index("--model", "model", "--views", 2, "--weigh-frames")
    write_colour(Path("videos/new.mp4"), "blue")
    index()
    encoder = load_encoder("model", views=1)
    frames = normalize(encoder.embed("videos/red.mp4", "videos/deep/green.mp4"))
    (sentence,) = normalize(encoder.encode_sentences(["a dog"]))
    expected = normalize([softmax(frames @ sentence / FRAME_TEMPERATURE) @ frames])[0] @ sentence
    assert abs(expected - normalize([np.mean(frames, axis=0)])[0] @ sentence) > 0.003
    assert {hit["id"]: hit["score"] for hit in search("a dog")}["both.mp4"] == pytest.approx(expected, abs=0.001)
    assert search("videos/new.mp4")[0]["id"] == "new.mp4"
    with pytest.raises(InputError, match="frames cannot be weighed"):
        index("--model", MODEL)
