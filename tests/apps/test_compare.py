import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.commands import answer, invoke
from support.palette import (
    MODEL,
    Colour,
    noisy_features,
    write_classes,
    write_colour,
    write_listing,
    write_texture,
)

from bcn_mm import compare
from bcn_mm.core.errors import InputError
from bcn_mm.evaluation.protocols.on_features import spoken

LABELS = np.arange(400) % 4


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ids(tmp_path):
    return write_listing(tmp_path, LABELS)


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["linear", "knn", "few-shot"])
def test_scale_and_order_change_nothing_and_noise_scores_chance(ids, protocol):
    good, order = noisy_features(LABELS, 0.3), np.random.default_rng(0).permutation(400)
    np.savez("good.npz", ids=ids, features=good)
    np.savez("tiny.npz", ids=ids[order], features=good[order] * 1e-12)
    np.savez("huge.npz", ids=ids, features=good * 1e25)
    np.savez("noise.npz", ids=ids, features=np.random.default_rng(1).normal(size=(400, 500)))
    models = ["noise.npz", "good.npz", "tiny.npz", "huge.npz"]
    found, _ = answer("compare", "corpus.csv", *models, "--protocol", protocol)
    assert (found["listed"], found["scored"], [row["model"] for row in found["rows"]]) == (400, 400, models)
    noise, good, *rescaled = found["rows"]
    assert noise["low"] < 25 < noise["high"] < 70 < good["low"] < good["top1"] < good["high"] < 100
    assert [row["top1"] for row in rescaled] == [good["top1"]] * 2
    assert [pair["verdict"] for pair in found["pairs"]] == ["contradicted"] * 3 + ["inconclusive"] * 3
    first = found["pairs"][0]
    assert (first["a"], first["b"], first["clips_needed"]) == ("noise.npz", "good.npz", None)
    assert first["gap"] == pytest.approx(noise["top1"] - good["top1"])
    assert found["pairs"][-1]["clips_needed"] > 400


def test_a_split_of_the_data_is_kept_and_scored_as_scikit_learn_would(tmp_path):
    from sklearn.preprocessing import normalize
    from sklearn.svm import LinearSVC

    features = noisy_features(LABELS, 0.7)
    np.savez("a.npz", ids=write_listing(tmp_path, LABELS, split_1=["train"] * 300 + ["Val"] * 100), features=features)
    peer = LinearSVC(C=8).fit(normalize(features[:300]), LABELS[:300]).score(normalize(features[300:]), LABELS[300:])
    found, _ = answer("compare", "corpus.csv", "a.npz")
    assert (found["listed"], found["rows"][0]["top1"], found["pairs"]) == (100, pytest.approx(100 * peer), [])
    assert answer("compare", "corpus.csv", "a.npz", "--folds", 2)[0]["scored"] == 400


@pytest.mark.parametrize("twin", ["{}_copy.mp4", "{}.webm", "v_A_g{}_c02.mp4"])
def test_copies_and_clips_of_one_source_stay_on_one_side(twin):
    """Each pair has one random feature, which a nearest neighbour on the other side would give away."""
    ids, rng = [], np.random.default_rng(0)
    for number in range(40):
        folder = Path("clips", "ab"[number % 2])
        original = write_texture(
            folder / (twin.replace("02", "01") if "_g" in twin else "{}.mp4").format(number), number
        )
        if "copy" in twin:
            shutil.copyfile(original, folder / twin.format(number))
        else:
            write_texture(folder / twin.format(number), number + 100 * ("_g" in twin))
        ids += [str(original), str(folder / twin.format(number))]
    np.savez("a.npz", ids=ids, features=rng.normal(size=(40, 64)).repeat(2, axis=0))
    command = ["compare", "clips", "a.npz", "--protocol", "knn"]
    assert answer(*command)[0]["rows"][0]["top1"] < 70
    unsearched = answer(*command, "--no-copies")[0]["rows"][0]["top1"]
    assert unsearched > 80 if "webm" in twin else unsearched < 70


@pytest.mark.parametrize("sides", [False, True])
def test_a_class_of_look_alikes_is_one_source_and_never_scored_on_its_own_copies(sides):
    write_classes(Path("clips/train" if sides else "clips"), 4)
    for number in range(6):
        side = ("val" if number == 5 else "train") if sides else ""
        clip = write_texture(Path("clips", side, "same", f"{number}.mp4"), 0)
        clip.write_bytes(clip.read_bytes() + (8 + number).to_bytes(4) + b"free" + bytes(number))
    found, _ = answer("compare", "clips", MODEL)
    if sides:
        assert (found["trained"], found["counts"]["leaking"], found["rows"][0]["top1"]) == (12, 5, 0)
    else:
        assert (found["scored"], found["counts"]["untestable"], found["counts"]["copies"]) == (12, 6, 5)


def test_broken_videos_and_a_class_of_one_are_counted_skips_for_every_model():
    write_classes(Path("clips"))
    write_colour(Path("clips/lone/0.mp4"), "red", "blue")
    Path("clips/red/bad.mp4").write_text("<html>")
    names = sorted(str(path) for path in Path("clips").rglob("*.mp4"))
    np.savez("all.npz", ids=names, features=np.random.default_rng(0).normal(size=(26, 4)))
    found, noted = answer("compare", "clips", "all.npz", MODEL)
    assert (found["listed"], found["scored"], found["rows"][1]["top1"]) == (26, 24, 100)
    # Wilson's bound for all right is n / (n + t^2), and 24 cross-validated clips count as 12.
    assert found["rows"][1]["low"] == pytest.approx(100 * 12 / (12 + 2.069**2), abs=0.1)
    assert "red/bad.mp4: a web page" in noted
    assert "Skipped 1 clips in 1 classes" in noted


@pytest.mark.parametrize("sides", [False, True])
def test_each_skipped_clip_is_named_with_its_cause(sides):
    write_classes(Path("clips"), 3)
    write_colour(Path("clips/lone/0.mp4"), "red", "blue")
    Path("clips/red/bad.mp4").touch()
    shutil.copyfile("clips/blue/0.mp4", "clips/blue/copy.mp4")
    rows = [(path.as_posix(), path.parent.name) for path in Path("clips").rglob("*.mp4")]
    table = pd.DataFrame([*rows, ("gone.mp4", "red"), ("clips/red/1.mp4", "green")], columns=["video", "query"])
    table["split"] = np.where(table["video"].str.endswith("0.mp4") & sides, "val", "train")
    table.to_csv("corpus.csv", index=False)
    found = compare("corpus.csv", MODEL, protocol="knn", cache="cache", folds=None if sides else 2)
    assert found.skipped.to_numpy().tolist() == [
        ["clips/red/bad.mp4", "unreadable", "empty file"],
        ["clips/blue/copy.mp4", "leaking", ""] if sides else ["clips/lone/0.mp4", "untestable", ""],
        ["clips/red/1.mp4", "several_labels", ""],
        ["gone.mp4", "missing", ""],
    ]


@pytest.mark.parametrize("command", [["compare", "corpus.csv", MODEL], ["audit", "corpus.csv", "--model", MODEL]])
def test_absent_files_are_missing_before_any_work_and_the_copy_is_called_partial(command):
    write_classes(Path("clips"), 4)
    Path("clips/red/bad.mp4").write_text("<html>")
    videos = [*Path("clips").rglob("*.mp4"), *(Path(f"clips/gone/{number}.mp4") for number in range(100))]
    pd.DataFrame({"video": videos, "query": [video.parent.name for video in videos]}).to_csv("corpus.csv", index=False)
    found, noted = answer(*command, "--out", "out")
    assert "it has 13 of its 113 listed videos, in 3 of its 4 classes" in noted.partition("Encoding")[0]
    assert re.findall(r"(?:Checking|Encoding videos with Colour) \((\d+)\)", noted) == ["13"]
    assert "Skipped 1 of 13 videos that cannot be read" in noted
    assert "partial copy" in Path(f"out/{command[0]}.html").read_text()
    if command[0] == "compare":
        assert (found["scored"], found["counts"]["missing"], found["counts"]["unreadable"]) == (12, 100, 1)
    else:
        assert pd.read_csv("out/unreadable.csv")["clip"].tolist() == ["clips/red/bad.mp4"]


def test_zero_shot_reads_the_class_names_and_trains_on_nothing():
    for name, colour in {"DarkRed": "red", "light_blue": "blue", "green": "red"}.items():
        write_colour(Path("clips", name, "0.mp4"), colour, shade=len(name))
    found, _ = answer("compare", "clips", MODEL, "--protocol", "zero-shot", "--prompt", "all {}")
    assert (found["scored"], found["rows"][0]["top1"]) == (3, pytest.approx(200 / 3))
    assert spoken("ApplyEye_Makeup") == "apply eye makeup"
    with pytest.raises(InputError, match="Blind does not encode sentences"):
        invoke("compare", "clips", "support.palette:Blind", "--protocol", "zero_shot")
    with pytest.raises(InputError, match="--shots does not go with the protocol linear"):
        invoke("compare", "clips", MODEL, "--shots", 2)


@pytest.mark.parametrize("command", [["compare", "clips", MODEL], ["audit", "clips", "--model", MODEL]])
def test_data_that_cannot_be_judged_gets_a_message(command):
    def refused(message):
        with pytest.raises(InputError, match=message):
            answer(*command)

    refused("no such file or folder")
    Path("clips").mkdir()
    refused("no videos in class folders")
    Path("clips/a").mkdir()
    Path("clips/a/0.mp4").touch()
    refused("has only the class 'a'")
    shutil.copytree("clips/a", "clips/b")
    refused("none of its 2 videos can be read, such as a/0.mp4: empty file")
    write_colour(Path("clips/a/0.mp4"), "red")
    write_colour(Path("clips/b/0.mp4"), "blue")
    refused("needs two classes or more that each have readable clips from two different videos")


@pytest.mark.slow
@pytest.mark.parametrize("words", [["compare", "clips"], ["audit", "clips", "--model"], ["index", "clips", "--model"]])
def test_ctrl_c_loses_no_feature(monkeypatch, words):
    write_classes(Path("clips"))
    monkeypatch.setattr(Colour, "encoded", 0)
    monkeypatch.setattr(Colour, "stop_at", 10)
    assert invoke(*words, MODEL, "--out", "out", "--cache", "cache").exit_code == 130
    Colour.stop_at = None
    answer(*words, MODEL, "--out", "out")
    assert Colour.encoded == 24


def test_the_files_keep_names_as_text():
    names = {"red": "=1+1", "green": "<b>50%_&", "blue": "a|b"}
    for colour, name in names.items():
        for number in range(3):
            write_colour(Path("clips", name, f"{number}.mp4"), colour, shade=4 * number)
    write_colour(Path("clips/=1+1/wrong.mp4"), "blue", shade=-9)
    answer("compare", "clips", MODEL, MODEL, "--protocol", "knn", "--out", "out")
    classes = pd.read_csv("out/classes.csv")
    assert classes.iloc[:, :2].to_numpy().tolist() == [["<b>50%_&", 3], ["'=1+1", 4], ["a|b", 3]]
    assert classes.iloc[1, 2] == 75
    assert r"\textless{}b\textgreater{}50\%\_\&" in Path("out/classes.tex").read_text()
    assert r"| a\|b | 3 |" in Path("out/compare.md").read_text()
    page = Path("out/compare.html").read_text()
    assert "<b>" not in page
    assert '<td>=1+1</td><td>a|b</td><td class="figure">1</td>' in page
    assert pd.read_csv("out/pairs.csv")["Verdict"].tolist() == ["inconclusive"]


def test_in_python_it_gives_tables_of_an_encoder_object_and_prints_no_result(capsys):
    write_classes(Path("clips"), 5)
    write_colour(Path("clips/red/wrong.mp4"), "blue", shade=-9)
    found = compare("clips", [Colour(), MODEL], protocol="knn", cache="cache")
    assert capsys.readouterr().out == ""
    assert found.models[["model", "top1"]].to_numpy().tolist() == [["Colour", 100 * 15 / 16], [MODEL, 100 * 15 / 16]]
    assert found.classes["Colour"].to_dict() == pytest.approx({"blue": 100, "green": 100, "red": 100 * 5 / 6})
    assert (found.clips.loc["red/wrong.mp4", "label"], found.predictions.loc["red/wrong.mp4", MODEL]) == ("red", "blue")
    assert found.pairs[["gap", "verdict"]].to_numpy().tolist() == [[0, "inconclusive"]]
    assert compare(Path("clips"), MODEL, protocol="knn", cache="cache").pairs.empty


@pytest.mark.parametrize(("name", "value"), [("models", []), ("folds", 1), ("shots", 0), ("views", 0), ("workers", -1)])
def test_in_python_a_number_out_of_range_is_named(name, value):
    with pytest.raises(InputError, match=f"{name} must be at least"):
        compare("clips", **{"models": [MODEL], name: value})
