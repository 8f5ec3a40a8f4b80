"""Folders as people have them: Hugging Face's layouts, the bins of a network drive, and links."""

import os
import unicodedata

import pandas as pd
import pytest

from bcn_mm.core.errors import InputError
from bcn_mm.formats import read_dataset
from bcn_mm.formats.folders import find_videos

PETS = [("cat/1.mp4", "cat", "train"), ("dog/2.mp4", "dog", "train")]


@pytest.fixture
def root(tmp_path):
    return tmp_path / "clips"


def write(root, *videos, text="video"):
    for name in videos:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def listed(root, format="folders"):
    table = read_dataset(root, format)
    rows = table.clips[["video", "label", "split_1"]].itertuples(index=False)
    return [(video, table.classes[label], part) for video, label, part in rows]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_each_side_may_have_its_metadata(root, suffix):
    write(root, "train/1.mp4", "train/2.mp4", "test/1.mp4")
    for side, labels in {"train": [7, 8], "test": [8]}.items():
        rows = pd.DataFrame({"file_name": ["1.mp4", "2.mp4"][: len(labels)], "label": labels})
        if suffix == "jsonl":
            rows.to_json(root / side / "metadata.jsonl", orient="records", lines=True)
        else:
            getattr(rows, f"to_{suffix}")(root / side / f"metadata.{suffix}", index=False)
    assert listed(root) == [("test/1.mp4", "8", "test"), ("train/1.mp4", "7", "train"), ("train/2.mp4", "8", "train")]


@pytest.mark.parametrize("above", ["", "data/"])
def test_one_metadata_table_above_the_sides(root, capsys, above):
    write(root, f"{above}train/1.mp4", f"{above}dev/2.mp4", f"{above}dev/3.mp4")
    write(root, "metadata.csv", text=f"file_name,label\n./{above}train/1.mp4,cat\n{above}dev/2.mp4,dog")
    assert listed(root) == [(f"{above}train/1.mp4", "cat", "train"), (f"{above}dev/2.mp4", "dog", "val")]
    assert "skipped 1 videos to which metadata.csv gives no label" in capsys.readouterr().err


def test_metadata_beside_the_videos_may_name_the_sides(root):
    write(root, "1.mp4", "2.mp4")
    write(root, "metadata.csv", text="file_name,label,split\n1.mp4,cat,train\n2.mp4,dog,test")
    assert listed(root) == [("1.mp4", "cat", "train"), ("2.mp4", "dog", "test")]


def test_metadata_without_labels_leaves_them_to_the_folders(root):
    write(root, "cat/1.mp4", "dog/2.mp4")
    write(root, "metadata.csv", text="file_name,text\ncat/1.mp4,It sleeps.")
    assert listed(root) == PETS


def test_two_metadata_tables_for_one_clip_are_refused(root):
    write(root, "metadata.csv", text="file_name,label\n1.mp4,cat")
    write(root, "metadata.jsonl", text='{"file_name": "1.mp4", "label": "cat"}')
    with pytest.raises(InputError, match=r"1\.mp4 is listed in two metadata tables"):
        listed(root)


@pytest.mark.parametrize("sides", [("train", "test"), ("train_videos", "test_videos"), ("data/Training", "data/val")])
def test_sides_are_never_the_classes(root, sides):
    write(root, *(f"{side}/1.mp4" for side in sides))
    with pytest.raises(InputError, match=r"is a side of a split, so .*1\.mp4 has no class; .* metadata\.csv"):
        listed(root)


@pytest.mark.parametrize(
    ("trained", "tested"),
    [
        ("train/cat/1.mp4", "eval/dog/2.mp4"),
        ("data/train/cat/1.mp4", "data/test/dog/2.mp4"),
        ("Training Set/cat/1.mp4", "videos_test/dog/2.mp4"),
        ("cat/train/1.mp4", "dog/test/2.mp4"),
    ],
)
def test_sides_and_classes_in_other_arrangements(root, trained, tested):
    write(root, trained, tested)
    assert set(listed(root)) == {(trained, "cat", "train"), (tested, "dog", "test")}


def test_classes_may_have_a_side_in_their_names(root):
    write(root, "bus/1.mp4", "test tube/2.mp4", "train/3.mp4", "weight training/4.mp4")
    assert read_dataset(root, "folders").classes == ["bus", "test tube", "train", "weight training"]


def test_a_folder_that_may_be_a_class_or_a_side_is_refused(root):
    write(root, "train/2020/1.mp4", "train/2021/2.mp4", "bus/2020/3.mp4")
    with pytest.raises(InputError, match="train may be a class like bus, or a side"):
        listed(root)


@pytest.mark.parametrize("other", ["Café au lait", "café_au_lait", unicodedata.normalize("NFD", "café au lait ")])
def test_spellings_of_a_folder_are_one_class(root, other):
    write(root, "train/café au lait/1.mp4", f"test/{other}/2.mp4", "train/tea/3.mp4")
    assert read_dataset(root, "folders").clips["label"].tolist() == [0, 0, 1]


@pytest.mark.parametrize("bin", ["#recycle", "$Recycle.Bin", "@Recycle", "#snapshot", "cat/@eaDir", "lost+found"])
def test_bins_and_previews_are_no_clips(root, bin):
    write(root, "cat/1.mp4", "dog/2.mp4", f"{bin}/1.mp4/old.mp4")
    assert listed(root) == PETS
    assert len(find_videos(root)) == 2


def test_lists_in_a_bin_are_not_read(root):
    write(root, "my/corpus.csv", "#recycle/corpus.csv", text="video,query\n1.mp4,cat")
    write(root, "train.txt", "#recycle/train.txt", text="1.mp4 0")
    write(root, "videos/1.mp4", "#recycle/1.mp4")
    assert listed(root, "corpus") == [("1.mp4", "cat", "train")]
    assert listed(root, "list") == [("videos/1.mp4", "0", "train")]


@pytest.mark.parametrize(
    ("link", "target"),
    [("cat/up", ".."), ("cat/up", "../.."), ("cat/more", "../dog"), ("kitten", "cat"), ("all", "."), ("up", "..")],
)
def test_no_link_gives_a_clip_a_second_class(root, link, target):
    write(root, "cat/1.mp4", "dog/2.mp4", "../beside/3.mp4")
    (root / link).symlink_to(target)
    assert listed(root) == PETS


def test_sides_may_be_links_to_one_store(root):
    write(root, "all/a/1.mp4", "../elsewhere/2.mp4")
    for link, target in {"train/cat": "../all/a", "test/dog": "../../elsewhere"}.items():
        (root / link).parent.mkdir()
        (root / link).symlink_to(target)
    assert listed(root) == [("test/dog/2.mp4", "dog", "test"), ("train/cat/1.mp4", "cat", "train")]


def test_a_link_back_up_does_not_repeat_a_list(root):
    write(root, "lists/train.txt", text="1.mp4 0")
    (root / "lists/up").symlink_to("..")
    assert listed(root, "list") == [("lists/1.mp4", "0", "train")]


def test_a_class_on_a_drive_that_is_gone_is_not_passed_over(root):
    write(root, "cat/1.mp4", "dog/2.mp4")
    (root / "bird").symlink_to("../unplugged/bird")
    with pytest.raises(InputError, match=r"bird: is a link to \.\./unplugged/bird, which is not there"):
        listed(root)


def test_a_closed_folder_stops_no_search_but_no_class_goes_missing(root, monkeypatch, capsys):
    # Permissions would not hold back root.
    def scandir(folder, real=os.scandir):
        if str(folder).endswith("dog"):
            raise PermissionError(13, "Permission denied", folder)
        return real(folder)

    write(root, "cat/1.mp4", "dog/2.mp4")
    monkeypatch.setattr(os, "scandir", scandir)
    assert find_videos(root) == [root / "cat/1.mp4"]
    assert f"skipped the folder {root / 'dog'}" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"dog: this folder cannot be read \(Permission denied\)"):
        listed(root)


@pytest.mark.parametrize("mended", ["replacement/replacement_for_corrupted_k400", "replacement_for_corrupted_k400"])
@pytest.mark.parametrize("corrupt", ["train", "train/yoga"])
def test_kinetics_takes_the_replacement_of_a_corrupt_file(root, corrupt, mended):
    write(root, "annotations/train.csv", text="label,youtube_id,time_start,time_end,split\nyoga,a,0,10,train")
    write(root, f"{corrupt}/a_000000_000010.mp4", f"{mended}/a_000000_000010.mp4")
    assert listed(root, "kinetics") == [(f"{mended}/a_000000_000010.mp4", "yoga", "train")]


def test_ucf101_is_known_by_its_lists(tmp_path):
    from bcn_mm.formats.own import read_labelled

    lists = tmp_path / "ucfTrainTestlist"
    lists.mkdir()
    (lists / "classInd.txt").write_text("1 Run\n2 Swim\n")
    (lists / "trainlist01.txt").write_text("Run/v_Run_g02_c01.avi 1\nSwim/v_Swim_g02_c01.avi 2\n")
    (lists / "testlist01.txt").write_text("Swim/v_Swim_g01_c01.avi\n")
    table = read_labelled(tmp_path)
    assert (table.classes, table.test_side([1]).clips["id"].tolist()) == (["Run", "Swim"], ["Swim/v_Swim_g01_c01.avi"])
