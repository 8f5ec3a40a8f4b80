import numpy as np
import pytest
from support.videos import count_reading, frame_numbers, write_numbered

from bcn_mm.datasets import (
    CentreCropResize,
    ClipShape,
    DecodeRandomClip,
    DecodeUniformClips,
    MultiScaleCropResize,
    RandomMirror,
)
from bcn_mm.datasets.labelled import LabelledClips, PipelineViews
from bcn_mm.engine import KeyedSampler
from bcn_mm.formats.folders import read_loose_videos
from bcn_mm.video import Segment


def sample(path, count, **shape):
    return {
        "clip": Segment(write_numbered(path / "clip.mp4", count)),
        "frame_count": count,
        "shape": ClipShape(**shape),
    }


def test_a_random_clip_can_start_anywhere_that_it_fits(tmp_path):
    source = sample(tmp_path, 10, length=4, interval=2)
    clips = (DecodeRandomClip()({**source, "rng": np.random.default_rng(seed)})["frames"][0] for seed in range(40))
    assert {tuple(frame_numbers(clip)) for clip in clips} == {tuple(range(start, start + 8, 2)) for start in range(4)}


@pytest.mark.parametrize(
    ("count", "views", "expected"),
    [
        (24, 3, [[0, 1, 2, 3], [10, 11, 12, 13], [20, 21, 22, 23]]),
        (24, 1, [[10, 11, 12, 13]]),
        (2, 2, [[0, 1, 1, 1]] * 2),
    ],
)
def test_views_span_the_video_and_a_short_one_repeats_its_last_frame(tmp_path, count, views, expected):
    result = DecodeUniformClips(views)(sample(tmp_path, count, length=4))
    assert [frame_numbers(view) for view in result["frames"][0][result["view_frames"]]] == expected


def test_crops_and_the_mirror():
    frames = np.random.default_rng(0).integers(256, size=(1, 3, 8, 12, 3), dtype=np.uint8)
    source = {"frames": frames, "shape": ClipShape(size=4), "rng": np.random.default_rng(0)}
    np.testing.assert_array_equal(CentreCropResize(0.5)(source)["frames"], frames[:, :, 2:6, 4:8])
    np.testing.assert_array_equal(RandomMirror(1)(source)["frames"], frames[:, :, :, ::-1])
    crop = MultiScaleCropResize([0.5])(source)["frames"]
    assert any(np.array_equal(crop, frames[:, :, y : y + 4, x : x + 4]) for y in range(5) for x in range(9))


def keys(iterations, *, seed=0, rank=0, world_size=1, batch_size=4):
    sampler = KeyedSampler(range(18), seed)
    sampler.rank, sampler.world_size = rank, world_size
    sampler.seek(iterations, batch_size)
    return list(sampler)


def test_the_sampler_shuffles_each_epoch_and_seeks():
    whole = keys(range(8))
    first, second = ([index for _, epoch, index in whole if epoch == number] for number in (0, 1))
    assert len(set(first)) == len(set(second)) == 16
    assert first != second
    assert keys(range(3, 8)) == whole[12:]
    assert [index for *_, index in keys(range(4), seed=1)] != first


def test_ranks_share_out_one_batch():
    halves = [keys(range(5, 6), rank=rank, world_size=2, batch_size=2) for rank in (0, 1)]
    assert halves[0] + halves[1] == keys(range(5, 6))


def test_a_test_pipeline_decodes_once_and_gives_what_it_gives_on_checked_clips(tmp_path, monkeypatch):
    table = read_loose_videos([write_numbered(tmp_path / "a.webm", codec="libvpx")])
    sampling = {"type": "SampleFrames", "clip_len": 2, "frame_interval": 3, "num_clips": 2}
    pipeline = [{"type": "DecordInit"}, sampling, {"type": "DecordDecode"}, {"type": "RandomCrop", "size": 32}]
    expected = LabelledClips(table, np.arange(1), pipeline)[0]["imgs"]
    reading = count_reading(monkeypatch, tmp_path)
    np.testing.assert_array_equal(PipelineViews(table, pipeline)[0]["imgs"], expected)
    assert reading() == {"a.webm": (1, 40)}
