"""The previews that a page plays: made once, kept in the cache, and put in the page or beside it."""

import base64
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from bcn_mm.core.content import MISSING, UNREADABLE, digest_contents
from bcn_mm.core.entries import EntryStore, keys_of
from bcn_mm.core.files import atomic_file
from bcn_mm.core.hashing import digest_bytes
from bcn_mm.core.keys import make_key
from bcn_mm.video.decode import Segment
from bcn_mm.video.isolation import map_clips
from bcn_mm.video.preview import Preview, make_preview

_MEDIA_TYPES = {".mp4": "video/mp4", ".jpg": "image/jpeg"}  # in the order of a preview's parts
_NAME_DIGITS, _SAVED_AT_ONCE = 20, 64


class Player(NamedTuple):
    """What the macro `player` of base.html shows: two addresses, or else why the clip cannot be read."""

    video: str = ""
    poster: str = ""
    failure: str = ""


def players(clips: Sequence[Segment], cache: Path, folder: Path | None = None) -> list[Player]:
    """With a `folder`, which lies beside the page and serves no other, the addresses lead there. Else they hold all."""
    found = {
        number: Player(failure=preview) if isinstance(preview, str) else _player(preview, folder)
        for number, preview in _previews(clips, cache)
    }
    if folder:
        _remove_others(folder, {Path(address).name for one in found.values() for address in (one.video, one.poster)})
    return [found[number] for number in range(len(clips))]


def _previews(clips: Sequence[Segment], cache: Path) -> Iterator[tuple[int, Preview | str]]:
    """Each with its clip's number, and those from the cache first."""
    store = EntryStore(cache / "previews", make_key([make_preview.__module__]).digest)
    keys, due = [], []
    for number, (clip, content) in enumerate(zip(clips, digest_contents(clip.path for clip in clips), strict=True)):
        is_known = content not in (MISSING, UNREADABLE)
        keys.append(keys_of(f"{part} {content} {clip.start} {clip.end}" * is_known for part in Preview._fields))
        video, poster = store.get(keys[number])
        if video and poster:
            yield number, Preview(video, poster)
        else:
            due.append(number)
    if not due:
        return
    made = zip(due, map_clips(make_preview, (clips[n] for n in due), "Making previews", len(due)), strict=True)
    while some := list(islice(made, _SAVED_AT_ONCE)):
        whole = ((keys[number], preview) for number, preview in some if not isinstance(preview, str))
        store.put(entry for its_keys, preview in whole for entry in zip(its_keys, preview, strict=True))
        yield from some


def _player(preview: Preview, folder: Path | None) -> Player:
    return Player(*(_address(part, suffix, folder) for part, suffix in zip(preview, _MEDIA_TYPES, strict=True)))


def _address(content: bytes, suffix: str, folder: Path | None) -> str:
    if folder is None:
        return f"data:{_MEDIA_TYPES[suffix]};base64,{base64.b64encode(content).decode()}"
    path = folder / f"{_name(content)}{suffix}"
    if not _is_ours(path):
        with atomic_file(path) as temporary:
            temporary.write_bytes(content)
    return f"{quote(folder.name)}/{path.name}"


def _remove_others(folder: Path, kept: set[str]) -> None:
    for path in folder.glob("*"):
        if path.name not in kept and _is_ours(path):
            path.unlink()


def _name(content: bytes) -> str:
    return digest_bytes([content])[:_NAME_DIGITS]


def _is_ours(path: Path) -> bool:
    """A file that is named after its content needs no ledger, which would be slow for thousands."""
    is_candidate = path.suffix in _MEDIA_TYPES and len(path.stem) == _NAME_DIGITS and path.is_file()
    return is_candidate and path.stem == _name(path.read_bytes())
