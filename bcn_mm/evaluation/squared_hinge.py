"""Newton's method on the squared hinge, for every one-vs-rest problem at once.

Each class's w minimises |w|^2 / 2 + C * sum(max(0, 1 - sign * (point @ w))^2), as in LIBLINEAR. Solving them together
turns its matrix-vector products into matrix products. Here a class is a row, and its slack at a point is
1 - sign * (point @ w). Only violated margins, which have a slack above 0, shape a step.

It works on the features' principal axes, with a constant 1 for the bias. There the Hessian is nearly diagonal, and
float32 is enough whatever the features' scale.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from bcn_mm.core.parts import spans
from bcn_mm.core.progress import note

BLOCK_ROWS = 1024
LEADING_AXES = 128
# Finding every axis takes longer than the whole fit if features are wide, and there are few for their width.
NARROW, MANY_ROWS_A_COLUMN = 512, 16
SAMPLED_ROWS = 2048
CLASSES_AT_ONCE = 128
NEWTON_STEPS, GRADIENT_STEPS, LENGTH_STEPS = 200, 200, 20
# A class is solved once a step promises less than this share of its objective.
TOLERANCE = 1e-4
# A step's linear system is solved until its residual has shrunk by this factor; the next step corrects the rest.
INEXACTNESS = 0.2
# Above this product of the cost and a feature's mean squared length, the margin is nearly hard. A step then promises
# little even far from the optimum, and every axis matters.
STIFF = 32
# Below this share of violated margins, visiting only those is faster than a full matrix product.
SPARSE_SHARE = 0.2
# With fewer numbers in the points than this, a loop over the classes costs more than it saves.
FEW_NUMBERS = 2**21
SAMPLED_VIOLATORS = 32
# The other axes can make up for part of a move along the leading ones, which are then less stiff than on their own.
LEADING_STIFFNESS = 0.4
# This share of a diagonal outweighs float32's rounding, so that a block always has a Cholesky factor.
JITTER = 1e-3

_Map = Callable[[Tensor], Tensor]


class _System(NamedTuple):
    """For one class, with (P,) vectors, or for several, with (K, P) ones."""

    gradient: Tensor
    hessian: _Map
    rough_inverse: _Map


class _Effort(NamedTuple):
    tolerance: float
    inexactness: float


_ROUGH, _USUAL, _THOROUGH = _Effort(0.2, 0.3), _Effort(TOLERANCE, INEXACTNESS), _Effort(1e-8, 0.1)


@torch.no_grad()
def fit_hyperplanes(features: Tensor, members: Tensor, cost: float) -> Tensor:
    """(N, D) features and (N, K) memberships -> (D + 1, K) weights on the members' device. The last row is the bias."""
    is_stiff = bool(cost * torch.linalg.vector_norm(features, dim=1).square().mean() > STIFF)
    rotated = _rotate(features, members.device, every_axis=is_stiff)
    points = rotated.points
    weights = points.new_zeros(members.shape[1], points.shape[1])
    unsolved = 0
    for classes in spans(len(weights), CLASSES_AT_ONCE):
        signs = 2 * members.T[classes].contiguous().float() - 1
        if not is_stiff and points.shape[1] > 2 * LEADING_AXES:
            # The first steps are the dearest, since most margins are violated. A few axes are enough for them.
            _minimise(points[:, :LEADING_AXES].contiguous(), weights[classes, :LEADING_AXES], signs, cost, _ROUGH)
        unsolved += _minimise(points, weights[classes], signs, cost, _THOROUGH if is_stiff else _USUAL)
    if unsolved:
        note(f"the SVM stopped short of its optimum for {unsolved} classes; scale the features or lower the cost")
    return rotated.turn_back(weights.T)


def _minimise(points: Tensor, weights: Tensor, signs: Tensor, cost: float, effort: _Effort) -> int:
    """Improves the (K, P) `weights` in place. Returns the number of classes that remain unsolved."""
    unsolved = torch.arange(len(signs), device=points.device)
    slack = 1 - signs * (weights @ points.T)
    for _ in range(NEWTON_STEPS):
        current = weights[unsolved]
        direction, gradient = _newton_step(points, current, slack, signs, cost, effort.inexactness)
        objective = _dots(current, current) / 2 + cost * _dots(slack.relu(), slack)
        going = (-_dots(gradient, direction) > effort.tolerance * objective).flatten()
        gain = (direction @ points.T).mul_(signs)
        length = _step_length(current, direction, slack, gain, cost)
        weights[unsolved] = current + length * direction
        if not going.any():
            return 0
        slack.addcmul_(gain, length, value=-1)
        if not going.all():
            unsolved, slack, signs = unsolved[going], slack[going], signs[going]
    return len(unsolved)


def _newton_step(
    points: Tensor, weights: Tensor, slack: Tensor, signs: Tensor, cost: float, inexactness: float
) -> tuple[Tensor, Tensor]:
    """(N, P) points, (K, P) weights, (K, N) slack and signs -> the (K, P) direction, and the gradient at its start."""
    if points.is_cuda or points.numel() < FEW_NUMBERS:
        system = _joint_system(points, weights, slack, signs, cost)
        return _solve(system, inexactness), system.gradient
    direction, gradient = torch.empty_like(weights), torch.empty_like(weights)
    crowded = []
    for label in range(len(weights)):
        violated = (slack[label] > 0).nonzero().flatten()
        if len(violated) > SPARSE_SHARE * len(points):
            crowded.append(label)
            continue
        pulls = (slack[label] * signs[label])[violated]
        system = _own_system(points.index_select(0, violated), weights[label], pulls, cost)
        direction[label], gradient[label] = _solve(system, inexactness), system.gradient
    if crowded:
        system = _joint_system(points, weights[crowded], slack[crowded], signs[crowded], cost)
        direction[crowded], gradient[crowded] = _solve(system, inexactness), system.gradient
    return direction, gradient


def _joint_system(points: Tensor, weights: Tensor, slack: Tensor, signs: Tensor, cost: float) -> _System:
    curvature = slack.sign().relu_().mul_(2 * cost)
    gradient = weights - (curvature * slack).mul_(signs) @ points
    diagonal = torch.ones_like(weights)
    for rows in spans(len(points), BLOCK_ROWS):
        diagonal.addmm_(curvature[:, rows], points[rows].square())

    def hessian(vectors: Tensor) -> Tensor:
        return torch.addmm(vectors, (vectors @ points.T).mul_(curvature), points)

    return _System(gradient, hessian, lambda vectors: vectors / diagonal)


def _own_system(violators: Tensor, weights: Tensor, pulls: Tensor, cost: float) -> _System:
    """From a copy of one class's (M, P) violating points, which stays in the processor's cache between products."""
    gradient = torch.addmv(weights, violators.T, pulls, alpha=-2 * cost)

    def hessian(vector: Tensor) -> Tensor:
        return torch.addmv(vector, violators.T, violators @ vector, alpha=2 * cost)

    return _System(gradient, hessian, _block_inverse(violators, cost))


def _block_inverse(violators: Tensor, cost: float) -> _Map:
    """A class's violators lie askew to the leading axes, so those get a full block. A diagonal does for the rest."""
    leading = violators[:, :LEADING_AXES]
    block = (leading.T @ leading).mul_(2 * cost * LEADING_STIFFNESS)
    block.diagonal().mul_(1 + JITTER).add_(1)
    factor = torch.linalg.cholesky(block)
    stride = max(1, len(violators) // SAMPLED_VIOLATORS)
    diagonal = 1 + 2 * cost * stride * violators[::stride, LEADING_AXES:].square().sum(dim=0)

    def inverse(vector: Tensor) -> Tensor:
        halfway = torch.linalg.solve_triangular(factor, vector[:LEADING_AXES, None], upper=False)
        head = torch.linalg.solve_triangular(factor.T, halfway, upper=True)
        return torch.cat([head.flatten(), vector[LEADING_AXES:] / diagonal])

    return inverse


def _solve(system: _System, inexactness: float) -> Tensor:
    """The Newton direction, by preconditioned conjugate gradients."""
    direction, residual = torch.zeros_like(system.gradient), -system.gradient
    search = system.rough_inverse(residual)
    size = _dots(residual, search)
    enough = inexactness**2 * size
    for _ in range(GRADIENT_STEPS):
        going = size > enough
        if not going.any():
            break
        bent = system.hessian(search)
        length = torch.where(going, size / _dots(search, bent), 0)
        direction.addcmul_(length, search)
        residual.addcmul_(length, bent, value=-1)
        scaled = system.rough_inverse(residual)
        previous, size = size, _dots(residual, scaled)
        search = scaled.addcmul_(torch.where(going, size / previous, 0), search)
    return direction


def _step_length(weights: Tensor, direction: Tensor, slack: Tensor, gain: Tensor, cost: float) -> Tensor:
    """(K, 1) lengths near the minimum along each direction: Newton's method again, kept inside a bracket."""
    pull, stiffness = _dots(weights, direction), _dots(direction, direction)
    length, low, high = torch.ones_like(pull), torch.zeros_like(pull), torch.full_like(pull, torch.inf)
    for _ in range(LENGTH_STEPS):
        left = torch.addcmul(slack, gain, length, value=-1).relu_()
        felt = left.sign().mul_(gain)
        slope = pull + length * stiffness - 2 * cost * _dots(felt, left)
        step = (slope / (stiffness + 2 * cost * _dots(felt, felt))).nan_to_num()
        low, high = torch.where(slope < 0, length, low), torch.where(slope > 0, length, high)
        guess = length - step
        length = torch.where((guess >= low) & (guess <= high), guess, (low + high) / 2)
        if (step.abs() <= 0.01 * length).all():
            break
    return length


def _dots(left: Tensor, right: Tensor) -> Tensor:
    """Of two vectors, or row by row: (K, P) and (K, P) -> (K, 1)."""
    return left @ right if left.ndim == 1 else (left * right).sum(dim=1, keepdim=True)


class _Rotated(NamedTuple):
    """(N, P) `points`: first their coordinates on the (D + 1, A) `axes`, then what those leave over, if anything."""

    points: Tensor
    axes: Tensor

    def turn_back(self, weights: Tensor) -> Tensor:
        """(P, K) weights of the points -> (D + 1, K) weights that give the features the same scores."""
        on_axes, rest = weights.to(self.axes.dtype).tensor_split([self.axes.shape[1]])
        if not len(rest):
            return self.axes @ on_axes
        return rest + self.axes @ (on_axes - self.axes.T @ rest)


def _rotate(features: Tensor, device: torch.device, *, every_axis: bool) -> _Rotated:
    """(N, D) features -> float32 points on `device`, the strongest axes first, with the same dot products."""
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
    return _Rotated(points, axes)


def _all_axes(blocks: Iterable[Tensor]) -> Tensor:
    gram = sum(block.T @ block for block in blocks)
    return torch.linalg.eigh(gram).eigenvectors.flip(1)


def _leading_axes(sample: Tensor) -> Tensor:
    """Roughly the strongest, by subspace iteration from some of the rows. Any orthonormal axes give the same fit."""
    start = sample[:: len(sample) // LEADING_AXES][:LEADING_AXES].T
    basis = torch.linalg.qr(start).Q
    basis = torch.linalg.qr(sample.T @ (sample @ basis)).Q
    return basis @ _all_axes([sample @ basis])
