"""Features and a constant 1 for the bias, on their principal axes, the strongest first.

There the SVM's Hessian is nearly diagonal, and float32 is enough whatever the features' scale.
"""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from bcn_mm.core.parts import spans

BLOCK_ROWS = 1024
LEADING_AXES = 128
# Finding every axis takes longer than the whole fit if features are wide, and there are few for their width.
NARROW, MANY_ROWS_A_COLUMN = 512, 16
SAMPLED_ROWS = 2048


class Rotated(NamedTuple):
    """(N, P) `points`: first their coordinates on the (D + 1, A) `axes`, then what those leave over, if anything."""

    points: Tensor
    axes: Tensor

    def turn_back(self, weights: Tensor) -> Tensor:
        """(P, K) weights of the points -> (D + 1, K) weights that give the features the same scores."""
        on_axes, rest = weights.to(self.axes.dtype).tensor_split([self.axes.shape[1]])
        if not len(rest):
            return self.axes @ on_axes
        return rest + self.axes @ (on_axes - self.axes.T @ rest)


def rotate(features: Tensor, device: torch.device, *, every_axis: bool) -> Rotated:
    """(N, D) features -> float32 points on `device`, with the same dot products."""
    count, width = features.shape
    blocks = spans(count, BLOCK_ROWS)

    def with_bias(rows: slice) -> Tensor:
        return torch.nn.functional.pad(features[rows].to(device), (0, 1), value=1)

    keeps_rest = not every_axis and min(count, width) > NARROW and count < MANY_ROWS_A_COLUMN * width
    if keeps_rest:
        axes = _leading_axes(with_bias(slice(None, None, max(1, count // SAMPLED_ROWS))))
    elif count <= width:
        axes = torch.linalg.svd(with_bias(slice(None)), full_matrices=False).Vh.T
    else:
        axes = _all_axes(map(with_bias, blocks))
    split = axes.shape[1]
    points = torch.empty(count, split + keeps_rest * (width + 1), dtype=torch.float32, device=device)
    for rows in blocks:
        block = with_bias(rows)
        on_axes = block @ axes
        points[rows, :split] = on_axes
        if keeps_rest:
            points[rows, split:] = block.addmm_(on_axes, axes.T, alpha=-1)
    return Rotated(points, axes)


def _all_axes(blocks: Iterable[Tensor]) -> Tensor:
    gram = sum(block.T @ block for block in blocks)
    return torch.linalg.eigh(gram).eigenvectors.flip(1)


def _leading_axes(sample: Tensor) -> Tensor:
    """Roughly the strongest, by subspace iteration from some of the rows. Any orthonormal axes give the same fit."""
    start = sample[:: len(sample) // LEADING_AXES][:LEADING_AXES].T
    basis = torch.linalg.qr(start).Q
    basis = torch.linalg.qr(sample.T @ (sample @ basis)).Q
    return basis @ _all_axes([sample @ basis])
