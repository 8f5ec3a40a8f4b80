"""What a record says of how it was made. Each part may hold further keys, such as those of a user's own method."""

from collections.abc import Sequence
from typing import Any

# Before Python 3.12, pydantic reads only this one.
from typing_extensions import TypedDict


class Method(TypedDict, total=False):
    """`drawn` holds the size and noise of a corpus that each seed draws anew."""

    name: str
    tables: Sequence[int]
    drawn: dict[str, float]


class TrainedCorpus(TypedDict, total=False):
    """A method that reads no title has no `prototypes`, and the first release wrote no `digest`."""

    clips: int
    unreadable: int
    queries: int
    digest: str
    trunk: str | None
    text_model: str | None
    prototypes: int
    dropped_mass: dict[str, float]


class Training(TypedDict, total=False):
    """`settings` is a resolved config, or for search one for each model that is fused."""

    trained_here: bool
    settings: Any
    sampling: Any  # of a model that came ready
    iterations: int
    firing_rates: dict[str, float]
    last_epoch: dict[str, float]
    corpus: TrainedCorpus
    # Of search: the pairs listed and used in each phase of each model, and the weights of their fusion.
    phases: list[dict[str, dict[str, Any]]]
    weights: list[float] | None


class Hardware(TypedDict, total=False):
    """`model` is that of the device."""

    machine: str
    cores: int
    device: str
    model: str | None
    cpu: str | None


class Environment(TypedDict, total=False):
    commit: str | None
    versions: dict[str, str]
    hardware: Hardware
    repeatable: bool
