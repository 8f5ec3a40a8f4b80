"""The page in a browser. What it has decided is read from the table that it saves."""

import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect
from support.commands import answer
from support.palette import COLOURS, MODEL, write_classes, write_colour, write_texture

from bcn_mm import audit
from bcn_mm.formats import read_dataset

pytestmark = pytest.mark.needs("browser")

ODD = '=<img src=x onerror="document.title=1">, &'
# Each misplaced clip, with the folder in which it belongs.
WRONG = {
    "red/é, 1.avi": ODD,
    "red/w2.mp4": "green",
    "green/w3.mp4": "red",
    "green/w4.mp4": ODD,
    f"{ODD}/w5.mp4": "red",
    f"{ODD}/w6.mp4": "green",
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = write_classes(tmp_path_factory.mktemp("clips"), 12)
    (root / "blue").rename(root / ODD)
    for number, (name, label) in enumerate(WRONG.items(), 1):
        write_colour(root / name, "blue" if label == ODD else label, shade=-4 * number)
    return root


@pytest.fixture(autouse=True)
def clips(original, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(original, tmp_path / "clips")


def review(page, data="clips", out="out", **options):
    """Audits, opens the page, and returns the names on its cards."""
    audit(data, out=out, **{"model": MODEL, "titles": False} | options)
    page.goto(Path(out, "audit.html").absolute().as_uri())
    return page.locator(".clip .name").all_text_contents()


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def card(page, name):
    return page.get_by_role("article", name=name, exact=True)


def click(scope, text):
    scope.get_by_role("button", name=text, exact=True).click()


def save(page, folder="downloads"):
    with page.expect_download() as download:
        click(page, "Save corrected table")
    download.value.save_as(path := Path(folder, download.value.suggested_filename))
    return path


def load(page, path):
    with page.expect_file_chooser() as chooser:
        click(page, "Load…")
    chooser.value.set_files(path)
    expect(page.locator("#message")).to_contain_text(Path(path).name)
    return page.locator("#message").inner_text()


def changes(page):
    """How the saved table differs from the folders: each such clip's label, or None if it is left out."""
    table, root = read_dataset(save(page), "corpus"), Path("clips").resolve()
    saved = {Path(video): table.classes[label] for video, label in table.clips[["video", "label"]].to_numpy()}
    files = list(root.glob("*/*"))
    assert set(saved) <= set(files)
    return {str(file.relative_to(root)): saved.get(file) for file in files if saved.get(file) != file.parent.name}


def accepted(names):
    return {name: WRONG[name] for name in names}


def has_status(page, text):
    expect(page.get_by_role("status")).to_have_text(text)


def test_the_keys_lead_to_a_table_that_the_reader_takes_and_text_stays_text(page):
    names = review(page)
    assert set(names) == set(WRONG)
    assert changes(page) == {}
    press(page, "aaakkrx")
    page.reload()
    has_status(page, "1 accepted, 1 rejected, 1 left out, 3 undecided.")
    assert changes(page) == accepted(names[:1]) | {names[2]: None}
    with page.expect_download() as download:
        press(page, "s")
    labels = pd.read_csv(download.value.path())["query"]
    assert (set(labels), page.title()) == ({"red", "green", f"'{ODD}"}, "Label audit")


def test_decisions_outlast_a_new_clip_a_renamed_one_and_a_moved_folder(page, clips):
    names = review(page)
    press(page, "aaaaaa")
    write_colour(clips / "green/00.mp4", "green", shade=-30)
    (clips / "red/w2.mp4").rename(clips / "red/renamed.mp4")
    clips.rename("moved")
    review(page, "moved", "other")
    has_status(page, "6 accepted, 0 rejected, 0 left out, 0 undecided.")
    Path("moved").rename(clips)
    review(page)
    assert changes(page) == {name.replace("w2", "renamed"): label for name, label in accepted(names).items()}


def test_another_clip_under_the_same_name_has_no_decision(page, clips):
    review(page)
    press(page, "xxxxxx")
    write_colour(clips / "red/w2.mp4", "green", shade=-35)
    review(page)
    assert changes(page) == dict.fromkeys(set(WRONG) - {"red/w2.mp4"})


def test_a_clip_that_another_model_does_not_doubt_keeps_its_decision(page, clips):
    names = review(page)
    press(page, "ax")
    files = sorted(clips.glob("*/*"))
    agreeing = pd.get_dummies([file.parent.name for file in files]).to_numpy(np.float32)
    np.savez("agreeing.npz", ids=[str(file.relative_to(clips)) for file in files], features=agreeing)
    assert set(review(page, model="agreeing.npz")) == set(names[:2])
    expect(page.get_by_text("The evidence agrees with every label.")).to_be_visible()
    assert changes(page) == accepted(names[:1]) | {names[1]: None}
    click(card(page, names[1]), "Clear")
    assert changes(page) == accepted(names[:1])


def test_two_tabs_add_up(page):
    names = review(page)
    (other := page.context.new_page()).goto(page.url)
    press(page, "aaaaa")
    click(card(other, names[5]), "Reject")
    for tab in (page, other):
        has_status(tab, "5 accepted, 1 rejected, 0 left out, 0 undecided.")
        assert changes(tab) == accepted(names[:5])


def test_going_back_after_a_rerun_leaves_each_tick_on_its_clip(page, clips):
    names = review(page)
    click(card(page, names[0]), "Accept")
    click(card(page, names[1]), "Leave out")
    page.goto(Path("clips").absolute().as_uri())
    write_colour(clips / "green/00.mp4", "red", shade=1)
    audit("clips", model=MODEL, out="out")
    page.go_back()
    ticked = page.locator(".actions [aria-pressed=true]")
    ticks = ticked.evaluate_all("all => all.map(one => [one.closest('.clip').ariaLabel, one.textContent])")
    assert dict(ticks) == {names[0]: "Accept", names[1]: "Leave out"}
    page.reload()
    assert changes(page) == accepted(names[:1]) | {names[1]: None}


@pytest.mark.parametrize("key", ["j", "a"])
@pytest.mark.parametrize("by_mouse", [False, True])
def test_after_a_class_is_chosen_a_key_does_its_job(page, key, by_mouse):
    names = review(page)
    first = card(page, names[0])
    (third,) = {"red", "green", ODD} - {WRONG[names[0]], Path(names[0]).parent.name}
    if by_mouse:
        click(first, "Class…")
        page.get_by_role("option", name=third).click()
    else:
        press(page, ["c", *third[:3], "Enter"])
    press(page, key)
    expect(card(page, names[1])).to_be_focused()
    expect(first.locator(".outcome")).to_have_text(f"Saved as {third}")
    expect(first.get_by_role("heading")).to_contain_text(f"→ {third}")
    assert changes(page) == {names[0]: third}


def test_undo_takes_back_the_last_decision_by_key_and_by_mouse(page):
    names = review(page)
    press(page, "jxkkau")
    expect(card(page, names[0])).to_be_focused()
    assert changes(page) == {names[1]: None}
    click(card(page, names[1]), "Accept")
    click(page, "Undo")
    assert changes(page) == {names[1]: None}
    click(page, "Undo")
    assert changes(page) == {}


def test_scrolling_decides_nothing_and_no_key_decides_a_card_out_of_sight(page):
    page.set_viewport_size({"width": 400, "height": 600})
    names = review(page)
    click(card(page, names[0]), "Accept")
    top = page.evaluate("scrollY")
    press(page, ["ArrowDown", "ArrowDown"])
    page.wait_for_function(f"scrollY > {top}")
    card(page, names[4]).scroll_into_view_if_needed()
    press(page, "x")
    assert changes(page) == accepted(names[:1])


def test_the_filter_takes_letters_and_the_keys_then_keep_to_what_it_shows(page):
    review(page)
    press(page, ["f", *"red/", "Enter", *"xxx"])
    assert changes(page) == dict.fromkeys(["red/é, 1.avi", "red/w2.mp4"])


def test_a_browser_that_stores_nothing_says_so_and_still_saves(page):
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('full'); }")
    names = review(page)
    press(page, "a")
    expect(page.get_by_role("alert")).to_contain_text("does not store your decisions")
    assert changes(page) == accepted(names[:1])


def test_a_moved_folder_plays_an_avi_without_the_clips_and_its_table_finds_them(page, clips, tmp_path):
    audit("clips", model=MODEL, out="out")
    Path("sent/far/away").mkdir(parents=True)
    page.goto(Path("out").rename("sent/the audit #1").absolute().joinpath("audit.html").as_uri())
    moved = clips.rename(tmp_path / "sent/far/away/videos")
    for name in ("red/w2.mp4", "red/é, 1.avi"):
        player = card(page, name).locator(".player")
        if player.get_attribute("aria-pressed") == "false":
            player.click()
        page.wait_for_function("document.querySelector('video').currentTime > 0")
        assert player.locator("img").evaluate("image => image.naturalWidth") == 16
    assert page.locator("video").count() == 1
    shown = np.asarray(Image.open(io.BytesIO(player.locator("video").screenshot())).convert("RGB"))
    assert shown[len(shown) // 2, shown.shape[1] // 2] == pytest.approx(np.subtract(COLOURS["blue"], 4), abs=12)

    assert not read_dataset(save(page), "corpus").found().any()
    assert read_dataset(save(page, moved), "corpus").found().all()
    page.get_by_label("the clips lie in").fill(str(moved))
    assert read_dataset(save(page), "corpus").found().all()


def test_duplicates_and_unreadable_files_are_decided(page, clips):
    write_texture(clips / "red/texture.mp4", 0)
    write_texture(clips / "green/texture.webm", 0)
    for name in ("red/00.mp4", "red/000.mp4"):
        shutil.copyfile(clips / "red/0.mp4", clips / name)
    shutil.copyfile(clips / "red/w2.mp4", clips / "red/w22.mp4")
    for name in ("red/bad.mp4", "red/worse.mp4"):
        (clips / name).touch()
    review(page)
    groups = [group.locator(".name").all_text_contents() for group in page.locator(".group").all()]
    assert groups == [
        ["green/texture.webm", "red/texture.mp4"],
        ["red/0.mp4", "red/00.mp4", "red/000.mp4"],
        ["red/w2.mp4", "red/w22.mp4"],
    ]
    expect(card(page, "red/w22.mp4").first).to_contain_text("Has the same bytes as red/w2.mp4")
    card(page, "red/00.mp4").focus()
    press(page, "a")
    click(page, "Keep the first wherever the labels agree")
    click(card(page, "red/bad.mp4"), "Keep")
    click(page, "Leave out the undecided ones")
    left_out = dict.fromkeys(["red/0.mp4", "red/000.mp4", "red/w22.mp4", "red/worse.mp4"])
    assert changes(page) == left_out
    # Once the user has deleted those, the copies that were kept do not take over their decisions.
    for name in left_out:
        (clips / name).unlink()
    review(page, copies=False)
    assert changes(page) == {}
    expect(page.get_by_text("Not searched, because of --no-copies.")).to_be_visible()


def saved_by_a_colleague(browser, data="clips"):
    """The table, and the clips that it accepts, rejects and leaves out."""
    with browser.new_context() as profile:
        names = review(theirs := profile.new_page(), data, "theirs")
        press(theirs, "arx")
        return save(theirs, "mail"), names[:3]


@pytest.mark.parametrize("way", ["page", "command", "spreadsheet"])
def test_a_colleague_takes_over_on_another_machine(page, browser, clips, way):
    path, names = saved_by_a_colleague(browser, clips.rename("their clips"))
    Path("their clips").rename(clips)
    write_colour(clips / "green/new.mp4", "green", shade=-30)
    if way == "spreadsheet":
        rows = pd.read_csv(path, keep_default_na=False)
        rows[::-1].to_csv(path, sep=";", index=False, lineterminator="\r\n")
    review(page, decisions=path if way == "command" else None)
    if way != "command":
        assert "corrected.csv: 3." in load(page, path)
    has_status(page, "1 accepted, 1 rejected, 1 left out, 3 undecided.")
    assert changes(page) == accepted(names[:1]) | {names[2]: None}


def test_a_review_goes_on_from_the_corrected_table_itself(page, browser):
    path, names = saved_by_a_colleague(browser)
    review(page, path)
    has_status(page, "0 accepted, 2 rejected, 0 left out, 3 undecided.")
    found, _ = answer("audit", "clips", "--model", MODEL, "--decisions", save(page))
    decided = {clip["clip"].removeprefix("clips/"): clip["decision"] for clip in found if clip["decision"]}
    assert decided == dict(zip(names, ["accepted", "rejected", "left out"], strict=True))


def test_a_loaded_table_never_replaces_a_decision_unseen(page, browser):
    path, names = saved_by_a_colleague(browser)
    review(page)
    press(page, "x")
    assert "Yours that they replace: 1." in load(page, path)
    click(page, "Undo")
    assert changes(page) == {names[0]: None}
    review(page, decisions=path)
    assert changes(page) == {names[0]: None, names[2]: None}
    click(page, "Take the table's")
    assert changes(page) == accepted(names[:1]) | {names[2]: None}


@pytest.mark.parametrize("way", ["page", "command"])
def test_a_table_of_the_last_release_with_a_column_added(page, clips, way):
    rows = [(file, file.parent.name, "train", "") for file in clips.glob("*/*") if file.stem not in ("w2", "w3")]
    rows.append((clips / "red/w2.mp4", "green", "train", "=ask Zoë"))
    text = pd.DataFrame(rows, columns=["video", "query", "split_1", "Remark"]).to_csv(index=False)
    Path("old.csv").write_text(text.replace("é", "e\N{COMBINING ACUTE ACCENT}"))  # as a Mac may name the file
    review(page, decisions="old.csv" if way == "command" else None)
    if way == "page":
        load(page, "old.csv")
        page.reload()
    assert changes(page) == {"red/w2.mp4": "green", "green/w3.mp4": None}
    remarks = pd.read_csv(save(page), index_col="video")["Remark"].dropna()
    assert remarks.to_dict() == {str(clips / "red/w2.mp4"): "'=ask Zoë"}


def test_a_file_that_is_no_such_table_changes_nothing(page, clips):
    review(page)
    marked = f"video,query,audit_decision,audit_unlisted\n{clips}/red/w2.mp4,green,accepted,\n{clips}/red/0.mp4,red"
    causes = {
        b"a,b\n1,2\n": "does not name the columns video and query",
        b"video,query\n/a/b.mp4,red\n": "lists none of these clips",
        b"video,query\n\xe9,red\n": "no CSV file in UTF-8",
        f"{marked},maybe,\n".encode(): 'in row 3, audit_decision is "maybe"',
        f"{marked},,[[1]]\n".encode(): "in row 3, audit_unlisted is not as the page wrote it",
        marked.encode(): "row 3 has 2 cells",
    }
    for number, (content, cause) in enumerate(causes.items()):
        Path(f"{number}.csv").write_bytes(content)
        assert cause in load(page, f"{number}.csv")
    assert changes(page) == {}


@pytest.mark.parametrize("name", ["listing.csv", "metadata.csv"])
def test_the_saved_table_keeps_titles_sections_and_the_users_own_columns(page, name):
    rows = []
    for number in range(12):
        write_colour(Path(f"own/{number}.mp4"), "red", "blue", shade=3 * number)
        rows.append([f"{number}.mp4", "red", "0.0", "1.0", '"a",\nb', "-5", "007"])
        rows.append([f"{number}.mp4", "blue", "1.0", "2.0", "", "", f"{number}; é"])
    rows.append(["0.mp4", "red", "1.0", "2.0", "", "", ""])
    header = ["file_name", "Label", "start", "end", "title", "Offset", "Seen by"]
    pd.DataFrame(rows, columns=header).to_csv(f"own/{name}", index=False)
    assert review(page, "own" if name == "metadata.csv" else f"own/{name}")[0] == "0.mp4, 1 s to 2 s"
    press(page, "a")
    with save(page).open(encoding="utf-8-sig", newline="") as file:
        saved = [[Path(row["video"]).name, row["query"], *map(row.get, header[2:])] for row in csv.DictReader(file)]
    assert saved == rows[:-1]
    # The clip's second row is gone, but not the decision on it.
    ranking = audit(f"own/{name}", model=MODEL, titles=False, decisions="downloads/corrected.csv").ranking
    assert ranking["decision"].tolist() == ["accepted"] + [""] * 24
