import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.browsing import playing
from support.palette import MODEL, write_classes, write_colour, write_listing

from bcn_mm import compare
from bcn_mm.apps.compare import mistakes

ODD = "<i>'red'&\"co\""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def found():
    """The colours tell the classes, but for two blue clips and a green one among the red. The names tell all."""
    write_classes(Path("clips"), 8)
    write_colour(Path("clips/red/<blue>.avi"), "blue", shade=-9, seconds=2)
    write_colour(Path("clips/red/blue.mp4"), "blue", shade=-18)
    write_colour(Path("clips/red/green.mp4"), "green", shade=-9)
    Path("clips/red/bad.mp4").touch()
    Path("clips/red").rename(Path("clips", ODD))
    paths = sorted(Path("clips").glob("*/*"))
    np.savez("names.npz", ids=list(map(str, paths)), features=pd.get_dummies([p.parent for p in paths], dtype=float))
    return compared()


def compared():
    return compare("clips", [MODEL, "names.npz"], protocol="knn", folds=8, copies=False, out="out", cache="cache")


def column(table, number):
    return table.locator(f"tbody tr:visible td:nth-child({number})").all_inner_texts()


def test_the_files_have_each_class_s_gap_and_each_skipped_clip(found):
    assert pd.read_csv("out/classes.csv")["Gap"].tolist() == pytest.approx([-300 / 11, 0, 0], abs=1e-3)
    assert pd.read_csv("out/skipped.csv").to_numpy().tolist() == [[f"{ODD}/bad.mp4", "unreadable", "empty file"]]


def test_previews_are_made_once_and_the_commonest_confusion_has_them_first(found, monkeypatch, capsys):
    assert len(list(Path("out/compare-previews").glob("*.mp4"))) == 3
    capsys.readouterr()
    monkeypatch.setattr(mistakes, "MOST_PREVIEWS", 2)
    compared()
    assert "Making previews" not in capsys.readouterr().err
    page = Path("out/compare.html").read_text()
    assert [f'/{name}" aria-pressed' in page for name in ("&lt;blue&gt;.avi", "blue.mp4", "green.mp4")] == [1, 1, 0]


@pytest.mark.needs("browser")
def test_a_confusion_opens_its_clips_by_keyboard_and_mouse_wherever_the_folder_lies(found, page):
    shutil.rmtree("clips")
    page.goto((Path("out").rename("sent on") / "compare.html").absolute().as_uri())
    page.get_by_text("1 clips are left out, since they cannot be read", exact=True).click()
    shown = page.locator("main").inner_text()
    assert str(found).splitlines()[3] in shown
    assert f"{ODD}/bad.mp4: empty file" in shown

    page.get_by_role("button", name="Show clips").first.press("Enter")
    assert page.locator("#chosen").inner_text() == f"{ODD}, taken for blue by {MODEL}"
    names = [text.splitlines()[0] for text in page.locator("figcaption").all_inner_texts()]
    assert sorted(names) == [f"{ODD}/<blue>.avi", f"{ODD}/blue.mp4"]
    assert playing(page)[1] == "blue"
    page.keyboard.press("Escape")
    page.locator("video").wait_for(state="detached")
    assert page.evaluate("document.activeElement.textContent") == "Show clips"

    page.get_by_title(f"{ODD} taken for green").click()
    assert (page.locator("figure").count(), playing(page)) == (1, (pytest.approx(1, abs=0.1), "green"))
    page.get_by_role("button", name="Close").click()

    classes = page.locator("#classes")
    classes.get_by_role("button", name="Gap").click()
    assert column(classes, 5) == ["+0.0", "+0.0", "-27.3"]
    classes.get_by_role("button", name="Gap").press("Enter")
    assert column(classes, 5) == ["-27.3", "+0.0", "+0.0"]
    classes.get_by_role("button", name="Clips").click()
    assert column(classes, 2) == ["11", "8", "8"]


@pytest.mark.needs("browser")
def test_with_many_classes_every_confusion_is_in_the_list_and_in_its_place_in_the_matrix(tmp_path, page):
    """Each class's test clip has the features of the next class."""
    labels = np.tile(np.arange(40), 2)
    ids = write_listing(tmp_path, [f"{label:02}" for label in labels], split=np.repeat(["train", "val"], 40))
    shown = (labels + np.repeat([0, 1], 40)) % 40
    np.savez("a.npz", ids=ids, features=np.eye(40)[shown] + np.random.default_rng(0).normal(0, 0.01, (80, 40)))
    compare("corpus.csv", "a.npz", out="out", cache="cache")
    page.goto(Path("out/compare.html").absolute().as_uri())
    listing = page.locator("[data-model] .sortable")
    assert len(column(listing, 1)) == 15
    page.get_by_label("List all 40 confusions").check()
    assert column(listing, 2) == [f"class {(label + 1) % 40:02}" for label in range(40)]

    for label, guess in (("class 38", "class 39"), ("class 39", "class 00")):
        cell = page.get_by_title(f"{label} taken for {guess}")
        cell.click()
        assert "its file is not at hand" in page.locator("figure").inner_text()
        page.keyboard.press("Escape")
        heading = page.get_by_role("columnheader", name=guess)
        assert cell.bounding_box()["x"] == pytest.approx(heading.bounding_box()["x"], abs=1)
