"""A video kept as a folder of numbered pictures, as Something-Something V1 ships."""

import re
from collections import defaultdict
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from bcn_mm.video.decode import Decoded, Frames, Segment, VideoError, distinct_indices
from bcn_mm.video.picture import PICTURE_SUFFIXES

_FLOW, _NUMBER = re.compile(r"([xy]|flow(_?[xyuv])?)_\d", re.IGNORECASE), re.compile("[0-9]+")


@dataclass(frozen=True)
class FrameFolder(Segment):
    """Each file is one frame."""

    def count_frames(self) -> int:
        return len(self._files())

    def read(self, indices: ArrayLike) -> Frames:
        (wanted, positions), files = distinct_indices(indices), self._files()
        if wanted[-1] >= len(files):
            raise VideoError(self.path, f"frame {wanted[-1]} was asked for, but there are {len(files)}")
        return np.stack(list(self._convert(self._load(files[number] for number in wanted))))[positions]

    def _decode(self) -> Generator[Decoded, None, None]:
        return self._load(self._files())

    def _files(self) -> list[Path]:
        """One numbered series. Optical flow beside it, or a lone picture such as a cover, is no part of it."""
        series = defaultdict(list)
        for file in self.path.glob("[!.]*"):
            if file.suffix.lower() in PICTURE_SUFFIXES and not _FLOW.match(file.name):
                series[_NUMBER.sub("#", file.stem)].append(file)
        numbered = {form: files for form, files in series.items() if "#" in form}
        if len(numbered) > 1:
            raise VideoError(
                self.path, f"holds several series of pictures, such as {' and '.join(sorted(numbered)[:2])}"
            )
        files = [file for own in (numbered or series).values() for file in own]
        if not files:
            raise VideoError(self.path, "no frames")
        if len({file.stem for file in files}) < len(files):
            raise VideoError(self.path, "holds frames twice, in different formats")
        return sorted(files, key=lambda file: (list(map(int, _NUMBER.findall(file.stem))), len(file.stem), file.name))

    def _load(self, files: Iterable[Path]) -> Generator[Decoded, None, None]:
        for file in files:
            yield from islice(self._decode_picture(file), 1)


def write_frame_folder(folder: Path, frames: Frames) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, picture in enumerate(frames, 1):
        Image.fromarray(picture).save(folder / f"{number:05d}.jpg", quality=90)
