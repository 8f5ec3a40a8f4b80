"""Packing: each clip is transcoded once to small, short-GOP H.264 and appended to a large shard.

A packed clip is a table of `frames + 1` uint32 byte offsets, then one bare packet a frame. With no container to
parse and no B-frames, a reader jumps to a keyframe and feeds packets to a decoder that it keeps open.
"""

import struct
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from bcn_mm.core.errors import InputError
from bcn_mm.core.journal import Journal
from bcn_mm.core.limits import DECODING_SECONDS
from bcn_mm.video.decode import Segment
from bcn_mm.video.encode import X264_REPEATABLE, to_yuv
from bcn_mm.video.isolation import journal_clips
from bcn_mm.video.probe import segment_seconds

INDEX_FILE = "index.npy"
INDEX_DTYPE = np.dtype([("shard", "<u4"), ("offset", "<u8"), ("frames", "<u4"), ("seconds", "<f4")])
OFFSET_DTYPE = np.dtype("<u4")
_FRAMES_AND_SECONDS = struct.Struct("<Id")


@dataclass(frozen=True)
class PackSettings:
    short_side: int = 128
    gop: int = 16
    crf: int = 23
    shard_clips: int = 4096
    time_limit: float = DECODING_SECONDS

    def __post_init__(self) -> None:
        if self.short_side < 2 or min(self.gop, self.shard_clips) < 1 or not 0 <= self.crf <= 51:
            raise InputError(f"packing needs short_side >= 2, gop and shard_clips >= 1, crf from 0 to 51; not {self}")


def shard_path(folder: Path, shard: int) -> Path:
    return folder / f"shard-{shard:05d}.bin"


def transcode_into(
    journal: Journal, segments: Mapping[int, Segment], settings: PackSettings, shard: int, shards: int
) -> dict[int, str]:
    """Adds those of a shard's rows that `journal` lacks. Returns why the others are unreadable."""
    description = f"Packing the clips of shard {shard + 1} of {shards}"
    return journal_clips(partial(_transcode, settings), segments, journal, description, time_limit=settings.time_limit)


def add_packed_clips(journal: Journal, path: Path, index: np.ndarray) -> None:
    """Adds the clips of a finished shard, whose rows of the index are given."""
    rows = np.flatnonzero(index["frames"]).tolist()
    bounds = [*index["offset"][rows].tolist(), path.stat().st_size]
    with path.open("rb") as file:
        for row, (begin, end) in zip(rows, pairwise(bounds), strict=True):
            packed = file.read(end - begin)
            if row not in journal:
                journal.add(row, _FRAMES_AND_SECONDS.pack(index["frames"][row], index["seconds"][row]) + packed)


def write_shard(journal: Journal, path: Path, shard: int, clips: int) -> np.ndarray:
    """Writes the journal's clips in row order. Returns the shard's rows of the index."""
    index = np.zeros(clips, INDEX_DTYPE)
    with path.open("wb") as file:
        for row in range(clips):
            if row in journal:
                entry = journal[row]
                frames, seconds = _FRAMES_AND_SECONDS.unpack_from(entry)
                index[row] = shard, file.tell(), frames, seconds
                file.write(entry[_FRAMES_AND_SECONDS.size :])
    return index


def _transcode(settings: PackSettings, segment: Segment) -> bytes:
    """The frame count and the length, then the packed clip."""
    packets, seconds = _encode(segment, settings), segment_seconds(segment)
    table_bytes = (len(packets) + 1) * OFFSET_DTYPE.itemsize
    offsets = np.cumsum([table_bytes, *map(len, packets)]).astype(OFFSET_DTYPE)
    return b"".join([_FRAMES_AND_SECONDS.pack(len(packets), seconds), offsets.tobytes(), *packets])


def _encode(segment: Segment, settings: PackSettings) -> list[bytes]:
    pictures, reformatter = segment.pictures(), VideoReformatter()
    first = next(pictures)
    encoder = _open_encoder(first.shape[1], first.shape[0], settings)
    packets = []
    for number, picture in enumerate(chain([first], pictures)):
        frame = to_yuv(picture, reformatter)
        frame.pts = number
        packets += encoder.encode(frame)
    return [bytes(packet) for packet in packets + encoder.encode(None)]


def _open_encoder(width: int, height: int, settings: PackSettings) -> av.VideoCodecContext:
    encoder = av.CodecContext.create("libx264", "w")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.width, encoder.height, encoder.pix_fmt = width, height, "yuv420p"
    encoder.time_base, encoder.framerate, encoder.thread_count = Fraction(1, 25), Fraction(25), 1
    encoder.options = {
        "preset": "veryfast",
        "tune": "fastdecode",
        "crf": str(settings.crf),
        # Keyframes stand exactly at multiples of the GOP, which is how the reader finds them.
        "x264-params": f"keyint={settings.gop}:scenecut=0:bframes=0:repeat-headers=1:{X264_REPEATABLE}",
    }
    return encoder
