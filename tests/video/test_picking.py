"""Skipping frames, and going on from section to section, change no pixel. PyAV's plain loop is the reference."""

from fractions import Fraction
from functools import cache
from itertools import pairwise

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.videos import AWKWARD, BROKEN, count_reading, write_awkward, write_broken

from bcn_mm.video import Segment, VideoError, opening, timeline
from bcn_mm.video.decode import spread
from bcn_mm.video.timeline import Timeline

FRAMES, RATE = 60, 10


def x264(more):
    return "libx264", {"x264-params": f"keyint=20:scenecut=0:b-adapt=0:{more}"}


def x265(more):
    return "libx265", {"preset": "ultrafast", "x265-params": f"log-level=none:keyint=20:scenecut=0:pools=none:{more}"}


WITH_SHORTCUT = {
    "pyramid.mp4": x264("bframes=3"),
    "slices.mkv": x264("bframes=2:slices=3:weightb=1:direct=temporal"),
    "open_gop.mp4": x264("bframes=3:open-gop=1"),
    "interlaced.mov": x264("bframes=2:interlaced=1"),
    "edit_list.mp4": x264("bframes=3"),
    "variable_rate.mp4": x264("bframes=3"),
    "h264.flv": x264("bframes=3"),
    "h264.avi": x264("bframes=0"),
    "hevc.mp4": x265("bframes=3:open-gop=0"),
    "hevc_open.mkv": x265("bframes=3"),
    "hevc_layers.mkv": x265("bframes=3:open-gop=0:temporal-layers=3"),
    "mpeg4.avi": ("mpeg4", {"g": "12"}),
    "mpeg4.mp4": ("mpeg4", {"g": "12"}),
}
ENCODINGS = WITH_SHORTCUT | {
    "h264.ts": x264("bframes=3"),
    "hevc_layers.ts": x265("bframes=3:open-gop=0:temporal-layers=3"),
    "refresh.mp4": x264("bframes=0:intra-refresh=1"),
    "h264_b.avi": x264("bframes=3"),
    "raw.h264": x264("bframes=3"),
    "mpeg4_b.avi": ("mpeg4", {"g": "12", "bf": "2"}),
    "mpeg4_b.mkv": ("mpeg4", {"g": "12", "bf": "2"}),
    "mpeg2.mpg": ("mpeg2video", {"g": "12", "bf": "2"}),
    "vp8.webm": ("libvpx", {"g": "16", "deadline": "realtime"}),
    "vp9.webm": ("libvpx-vp9", {"g": "16", "deadline": "realtime"}),
    "wmv2.wmv": ("wmv2", {"g": "12"}),
}


def write_drifting(path, frames=FRAMES):
    """Texture that moves, so that each frame builds on others and differs from all."""
    codec, options = ENCODINGS[path.name]
    texture = np.random.default_rng(0).integers(256, size=(16, 16 + frames, 3), dtype=np.uint8)
    texture = texture.repeat(4, axis=0).repeat(4, axis=1)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=RATE, options=options)
        stream.height, stream.width, stream.pix_fmt, stream.thread_count = 64, 64, "yuv420p", 1
        for number in range(frames):
            frame = av.VideoFrame.from_ndarray(texture[:, 3 * number : 3 * number + 64].copy(), format="rgb24")
            # An MP4 hides the frames before time 0.
            frame.pts = {"edit_list": number - 5, "variable_rate": number + number // 7}.get(path.stem, number)
            frame.time_base = Fraction(1, RATE)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def whole_decode(path):
    with av.open(str(path)) as container:
        container.streams.video[0].thread_count = 1
        frames = container.decode(video=0)
        return np.stack([frame.to_ndarray(format="rgb24", interpolation="AREA", threads=1) for frame in frames])


def at_shares(shares):
    return lambda count: [int(share * count) for share in shares]


SHARES = st.lists(st.floats(0, 0.999), min_size=1, max_size=6)
PROPERTY = settings(max_examples=8, deadline=None, derandomize=True, database=None)


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    """By name, a file and all its frames."""
    folder = tmp_path_factory.mktemp("drifting")
    return cache(lambda name: (write_drifting(folder / name), whole_decode(folder / name)))


@pytest.mark.parametrize("name", ENCODINGS)
@PROPERTY
@given(shares=SHARES)
def test_picked_frames_are_those_of_a_whole_decode(videos, name, shares):
    path, whole = videos(name)
    count, frames = Segment(path).pick(at_shares(shares))
    assert count == len(whole)
    np.testing.assert_array_equal(frames, whole[at_shares(shares)(count)])


@pytest.mark.parametrize("name", [name for name in ENCODINGS if name not in ("variable_rate.mp4", "raw.h264")])
@PROPERTY
@given(cuts=st.lists(st.integers(0, 50), min_size=2, max_size=5), in_order=st.booleans(), shares=SHARES)
def test_sections_of_a_file_that_stays_open_are_parts_of_the_whole(videos, name, cuts, in_order, shares):
    path, whole = videos(name)
    cuts = sorted(cuts) if in_order else cuts
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(opening, "_kept", {})
        for first, stop in pairwise(cuts):
            stop = stop if stop > first else first + 3
            # Between two frames, since containers round their times.
            section = Segment(path, max(0, first - 0.4) / RATE, (stop - 0.4) / RATE)
            count, frames = section.pick(at_shares(shares))
            assert count == stop - first
            np.testing.assert_array_equal(frames, whole[first:stop][at_shares(shares)(count)])


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_files_give_the_frames_of_a_whole_decode(tmp_path, name):
    path = write_awkward(tmp_path / name)
    np.testing.assert_array_equal(Segment(path).pick(spread(4)).frames, whole_decode(path)[[5, 15, 25, 35]])


@pytest.mark.parametrize("name", ENCODINGS)
def test_a_file_is_opened_and_read_once(videos, name, tmp_path, monkeypatch):
    path, reading = videos(name)[0], count_reading(monkeypatch, tmp_path)
    Segment(path).pick(spread(3))
    assert reading() == {name: (1, FRAMES)}


@pytest.mark.parametrize("name", WITH_SHORTCUT)
def test_frames_that_none_builds_on_are_not_decoded(videos, name, monkeypatch):
    given, real = [], Timeline.decode_only
    monkeypatch.setattr(Timeline, "decode_only", lambda self, packets: real(self, given.extend(packets) or packets))
    monkeypatch.delattr(Timeline, "frames")
    Segment(videos(name)[0]).pick(spread(3))
    assert 3 <= len(given) < 0.6 * FRAMES


@pytest.mark.parametrize("name", ["pyramid.mp4", "vp9.webm"])
def test_a_file_too_large_to_hold_gives_the_same_frames(videos, name, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_BYTES_AHEAD", 1000)
    path, whole = videos(name)
    np.testing.assert_array_equal(Segment(path).pick(spread(3)).frames, whole[[10, 30, 50]])


def test_a_wrong_guess_costs_only_time(videos, monkeypatch):
    monkeypatch.setattr(Timeline, "guess_frames", lambda *_: 7)
    path, whole = videos("vp9.webm")
    np.testing.assert_array_equal(Segment(path).pick(spread(3)).frames, whole[[10, 30, 50]])


@pytest.mark.parametrize("name", BROKEN)
def test_an_unreadable_file_gives_no_frames(tmp_path, name):
    with pytest.raises(VideoError, match=BROKEN[name]):
        Segment(write_broken(tmp_path / name)).pick(spread(1))


@pytest.mark.parametrize("name", WITH_SHORTCUT)
@settings(PROPERTY, max_examples=15)
@given(place=st.floats(0.1, 0.95), length=st.integers(4, 3000), is_cut=st.booleans())
def test_a_hole_or_a_cut_is_seen_wherever_decoding_every_frame_sees_it(videos, name, place, length, is_cut):
    data = bytearray((path := videos(name)[0]).read_bytes())
    begin = int(place * len(data))
    data[begin : None if is_cut else begin + length] = b"" if is_cut else bytes(len(data[begin : begin + length]))
    (damaged := path.with_stem("damaged")).write_bytes(data)

    def outcome(count_frames):
        try:
            return count_frames(Segment(damaged))
        except VideoError:
            return "unreadable"

    # The first frame alone, so that all the rest could be skipped.
    assert outcome(lambda clip: clip.pick(lambda _: [0]).of) == outcome(Segment.check)


def test_real_files_give_the_frames_of_a_whole_decode(shared_data):
    for folder, pattern in (("originals", "*.avi"), ("hmdb51", "*.avi"), ("kinetics400", "ty4*.mp4")):
        for path in (shared_data / folder).rglob(pattern):
            whole = whole_decode(path)
            np.testing.assert_array_equal(Segment(path).pick(spread(8)).frames, whole[spread(8)(len(whole))])
