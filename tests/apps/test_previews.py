import base64
import io

import av
import numpy as np
import pytest
from PIL import Image
from support.palette import COLOURS, write_colour

from bcn_mm.apps import previews
from bcn_mm.apps.previews import players
from bcn_mm.video import Segment
from bcn_mm.video.frame_folder import FrameFolder, write_frame_folder


def decoded(content):
    """The codec, the seconds, and the name of each frame's colour."""
    with av.open(io.BytesIO(content)) as container:
        means = [frame.to_ndarray(format="rgb24").mean(axis=(0, 1)) for frame in container.decode(video=0)]
        names = [name for mean in means for name, colour in COLOURS.items() if np.abs(mean - colour).max() < 10]
        return container.streams.video[0].codec_context.name, container.duration / av.time_base, names


def held(address):
    return base64.b64decode(address.partition(",")[2])


def test_a_preview_is_h264_of_just_the_section_and_a_long_clip_is_sped_up(tmp_path):
    path = write_colour(tmp_path / "a.avi", "red", "green", "blue", seconds=20)
    section, whole = players([Segment(path, 38, 42), Segment(path)], tmp_path / "cache")
    assert decoded(held(section.video)) == ("h264", pytest.approx(4), ["green"] * 4 + ["blue"] * 4)
    assert decoded(held(whole.video)) == ("h264", pytest.approx(30), ["red"] * 40 + ["green"] * 40 + ["blue"] * 40)
    assert Image.open(io.BytesIO(held(whole.poster))).getpixel((8, 8)) == pytest.approx(COLOURS["green"], abs=10)


def test_pictures_and_folders_of_frames_of_odd_sizes_play_and_a_bad_file_says_why(tmp_path):
    Image.new("RGB", (33, 1), COLOURS["red"]).save(tmp_path / "a.png")
    write_frame_folder(tmp_path / "frames", np.full((6, 15, 15, 3), COLOURS["blue"], np.uint8))
    (tmp_path / "empty.mp4").touch()
    clips = [Segment(tmp_path / name) for name in ("empty.mp4", "absent.mp4", "a.png")]
    empty, absent, picture, folder = players([*clips, FrameFolder(tmp_path / "frames")], tmp_path / "cache")
    assert (empty, absent) == (("", "", "empty file"), ("", "", "missing"))
    assert decoded(held(picture.video))[2] == ["red"]
    assert decoded(held(folder.video))[1:] == (pytest.approx(0.5), ["blue"] * 6)


def test_a_second_run_decodes_nothing_and_removes_only_its_own_files(tmp_path, monkeypatch):
    red, blue = (Segment(write_colour(tmp_path / f"{colour}.mp4", colour)) for colour in ("red", "blue"))
    folder = tmp_path / "out" / "previews"
    _, kept = players([red, blue], tmp_path / "cache", folder)
    mine = write_colour(folder / f"{'0' * 20}.mp4", "green")
    monkeypatch.setattr(previews, "map_clips", None)
    assert players([Segment(blue.path.rename(tmp_path / "moved.mp4"))], tmp_path / "cache", folder) == [kept]
    assert set(folder.iterdir()) == {mine, folder.parent / kept.video, folder.parent / kept.poster}
    assert decoded((folder.parent / kept.video).read_bytes())[2] == ["blue"] * 2
