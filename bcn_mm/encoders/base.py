"""What every encoder is. torch is imported only once clips are encoded, so a module that defines one stays light."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bcn_mm.core.content import digest_contents
from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_json, digest_texts
from bcn_mm.core.keys import Json, Key, make_key
from bcn_mm.core.opened import watch_class
from bcn_mm.core.precision import Precision
from bcn_mm.encoders.own_files import digest_own_files
from bcn_mm.results.origin import Method, Training

if TYPE_CHECKING:
    import pandas as pd
    from torch import Tensor

    from bcn_mm.encoders.batches import Videos
    from bcn_mm.encoders.rows import VideoRows
    from bcn_mm.formats import ClipTable

Batch = TypeVar("Batch")


@dataclass(frozen=True)
class Provenance:
    """What a record says of the model that it measures."""

    method: Method
    seed: int
    training: Training
    hashes: dict[str, str]

    def as_given(self, method: Method) -> "Provenance":
        """For a table's row that this study did not train."""
        return Provenance(method, 0, {"trained_here": False}, self.hashes)


class Encoder(Generic[Batch]):
    """Clips, and sentences if it can, -> vectors. Your own needs one method:

        class MeanColour(Encoder):
            def encode(self, frames):
                return frames.mean(axis=(0, 1, 2))

    Features are made again when a file that it reads changes. `files` is for those that are not found by themselves.
    One that samples or batches clips in its own way overrides `read_clips`, `encode_batch` and `sampling` instead.
    """

    frames = 8
    files: Sequence[str | Path] = ()
    batch_size = 1
    device = "cpu"
    runs_in: Precision = "float32"

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not cls.__module__.startswith("bcn_mm."):
            watch_class(cls)

    def encode(self, frames: NDArray[np.uint8]) -> "ArrayLike | Tensor":
        """Evenly spread RGB frames of one clip, (`frames`, H, W, 3) -> (width,)."""
        raise InputError(f"the encoder {self.name} needs a method encode(self, frames)")

    def encode_sentences(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        """N sentences -> (N, width), in the space of the clips."""
        raise InputError(f"the model {self.name} does not encode sentences")

    def encode_query(self, sentence: str) -> NDArray[np.float32]:
        """(1, width), as from `encode_sentences` but for rounding. It may take a way that is quicker to start."""
        return self.encode_sentences([sentence])

    def prepare_queries(self) -> None:
        """Called once an index is built, for what `encode_query` would otherwise do at its first call."""

    def embed(self, *paths: str | Path, workers: int | None = None, cache: str | Path | None = None) -> "pd.DataFrame":
        """A row for each readable video among these files and below these folders, by its path."""
        import pandas as pd

        from bcn_mm.encoders.cache import cache_folder
        from bcn_mm.encoders.rows import note_failures
        from bcn_mm.formats.folders import read_loose_videos

        table = read_loose_videos(list(map(Path, paths)))
        features = self.extract(table, workers=workers, cache=cache_folder(cache))
        note_failures(table, features.failures)
        return pd.DataFrame(features.values, pd.Index(table.clips["id"]))[features.readable]

    def extract(self, table: "ClipTable", *, workers: int | None = None, cache: Path | None = None) -> "VideoRows":
        """One row a clip. Several processes share the work, and each gets every row. Only `cache` is written to."""
        from bcn_mm.encoders.cache import extract_features

        features = extract_features(self, table, cache, workers)
        if cache is not None:
            # So that a file which only these clips made it open is known the next time.
            self._unlisted_files()
        return features

    def refusal(self, query: str | Path) -> str | None:
        """Why it cannot search with this sentence, or with this picture or clip."""
        if isinstance(query, str) and not self.reads_text:
            return f"the model {self.name} does not encode sentences; search with a picture or a clip"
        return None

    def has_seen(self, table: "ClipTable") -> NDArray[np.bool_]:
        """Which clips it is known to have been trained on. Those are never scored."""
        return np.zeros(len(table), bool)

    @property
    def reads_text(self) -> bool:
        return type(self).encode_sentences is not Encoder.encode_sentences

    @property
    def name(self) -> str:
        """For records and messages; never a path."""
        return type(self).__name__

    @cached_property
    def width(self) -> int:
        """Measured on a blank clip, unless a class states it."""
        return self._encode_blank().shape[1]

    @property
    def identity(self) -> str:
        """Of the weights, and not of the code, so it holds from release to release.

        A class whose arguments change its features adds them here.
        """
        return digest_texts([*self._listed_parts(), *self._unlisted_files()])

    @property
    def known_as(self) -> tuple[str, ...]:
        """What stored indexes and models may call it. The first release's know only the listed `files`."""
        return self.identity, digest_texts(self._listed_parts())

    @property
    def sampling(self) -> dict[str, Json]:
        """How a clip becomes the model's input."""
        return {"frames": self.frames}

    def resampled(self, views: int | None = None, interval: int | None = None) -> Self:
        """With that many `views` of a video and that `interval` between frames, as far as the model allows a choice."""
        return self

    def with_precision(self, precision: Precision) -> Self:
        """As far as the model allows a choice. `runs_in` then says which it is."""
        return self

    def at_own_size(self) -> Self:
        """Reading frames at the size that they have, which for small ones is faster."""
        raise InputError(f"the model {self.name} always resizes its frames")

    def frame_by_frame(self) -> Self | None:
        """Giving `frames` vectors side by side, in place of their mean. None if it sees a clip only as a whole."""
        return None

    def read_clips(self, table: "ClipTable") -> "Videos[Batch]":
        from bcn_mm.encoders.frames import SpreadFrames

        return SpreadFrames(table, self.frames)  # type: ignore[return-value]

    def encode_batch(self, batch: Batch) -> "Tensor":
        """What `read_clips` collates from B clips -> (B, width)."""
        import torch

        assert isinstance(batch, list)
        return torch.stack([self._checked(self.encode(np.asarray(frames))) for frames in batch])

    def modules(self) -> list[str]:
        """The code that the features follow from, with all that it imports."""
        return [type(self).__module__]

    def settings(self) -> Json:
        """All else that they follow from, besides `identity` and the clips."""
        return {"sampling": self.sampling, "batch_size": self.batch_size}

    def key(self) -> Key:
        return make_key(
            self.modules(), self.settings(), identity=self.identity, read=digest_texts(self._unlisted_files())
        )

    def provenance(self) -> Provenance:
        hashes = {"config": digest_json(self.settings()), "weights": self.identity}
        return Provenance({"name": self.name}, 0, {"sampling": self.sampling}, hashes)

    def _listed_parts(self) -> list[str]:
        return [type(self).__qualname__, *digest_contents(map(Path, self.files))]

    def _unlisted_files(self) -> list[str]:
        if type(self).__module__.startswith("bcn_mm."):
            return []
        return digest_own_files(type(self), map(Path, self.files), self._try_out)

    def _try_out(self) -> None:
        """Only what it opens matters. A fault will show on the real clips."""
        with suppress(Exception):
            self._encode_blank()
        with suppress(Exception):
            self.encode_sentences(["a video"])

    def _encode_blank(self) -> "Tensor":
        import torch

        from bcn_mm.encoders.frames import blank_table

        clips = self.read_clips(blank_table())
        with torch.inference_mode():
            return self.encode_batch(clips.collate([clips[0]]))

    def _checked(self, encoded: "ArrayLike | Tensor") -> "Tensor":
        import torch

        vector = encoded if isinstance(encoded, torch.Tensor) else torch.tensor(np.array(encoded, np.float32))
        stated = type(self).width
        if vector.ndim != 1 or (isinstance(stated, int) and len(vector) != stated):
            wanted = f"{stated} numbers" if isinstance(stated, int) else "one vector"
            raise InputError(f"{self.name}.encode must give {wanted} a clip, not the shape {tuple(vector.shape)}")
        if not vector.isfinite().all():
            raise InputError(f"{self.name}.encode gave NaN or infinity")
        return vector


def require_frames(encoder: Encoder) -> Encoder:
    if not (by_frame := encoder.frame_by_frame()):
        raise InputError(f"the model {encoder.name} sees a clip only as a whole, so its frames cannot be weighed")
    return by_frame
