"""No source is on both sides of a split or of a fold, and every output says what was left out."""

import html
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.commands import answer, invoke
from support.palette import COLOURS, MODEL, write_classes, write_colour, write_listing

from bcn_mm.evaluation.benchmark import run_protocol
from bcn_mm.evaluation.settings import Benchmark
from bcn_mm.reporting.notes import coverage


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_leaky_split():
    """Sixty sources with a clip on each side and sixty that only train, under a model that knows only the source."""
    sources = np.r_[np.arange(120), np.arange(60)]
    columns = {"split_1": ["train"] * 120 + ["test"] * 60, "source_group": [f"s{source}" for source in sources]}
    rng = np.random.default_rng(0)
    features = rng.normal(size=(120, 256))[sources] + 0.01 * rng.normal(size=(180, 256))
    np.savez("source.npz", ids=write_listing(Path(), sources % 3, **columns), features=features)


def test_the_leaking_training_clips_are_left_out_and_every_output_counts_them():
    write_leaky_split()
    found, _ = answer("compare", "corpus.csv", "source.npz", "--out", "out")
    assert (found["trained"], found["scored"], found["counts"]["leaking"]) == (60, 60, 60)
    assert found["rows"][0]["low"] < 100 / 3 < found["rows"][0]["high"]
    sentence = "60 clips are left out of training"
    assert sentence in invoke("compare", "corpus.csv", "source.npz", "--cache", "cache").stdout
    assert all(sentence in Path("out", name).read_text() for name in ("compare.html", "compare.md", "models.tex"))
    counts = pd.read_csv("out/counts.csv")
    assert counts["Count"][counts["Clips"].str.startswith("left out of training")].tolist() == [60]


def test_a_benchmark_keeps_its_test_side_and_its_record_counts_the_leak(tmp_path):
    write_leaky_split()
    record = run_protocol("linear", "source.npz", "own", Benchmark("corpus.csv", "corpus"))
    record.save(tmp_path / "record.json")
    (split,) = type(record).load(tmp_path / "record.json").splits
    assert (split.trained, split.leaking, split.listed, split.scored) == (60, 60, 60, 60)
    assert split.top1 < 50
    assert "60 training clips left out" in coverage(record)


@pytest.mark.parametrize("way", ["searched", "--no-copies", "no videos"])
def test_a_flat_clip_that_is_copied_to_most_of_its_class_stays_in_one_fold(way, monkeypatch):
    from bcn_mm.evaluation.protocols.on_features import Linear

    names, originals = [], []
    for label, colour in enumerate(COLOURS):
        for number in range(9):
            names.append(f"{colour}/{number}.mp4")
            originals.append(9 * label + min(number, 3))
            if way != "no videos":
                write_colour(Path(names[-1]), colour, shade=5 * min(number, 3))
    pd.DataFrame({"video": names, "query": np.repeat(list(COLOURS), 9)}).to_csv("corpus.csv", index=False)
    np.savez("random.npz", ids=names, features=np.random.default_rng(0).normal(size=(27, 64))[originals])
    likeness, fit = [], Linear.scores
    monkeypatch.setattr(
        Linear,
        "scores",
        lambda self, train, labels, test: likeness.append((train @ test.T).max()) or fit(self, train, labels, test),
    )
    found, _ = answer("compare", "corpus.csv", "random.npz", *[way] * way.startswith("--"))
    assert (found["scored"], found["counts"]["copies"]) == (27, 15)
    assert max(likeness) < 0.9


def test_a_model_with_one_vector_a_class_makes_no_copies():
    labels = np.arange(30) % 3
    centres = np.random.default_rng(0).normal(size=(3, 8))
    np.savez("faultless.npz", ids=write_listing(Path(), labels), features=centres[labels])
    found, _ = answer("compare", "corpus.csv", "faultless.npz")
    assert (found["rows"][0]["top1"], found["counts"]["copies"]) == (100, 0)


@pytest.mark.parametrize("folds", [[], ["--folds", 2]])
def test_the_page_carries_all_that_the_terminal_says(folds):
    write_classes(Path("clips/train"), 3)
    write_colour(Path("clips/val/blue/0.mp4"), "blue", shade=-20)
    write_colour(Path("clips/val/new/0.mp4"), "red", "blue")
    shutil.copytree("clips/train/red", "clips/val/red", ignore=shutil.ignore_patterns("[12].mp4"))
    Path("clips/val/red/bad.mp4").write_text("<html>")
    Path("clips/train/red/strange.xyzzy").touch()
    done = invoke("compare", "clips", MODEL, "--out", "out", "--cache", "cache", *folds)
    progress = re.compile(r".* \(\d+\)|Wrote .*")
    said = [line.strip() for line in done.stderr.splitlines() if not progress.fullmatch(line)]
    expected = ["Skipped 1 clips in 1 classes"] if folds else ["1 of 9 training clips", "have no training clip"]
    for words in ("1 videos are copies", "Skipped 1 of 13 videos", "strange.xyzzy", *expected):
        assert any(words in line for line in said)
    page = html.unescape(Path("out/compare.html").read_text())
    introduction, _, *counts = done.stdout.splitlines()
    assert [line for line in (*said, introduction, *counts) if line not in page] == []
    assert ("on the val side" in introduction) == (not folds)
