"""Small videos whose every frame shows its own number."""

import wave
from collections import Counter
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from pebble import ProcessPool

from bcn_mm.video import opening
from bcn_mm.video.timeline import Timeline

BITS = 8


def numbered_frame(number, height=48, width=64):
    """The number in binary as white and black columns, above a red strip."""
    picture = np.zeros((height, width, 3), np.uint8)
    picture[:] = (255 * (number >> (np.arange(width) * BITS // width) & 1))[None, :, None]
    picture[3 * height // 4 :] = (255, 0, 0)
    return picture


def frame_numbers(frames):
    height, width = frames.shape[1:3]
    centres = ((np.arange(BITS) + 0.5) * width / BITS).astype(int)
    return ((frames[:, height // 3, centres, 1] > 128) @ (1 << np.arange(BITS))).tolist()


def write_numbered(
    path,
    count=40,
    *,
    codec="libx264",
    size=(48, 64),
    pixels="yuv420p",
    times=None,
    rotation=0,
    options=None,
    muxer=None,
):
    """10 frames a second, unless `times` gives each frame's time in tenths of a second."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", container_options=muxer) as container:
        stream = container.add_stream(codec, rate=10, options=options)
        stream.height, stream.width, stream.pix_fmt = *size, pixels
        stream.codec_context.gop_size = 12
        if rotation:
            stream.set_display_rotation(rotation)
        for number in range(count):
            frame = av.VideoFrame.from_ndarray(numbered_frame(number, *size), format="rgb24")
            frame.pts, frame.time_base = times[number] if times else number, Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


# Each has 40 frames.
AWKWARD = {
    "h264.mp4": {},
    "b_frames.mp4": {"options": {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}},
    "fragmented.mp4": {"muxer": {"movflags": "frag_keyframe+empty_moov"}},
    "vp8.webm": {"codec": "libvpx"},
    "vp9.webm": {"codec": "libvpx-vp9"},
    "live.webm": {"codec": "libvpx", "muxer": {"live": "1"}},
    "mpeg4.avi": {"codec": "mpeg4"},
    "over_counted.avi": {"codec": "mpeg4"},
    "hevc.mp4": {"codec": "libx265", "options": {"x265-params": "log-level=none"}},
    "animation.gif": {"codec": "gif", "pixels": "rgb8"},
    "late_start.mkv": {"times": range(50, 90)},
    "variable_rate.mp4": {"times": [number * (number + 1) // 2 for number in range(40)]},
    "odd.mkv": {"size": (47, 65), "pixels": "yuv444p"},
    "grey.mkv": {"codec": "ffv1", "pixels": "gray"},
    "ten_bit.mkv": {"pixels": "yuv420p10le"},
    "portrait.mp4": {"size": (96, 64)},
}
BROKEN = {
    "missing.mp4": "missing",
    "empty.mp4": "empty file",
    "page.mp4": "a web page",
    "noise.mp4": "does not decode",
    "sound.mp4": "no video stream",
    "cover.mp4": "no video stream",
    "cut.mp4": "cut short",
    "cut_streamable.mp4": "cut short",
    "cut.webm": "cut short",
    "cut.avi": "cut short",
    "wide.mkv": "8200x16 is above the limit",
    "long.mkv": "longer than the limit of 4 hours",
}


def write_awkward(path):
    write_numbered(path, **AWKWARD[path.name])
    if path.stem == "over_counted":
        data = bytearray(path.read_bytes())
        for header, offset in ((b"avih", 24), (b"strh", 40)):
            place = data.index(header) + offset
            assert data[place] == 40
            data[place] = 70
        path.write_bytes(data)
    return path


def write_broken(path):
    contents = {"empty": b"", "page": b"\n<!DOCTYPE html><html>Not found</html>", "noise": bytes(range(256)) * 9}
    if path.stem in contents:
        path.write_bytes(contents[path.stem])
    elif path.stem == "sound":
        with wave.open(str(path), "wb") as sound:
            sound.setparams((1, 2, 8000, 0, "NONE", ""))
            sound.writeframes(bytes(1600))
    elif path.stem == "cover":
        _write_sound_with_cover(path)
    elif path.stem.startswith("cut"):
        codec = {".mp4": "libx264", ".webm": "libvpx", ".avi": "mpeg4"}[path.suffix]
        write_numbered(path, 200, codec=codec, muxer={"movflags": "faststart"} if "streamable" in path.stem else None)
        path.write_bytes(path.read_bytes()[: path.stat().st_size * (3 if "streamable" in path.stem else 2) // 4])
    elif path.stem != "missing":
        write_numbered(path, 2, **({"size": (16, 8200)} if path.stem == "wide" else {"times": [0, 5 * 36_000]}))
    return path


def _write_sound_with_cover(path):
    with av.open(str(path), "w") as container:
        sound, cover = container.add_stream("aac", rate=8000, layout="mono"), container.add_stream("png")
        cover.height, cover.width, cover.pix_fmt = 48, 64, "rgb24"
        cover.disposition = av.stream.Disposition.attached_pic
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 1024), np.float32), format="fltp", layout="mono")
        silence.sample_rate = 8000
        for stream, frame in ((cover, av.VideoFrame.from_ndarray(numbered_frame(1), format="rgb24")), (sound, silence)):
            container.mux(stream.encode(frame) + stream.encode())


def record_decoding(monkeypatch):
    """Returns a list that gains the path of each clip that is handed to the decoding processes."""
    paths, real = [], ProcessPool.schedule

    def recording(pool, function, arguments, **options):
        paths.append(arguments[1].path)
        return real(pool, function, arguments, **options)

    monkeypatch.setattr(ProcessPool, "schedule", recording)
    return paths


def count_reading(monkeypatch, folder):
    """Returns a function that gives, by file name, how often it was opened and how many packets were read for decoding.

    Forked workers count too, since each step leaves a line in `folder`.
    """
    log, open_file, next_packet = folder / "reading.log", av.open, Timeline._next_packet
    log.touch()

    def write(step, path):
        with log.open("a") as file:
            file.write(f"{step} {Path(path).name}\n")

    def opening_file(path, mode="r", **options):
        if mode == "r":
            write("opened", path)
        return open_file(path, mode, **options)

    def reading_packet(timeline):
        if (packet := next_packet(timeline)) is not None and packet.size:
            write("read", timeline.container.name)
        return packet

    def counts():
        steps = Counter(tuple(line.split(" ", 1)) for line in log.read_text().splitlines())
        return {name: (steps["opened", name], steps["read", name]) for _, name in steps}

    monkeypatch.setattr(av, "open", opening_file)
    monkeypatch.setattr(Timeline, "_next_packet", reading_packet)
    return counts


def fail_to_read(monkeypatch, name):
    """The file of this name is refused as it would be to a user without permission."""
    real = opening.download_fault

    def refusing(path):
        if path.name == name:
            raise PermissionError(13, "Permission denied")
        return real(path)

    monkeypatch.setattr(opening, "download_fault", refusing)
