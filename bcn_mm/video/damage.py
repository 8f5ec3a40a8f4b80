"""What a failed download leaves: a file cut short, or with holes. FFmpeg passes over both without a word."""

import mmap
from codecs import BOM_UTF8
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

MATROSKA, MATROSKA_SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
MP4_CONTENT = (b"mdat", b"moof", b"moov")
RIFF_UNKNOWN_SIZE = 2**32 - 1
_SEGMENT, _CLUSTER = 0x18538067, 0x1F43B675
_LONGEST_PACKET = 204
_FEWEST_ZEROS, _MOST_ZEROS = 256, 2**16


def download_fault(path: Path) -> str | None:
    """Compares bytes and not frames, since headers often over-count those."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(256)
        if not head:
            return "empty file"
        if head.removeprefix(BOM_UTF8).lstrip().startswith(b"<"):
            return "a web page, not a video"
        stated = _stated_size(file, head, size)
    return f"cut short: {size:,} of at least {stated:,} bytes" if stated > size else None


def _stated_size(file: BinaryIO, head: bytes, size: int) -> int:
    """0 where the container states none, as in a GIF, a transport stream or a live recording."""
    if head.startswith(b"RIFF") and head[8:12] == b"AVI ":
        length = int.from_bytes(head[4:8], "little")
        return 0 if length == RIFF_UNKNOWN_SIZE else length
    if head.startswith(MATROSKA) and (start := head.find(MATROSKA_SEGMENT)) > 0:
        return _matroska_end(head, start + len(MATROSKA_SEGMENT))
    return _mp4_end(file, size) if head[4:8] == b"ftyp" else 0


def _matroska_end(head: bytes, start: int) -> int:
    width = _number_width(int.from_bytes(head[start : start + 1]))
    unknown = 2 ** (7 * width) - 1
    length = int.from_bytes(head[start : start + width]) & unknown
    return 0 if length == unknown else start + width + length


def _mp4_end(file: BinaryIO, size: int) -> int:
    end, kind = 0, b""
    while end < size:
        file.seek(end)
        box = file.read(16)
        length, kind = int.from_bytes(box[:4]), box[4:8]
        length = int.from_bytes(box[8:]) if length == 1 else length
        if length < 8:
            return 0
        end += length
    # Phones append data of their own, which is no box.
    return end if kind in MP4_CONTENT else 0


def first_damage(path: Path, container: str, start: int, stop: int | None) -> int | None:
    """The byte at which the container's structure breaks, if it does so before `stop`. `start` saves time.

    `container` is FFmpeg's name for it. A damaged MP4 needs no check, since its index leads the decoder to the hole.
    """
    if container == "avi":
        status = path.stat()
        place = _in_avi_file(path, status.st_size, status.st_ctime_ns)
        return place if place is not None and (stop is None or place + 12 <= stop) else None
    check = {"matroska,webm": _in_matroska, "mpegts": _in_transport_stream}.get(container)
    if not check and container not in ("flv", "gif", "mpeg", "ogg"):
        return None
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if check:
            return check(data, start, len(data) if stop is None else stop)
        return _zeroed_end(data) if stop is None else None


@lru_cache(maxsize=1)
def _in_avi_file(path: Path, *_state: int) -> int | None:
    """Its chunks can only be followed from the first, so that is done once for all its sections."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return _in_avi(data)


def _in_avi(data: mmap.mmap) -> int | None:
    place, frames_end = 0, 0
    while place + 12 <= len(data):
        name, size = data[place : place + 4], int.from_bytes(data[place + 4 : place + 8], "little")
        if not name.replace(b" ", b"").isalnum():
            return place if place < frames_end else None
        if name in (b"RIFF", b"LIST"):
            place += 12
            frames_end = place + size - 4 if data[place - 4 : place] == b"movi" else frames_end
            continue
        if place < frames_end < place + 8 + size:
            return place
        place += 8 + size
        # Chunks start at even places, but some writers forget the filler.
        place += size % 2 and not data[place : place + 2].isdigit()
    return None


def _in_matroska(data: mmap.mmap, start: int, stop: int) -> int | None:
    place, stated_end = 0, None
    while place < min(stop, stated_end or stop, len(data) - 4):
        size_at = place + _number_width(data[place])
        if size_at - place > 4 or (size_at < len(data) and not data[size_at]):
            return place
        if size_at == len(data):
            return None
        content = size_at + _number_width(data[size_at])
        unknown = 2 ** (7 * (content - size_at)) - 1
        element, size = int.from_bytes(data[place:size_at]), int.from_bytes(data[size_at:content]) & unknown
        if stated_end and size != unknown and content + size > stated_end:
            return place
        if element == _SEGMENT and size != unknown:
            stated_end = content + size
        enter = element == _SEGMENT or size == unknown or (element == _CLUSTER and content + size > start)
        place = content if enter else content + size
    return None


def _number_width(first_byte: int) -> int:
    """In Matroska its leading zeros give it. A number of all ones stands for an unknown length."""
    return 9 - first_byte.bit_length()


def _in_transport_stream(data: mmap.mmap, start: int, stop: int) -> int | None:
    """A packet of zeros. One that is merely out of step may be where two recordings were joined."""
    place = data.find(bytes(2 * _LONGEST_PACKET), start, stop)
    return None if place < 0 else place


def _zeroed_end(data: mmap.mmap) -> int | None:
    count = min(len(data) // 10, _MOST_ZEROS)
    return len(data) - count if count >= _FEWEST_ZEROS and not data[-count:].strip(b"\0") else None
