"""How many cores torch takes in a job that loads no clips for training."""

import torch

from bcn_mm.core.repeatable import usable_threads


def limit_threads(threads: int | None) -> None:
    """None leaves torch's own choice, which is all of them."""
    if threads := usable_threads(threads):
        torch.set_num_threads(threads)
