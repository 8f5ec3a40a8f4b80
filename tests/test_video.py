import wave

import numpy as np
import pytest
from videos import frame_numbers, numbered_frame, write_numbered

from bcn_mm.core.errors import InputError
from bcn_mm.video import Segment, VideoError, read_frames

KINDS = {
    "h264.mp4": {},
    "vp9.webm": {"codec": "libvpx-vp9"},
    "mpeg4.avi": {"codec": "mpeg4"},
    "late_start.mkv": {"times": range(50, 90)},
    "variable_rate.mp4": {"times": [number * (number + 1) // 2 for number in range(40)]},
    "odd.mkv": {"size": (47, 65), "pixels": "yuv444p"},
    "ten_bit.mkv": {"pixels": "yuv420p10le"},
    "portrait.mp4": {"size": (96, 64)},
}


@pytest.mark.parametrize("name", KINDS)
def test_frames_come_in_the_order_asked_for(tmp_path, name):
    path = write_numbered(tmp_path / name, **KINDS[name])
    frames = read_frames(path, [39, 0, 13, 13, 24])
    assert frames.dtype == np.uint8
    assert frames.shape == (5, *KINDS[name].get("size", (48, 64)), 3)
    assert frame_numbers(frames) == [39, 0, 13, 13, 24]
    np.testing.assert_allclose(frames[0, -3, 30], (255, 0, 0), atol=25)
    assert Segment(path).count_frames() == 40


def test_a_rotation_tag_is_applied(tmp_path):
    frame = read_frames(write_numbered(tmp_path / "phone.mp4", rotation=90), [5])[0]
    assert np.abs(frame.astype(int) - np.rot90(numbered_frame(5))).mean() < 8


@pytest.mark.parametrize("name", ["h264.mp4", "mpeg4.avi", "late_start.mkv"])
def test_a_segment_holds_the_frames_between_its_times(tmp_path, name):
    segment = Segment(write_numbered(tmp_path / name, **KINDS[name]), start=1.5, end=2.5)
    assert frame_numbers(np.stack(list(segment.pictures()))) == list(range(15, 25))


def test_frames_are_scaled_down_but_never_up(tmp_path):
    path = write_numbered(tmp_path / "clip.mp4")
    assert Segment(path, short_side=24).read([0]).shape == (1, 24, 32, 3)
    assert Segment(path, short_side=240).read([0]).shape == (1, 48, 64, 3)


@pytest.mark.parametrize(
    ("content", "reason"), [(None, "missing"), (b"", "empty file"), (b"<html>Not found</html>", "does not decode")]
)
def test_an_unreadable_file_is_named_with_its_reason(tmp_path, content, reason):
    path = tmp_path / "bad.mp4"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(VideoError, match=f"bad.mp4: {reason}"):
        read_frames(path, [0])


def test_sound_alone_is_no_video(tmp_path):
    with wave.open(str(tmp_path / "sound.mp4"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    with pytest.raises(VideoError, match="no video stream"):
        read_frames(tmp_path / "sound.mp4", [0])


@pytest.mark.parametrize(("indices", "cause"), [([3], "there are 3"), ([-1], "from 0"), ([], "one or more")])
def test_impossible_indices_are_refused(tmp_path, indices, cause):
    with pytest.raises(InputError, match=cause):
        read_frames(write_numbered(tmp_path / "clip.mp4", 3), indices)
