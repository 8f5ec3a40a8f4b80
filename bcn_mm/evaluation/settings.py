"""What to evaluate on, and how. The defaults are the paper's; Something-Something takes `views=3`."""

from dataclasses import dataclass

from bcn_mm.core.errors import InputError


@dataclass(frozen=True)
class LinearProtocol:
    """`interval` is the step between a clip's frames; None keeps that of pre-training. `neighbours` is for kNN."""

    views: int = 10
    interval: int | None = None
    splits: tuple[int, ...] = (1,)
    cost: float = 8.0
    neighbours: int = 20

    def __post_init__(self) -> None:
        if min(self.views, self.neighbours) < 1 or not self.splits or self.cost <= 0:
            raise InputError("the linear protocol needs at least one view, split and neighbour, and a cost above 0")


@dataclass(frozen=True)
class Benchmark:
    path: str
    format: str
    classes: tuple[str, ...] | None = None
    protocol: LinearProtocol = LinearProtocol()
