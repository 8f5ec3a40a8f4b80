"""`compare NAME MODEL --split all`, from no data to the paper's table."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from support.commands import invoke
from support.mirror import serving, tiny_ucf101
from support.palette import MODEL, noisy_features, write_listing

from bcn_mm import InputError, compare

COMMAND = ("compare", "ucf101", MODEL, "--split", "all", "--no-copies", "--workers", 0, "--out", "row")


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serving() as mirror:
        yield mirror


def test_one_command_goes_from_no_data_to_table_5(mirror):
    mirror.files = tiny_ucf101()
    done = invoke(*COMMAND, *mirror.options(), "--json", typed="y\n")
    assert "about 7 GB" in done.stderr.partition("Download it")[0]
    found = json.loads(done.stdout.splitlines()[-1])
    assert [(one["split"], one["top1"]) for one in found["splits"]] == [(1, 100), (2, 100), (3, 50)]
    assert (found["listed"], found["scored"], found["rows"][0]["top1"]) == (9, 6, pytest.approx(250 / 3))
    assert {"approach": "BCN (quoted), linear, YOVO-3M, ResNet-50", "top1": 93.5} in found["published"]

    table = pd.read_csv("row/table5_comparison.csv")
    heading = "Measured: UCF101 (2 of 101 classes, 6 of 11,213 test videos in 3 splits)"
    assert table["Approach"][table[heading].notna()].tolist() == [MODEL]
    assert table["Approach"].str.endswith("(quoted)").equals(table["Published: UCF101"].notna())
    page = Path("row/table5_comparison.md").read_text()
    assert "not from the official archives" in page and f"For {MODEL}, the number of frames a video is 2." in page

    mirror.asked.clear()
    again = invoke(*COMMAND).stdout
    assert heading in again and "not measured here:\n  96.8  R(2+1)D (quoted), supervised, K400" in again
    assert mirror.asked == []


@pytest.mark.parametrize("typed", ["n\n", None])
def test_nothing_is_downloaded_without_a_yes(mirror, typed):
    with pytest.raises(InputError, match="--yes agrees"):
        invoke(*COMMAND, "--mirror", mirror.url, typed=typed)
    with pytest.raises(InputError, match="`bcn-mm get ucf101` downloads it"):
        compare("ucf101", MODEL, split="all")
    assert (mirror.asked, Path("data").exists()) == ([], False)
    with pytest.raises(InputError, match="404"):
        invoke(*COMMAND, "--mirror", mirror.url, "--yes")


def test_the_figure_is_the_mean_of_splits_that_differ_in_size_and_overlap(tmp_path):
    labels, rows = np.arange(120) % 3, np.arange(120)
    features, tests = noisy_features(labels, 0.7), [rows < 20, (rows >= 10) & (rows < 55)]
    sides = {f"split_{number}": np.where(test, "test", "train") for number, test in enumerate(tests, 1)}
    np.savez("a.npz", ids=write_listing(tmp_path, labels, **sides), features=features)
    unit = normalize(features)
    peer = [100 * LinearSVC(C=8).fit(unit[~t], labels[~t]).score(unit[t], labels[t]) for t in tests]
    found = compare("corpus.csv", ["a.npz", "a.npz"], split="all", out="out")
    assert found.splits["top1"].tolist() == pytest.approx(peer * 2)
    assert (found.models["top1"][0], found.scored, found.published) == (pytest.approx(np.mean(peer)), 65, None)
    with pytest.raises(InputError, match="does not go with --folds"):
        compare("corpus.csv", "a.npz", split="all", folds=2)
    write_listing(tmp_path, labels)
    with pytest.raises(InputError, match="a training and a test side"):
        compare("corpus.csv", "a.npz", split="all")
