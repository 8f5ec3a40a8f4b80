import hashlib
import json
import random
import shutil
import ssl
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
from support.commands import invoke
from support.mirror import as_rar, as_tar, as_zip, serving

from bcn_mm.cli.get import _NAMES
from bcn_mm.core.errors import InputError
from bcn_mm.formats import read_dataset
from bcn_mm.formats.captions import read_collection
from bcn_mm.formats.own import format_of
from bcn_mm.formats.public import transfer
from bcn_mm.formats.public.archives import unpack
from bcn_mm.formats.public.catalogue import catalogue

LISTS, VIDEOS = "UCF101TrainTestSplits-RecognitionTask.zip", "UCF101_videos.zip"
CLIP = random.Random(0).randbytes(300_000)
UCF_LISTS = {
    "classInd.txt": "1 Archery\r\n2 HandstandPushups\r\n",
    "trainlist01.txt": "Archery/v_Archery_g08_c01.avi 1\r\nHandstandPushups/v_HandStandPushups_g08_c01.avi 2\r\n",
    "testlist01.txt": "Archery/v_Archery_g01_c01.avi\r\n",
}
UCF = {
    LISTS: as_zip({f"ucfTrainTestlist/{name}": text for name, text in UCF_LISTS.items()}),
    VIDEOS: as_zip({"UCF101/v_Archery_g01_c01.avi": CLIP, "UCF101/v_HandstandPushups_g08_c01.avi": b"b"}),
}
HEADER = "label,youtube_id,time_start,time_end,split,is_cc\n"
KINETICS = {
    "annotations/val.csv": f"{HEADER}surfing,-aaaaaaaaaa,1,11,val,0\nyoga,bbbbbbbbbbb,2,12,val,0\n".encode(),
    "annotations/train.csv": f"{HEADER}yoga,ccccccccccc,3,13,train,0\n".encode(),
    "val/k400_val_path.txt": b"https://example.invalid/val/part_0.tar.gz\nhttps://example.invalid/val/part_1.tar.gz\n",
    "train/k400_train_path.txt": b"https://example.invalid/train/part_0.tar.gz\n",
    "val/part_0.tar.gz": as_tar({"./-aaaaaaaaaa_000001_000011.mp4": CLIP}),
    "val/part_1.tar.gz": as_tar({"./bbbbbbbbbbb_000002_000012.mp4": b"b"}, "w"),  # one real part was a plain tar
    "train/part_0.tar.gz": as_tar({"./ccccccccccc_000003_000013.mp4": b"corrupt"}),
    "replacement_for_corrupted_k400.tgz": as_tar(
        {"replacement_for_corrupted_k400/ccccccccccc_000003_000013.mp4": b"whole"}
    ),
}


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serving() as mirror:
        mirror.files, mirror.pauses = dict(UCF), []
        monkeypatch.setattr(transfer, "sleep", mirror.pauses.append)
        yield mirror


def get(name, *options):
    return json.loads(invoke("get", name, "--out", "out", *options, "--json").stdout)


def visible():
    return sorted(path.name for path in Path("out").glob("[!.]*"))


def contents(format):
    table = read_dataset("out", format)
    return [(table.root / video).read_bytes() for video in table.clips["video"][table.found()]]


def test_ucf101_is_announced_unpacked_counted_and_got_once(mirror):
    done = invoke("get", "ucf101", *mirror.options())
    assert done.stderr.startswith("UCF101, about 7 GB. Source: ") and "no licence" in done.stderr
    assert f"not from the official {LISTS}, {VIDEOS}" in done.stderr
    assert done.stdout == "data/ucf101 has 2 of 3 listed videos, in the format ucf101. This is a partial copy.\n"
    Path("data/ucf101").rename("out")
    assert get("ucf101", "--mirror", mirror.url) == {"path": "out", "format": "ucf101", "listed": 3, "found": 2}
    assert mirror.asked == [(LISTS, 0), (VIDEOS, 0)]
    assert contents("ucf101") == [CLIP, b"b"]
    assert sorted(path.name for path in Path("out").iterdir()) == [".bcn-mm-get.json", "UCF101", "ucfTrainTestlist"]


def test_a_mirror_of_the_official_files_needs_no_checksums_and_gets_no_warning(mirror, monkeypatch):
    ucf101 = catalogue()["ucf101"]
    files = tuple(replace(file, sha256=hashlib.sha256(UCF[file.name]).hexdigest()) for file in ucf101.files)
    monkeypatch.setitem(catalogue(), "ucf101", replace(ucf101, files=files))
    done = invoke("get", "ucf101", "--mirror", mirror.url)
    assert "2 of 3" in done.stdout and "warning" not in done.stderr


def test_a_wrong_checksum_leaves_nothing_that_looks_finished(mirror):
    with pytest.raises(InputError, match=f"{LISTS}: has the SHA-256 checksum .*, not 5c0d1a53"):
        get("ucf101", "--mirror", mirror.url)
    options = mirror.options()
    mirror.files[VIDEOS] += b"!"
    with pytest.raises(InputError, match=f"{VIDEOS}: has the SHA-256"):
        get("ucf101", *options)
    assert visible() == []
    with pytest.raises(InputError, match="is unfinished"):
        format_of(Path("out"), None)
    # The lists that were taken on the user's word do not pass for official ones in a later run.
    with pytest.raises(InputError, match=f"{LISTS}: has the SHA-256"):
        get("ucf101", "--mirror", mirror.url)
    mirror.files = UCF
    assert get("ucf101", *options)["found"] == 2


@pytest.mark.parametrize("ranges", [True, False])
def test_a_download_is_tried_again_after_a_pause_and_resumed_by_the_next_run(mirror, ranges):
    mirror.ranges, mirror.faults[VIDEOS] = ranges, [{"cut": 2**17}, *[{"status": 503}] * 4]
    with pytest.raises(InputError, match="run the command again to resume"):
        get("ucf101", *mirror.options())
    assert (mirror.pauses, visible()) == ([2, 5, 15, 45], [])
    mirror.asked.clear()
    get("ucf101", *mirror.options())
    assert mirror.asked == [(VIDEOS, 2**17)]
    assert contents("ucf101") == [CLIP, b"b"]


def test_a_download_that_keeps_advancing_is_not_given_up_and_a_refused_range_starts_again(mirror):
    mirror.faults[VIDEOS] = [{"cut": 2**16}] * 4 + [{"status": 416}]
    get("ucf101", *mirror.options())
    assert [start // 2**16 for name, start in mirror.asked if name == VIDEOS] == [0, 1, 2, 3, 4, 0]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"status": 404}, "answers 404"),
        ({"status": 302, "headers": {"Location": "/elsewhere"}}, "a mirror must serve each file itself"),
        ({"status": 200, "headers": {"Content-Type": "text/html"}}, "a web page"),
    ],
)
def test_a_lasting_fault_is_named_at_once(mirror, fault, cause):
    mirror.faults[LISTS] = [fault]
    with pytest.raises(InputError, match=f"{mirror.url}/{LISTS}: .*{cause}"):
        get("ucf101", *mirror.options())
    assert (mirror.asked, visible()) == ([(LISTS, 0)], [])


def test_certificates_are_checked_and_a_bad_one_is_final(mirror, monkeypatch):
    def send(adapter, request, *, verify, **options):
        assert verify
        raise requests.exceptions.SSLError(ssl.SSLCertVerificationError("[SSL: CERTIFICATE_VERIFY_FAILED]"))

    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send)
    with pytest.raises(InputError, match="certificate"):
        get("ucf101", "--mirror", mirror.url.replace("http", "https"))
    assert mirror.pauses == []


def test_the_room_for_an_archive_and_its_content_is_checked_first(mirror, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=1.5 * len(CLIP)))
    with pytest.raises(InputError, match="GB are free"):
        get("ucf101", *mirror.options())
    assert mirror.asked == []


def test_a_folder_of_other_files_is_left_alone(mirror):
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    with pytest.raises(InputError, match="did not put there"):
        get("ucf101", *mirror.options())
    assert ([path.name for path in Path("out").iterdir()], mirror.asked) == (["notes.txt"], [])
    Path("out/notes.txt").unlink()
    get("ucf101", *mirror.options())
    with pytest.raises(InputError, match="holds ucf101"):
        get("msvd", *mirror.options())


def test_archives_without_the_listed_videos_are_no_copy(mirror):
    mirror.files[VIDEOS] = as_zip({"UCF101/readme.txt": b"moved"})
    with pytest.raises(InputError, match="none of the 3 listed videos"):
        get("ucf101", *mirror.options())
    assert visible() == []


@pytest.mark.parametrize("write", [as_zip, as_tar, pytest.param(as_rar, marks=pytest.mark.needs("libarchive"))])
def test_an_archive_stays_in_its_folder_and_a_damaged_one_leaves_no_file(write, tmp_path):
    whole, archive = write({"a.avi": b"a", "b.avi": CLIP}), Path("archive")
    leaving = [write({"a.avi": b"a", name: b"b"}) for name in ("../outside", f"{tmp_path}/outside")]
    link = as_tar({"link": tmp_path, "link/outside": b"b"})
    # libarchive passes changed bytes in an uncompressed RAR, so each RAR in the catalogue needs a checksum.
    changed = [] if write is as_rar else [whole[:9000] + bytes(9) + whole[9009:]]
    assert all(file.sha256 for public in catalogue().values() for file in public.files if file.name.endswith(".rar"))
    for content in (*leaving, link, whole[:-9000], *changed, b"<html>"):
        archive.write_bytes(content)
        with pytest.raises(InputError, match=r"is refused|is damaged"):
            unpack([archive], Path("out"), "archive")
        assert [path.name for path in Path().rglob("*") if not path.is_dir()] == ["archive"]


@pytest.mark.needs("libarchive")
def test_hmdb51_has_an_archive_for_each_class_inside_its_archive(mirror):
    name = "Brush_[1]_#2_brush_hair_u_nm_np1_ba_goo_0.avi"
    mirror.files = {
        "test_train_splits.rar": as_rar(
            {"testTrainMulti_7030_splits/brush_hair_test_split1.txt": f"{name} 1 \n".encode()}
        ),
        "hmdb51_org.rar": as_rar({"brush_hair.rar": as_rar({f"brush_hair/{name}": CLIP})}),
    }
    assert get("hmdb51", *mirror.options())["found"] == 1
    assert ([path.name for path in Path("out/videos").iterdir()], contents("hmdb51")) == (["brush_hair"], [CLIP])


def test_a_missing_libarchive_is_named_before_any_download(mirror, monkeypatch):
    monkeypatch.setitem(sys.modules, "libarchive", None)
    with pytest.raises(InputError, match="apt-get install libarchive"):
        get("hmdb51", *mirror.options())
    assert mirror.asked == []


def test_kinetics_takes_the_listed_parts_from_the_mirror_and_only_those_that_are_due(mirror):
    mirror.files, mirror.faults["train/part_0.tar.gz"] = KINETICS, [{"status": 403}]
    with pytest.raises(InputError, match="403"):
        get("kinetics400", "--mirror", mirror.url)
    assert get("kinetics400", "--mirror", mirror.url) == {"path": "out", "format": "kinetics", "listed": 3, "found": 3}
    assert mirror.asked.count(("val/part_0.tar.gz", 0)) == 1
    assert (format_of(Path("out"), None), contents("kinetics")) == ("kinetics", [CLIP, b"b", b"whole"])
    shutil.rmtree("out")
    assert get("kinetics400_val", "--mirror", mirror.url)["found"] == 2


def test_msrvtt_comes_with_its_categories_and_the_1ka_split(mirror):
    videos = [{"video_id": f"video{n}", "category": n, "split": split} for n, split in enumerate(["train", "test"])]
    sentences = [{"video_id": "video0", "caption": "a dog"}]
    mirror.files = {
        "MSRVTT_data.json": json.dumps({"videos": videos, "sentences": sentences}).encode(),
        "MSRVTT_JSFUSION_test.csv": b"key,vid_key,video_id,sentence\nret0,msr1,video1,a cat\n",
        "MSRVTT_train.9k.csv": b"video_id\nvideo0\n",
        "category.txt": b"music\t0\npeople\t1\n",
        "MSRVTT_Videos.zip": as_zip({"video/video0.mp4": b"a", "video/video1.mp4": b"b"}),
    }
    assert get("msrvtt", *mirror.options())["found"] == 2
    assert read_dataset("out", "msrvtt").classes == ["music", "people"]
    assert read_collection("out", "msrvtt_1ka", "test").captions.to_numpy().tolist() == [["video1", "a cat"]]


def test_msvd_is_read_by_part(mirror):
    parts = ("train", "val", "test")
    lists = {part: [{"video_id": f"{part}_0_5", "caption": [part, "a lion"]}] for part in parts}
    mirror.files = {f"msvd_{part}.json": json.dumps(entries).encode() for part, entries in lists.items()}
    mirror.files["MSVD_Videos.zip"] = as_zip({f"YouTubeClips/{part}_0_5.avi": b"a" for part in parts})
    assert get("msvd", *mirror.options()) == {"path": "out", "format": "msvd", "listed": 3, "found": 3}
    assert read_collection("out", "msvd", "val").captions["text"].tolist() == ["val", "a lion"]


def test_something_something_is_unpacked_from_the_pieces_that_the_user_brings(mirror):
    with pytest.raises(InputError, match=r"Qualcomm's own licence.*--from"):
        get("ssv2")
    lists = {"labels.json": {"Folding something": "0"}, "train.json": [{"id": "7", "template": "Folding [something]"}]}
    stream = as_tar({"20bn-something-something-v2/7.webm": CLIP})
    files = {
        "download-package-labels.zip": as_zip({f"labels/{name}": json.dumps(value) for name, value in lists.items()}),
        "v2-00": stream[:100_001],
        "v2-01": stream[100_001:],
    }
    for name, content in files.items():
        Path(f"20bn-something-something-{name}").write_bytes(content)
    assert get("ssv2", "--from", ".")["found"] == 1
    assert (contents("ssv2"), len(list(Path().glob("20bn*")))) == ([CLIP], 3)


def test_ucf101_is_known_and_read_as_mmaction2_lays_it_out():
    files = {f"annotations/{name}": text for name, text in UCF_LISTS.items()}
    for name, text in (files | {"videos/Archery/v_Archery_g08_c01.avi": "a"}).items():
        Path("out", name).parent.mkdir(parents=True, exist_ok=True)
        Path("out", name).write_text(text)
    assert contents(format_of(Path("out"), None)) == [b"a"]


def test_the_help_names_the_catalogue_whose_addresses_are_all_https():
    assert _NAMES.replace(" or", ",").removesuffix(".").split(", ") == list(catalogue())
    assert {file.under[:8] for public in catalogue().values() for file in public.files if file.under} == {"https://"}
