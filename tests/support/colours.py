"""Clips of one grey level each, and an encoder whose features can be foretold."""

import numpy as np
import torch

from bcn_mm.encoders import Encoder
from bcn_mm.video.encode import write_video


def write_grey(path, level):
    write_video(path, np.full((4, 16, 16, 3), level, np.uint8), rate=10)
    return path


class Neighbourly(Encoder):
    """A clip's grey level, and the sum of its batch's: rounding's dependence on neighbours, magnified."""

    batch_size, frames = 3, 1

    def __init__(self, stop_after=None):
        self.batches, self.stop_after = [], stop_after

    def encode_batch(self, batch):
        if len(self.batches) == self.stop_after:
            raise KeyboardInterrupt
        levels = torch.stack([(frames.float().mean() / 10).round() * 10 for frames in batch])
        self.batches.append(levels.tolist())
        return torch.stack([levels, levels.sum().expand(len(levels))], dim=1)
