"""When each frame is shown, counted from the picture's start, and how to get to one without missing any."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice

import av
from av.container import InputContainer

_MP4 = "mov,mp4,m4a,3gp,3g2,mj2"
# These have no times for frames that are stored out of order.
_WITHOUT_SHOWING_TIMES = ("asf", "avi", "h264", "hevc", "mpeg", "mpegvideo")
_SEEKABLE = (_MP4, "avi", "flv", "matroska,webm", "mpegts")
_USUAL_RATE = Fraction(25)
_PACKETS_PROBED = 256
MOST_BYTES_AHEAD = 2**28

Timed = tuple[float, av.VideoFrame]


class Timeline:
    """Of one video's stream, whose sections may be asked for in any order. In their own order none is decoded twice.

    `first_byte` and `last_byte` bound what has been decoded for the latest one.
    """

    last_byte: int
    _stands_at: float | None
    _unread: Iterator[av.Packet]
    _times: list[float]

    def __init__(self, open_stream: Callable[[], tuple[InputContainer, av.VideoStream]]) -> None:
        self._open_stream = open_stream
        self.container, self.stream = open_stream()
        self.kind = self.container.format.name
        self.origin, self.tick = self.stream.start_time or 0, self.stream.time_base or Fraction(1)
        self.frame_seconds = 1 / (self.stream.guessed_rate or _USUAL_RATE)
        # Times are whole numbers of a unit: as exact as fractions, and much faster.
        self._second = self.tick.denominator * self.frame_seconds.denominator
        self._tick, self._frame = int(self.tick * self._second), int(self.frame_seconds * self._second)
        self.counts_frames = self.kind in _WITHOUT_SHOWING_TIMES and bool(self.stream.codec_context.has_b_frames)
        self._begin(at=0)
        if self.kind == "avi" and (first := next(self._unread, None)) is not None:
            # AVI has no showing times. FFmpeg makes them up, and for H.264 a frame late.
            self.origin += 0 if first.pts is None or first.dts is None else first.pts - first.dts
            self._unread = chain([first], self._unread)

    @property
    def can_seek(self) -> bool:
        return self.kind in _SEEKABLE and not self.counts_frames

    def frames(self, start: float, end: float) -> Iterator[Timed]:
        """All from `start` to `end`, perhaps after some earlier ones. Reading is prepared at once."""
        if self._can_go_on(start):
            self.first_byte = self.last_byte
        elif not (self.can_seek and any(self._find_keyframe(start) for _ in self._seeks(start))):
            self._rewind()
        self._stands_at = None
        return self._frames_until(end)

    def guess_frames(self, start: float, end: float) -> int:
        """How many of them `frames` is about to give, if each packet holds one."""
        if not self._read_ahead(end):
            seconds = min(end, stated_duration(self.container, self.stream) or 0) - start
            return round(seconds / self.frame_seconds)
        self._times = [seconds for seconds in self._times if seconds >= start]
        return sum(seconds < end for seconds in self._times)

    def packets(self, start: float, end: float) -> list[av.Packet] | None:
        """From a keyframe, all that the section needs. None if they are too many, or if decoding on is cheaper."""
        if not start:
            self._rewind()
            is_placed = self.can_seek or end == math.inf
        else:
            may_seek = self.can_seek and not self._can_go_on(start)
            is_placed = may_seek and any(self._is_at_keyframe(start) for _ in self._seeks(start))
        return [packet for packet in self._ahead if packet.size] if is_placed and self._read_ahead(end) else None

    def decode_only(self, packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
        """Some of the `packets`, in place of `frames`."""
        self._stands_at = None
        while self._ahead:
            self._next_packet()
        for packet in packets:
            yield from packet.decode()
        yield from self.stream.decode(None)

    def seconds_at(self, stamp: int) -> float:
        return (stamp - self.origin) * self._tick / self._second

    def length(self) -> float:
        """Of the picture. A header's may be the sound's, or too high, or absent."""
        if self.kind == _MP4 and self.stream.duration:
            return float(self.stream.duration * self.tick)
        self._rewind()
        self._stands_at = None
        packets = (packet for packet in self._unread if packet.size)
        if self.counts_frames:
            return float(sum(1 for _ in packets) * self.frame_seconds)
        end = Fraction(0)
        for packet in packets:
            begin = end if packet.pts is None else (packet.pts - self.origin) * self.tick
            end = max(end, begin + ((packet.duration or 0) * self.tick or self.frame_seconds))
        return float(end)

    def _begin(self, at: float | None) -> None:
        self._stands_at = at  # every frame from then on is still to come
        self._unread = self.container.demux(self.stream)
        self._ahead: deque[av.Packet] = deque()
        self._decoded: deque[Timed] = deque()
        self._times = []  # of the packets that were read
        self._frame_time = self._packet_time = -self._frame
        self._read_until = -math.inf
        self.first_byte = self.last_byte = 0
        self.has_ended = False

    def _can_go_on(self, start: float) -> bool:
        if self._stands_at is None:
            return False
        return start == self._stands_at or (start > self._stands_at and not self.can_seek)

    def _rewind(self) -> None:
        """Only a file that is opened anew surely stands at its first frame."""
        if self._stands_at != 0:
            self.container.close()
            self.container, self.stream = self._open_stream()
            self._begin(at=0)

    def _seeks(self, start: float) -> Iterator[None]:
        """To ever earlier places, since seeking lands late in a transport stream."""
        lead = 0
        while start - lead > 0:
            self.container.seek(self.origin + int((start - lead) / self.tick), stream=self.stream)
            self._begin(at=None)
            yield
            lead = 4 * lead or 1

    def _find_keyframe(self, start: float) -> bool:
        """What precedes one was decoded without the frames that it builds on."""
        while self._has_frame():
            seconds, frame = self._decoded[0]
            if frame.key_frame or seconds > start:
                return seconds <= start
            self._decoded.popleft()
        return False

    def _is_at_keyframe(self, start: float) -> bool:
        first = self._read_packet()
        return bool(first and first.is_keyframe and first.pts is not None and self.seconds_at(first.pts) <= start)

    def _frames_until(self, end: float) -> Iterator[Timed]:
        while self._has_frame():
            if self._decoded[0][0] >= end:
                self._stands_at, self.has_ended = end, False
                return
            yield self._decoded.popleft()
        self.has_ended = True

    def _has_frame(self) -> bool:
        while not self._decoded and (packet := self._next_packet()) is not None:
            for frame in packet.decode():
                self._frame_time = self._time_after(self._frame_time, frame.pts)
                self._decoded.append((self._frame_time / self._second, frame))
        return bool(self._decoded)

    def _time_after(self, earlier: int, stamp: int | None) -> int:
        if self.counts_frames or stamp is None:
            return earlier + self._frame
        return (stamp - self.origin) * self._tick

    def _next_packet(self) -> av.Packet | None:
        if not self._ahead and self._read_packet() is None:
            return None
        packet = self._ahead.popleft()
        self.first_byte = self.first_byte or packet.pos or 0
        self.last_byte = packet.pos or self.last_byte
        self.has_ended = not packet.size
        return packet

    def _read_ahead(self, end: float) -> bool:
        """Until every frame before `end` is read. False if that is too much to hold."""
        size = sum(packet.size for packet in self._ahead)
        while self._read_until < end and size <= MOST_BYTES_AHEAD and (packet := self._read_packet()) is not None:
            size += packet.size
        return size <= MOST_BYTES_AHEAD

    def _read_packet(self) -> av.Packet | None:
        if (packet := next(self._unread, None)) is None:
            return None
        self._ahead.append(packet)
        if packet.size and not packet.is_discard:
            self._packet_time = self._time_after(self._packet_time, packet.pts)
            self._times.append(self._packet_time / self._second)
            # No frame is shown before it is decoded.
            if self.counts_frames:
                self._read_until = self._times[-1]
            elif packet.dts is not None:
                self._read_until = self.seconds_at(packet.dts)
        return packet


def stated_duration(container: InputContainer, stream: av.VideoStream) -> float | None:
    if stream.duration:
        return float(stream.duration * (stream.time_base or 1))
    return container.duration / av.time_base if container.duration else None


def first_moving(container: InputContainer, indices: list[int]) -> int:
    """The first of these streams that has more than one picture. `container` is read from."""
    packets = islice(container.demux([container.streams[index] for index in indices]), _PACKETS_PROBED)
    seen = [packet.stream.index for packet in packets if packet.size]
    return next((index for index in indices if seen.count(index) > 1), indices[0])
