"""The ffmpeg program's decoding of the whole file is the reference."""

import json
import shutil
import subprocess

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support.videos import frame_numbers, numbered_frame, write_numbered

from bcn_mm.corpus.sampling import write_clips
from bcn_mm.corpus.settings import Sampling
from bcn_mm.formats import read_dataset
from bcn_mm.formats.folders import read_loose_videos
from bcn_mm.formats.packed import read_pack, write_pack
from bcn_mm.video import Segment, VideoError, read_frames
from bcn_mm.video.frame_folder import FrameFolder
from bcn_mm.video.pack import PackSettings
from bcn_mm.video.probe import duration

FRAMES = 100
X264, B_FRAMES = "-c:v libx264 -pix_fmt yuv420p -sc_threshold 0", "-bf 3 -b_strategy 0"
# By file name: the frame rate, and how it is encoded.
LAYOUTS = {
    "gop25.ts": (25, f"{X264} -g 25"),
    "open_gop.mts": (25, f"{X264} -g 12 {B_FRAMES} -x264-params open-gop=1"),
    "ntsc.m2ts": (30000 / 1001, f"{X264} -g 40 -output_ts_offset 1000"),
    "mpeg2.ts": (25, "-c:v mpeg2video -q:v 2 -g 12 -bf 2"),
    "hevc.ts": (25, "-c:v libx265 -pix_fmt yuv420p -x265-params log-level=none:keyint=20"),
    "open_gop.mp4": (25, f"{X264} -g 12 {B_FRAMES} -x264-params open-gop=1"),
    "one_gop.mov": (30000 / 1001, f"{X264} -g 500 -video_track_timescale 30000"),
    "fragmented.mp4": (25, f"{X264} -g 10 {B_FRAMES} -movflags frag_keyframe+empty_moov"),
    "refresh.mp4": (25, f"{X264} -g 15 -bf 0 -x264-params intra-refresh=1"),
    "late.mkv": (24, f"{X264} -g 30 {B_FRAMES} -output_ts_offset 7"),
    "live.webm": (20, "-c:v libvpx -g 16 -live 1"),
    "mpeg4.avi": (25, "-c:v mpeg4 -q:v 2 -g 12"),
    "mpeg4_b.avi": (25, "-c:v mpeg4 -q:v 2 -g 12 -bf 2"),
    "h264.avi": (25, f"{X264} -g 12 -bf 0"),
    "h264_b.avi": (25, f"{X264} -g 12 {B_FRAMES}"),
    "h264.flv": (25, f"{X264} -g 25 {B_FRAMES}"),
    "mpeg2.mpg": (25, "-c:v mpeg2video -q:v 2 -g 12 -bf 2"),
    "wmv2.wmv": (25, "-c:v wmv2 -q:v 2 -g 12"),
}


def ffmpeg(*words, data=None):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, words)]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def encode(path, options, rate=25, before=(), frames=None):
    frames = np.stack([numbered_frame(number) for number in range(FRAMES)]) if frames is None else frames
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "64x48", "-r", rate, "-i", "-"]
    ffmpeg(*before, *source, *options.split(), path, data=frames.tobytes())
    return path


def as_ffmpeg_shows(path, height, width):
    data = ffmpeg("-i", path, "-vsync", "passthrough", "-f", "rawvideo", "-pix_fmt", "rgb24", "-")
    return np.frombuffer(data, np.uint8).reshape(-1, height, width, 3)


def numbers(path, start=None, end=None):
    return frame_numbers(np.stack(list(Segment(path, start, end).pictures())))


@pytest.fixture(scope="module", params=LAYOUTS)
def layout(request, tmp_path_factory):
    rate, options = LAYOUTS[request.param]
    path = encode(tmp_path_factory.mktemp("layout") / request.param, options, rate)
    return path, rate, frame_numbers(as_ffmpeg_shows(path, 48, 64))


@pytest.mark.needs("ffmpeg")
def test_the_whole_file_and_its_length(layout):
    path, rate, whole = layout
    assert numbers(path) == whole == list(range(FRAMES))
    assert duration(path) == pytest.approx(FRAMES / rate, abs=0.5 / rate)


@pytest.mark.needs("ffmpeg")
@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(first=st.integers(1, FRAMES - 1), count=st.integers(1, 40))
def test_a_section_is_that_part_of_the_whole(layout, first, count):
    path, rate, whole = layout
    # Between two frames, since containers round their times.
    assert numbers(path, (first - 0.4) / rate, (first + count - 0.4) / rate) == whole[first : first + count]


@pytest.mark.needs("ffmpeg")
@pytest.mark.parametrize("name", ["a.ts", "a.mts"])
def test_sections_of_a_transport_stream(tmp_path, name):
    path = encode(tmp_path / name, f"{X264} -g 25")
    assert (numbers(path, 1, 2), numbers(path, 1.3, 2.3)) == (list(range(25, 50)), list(range(33, 58)))


@pytest.mark.needs("ffmpeg")
@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.flv", "a.ts"])
def test_clips_stay_within_the_picture_when_the_sound_is_longer(tmp_path, name):
    encode(tmp_path / name, f"{X264} -c:a aac", rate=10, before=["-f", "lavfi", "-i", "sine=d=20:r=8000"])
    (tmp_path / "videos.csv").write_text(f"video,query\n{name},q\n")
    write_clips(read_dataset(tmp_path / "videos.csv", "corpus"), tmp_path / "clips.csv", Sampling(seconds=3))
    assert read_dataset(tmp_path / "clips.csv", "corpus").count_frames().tolist() == [30] * 3


@pytest.mark.needs("ffmpeg")
@pytest.mark.parametrize("hole", [(0.5, 1), (0.4, 0.6)])
@pytest.mark.parametrize("name", ["mpeg4.avi", "late.mkv", "live.webm", "gop25.ts", "open_gop.mp4"])
def test_zeroed_bytes_are_damage(tmp_path, name, hole):
    path = encode(tmp_path / name, LAYOUTS[name][1])
    data = np.frombuffer(path.read_bytes(), np.uint8).copy()
    data[int(hole[0] * len(data)) : int(hole[1] * len(data))] = 0
    path.write_bytes(data.tobytes())
    with pytest.raises(VideoError, match="does not decode" if path.suffix == ".mp4" else "damaged|does not decode"):
        Segment(path).check()


def test_real_files_are_not_taken_for_damaged(shared_data):
    table = read_loose_videos(shared_data / name for name in ("originals", "hmdb51", "kinetics400"))
    assert (len(table), len(table.unreadable())) == (10, 0)


@pytest.mark.needs("ffmpeg")
def test_a_cover_as_the_first_track_is_passed_over(tmp_path):
    Image.new("RGB", (320, 240)).save(tmp_path / "cover.jpg")
    path = encode(tmp_path / "a.mkv", "-map 0 -map 1 -c:v mjpeg -q:v 2", before=["-i", tmp_path / "cover.jpg"])
    assert numbers(path) == list(range(FRAMES))


@pytest.mark.needs("ffmpeg")
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_every_display_matrix_is_shown_as_ffmpeg_shows_it(tmp_path, degrees, mirrored):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", rate=10)
        stream.height, stream.width = 48, 64
        stream.set_display_rotation(degrees, hflip=mirrored)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(numbered_frame(5), format="rgb24")) + stream.encode())
    expected = as_ffmpeg_shows(tmp_path / "a.mp4", *((64, 48) if degrees % 180 else (48, 64)))[0]
    assert np.abs(read_frames(tmp_path / "a.mp4", [0])[0].astype(int) - expected).mean() < 3


@pytest.mark.needs("ffmpeg")
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_wide_pixels_are_made_square_in_packs_too(tmp_path, name):
    path = encode(tmp_path / name, f"{X264} -vf setsar=2")
    frames = read_frames(path, [77])
    assert (frames.shape, frame_numbers(frames)) == ((1, 48, 128, 3), [77])
    write_pack(read_loose_videos([path]), tmp_path / "pack", PackSettings(short_side=24))
    assert read_pack(tmp_path / "pack").clip(0).read([0]).shape == (1, 24, 64, 3)


@pytest.mark.needs("ffmpeg")
@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67", "bt709"])
def test_colours_come_back_from_hdr(tmp_path, transfer):
    colours = np.array([(30, 30, 30), (128, 128, 128), (200, 60, 60), (60, 180, 60)], np.uint8)
    frames = np.broadcast_to(colours.repeat(16, axis=0), (2, 48, 64, 3)).copy()
    space = "m=bt709:p=bt709" if transfer == "bt709" else "m=bt2020nc:p=bt2020"
    scale = f"zscale=min=gbr:pin=bt709:tin=bt709:{space}:t={transfer}:npl=203:r=limited,format=yuv420p10le"
    path = encode(tmp_path / "a.mkv", f"-vf format=gbrp,{scale} -c:v ffv1", frames=frames)
    np.testing.assert_allclose(read_frames(path, [0])[0, 24, 8::16], colours, atol=14)


@pytest.mark.needs("ffmpeg")
def test_other_suffixes_are_read_or_named(tmp_path, capsys):
    encode(tmp_path / "a.m2ts", X264)
    for name in ("b.mp4.part", "notes.txt", "cover.jpg"):
        (tmp_path / name).touch()
    assert read_loose_videos([tmp_path]).count_frames().tolist() == [FRAMES]
    assert "skipped 1 files whose suffix is no known video's" in capsys.readouterr().err


def test_a_frame_folder_is_one_series_of_pictures(tmp_path):
    (folder := tmp_path / "a").mkdir()
    names = [f"img_{number}" for number in range(1, 13)]
    names += [f"flow_{axis}_{number:05d}" for axis in "xy" for number in range(11)] + ["thumb"]
    for number, name in enumerate(names):
        Image.fromarray(numbered_frame(number)).save(folder / f"{name}.jpg")
    (tmp_path / "train.txt").write_text("a 12 0\n")
    assert frame_numbers(np.stack(list(read_dataset(tmp_path, "list").clip(0).pictures()))) == list(range(12))
    shutil.copyfile(folder / "thumb.jpg", folder / "depth_1.png")
    with pytest.raises(VideoError, match="several series of pictures, such as depth_# and img_#"):
        FrameFolder(folder).count_frames()


def test_one_name_in_latin_1_is_named_and_skipped(run, tmp_path):
    for name in ("a/caf\udce9.mp4", "a/1.mp4", "b/2.mp4"):
        write_numbered(tmp_path / "plain.mp4", 2).rename(tmp_path / "plain")
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / "plain").rename(tmp_path / name)
    done = run("bcn-mm", "check", tmp_path, "--format", "folders", "--json")
    assert [video["frames"] for video in json.loads(done.stdout)] == [2, 2]
    assert r"a/caf\xe9.mp4, since its name is not UTF-8" in done.stderr
    refused = run("bcn-mm", "check", tmp_path / "a/caf\udce9.mp4", succeeds=False).stderr
    assert (refused.startswith("error: "), "is not UTF-8" in refused) == (True, True)
