"""What a failed download leaves behind. FFmpeg plays a file that is cut short as if it were a shorter video."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import BinaryIO

MATROSKA, MATROSKA_SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
MP4_CONTENT = (b"mdat", b"moof", b"moov")
RIFF_UNKNOWN_SIZE = 2**32 - 1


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
    # The first byte's leading zeros give the number's width, and all ones stands for an unknown length.
    width = 9 - int.from_bytes(head[start : start + 1]).bit_length()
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
