"""A video kept as a folder of numbered pictures, as Something-Something V1 ships."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from bcn_mm.video.decode import Frames, Segment, VideoError, check_frame_size, distinct_indices

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png")


@dataclass(frozen=True)
class FrameFolder(Segment):
    """Pictures carry no times, so `start` and `end` do not apply."""

    def count_frames(self) -> int:
        return len(self._files())

    def read(self, indices: ArrayLike) -> Frames:
        (wanted, positions), files = distinct_indices(indices), self._files()
        if wanted[-1] >= len(files):
            raise VideoError(self.path, f"frame {wanted[-1]} was asked for, but there are {len(files)}")
        return np.stack(list(self._convert(self._load(files[number] for number in wanted))))[positions]

    def _decode(self) -> Generator[av.VideoFrame, None, None]:
        return self._load(self._files())

    def _files(self) -> list[Path]:
        files = [file for file in self.path.glob("[!.]*") if file.suffix.lower() in PICTURE_SUFFIXES]
        if not files:
            raise VideoError(self.path, "no frames")
        # Shorter names first, so that 2.jpg comes before 10.jpg.
        return sorted(files, key=lambda file: (len(file.stem), file.name))

    def _load(self, files: Iterable[Path]) -> Generator[av.VideoFrame, None, None]:
        for file in files:
            try:
                with Image.open(file) as picture:
                    check_frame_size(self.path, *picture.size)
                    pixels = np.asarray(picture.convert("RGB"))
            except (OSError, Image.DecompressionBombError) as error:
                raise VideoError(self.path, f"{file.name} does not decode") from error
            yield av.VideoFrame.from_ndarray(pixels, format="rgb24")


def write_frame_folder(folder: Path, frames: Frames) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, picture in enumerate(frames, 1):
        Image.fromarray(picture).save(folder / f"{number:05d}.jpg", quality=90)
