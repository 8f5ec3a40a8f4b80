"""Packing: each clip is transcoded once to small, short-GOP H.264 and appended to a large shard.

A packed clip is a table of `frames + 1` uint32 byte offsets, then one bare packet a frame. With no container to
parse and no B-frames, a reader jumps to a keyframe and feeds packets to a decoder that it keeps open.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from bcn_mm.core.errors import InputError
from bcn_mm.core.limits import DECODING_SECONDS
from bcn_mm.video.decode import Segment
from bcn_mm.video.encode import X264_REPEATABLE, to_yuv
from bcn_mm.video.isolation import map_clips
from bcn_mm.video.probe import segment_seconds

INDEX_FILE = "index.npy"
INDEX_DTYPE = np.dtype([("shard", "<u4"), ("offset", "<u8"), ("frames", "<u4"), ("seconds", "<f4")])
OFFSET_DTYPE = np.dtype("<u4")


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


def pack_segments(
    segments: Sequence[Segment], path: Path, settings: PackSettings, shard: int, shards: int
) -> tuple[np.ndarray, list[str]]:
    """Write one shard. Returns its rows of the index, and for each clip why it is unreadable, if it is."""
    index, failures = np.zeros(len(segments), INDEX_DTYPE), [""] * len(segments)
    description = f"Packing the clips of shard {shard + 1} of {shards}"
    results = map_clips(
        partial(_transcode, settings), segments, description, len(segments), time_limit=settings.time_limit
    )
    with path.open("wb") as file:
        for row, packed in enumerate(results):
            if isinstance(packed, str):
                failures[row] = packed
            else:
                frames, seconds, data = packed
                index[row] = shard, file.tell(), frames, seconds
                file.write(data)
    return index, failures


def _transcode(settings: PackSettings, segment: Segment) -> tuple[int, float, bytes]:
    """The frame count, the length and the packed bytes."""
    packets, seconds = _encode(segment, settings), segment_seconds(segment)
    table_bytes = (len(packets) + 1) * OFFSET_DTYPE.itemsize
    offsets = np.cumsum([table_bytes, *map(len, packets)]).astype(OFFSET_DTYPE)
    return len(packets), seconds, b"".join([offsets.tobytes(), *packets])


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
