import gc

import numpy as np
import psutil
import pytest
from support.videos import AWKWARD, BROKEN, frame_numbers, numbered_frame, write_awkward, write_broken, write_numbered

from bcn_mm.core.errors import InputError
from bcn_mm.video import Segment, VideoError, read_frames


@pytest.mark.parametrize("name", AWKWARD)
def test_frames_come_in_the_order_asked_for(tmp_path, name):
    path = write_awkward(tmp_path / name)
    frames = read_frames(path, [39, 0, 13, 13, 24])
    assert frames.dtype == np.uint8
    assert frames.shape == (5, *AWKWARD[name].get("size", (48, 64)), 3)
    assert frame_numbers(frames) == [39, 0, 13, 13, 24]
    np.testing.assert_allclose(frames[0, -3, 30], (76, 76, 76) if "grey" in name else (255, 0, 0), atol=25)
    assert Segment(path).count_frames() == 40


def test_a_rotation_tag_is_applied(tmp_path):
    frame = read_frames(write_numbered(tmp_path / "phone.mp4", rotation=90), [5])[0]
    assert np.abs(frame.astype(int) - np.rot90(numbered_frame(5))).mean() < 8


@pytest.mark.parametrize("name", ["h264.mp4", "mpeg4.avi", "late_start.mkv"])
def test_a_segment_holds_the_frames_between_its_times(tmp_path, name):
    segment = Segment(write_awkward(tmp_path / name), start=1.5, end=2.5)
    assert frame_numbers(np.stack(list(segment.pictures()))) == list(range(15, 25))


def test_frames_are_scaled_down_but_never_up(tmp_path):
    path = write_numbered(tmp_path / "clip.mp4")
    assert Segment(path, short_side=24).read([0]).shape == (1, 24, 32, 3)
    assert Segment(path, short_side=240).read([0]).shape == (1, 48, 64, 3)


@pytest.mark.parametrize("name", BROKEN)
def test_an_unreadable_file_is_named_with_its_reason(tmp_path, name):
    with pytest.raises(VideoError, match=f"{name}: {BROKEN[name]}"):
        read_frames(write_broken(tmp_path / name), [0])


def test_a_section_of_a_very_long_video_is_read(tmp_path):
    assert Segment(write_broken(tmp_path / "long.mkv"), end=10).count_frames() == 1


def test_bytes_after_a_whole_video_are_no_fault(tmp_path):
    path = write_numbered(tmp_path / "phone.mp4")
    path.write_bytes(path.read_bytes() + b"data that a phone appends")
    assert Segment(path).count_frames() == 40


def test_ten_thousand_reads_leak_nothing(tmp_path):
    good = write_numbered(tmp_path / "good.avi", 2, codec="mpeg4", size=(16, 16))
    bad, process = write_broken(tmp_path / "noise.mp4"), psutil.Process()

    def after(rounds):
        for _ in range(rounds):
            for frame in (0, 1, 0):
                read_frames(good, [frame])
            for path in (good, bad):
                with pytest.raises(VideoError):
                    read_frames(path, [2])
        return process.num_fds(), process.memory_info().rss

    gc.collect()
    (descriptors, memory), (later_descriptors, later_memory) = after(200), after(2000)
    assert later_descriptors <= descriptors
    assert later_memory - memory < 10 * 2**20


@pytest.mark.parametrize(("indices", "cause"), [([3], "there are 3"), ([-1], "from 0"), ([], "one or more")])
def test_impossible_indices_are_refused(tmp_path, indices, cause):
    with pytest.raises(InputError, match=cause):
        read_frames(write_numbered(tmp_path / "clip.mp4", 3), indices)
