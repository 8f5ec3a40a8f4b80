"""What is wanted of a clip beside its features: its fingerprint and its footage.

Together they are its sketch. It is made in the pass that gives a model its frames, and kept by the clip's content.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from bcn_mm.core.content import digest_content
from bcn_mm.core.entries import EntryStore, Keys, keys_of
from bcn_mm.core.keys import make_key
from bcn_mm.video.decode import Choice, Clip, Converter, Picked, Picker, Segment, spread
from bcn_mm.video.fingerprint import DECODED_SHORT_SIDE, fingerprint, fingerprint_of, grey_thumbnail
from bcn_mm.video.footage import footage, footage_frame

# Footage takes many times a fingerprint's space. Of a longer list it is made only where needed.
MOST_WHOLE_SKETCHES = 20_000


class Sketch(NamedTuple):
    """A part that was not kept is empty."""

    fingerprint: bytes
    footage: bytes = b""


class Sketches:
    """Those in a cache, for a list of so many `clips`. The workers write them."""

    def __init__(self, cache: Path, clips: int) -> None:
        self.store = EntryStore(cache / "sketches", make_key([__name__]).digest)
        self.are_whole = clips <= MOST_WHOLE_SKETCHES

    def watch(self, segment: Segment) -> Segment:
        return _Sketched(**vars(segment), sketches=self)

    def recall(self, clip: str) -> Sketch | None:
        sketch = Sketch(*(part or b"" for part in self.store.get(_keys(clip))))
        return sketch if sketch.fingerprint else None

    def remember(self, clip: str, sketch: Sketch) -> None:
        self.store.put(zip(_keys(clip), sketch if self.are_whole else Sketch(sketch.fingerprint), strict=True))


@dataclass(frozen=True)
class _Sketched(Segment):
    sketches: Sketches = field(kw_only=True)

    def pick(self, choose: Choice) -> Picked:
        if self.sketches.recall(self._key()):
            return super().pick(choose)
        return self._make_sketch(choose)[1].picked()

    def sketch(self) -> Sketch:
        return self.sketches.recall(self._key()) or self._make_sketch(spread(1))[0]

    def _key(self) -> str:
        return f"{digest_content(self.path)} {self.start} {self.end}"

    def _make_sketch(self, choose: Choice) -> tuple[Sketch, Picker]:
        key, convert = self._key(), Converter(self.path, DECODED_SHORT_SIDE)
        thumbnails, moments = [], []
        with self.scan() as (guess, frames):
            picker = Picker(self, choose, guess)
            for decoded in frames:
                picker.see(decoded)
                small = Image.fromarray(convert(decoded))
                thumbnails.append(grey_thumbnail(small))
                moments.append(footage_frame(small).tobytes())
        sketch = Sketch(fingerprint_of(thumbnails).to_bytes(), b"".join(moments))
        # A file that was replaced meanwhile may have been read as either.
        if self._key() == key:
            self.sketches.remember(key, sketch)
        return sketch, picker


def fingerprint_bytes(clip: Clip) -> bytes:
    return _sketch_of(clip).fingerprint or fingerprint(clip).to_bytes()


def footage_bytes(clip: Clip) -> bytes:
    return _sketch_of(clip).footage or footage(clip).tobytes()


def _keys(clip: str) -> Keys:
    return keys_of(f"{part} {clip}" for part in Sketch._fields)


def _sketch_of(clip: Clip) -> Sketch:
    return clip.sketch() if isinstance(clip, _Sketched) else Sketch(b"")
