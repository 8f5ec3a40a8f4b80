"""The stage `get`: whole data sets, and the excerpts that the profile `real` takes."""

import json
import random
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import REPOSITORY
from support.mirror import as_zip, serving, tiny_ucf101
from support.videos import frame_numbers, write_numbered

from bcn_mm import InputError
from bcn_mm.cli.reruns import comparison_lines
from bcn_mm.formats import read_dataset
from bcn_mm.formats.captions import read_collection
from bcn_mm.formats.public.excerpt import list_msrvtt, list_ucf101
from bcn_mm.formats.public.get import Supply, get_public
from bcn_mm.pipeline.perform import perform
from bcn_mm.results.shared_lists import read_test_list, write_test_list
from bcn_mm.study.against import compare_runs
from bcn_mm.study.params import load_params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.schema import Public
from bcn_mm.study.stages import find_stage
from bcn_mm.study.work.folds import write_benchmark
from bcn_mm.study.work.get import agreeing
from bcn_mm.video import Segment

REAL = load_params(REPOSITORY / "profiles/real/params.yaml")
DATA = Path("data/real")


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serving() as mirror:
        yield mirror


def supply_of(mirror):
    return Supply(mirror.url, checksums=Path(mirror.options()[-1]))


def get(mirror, public, *, agreed=True):
    """Whether the stage had anything to do."""
    with agreeing([public.name] * agreed, supply_of(mirror)):
        return bool(perform(find_stage(replace(REAL, root=Path(), public={"mine": public}), "get@mine")))


def tiny_msrvtt():
    videos = [{"video_id": f"video{n}", "split": "train", "category": n % 2, "url": f"v={n}"} for n in (10, 2, 3, 4)]
    said = [("video10", 1, "second"), ("video2", 2, "two"), ("video10", 0, "first"), ("video3", 3, "three")]
    sentences = [{"video_id": video, "sen_id": number, "caption": text} for video, number, text in said]
    clip = write_numbered(Path("clip.mp4"), 40, size=(224, 298)).read_bytes()
    return {
        "MSRVTT_data.json": json.dumps({"videos": videos, "sentences": sentences}).encode(),
        "MSRVTT_JSFUSION_test.csv": b"key,vid_key,video_id,sentence\nret0,msr1,video10,a cat\n",
        "MSRVTT_train.9k.csv": b"video_id\nvideo2\n",
        "category.txt": b"music\t0\npeople\t1\n",
        "MSRVTT_Videos.zip": as_zip({f"video/video{n}.mp4": b"broken" if n == 4 else clip for n in (2, 3, 4, 10)}),
    }


def test_nothing_is_got_without_agreement_or_where_there_is_data(mirror):
    mirror.files = tiny_ucf101()
    get(mirror, Public("ucf101"), agreed=False)
    assert not DATA.exists()
    (DATA / "mine").mkdir(parents=True)
    (DATA / "mine/own.avi").write_text("own")
    get(mirror, Public("ucf101", classes=("red",)))
    assert (mirror.asked, sorted(DATA.rglob("*"))) == ([], [DATA / "mine", DATA / "mine/own.avi"])


def test_the_stage_is_due_only_while_its_data_is_absent(mirror):
    mirror.files = tiny_ucf101()
    assert [get(mirror, Public("ucf101")) for _ in range(2)] == [True, False]
    shutil.rmtree(DATA / "mine")
    assert get(mirror, Public("ucf101"))
    assert read_dataset(DATA / "mine", "ucf101").found().sum() == 6


@pytest.mark.parametrize(("classes", "found"), [(None, 6), (("green",), 3)])
def test_a_copy_that_get_has_made_is_not_downloaded_again(mirror, classes, found):
    mirror.files = tiny_ucf101()
    get_public("ucf101", Path("data/ucf101"), supply_of(mirror))
    mirror.asked.clear()
    get(mirror, Public("ucf101", classes=classes), agreed=False)
    assert (mirror.asked, read_dataset(DATA / "mine", "ucf101").found().sum()) == ([], found)


@pytest.mark.parametrize(("stills", "frames"), [(False, [0, 1, 2, 3]), (True, [5, 15, 25, 35])])
def test_an_excerpt_has_small_copies_of_the_listed_clips_under_the_lists_split(mirror, capsys, stills, frames):
    mirror.files = tiny_msrvtt()
    Path("clips.yaml").write_text("digest: other\nsplits: {train: [10, 4], validate: [2]}")
    get(mirror, Public("msrvtt", "clips.yaml", frames=4, stills=stills))
    table = read_dataset(DATA / "mine", "msrvtt")
    assert table.clips[["id", "split_1"]].to_numpy().tolist() == [
        ["video2", "val"],
        ["video4", "train"],
        ["video10", "train"],
    ]
    assert (table.clips["title"].iat[2], table.classes, table.found().tolist()) == ("first", ["music"], [1, 0, 1])
    pictures = np.stack(list(Segment(DATA / "mine/videos/video10.mp4").pictures()))
    assert (pictures.shape[1:3], frame_numbers(pictures)) == ((128, 170), frames)
    noted = capsys.readouterr().err
    assert "lacks 1 clips" in noted and "not those that clips.yaml was made from" in noted


def test_an_excerpt_that_fails_leaves_no_folder(mirror):
    mirror.files = tiny_msrvtt()
    Path("clips.yaml").write_text("digest: other\nsplits: {train: [10, 11]}")
    with pytest.raises(InputError, match=r"does not list 1 of the clips in .*: video11"):
        get(mirror, Public("msrvtt", "clips.yaml"))
    assert not (DATA / "mine").exists()


def test_a_rerun_says_whether_it_tested_the_same_clips_in_the_same_folds():
    here, there = (replace(REAL, root=Path(name)) for name in ("here", "there"))
    one, other = ({"ids": [name], "labels": [0], "groups": []} for name in "ab")
    for params, second in ((here, {1: one, 2: other}), (there, {1: other, 2: one})):
        write_test_list(params.test_list("ucf101_15"), {1: one})
        write_test_list(params.test_list("categories"), second)
    comparison = compare_runs(here, there.reports, ["folds"])
    assert comparison.same_tests == {"categories": False, "ucf101_15": True}
    assert "The test clips or folds are not the same in categories." in comparison_lines(comparison, "there")


def lay_out(copies):
    """UCF101 has clips twice, which ties their sources. MSR-VTT's get other bytes than the committed run's."""
    for copy, video in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.symlink_to(video) if video.exists() else copy.write_text(copy.name)


@pytest.mark.slow
def test_the_whole_data_sets_give_the_committed_runs_clips_captions_and_folds(shared_data, capsys):
    # As the hub's copy is: one file, with the official split, and here in no order.
    parts = [json.loads(file.read_bytes()) for file in sorted(shared_data.glob("msrvtt*/videodatainfo.json"))]
    videos = {one["video_id"]: one | {"split": "train"} for part in parts for one in part["videos"]}
    sentences = {one["sen_id"]: one for part in parts for one in part["sentences"]}
    shuffled = (random.Random(0).sample(list(one.values()), len(one)) for one in (videos, sentences))
    whole = Path(shutil.copytree(shared_data / "msrvtt_lists", "whole", copy_function=shutil.copyfile))
    shutil.copyfile(shared_data / "msrvtt/category.txt", whole / "category.txt")
    (whole / "MSRVTT_data.json").write_text(json.dumps(dict(zip(("videos", "sentences"), shuffled, strict=True))))
    for name in ("msrvtt", "msrvtt_stills"):
        lay_out(list_msrvtt(whole, REPOSITORY / f"configs/clips/{name}.yaml", DATA / name))
    classes = REAL.benchmarks["ucf101_15"].source.classes
    lay_out(list_ucf101(shared_data / "ucf101_15", classes, DATA / "ucf101_15"))
    assert "warning" not in capsys.readouterr().err

    for source in {one.source for one in (*REAL.corpora.values(), *REAL.benchmarks.values())}:
        got, ours = (
            read_dataset(at / source.path, source.format, classes=source.classes) for at in (DATA, shared_data)
        )
        pd.testing.assert_frame_equal(got.clips, ours.clips)
        assert got.classes == ours.classes and got.found().all()
    search = REAL.retrieval["sea"].data
    for one in (*search.train, search.val, *search.tests.values()):
        got, ours = (read_collection(at / one.path, one.format, one.part) for at in (DATA, shared_data))
        pd.testing.assert_frame_equal(got.captions, ours.captions)
        pd.testing.assert_frame_equal(got.videos.clips, ours.videos.clips)
    for name, division in plan_of(REAL).divisions.items():
        source, lists = REAL.benchmarks[name].source, []
        for number, at in enumerate((DATA, shared_data)):
            ids = read_dataset(at / source.path, source.format, classes=source.classes).clips["id"].tolist()
            np.savez("features.npz", ids=ids, features=np.ones((len(ids), 2)))
            places = Path("cache"), Path(f"{name}{number}"), Path(f"{name}{number}.json")
            settings = Path("features.npz"), division.official, division.folds, division.copies
            write_benchmark(at / source.path, source.format, source.classes, *settings, *places, division.tested)
            lists.append(read_test_list(places[-1])[1])
        assert lists[0] and lists[0] == lists[1]
