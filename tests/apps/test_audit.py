import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from sklearn.metrics import average_precision_score
from support.commands import answer
from support.needs import find_browser
from support.palette import MODEL, noisy_features, write_classes, write_colour, write_listing, write_texture

from bcn_mm.formats import read_dataset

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


@pytest.fixture
def page():
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=find_browser(), args=["--disable-gpu"])
        yield browser.new_context(offline=True).new_page()
        browser.close()


def saved_table(page, press):
    with page.expect_download() as download:
        press()
    download.value.save_as(path := Path("elsewhere", download.value.suggested_filename))
    table = read_dataset(path, "corpus")
    rows = zip(table.clips["video"], table.clips["label"], table.clips["split_1"], strict=True)
    return {os.path.relpath(video, "clips"): (table.classes[label], part) for video, label, part in rows}


@pytest.mark.needs("browser")
def test_the_page_leads_by_keyboard_to_a_table_that_the_reader_takes(clips, page):
    found, _ = answer("audit", clips, "--model", MODEL, "--out", "out")
    doubtful = [(os.path.relpath(clip["clip"], clips), clip["suggested"]) for clip in found if clip["flagged"]]
    assert dict(doubtful) == {"train/red/é, 1.mp4": ODD, "train/red/x.mp4": "green", "val/green/y.mp4": "red"}
    errors = []
    page.on("pageerror", errors.append)
    page.goto(Path("out/audit.html").absolute().as_uri())
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [48] * 3
    expected = {str(path.relative_to(clips)): (path.parent.name, path.parts[1]) for path in clips.rglob("*.mp4")}
    assert saved_table(page, lambda: page.keyboard.press("s")) == expected

    for key in "aaakkrjx":
        page.keyboard.press(key)
    page.reload()
    assert page.get_by_role("status").inner_text() == "1 accepted, 1 rejected, 1 left out, 0 undecided."
    _, (accepted, suggestion), (left_out, _) = doubtful
    expected[accepted] = suggestion, expected[accepted][1]
    del expected[left_out]
    assert saved_table(page, page.get_by_role("button").click) == expected

    # Another class than the suggested one, from the list.
    classes = page.get_by_role("combobox").first
    classes.focus()
    classes.select_option(label=ODD if doubtful[0][1] != ODD else "green")
    assert saved_table(page, page.get_by_role("button").click)[doubtful[0][0]][0] in {ODD, "green"} - {doubtful[0][1]}
    assert (errors, page.title()) == ([], "Label audit")


@pytest.mark.needs("browser")
def test_the_saved_table_keeps_titles_and_sections(page):
    rows = []
    for number in range(12):
        write_colour(Path(f"{number}.mp4"), "red", "blue", shade=3 * number)
        rows += [(f"{number}.mp4", "red", 0, 1, '-"a",\nb'), (f"{number}.mp4", "blue", 1, 2, "")]
    rows.append(("0.mp4", "red", 1, 2, ""))
    pd.DataFrame(rows, columns=["video", "query", "start", "end", "title"]).to_csv("corpus.csv", index=False)
    found, _ = answer("audit", "corpus.csv", "--model", MODEL, "--no-titles", "--out", "out")
    assert [found[0][name] for name in ("clip", "start", "label", "suggested")] == ["0.mp4", 1, "red", "blue"]
    page.goto(Path("out/audit.html").absolute().as_uri())
    page.get_by_label("Accept", exact=True).first.check()
    saved_table(page, page.get_by_role("button").click)
    clips = read_dataset("elsewhere/corrected.csv", "corpus").clips
    assert clips[["start", "end", "title"]].to_numpy().tolist() == [list(row[2:]) for row in rows[:-1]]
