"""Random access to packed clips: only the GOPs that hold a wanted frame are decoded, and only up to that frame."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, pairwise
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import ArrayLike

from bcn_mm.core.arrays import map_array
from bcn_mm.core.hashing import digest_bytes
from bcn_mm.video.decode import Frames, VideoError, distinct_indices
from bcn_mm.video.pack import INDEX_FILE, OFFSET_DTYPE, shard_path


class Shards:
    """The shards of one pack."""

    def __init__(self, folder: Path, gop: int) -> None:
        self.folder, self.gop = folder, gop

    @cached_property
    def index(self) -> np.ndarray:
        return map_array(self.folder / INDEX_FILE)

    def clip(self, row: int) -> "PackedClip":
        shard, offset, frames, _ = self.index[row].tolist()
        return PackedClip(shard_path(self.folder, shard), offset, frames, self.gop)


@dataclass(frozen=True)
class PackedClip:
    shard: Path
    offset: int
    frames: int
    gop: int

    def count_frames(self) -> int:
        return self.frames

    def read(self, indices: ArrayLike) -> Frames:
        """(T,) frame numbers, in any order and with repeats -> (T, H, W, 3)."""
        wanted, positions = distinct_indices(indices)
        if wanted[-1] >= self.count_frames():
            raise VideoError(self.shard, f"frame {wanted[-1]} was asked for, but the clip has {self.frames}")
        pictures = self._checked(wanted)
        first = next(pictures)
        # Each is copied as it comes, while it is still in the processor's cache.
        frames = np.empty((len(wanted), *first.shape), np.uint8)
        for place, picture in enumerate(chain([first], pictures)):
            frames[place] = picture
        return frames if np.array_equal(indices, wanted) else frames.take(positions, axis=0)

    def pictures(self) -> Iterator[Frames]:
        """Every frame in turn. Finish one clip before reading another, since a process has one decoder."""
        return self._checked(list(range(self.count_frames())))

    def digest(self) -> str:
        """Of its packets, so it is the same in any pack. Empty if they cannot be read."""
        with suppress(OSError, ValueError, IndexError):
            return digest_bytes(self._read_packets(0, self.frames))
        return ""

    def _checked(self, wanted: list[int]) -> Iterator[Frames]:
        try:
            yield from self._pictures(wanted)
        except (av.FFmpegError, ValueError, IndexError) as error:
            raise VideoError(self.shard, f"damaged at byte {self.offset}; pack it again") from error

    def _pictures(self, wanted: list[int]) -> Iterator[np.ndarray]:
        decoder, reformatter = _process_decoder(os.getpid())
        first = wanted[0] - wanted[0] % self.gop
        packets = self._read_packets(first, wanted[-1] + 1)
        upcoming = first
        for number in wanted:
            for needed in range(max(upcoming, number - number % self.gop), number + 1):
                (frame,) = decoder.decode(av.Packet(packets[needed - first]))
            upcoming = number + 1
            (plane,) = reformatter.reformat(frame, format="rgb24", threads=1).planes
            # `to_ndarray` gives the same view, but its checks take half as long as the conversion.
            shape, strides = (plane.height, plane.width, 3), (plane.line_size, 3, 1)
            yield np.ndarray(shape, np.uint8, plane, strides=strides)  # type: ignore[arg-type]

    def _read_packets(self, first: int, stop: int) -> list[bytes]:
        with self.shard.open("rb", buffering=0) as file:
            file.seek(self.offset + first * OFFSET_DTYPE.itemsize)
            table = file.read((stop - first + 1) * OFFSET_DTYPE.itemsize)
            offsets = np.frombuffer(table, OFFSET_DTYPE).tolist()
            file.seek(self.offset + offsets[0])
            data = file.read(offsets[-1] - offsets[0])
        if len(data) < offsets[-1] - offsets[0]:
            raise ValueError("the shard is cut short")
        return [data[begin - offsets[0] : end - offsets[0]] for begin, end in pairwise(offsets)]


@cache
def _process_decoder(_process_id: int) -> tuple[av.VideoCodecContext, VideoReformatter]:
    """One decoder a process, since opening one costs more than decoding a small clip. Not for threads to share."""
    decoder = av.CodecContext.create("h264", "r")
    decoder.thread_count = 1
    return decoder, VideoReformatter()
