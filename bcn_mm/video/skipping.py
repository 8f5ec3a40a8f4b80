"""Decodes only what the wanted frames build on, in H.264, HEVC and MPEG-4.

Every packet's headers are read first. They give the number of frames, show a hole anywhere in the stream, and say which
packets no other builds on. At anything unusual there is no shortcut, and decoding every frame decides.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import av
import numpy as np

from bcn_mm.video.timeline import Timeline

# A whole stream never has the second: its longest run of zeros leads up to a start code.
_START_CODE, _HOLE = b"\0\0\1", bytes(4)
_MPEG4_PICTURE, _MPEG4_GROUP = 0xB6, 0xB3
# A picture that is "not coded" is shorter, and gives no frame.
_MPEG4_LEAST_BYTES = 9


class Misjudged(Exception):
    """The decoder did not give the frames that the headers promised."""


class _Role(NamedTuple):
    """Of a packet with one picture. None from a `restart` on builds on an earlier one."""

    restart: bool
    disposable: bool  # no picture of its own temporal `layer` or below builds on it
    settings: list[bytes]
    layer: int = 0


class Shortcut:
    """Its length is the number of frames in the section."""

    def __init__(self, timeline: Timeline, packets: list[av.Packet], roles: list[_Role], shown: list[int]) -> None:
        """`shown` has the place of each frame's packet."""
        self.timeline, self.packets, self.roles, self.shown = timeline, packets, roles, shown

    def __len__(self) -> int:
        return len(self.shown)

    @classmethod
    def find(cls, timeline: Timeline, start: float, end: float) -> Self | None:
        # A few wrong bytes can take a whole picture out of a transport stream, and no header shows the gap.
        if timeline.kind == "mpegts":
            return None
        codec = timeline.stream.codec_context
        if codec.name not in _ROLES or timeline.counts_frames or not (packets := timeline.packets(start, end)):
            return None
        read_role, width = _ROLES[codec.name], _length_width(codec.name, codec.extradata or b"")
        roles = []
        for packet in packets:
            units = _units(bytes(packet), width)
            if not units or packet.is_corrupt or packet.pts is None or not (role := read_role(units)):
                return None
            if packet.has_sidedata("new_extradata"):
                return None
            roles.append(role)
        stamps = [packet.pts or 0 for packet in packets]
        if not _is_regular(roles, stamps, reorders=codec.has_b_frames):
            return None
        shown = [
            place
            for place in np.argsort(stamps).tolist()
            if not packets[place].is_discard
            and (seconds := timeline.seconds_at(stamps[place])) < end
            and (not start or seconds >= start)
        ]
        return cls(timeline, packets, roles, shown) if shown else None

    def frames(self, wanted: Sequence[int]) -> Iterator[av.VideoFrame]:
        """Those of these ascending numbers."""
        if wanted[-1] >= len(self):
            raise Misjudged
        places = {self.shown[number] for number in wanted}
        needed = [self.packets[place] for place in self._needed(places)]
        wanted_stamps = {self.packets[place].pts for place in places}
        promised = iter(sorted(packet.pts or 0 for packet in needed if not packet.is_discard))
        try:
            for frame in self.timeline.decode_only(needed):
                if frame.is_corrupt or frame.pts != next(promised, None):
                    raise Misjudged
                if frame.pts in wanted_stamps:
                    yield frame
        except av.FFmpegError as error:
            raise Misjudged from error
        if next(promised, None) is not None:
            raise Misjudged

    def _needed(self, wanted: set[int]) -> list[int]:
        """The first packet always is, since it names the encoder, whose known faults the decoder then follows."""
        needed, is_built_on = [], False
        top_layer = max(role.layer for role in self.roles)
        for place, role in reversed(list(enumerate(self.roles))):
            is_built_on |= place in wanted
            if place in wanted or place == 0 or (is_built_on and not (role.disposable and role.layer == top_layer)):
                needed.append(place)
            is_built_on &= not role.restart
        return needed[::-1]


def _is_regular(roles: list[_Role], stamps: list[int], *, reorders: bool) -> bool:
    """Whether any group of pictures can be decoded alone, and the stamps give the order of showing."""
    if not roles[0].restart or any(role.settings not in ([], roles[0].settings) for role in roles):
        return False
    # A container that knows no such order stamps the packets as they come.
    if stamps == sorted(stamps) and (reorders or any(role.disposable for role in roles)):
        return False
    restarts = [place for place, role in enumerate(roles) if role.restart]
    groups = [stamps[first:stop] for first, stop in pairwise([*restarts, len(roles)])]
    return len(set(stamps)) == len(stamps) and all(max(one) < min(other) for one, other in pairwise(groups))


def _length_width(codec: str, extradata: bytes) -> int:
    """Of the number before each unit of a packet, as in MP4. 0 where start codes part them."""
    place = {"h264": 4, "hevc": 21}.get(codec)
    return (extradata[place] & 3) + 1 if place and len(extradata) > place and extradata[0] == 1 else 0


def _units(data: bytes, length_width: int) -> list[bytes]:
    """None of them if the packet is not whole."""
    if not length_width:
        before, *units = data.split(_START_CODE)
        # A start code may have one more zero, which would make equal settings differ.
        units = [unit[:1] + unit[1:].removesuffix(b"\0") for unit in units]
        return units if before in (b"", b"\0") and _HOLE not in data and all(units) else []
    units, place = [], 0
    while place < len(data):
        begin = place + length_width
        place = begin + int.from_bytes(data[place:begin])
        units.append(data[begin:place])
    return units if place == len(data) and all(unit and _HOLE not in unit for unit in units) else []


def _h264_role(units: list[bytes]) -> _Role | None:
    """By table 7-1 of ITU-T H.264. Beside slices, a packet may hold notes, settings, a delimiter and filler."""
    if any(len(unit) < 2 or unit[0] & 0x9F not in (1, 5, 6, 7, 8, 9, 12) for unit in units):
        return None
    slices = [unit for unit in units if unit[0] & 31 in (1, 5)]
    if sum(unit[1] >> 7 for unit in slices) != 1:  # the first slices of pictures
        return None
    settings = [unit for unit in units if unit[0] & 31 in (7, 8)]
    return _Role(slices[0][0] & 31 == 5, not any(unit[0] >> 5 for unit in slices), settings)


def _hevc_role(units: list[bytes]) -> _Role | None:
    """By table 7-1 of ITU-T H.265. Type 62 is Dolby Vision's metadata."""
    known = (*range(10), 19, 20, 21, 32, 33, 34, 35, 38, 39, 40, 62)
    if any(len(unit) < 3 or unit[0] >> 1 not in known for unit in units):
        return None
    slices = [unit for unit in units if unit[0] >> 1 < 32]
    if sum(unit[2] >> 7 for unit in slices) != 1:
        return None
    kind, settings = slices[0][0] >> 1, [unit for unit in units if unit[0] >> 1 in (32, 33, 34)]
    return _Role(kind in (19, 20), kind in (0, 2, 4, 6, 8), settings, layer=slices[0][1] & 7)


def _mpeg4_role(units: list[bytes]) -> _Role | None:
    """Without B-frames, whose packets are often joined to others."""
    pictures = [unit for unit in units if unit[0] == _MPEG4_PICTURE]
    if len(pictures) != 1 or len(pictures[0]) < _MPEG4_LEAST_BYTES or (kind := "IPBS"[pictures[0][1] >> 6]) == "B":
        return None
    return _Role(kind == "I", False, [unit for unit in units if unit[0] not in (_MPEG4_PICTURE, _MPEG4_GROUP)])


_ROLES: dict[str, Callable[[list[bytes]], _Role | None]] = {
    "h264": _h264_role,
    "hevc": _hevc_role,
    "mpeg4": _mpeg4_role,
}
