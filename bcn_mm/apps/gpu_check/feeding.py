"""How many clips a second the decoders bring to the device. No model's features come faster than that."""

import tempfile
from pathlib import Path
from time import perf_counter

import cv2
import numpy as np
import torch

from bcn_mm.core.device import compute_device
from bcn_mm.core.seeding import keyed_rng
from bcn_mm.encoders import Encoder
from bcn_mm.formats.folders import read_loose_videos
from bcn_mm.video.encode import write_video
from bcn_mm.video.isolation import default_workers

# Ten seconds, at the size of the common copy of Kinetics.
FRAMES, _RATE, _HEIGHT, _WIDTH = 250, 25, 256, 340
CLIPS_A_WORKER = 16


class Costless(Encoder[list[torch.Tensor]]):
    """Takes a clip's frames to the device, and looks at one pixel."""

    batch_size = 16

    def encode_batch(self, batch: list[torch.Tensor]) -> torch.Tensor:
        return torch.stack([frames.to(compute_device(), non_blocking=True)[0, 0, 0] for frames in batch])


def feed(folder: Path) -> dict[str, np.ndarray]:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        workers, path = default_workers(), Path(scratch, "clip.mp4")
        coarse = keyed_rng(0, "check decoding").integers(256, size=(64, 128, 3), dtype=np.uint8)
        landscape = cv2.resize(coarse, (_WIDTH + FRAMES, _HEIGHT))
        write_video(path, np.stack([landscape[:, n : n + _WIDTH] for n in range(FRAMES)]), rate=_RATE)
        clips = read_loose_videos([path]).take(np.zeros(CLIPS_A_WORKER * workers, np.intp))
        started = perf_counter()
        if failures := Costless().extract(clips, workers=workers).failures:
            raise RuntimeError(f"a generated clip cannot be read: {failures[min(failures)]}")
        return {"workers": np.array(workers), "clips_per_second": np.array(len(clips) / (perf_counter() - started))}
