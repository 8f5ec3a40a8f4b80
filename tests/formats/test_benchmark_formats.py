import json

import numpy as np
import pytest
from support.texts import write
from support.videos import frame_numbers, numbered_frame

from bcn_mm.core.errors import InputError
from bcn_mm.formats import read_dataset
from bcn_mm.formats.packed import write_pack
from bcn_mm.video.frame_folder import write_frame_folder
from bcn_mm.video.pack import PackSettings

KINETICS = "label,youtube_id,time_start,time_end,split\n"


def listed(table, split=1):
    return table.clips[["video", "label", f"split_{split}"]].dropna().values.tolist()


def test_kinetics_finds_videos_under_either_name_in_any_folder(tmp_path):
    write(tmp_path / "annotations/train.csv", KINETICS + '"zumba, fast",-a,417,427,train\nair drumming,b,0,10,train\n')
    write(tmp_path / "annotations/validate.csv", KINETICS + "air drumming,c,1,11,validate\n")
    write(tmp_path / "annotations/test.csv", "youtube_id,time_start,time_end,split\nd,5,15,test\n")
    for name in ("flat/-a_000417_000427.mp4", "val/air_drumming/c.mp4", "notes.csv"):
        write(tmp_path / name, "")
    table = read_dataset(tmp_path, "kinetics")
    assert table.classes == ["air drumming", "zumba, fast"]
    assert table.summary()["splits"] == {
        "train": {"listed": 2, "found": 1},
        "val": {"listed": 1, "found": 1},
        "test": {"listed": 1, "found": 0},
    }
    assert listed(table.for_evaluation()) == [
        ["flat/-a_000417_000427.mp4", 1, "train"],
        ["b_000000_000010.mp4", 0, "train"],
        ["val/air_drumming/c.mp4", 0, "val"],
    ]
    assert len(table.restrict(["zumba, fast"])) == 1


def test_hmdb51_flags(tmp_path):
    write(tmp_path / "splits/golf_test_split1.txt", "a #&;[1].avi 1 \r\nb.avi 2 \r\nc.avi 0 \r\n")
    write(tmp_path / "splits/golf_test_split2.txt", "a #&;[1].avi 0 \nc.avi 2 \n")
    table = read_dataset(tmp_path, "hmdb51")
    assert listed(table) == [["videos/golf/a #&;[1].avi", 0, "train"], ["videos/golf/b.avi", 0, "test"]]
    assert listed(table, 2) == [["videos/golf/c.avi", 0, "test"]]


def test_ssv1_reads_and_packs_folders_of_frames(tmp_path):
    write(tmp_path / "annotations/v1-labels.csv", "Waving\nLaying something down, not upright\n")
    write(tmp_path / "annotations/v1-train.csv", "7;Laying something down, not upright\n8;Waving\n")
    write_frame_folder(tmp_path / "frames/7", np.stack([numbered_frame(number) for number in range(12)]))
    table = read_dataset(tmp_path, "ssv1")
    assert listed(table) == [["frames/7", 1, "train"], ["8", 0, "train"]]
    write_pack(table, tmp_path / "pack", PackSettings())
    for source in (table, read_dataset(tmp_path / "pack", "pack")):
        assert source.count_frames().tolist() == [12, 0]
        assert frame_numbers(source.clip(0).read([11, 1, 9])) == [11, 1, 9]


def test_ssv2_matches_templates_to_numbered_labels(tmp_path):
    write(tmp_path / "labels.json", json.dumps({"Waving something": "1", "Holding something": "0"}))
    write(tmp_path / "validation.json", json.dumps([{"id": "5", "template": "Waving [something]"}]))
    write(tmp_path / "test.json", json.dumps([{"id": "6"}]))
    assert listed(read_dataset(tmp_path, "ssv2")) == [["5.webm", 1, "val"], ["6.webm", -1, "test"]]


def test_mmaction2_lists_find_their_video_folder(tmp_path):
    write(tmp_path / "my_train_split_2_videos.txt", "a/take 1.mp4 0\n")
    write(tmp_path / "my_train_split_2_rawframes.txt", "a/take 1 30 0\n")
    write(tmp_path / "my_val_split_2_videos.txt", "b/2.mp4 2\n")
    write(tmp_path / "videos_train/a/take 1.mp4", ""), write(tmp_path / "videos_val/b/2.mp4", "")
    table = read_dataset(tmp_path, "list")
    assert listed(table, 2) == [["videos_train/a/take 1.mp4", 0, "train"], ["videos_val/b/2.mp4", 2, "val"]]
    assert read_dataset(tmp_path / "my_train_split_2_rawframes.txt", "list").clips["id"].tolist() == ["a/take 1"]


@pytest.mark.parametrize(
    ("layout", "files", "message"),
    [
        ("kinetics", {"k.csv": KINETICS + "a,x,0,10,train\na,x,0,10,val\n"}, "line 3: .*already in this split's train"),
        ("kinetics", {"k.csv": KINETICS + "a,#NAME?,0,10,train\n"}, "line 2: .*spreadsheet"),
        ("kinetics", {"k.csv": KINETICS + ",x,0,10,train\n"}, "line 2: .*no label"),
        ("hmdb51", {"golf_test_split1.txt": "a.avi 3\n"}, "line 1: expected a file name and 0, 1 or 2"),
        ("ssv1", {"labels.csv": "A\n", "train.csv": "1;A\n2;B\n"}, "line 2: class 'B'"),
        ("ssv2", {"labels.json": '{"A": "0"}', "train.json": "[\n{,"}, "line 2: not valid JSON"),
        ("list", {"test.txt": "a/1.avi\n"}, "line 1: expected a path and a class number"),
    ],
)
def test_a_faulty_list_is_refused_with_its_line(tmp_path, layout, files, message):
    for name, text in files.items():
        write(tmp_path / name, text)
    with pytest.raises(InputError, match=message):
        read_dataset(tmp_path, layout)


@pytest.mark.parametrize(
    ("folder", "layout", "split", "classes", "counts"),
    [
        ("kinetics400", "kinetics", 1, 400, {"val": 19_906}),
        *(("hmdb51", "hmdb51", split, 51, {"train": 3570, "test": 1530}) for split in (1, 2, 3)),
        ("ssv1", "ssv1", 1, 174, {"val": 11_522}),
        ("ssv2", "ssv2", 1, 174, {"val": 2000}),
    ],
)
def test_the_official_counts(shared_data, folder, layout, split, classes, counts):
    summary = read_dataset(shared_data / folder, layout).summary(split)
    assert summary["classes"] == classes
    assert {part: count["listed"] for part, count in summary["splits"].items()} == counts


def test_a_mirror_swaps_the_known_something_something_classes(shared_data):
    v1, v2 = (read_dataset(shared_data / name, name) for name in ("ssv1", "ssv2"))
    assert v2.mirrored_labels() == {86: 87, 87: 86, 93: 94, 94: 93, 166: 167, 167: 166}
    pairs = [{(t.classes[a], t.classes[b]) for a, b in t.mirrored_labels().items()} for t in (v1, v2)]
    assert pairs[0] == pairs[1]
