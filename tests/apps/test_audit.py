import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score
from support.commands import answer
from support.palette import MODEL, noisy_features, write_classes, write_colour, write_listing, write_texture

from bcn_mm import audit
from bcn_mm.core.errors import InputError

TRUE = np.arange(600) % 6
WRONG = np.random.default_rng(0).permutation(600) < 120
LABELS = np.where(WRONG, (TRUE + np.random.default_rng(1).integers(1, 6, 600)) % 6, TRUE)
ODD = '=<img src=x onerror="document.title=1">, &'


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def audited(*options):
    found, _ = answer("audit", "corpus.csv", "--model", "a.npz", *options)
    assert [clip["score"] for clip in found] == sorted((clip["score"] for clip in found), reverse=True)
    return pd.DataFrame(found, [int(clip["clip"].removesuffix(".mp4")) for clip in found]).sort_index()


def test_planted_flips_are_flagged_and_mended(tmp_path):
    np.savez("a.npz", ids=write_listing(tmp_path, LABELS), features=noisy_features(TRUE, 0.25))
    found = audited()
    assert found["label"].tolist() == [f"class {label}" for label in LABELS]
    assert (found["flagged"] != WRONG).sum() < 12
    assert (found["suggested"] == [f"class {label}" for label in TRUE])[WRONG].mean() > 0.95
    # A score is a probability.
    assert found["score"].sum() == pytest.approx(120, abs=12)


@pytest.mark.parametrize("noise", [0.1, 0.6, 100])
def test_right_labels_are_left_alone_however_weak_the_features(tmp_path, noise):
    np.savez("a.npz", ids=write_listing(tmp_path, TRUE), features=noisy_features(TRUE, noise))
    assert audited()["flagged"].sum() <= 6


def test_titles_add_what_the_pictures_lack(tmp_path, text_model):
    words = np.array(["ball", "bat", "crane", "disc", "ring", "triangle"])
    titles = np.where(np.arange(600) % 7, words[TRUE], "")
    np.savez("a.npz", ids=write_listing(tmp_path, LABELS, title=titles), features=noisy_features(TRUE, 1))
    with_titles, without = audited("--text-model", text_model), audited("--no-titles")
    assert average_precision_score(WRONG, without["score"]) < 0.6
    assert average_precision_score(WRONG, with_titles["score"]) > 0.85
    assert (with_titles["by_title"] == "").tolist() == (titles == "").tolist()


def test_clips_of_one_source_do_not_vouch_for_each_other(tmp_path):
    """Ten clips of one video, all under the same wrong label."""
    labels, groups = np.append(TRUE, [1] * 10), [*range(600), *[600] * 10]
    features = np.concatenate([noisy_features(TRUE, 0.2), noisy_features([0], 0.2, seed=5).repeat(10, axis=0)])
    np.savez("a.npz", ids=write_listing(tmp_path, labels, source_group=groups), features=features)
    found = audited()
    assert set(found["score"].nlargest(10).index) == set(range(600, 610))
    assert set(found["suggested"][600:]) == {"class 0"}


@pytest.fixture
def clips():
    """Three of the clips lie in the wrong folder."""
    root = write_classes(Path("clips/train"), 12).parent
    (root / "train/blue").rename(root / "train" / ODD)
    for name, colour in {"train/red/é, 1.mp4": "blue", "train/red/x.mp4": "green", "val/green/y.mp4": "red"}.items():
        write_colour(root / name, colour, shade=-8)
    (root / "train/red/bad.mp4").touch()
    return root


def test_duplicates_and_unreadable_files_are_listed_and_nothing_is_changed(clips):
    write_texture(clips / "train/red/texture.mp4", 0)
    write_texture(clips / "train/green/texture.webm", 0)
    shutil.copyfile(clips / "train/red/0.mp4", clips / "train/red/00.mp4")
    write_colour(clips / "train/lone/0.mp4", "red", "green")
    before = {path: path.stat().st_mtime_ns for path in clips.rglob("*")}
    found, noted = answer("audit", clips, "--model", MODEL, "--out", "out")
    assert {path: path.stat().st_mtime_ns for path in clips.rglob("*")} == before
    assert {clip["clip"] for clip in found} == {str(path) for path in before if path.is_file() and path.stem != "bad"}
    assert found[-1] == {"clip": "clips/train/lone/0.mp4", "label": "lone", "suggested": "lone"} | {
        "score": 0,
        "flagged": False,
    }
    assert pd.read_csv("out/duplicates.csv").to_numpy().tolist() == [
        ["clips/train/red/texture.mp4", "red", "clips/train/green/texture.webm", "green", "looks the same"],
        ["clips/train/red/00.mp4", "red", "clips/train/red/0.mp4", "red", "same bytes"],
    ]
    assert pd.read_csv("out/unreadable.csv").to_numpy().tolist() == [["clips/train/red/bad.mp4", "empty file"]]
    assert f"'{ODD}" in pd.read_csv("out/audit.csv")["label"].tolist()
    assert "Pairs of duplicates: 2. Unreadable: 1." in noted


def test_a_search_for_copies_that_was_not_made_is_not_reported_as_empty(clips):
    assert "Pairs of duplicates: not searched." in answer("audit", clips, "--model", MODEL, "--no-copies")[1]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("/a/b.mp4,red,,", "old.csv: lists none of these clips"),
        ("/a/train/red/0.mp4,red,maybe,", "audit_decision is 'maybe'"),
        ("/a/train/red/0.mp4,red,,[[1]]", "audit_unlisted is not as the page wrote it"),
    ],
)
def test_a_bad_table_of_decisions_is_refused_before_any_work(clips, row, cause):
    Path("old.csv").write_text(f"video,query,audit_decision,audit_unlisted\n{row}\n")
    with pytest.raises(InputError, match=cause):
        audit(clips, model="no such model", decisions="old.csv", out="out")
    assert not Path("out").exists()
