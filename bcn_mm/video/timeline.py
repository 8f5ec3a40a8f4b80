"""When each frame is shown, counted from the picture's start, and how to get to one without missing any."""

from collections.abc import Iterator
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

Timed = tuple[float, av.VideoFrame]


class Timeline:
    """Of one opened stream. `first_byte` and `last_byte` bound what has been read from its file."""

    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self.container, self.stream, self.kind = container, stream, container.format.name
        self.origin, self.tick = stream.start_time or 0, stream.time_base or Fraction(1)
        self.frame_seconds = 1 / (stream.guessed_rate or _USUAL_RATE)
        self.counts_frames = self.kind in _WITHOUT_SHOWING_TIMES and bool(stream.codec_context.has_b_frames)
        self.first_byte = self.last_byte = 0

    @property
    def can_seek(self) -> bool:
        return self.kind in _SEEKABLE and not self.counts_frames

    def frames(self) -> Iterator[Timed]:
        """From wherever the container stands."""
        seconds = -self.frame_seconds
        for frame in chain.from_iterable(packet.decode() for packet in self._packets()):
            assert isinstance(frame, av.VideoFrame)
            if self.counts_frames or frame.pts is None:
                seconds += self.frame_seconds
            else:
                seconds = (frame.pts - self.origin) * self.tick
            yield float(seconds), frame

    def frames_from_before(self, start: float) -> Iterator[Timed] | None:
        """From a keyframe at or before `start`, or None if seeking finds none. It lands late in a transport stream."""
        lead = 0
        while start - lead > 0:
            self.container.seek(self.origin + int((start - lead) / self.tick), stream=self.stream)
            self.first_byte, frames = 0, self.frames()
            # What precedes a keyframe was decoded without the frames that it builds on.
            first = next((timed for timed in frames if timed[1].key_frame or timed[0] > start), None)
            if first and first[0] <= start:
                return chain([first], frames)
            lead = 4 * lead or 1
        return None

    def length(self) -> float:
        """Of the picture. A header's may be the sound's, or too high, or absent."""
        if self.kind == _MP4 and self.stream.duration:
            return float(self.stream.duration * self.tick)
        packets = (packet for packet in self._packets() if packet.size)
        if self.counts_frames:
            return float(sum(1 for _ in packets) * self.frame_seconds)
        end = Fraction(0)
        for packet in packets:
            begin = end if packet.pts is None else (packet.pts - self.origin) * self.tick
            end = max(end, begin + ((packet.duration or 0) * self.tick or self.frame_seconds))
        return float(end)

    def _packets(self) -> Iterator[av.Packet]:
        for packet in self.container.demux(self.stream):
            self.first_byte = self.first_byte or packet.pos or 0
            self.last_byte = packet.pos or self.last_byte
            yield packet


def first_moving(container: InputContainer, indices: list[int]) -> int:
    """The first of these streams that has more than one picture. `container` is read from."""
    packets = islice(container.demux([container.streams[index] for index in indices]), _PACKETS_PROBED)
    seen = [packet.stream.index for packet in packets if packet.size]
    return next((index for index in indices if seen.count(index) > 1), indices[0])
