"""The primary text targets of Eq. 1, kept sparse."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import normalize

SIMILARITIES_AT_ONCE = 2**24


@dataclass(frozen=True)
class SparseTargets:
    """For each of N titles its heaviest prototypes, with weights that sum to 1, and the mass left out."""

    ids: NDArray[np.int32]
    weights: NDArray[np.float32]
    dropped: NDArray[np.float32]


def text_targets(
    features: NDArray[np.float32], prototypes: NDArray[np.float32], *, temperature: float, keep: int
) -> SparseTargets:
    """softmax(cosine / temperature) of (N, D) titles over (M, D) prototypes, cut to the `keep` largest (Eq. 1)."""
    keep = min(keep, len(prototypes))
    directions = normalize(torch.tensor(prototypes, dtype=torch.float64))
    count, step = len(features), max(1, SIMILARITIES_AT_ONCE // len(prototypes))
    targets = SparseTargets(
        np.empty((count, keep), np.int32), np.empty((count, keep), np.float32), np.empty(count, np.float32)
    )
    for start in range(0, count, step):
        rows = slice(start, start + step)
        # At the paper's scale the cosine is multiplied by 65,766, which float32 would not survive.
        cosines = normalize(torch.tensor(features[rows], dtype=torch.float64)) @ directions.T
        weights, ids = (cosines / temperature).softmax(dim=1).topk(keep, dim=1)
        kept = weights.sum(dim=1, keepdim=True)
        targets.ids[rows], targets.weights[rows] = ids.numpy(), (weights / kept).numpy()
        targets.dropped[rows] = (1 - kept[:, 0]).clamp(min=0).numpy()
    return targets
