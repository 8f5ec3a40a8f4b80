"""Newton's method on the squared hinge, for every one-vs-rest problem at once.

Each column w minimises |w|^2 / 2 + C * sum(max(0, 1 - sign * (point @ w))^2), as in LIBLINEAR. Solving them together
turns its matrix-vector products into matrix products.
"""

import warnings
from collections.abc import Callable

import torch
from torch import Tensor

from bcn_mm.core.parts import spans
from bcn_mm.core.progress import note

BLOCK_ROWS = 4096
# Below this share of violated margins, visiting only those is faster than a full matrix product.
SPARSE_SHARE = 0.2
# A problem is solved once a step promises less than this share of its objective.
TOLERANCE = 1e-8
# A step's linear system is solved until its residual has shrunk by this factor; the next step corrects the rest.
INEXACTNESS = 0.1
NEWTON_STEPS, GRADIENT_STEPS, LENGTH_STEPS = 200, 200, 20


def fit_hyperplanes(features: Tensor, members: Tensor, cost: float) -> Tensor:
    """(N, D) features and (N, K) memberships -> (D + 1, K) weights on the members' device. The last row is the bias."""
    blocks = spans(len(features), BLOCK_ROWS)

    def with_bias(rows: slice) -> Tensor:
        return torch.nn.functional.pad(features[rows].to(members.device), (0, 1), value=1)

    # On its principal axes the Hessian is nearly diagonal, and float32 is enough whatever the features' scale.
    if len(features) <= features.shape[1]:
        axes = torch.linalg.svd(with_bias(slice(None)), full_matrices=False).Vh.T
    else:
        gram = sum(block.T @ block for block in map(with_bias, blocks))
        axes = torch.linalg.eigh(gram).eigenvectors
    points = torch.empty(len(features), axes.shape[1], dtype=torch.float32, device=members.device)
    for rows in blocks:
        points[rows] = with_bias(rows) @ axes
    return axes @ _minimise(points, 2 * members.float() - 1, cost).to(axes.dtype)


def _minimise(points: Tensor, signs: Tensor, cost: float) -> Tensor:
    weights = points.new_zeros(points.shape[1], signs.shape[1])
    unsolved = torch.arange(signs.shape[1], device=points.device)
    errors = -signs  # score less sign
    for _ in range(NEWTON_STEPS):
        current = weights[:, unsolved]
        direction, gradient, objective = _newton_direction(points, current, errors, signs, cost)
        change = points @ direction
        length = _step_length(current, direction, errors, change, signs, cost)
        weights[:, unsolved] = current + length * direction
        errors += length * change
        going = -_dots(gradient, direction) > TOLERANCE * objective
        if not going.any():
            return weights
        unsolved, errors, signs = unsolved[going], errors[:, going], signs[:, going]
    note(f"the SVM stopped short of its optimum for {len(unsolved)} classes; scale the features or lower the cost")
    return weights


def _newton_direction(
    points: Tensor, weights: Tensor, errors: Tensor, signs: Tensor, cost: float
) -> tuple[Tensor, Tensor, Tensor]:
    """The direction by preconditioned conjugate gradients, with the gradient and objective where it starts."""
    violated = errors * signs < 0
    curvature = 2 * cost * violated.float()
    gradient = weights + points.T @ (curvature * errors)
    objective = (_dots(weights, weights) + _dots(curvature * errors, errors)) / 2
    diagonal = torch.ones_like(weights)
    for rows in spans(len(points), BLOCK_ROWS):
        diagonal.addmm_(points[rows].square().T, curvature[rows])

    gram_product = _gram_product(points, violated)
    direction, residual = torch.zeros_like(weights), -gradient
    search = residual / diagonal
    size = _dots(residual, search)
    enough = INEXACTNESS**2 * size
    for _ in range(GRADIENT_STEPS):
        going = size > enough
        if not going.any():
            break
        bent = search + 2 * cost * gram_product(search)
        length = torch.where(going, size / _dots(search, bent), 0)
        direction += length * search
        residual -= length * bent
        scaled = residual / diagonal
        previous, size = size, _dots(residual, scaled)
        search = scaled + torch.where(going, size / previous, 0) * search
    return direction, gradient, objective


def _gram_product(points: Tensor, chosen: Tensor) -> Callable[[Tensor], Tensor]:
    """A map of (D, K) vectors: column k is multiplied by the Gram matrix of the points that `chosen[:, k]` marks."""
    if points.is_cuda or chosen.count_nonzero() > SPARSE_SHARE * chosen.numel():
        return lambda vectors: points.T @ (points @ vectors).mul_(chosen)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # torch calls this layout a beta
        pattern = chosen.to_sparse_csr().float()
    columns, by_column = pattern.col_indices().sort(stable=True)
    rows = torch.repeat_interleave(pattern.crow_indices().diff())[by_column]
    starts = torch.searchsorted(columns, torch.arange(chosen.shape[1]))

    def product(vectors: Tensor) -> Tensor:
        scores = torch.sparse.sampled_addmm(pattern, points, vectors.T.contiguous().T, beta=0).values()[by_column]
        return torch.nn.functional.embedding_bag(rows, points, starts, mode="sum", per_sample_weights=scores).T

    return product


def _step_length(
    weights: Tensor, direction: Tensor, errors: Tensor, change: Tensor, signs: Tensor, cost: float
) -> Tensor:
    """(K,) lengths near the minimum along each direction: Newton's method again, kept inside a bracket."""
    pull, stiffness = _dots(weights, direction), _dots(direction, direction)
    length, low, high = torch.ones_like(pull), torch.zeros_like(pull), torch.full_like(pull, torch.inf)
    for _ in range(LENGTH_STEPS):
        moved = torch.addcmul(errors, change, length)
        felt = change * (moved * signs < 0)
        slope = pull + length * stiffness + 2 * cost * _dots(felt, moved)
        step = (slope / (stiffness + 2 * cost * _dots(felt, felt))).nan_to_num()
        low, high = torch.where(slope < 0, length, low), torch.where(slope > 0, length, high)
        guess = length - step
        length = torch.where((guess >= low) & (guess <= high), guess, (low + high) / 2)
        if (step.abs() <= 0.01 * length).all():
            break
    return length


def _dots(left: Tensor, right: Tensor) -> Tensor:
    return (left * right).sum(dim=0)
