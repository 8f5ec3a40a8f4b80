"""The section `retrieval` of a profile's `params.yaml`."""

from dataclasses import dataclass, field

from bcn_mm.core.errors import InputError
from bcn_mm.retrieval.settings import RetrievalData
from bcn_mm.study.schema import Overrides


@dataclass(frozen=True)
class ZeroShotModel:
    """A MODEL that encodes sentences too. `samples` counts a picture model's frames.

    `bank` is the number of training captions that show which videos lie near every sentence.
    """

    name: str
    model: str
    samples: int | None = None
    bank: int = 0
    weigh_frames: bool = False

    def __post_init__(self) -> None:
        if self.bank < 0:
            raise InputError(f"a bank is a number of captions, not {self.bank}")


@dataclass(frozen=True)
class Fusion:
    name: str
    models: tuple[str, ...]


@dataclass(frozen=True)
class RetrievalStudy:
    """`models` are names in `configs/sea/`, and `by_features` those of the table that compares video features.

    `weights` is the file or folder, from the checkout, in which other stages make the checkpoints that give features.
    Without `seeds`, the profile's are used.
    """

    description: str
    weights: str
    data: RetrievalData
    models: tuple[str, ...]
    fusions: dict[str, Fusion] = field(default_factory=dict)
    by_features: tuple[str, ...] = ()
    recipe: Overrides = field(default_factory=dict)
    zero_shot: dict[str, ZeroShotModel] = field(default_factory=dict)
    seeds: tuple[int, ...] = ()
    watch: str = ""  # as a `Source`'s

    def __post_init__(self) -> None:
        for model in [*self.by_features, *(model for fusion in self.fusions.values() for model in fusion.models)]:
            if model not in (*self.models, *self.zero_shot):
                raise InputError(f"the model {model!r} is used, but is not among `models` or `zero_shot`")
        keys = [*dict.fromkeys(self.models), *self.zero_shot, *self.fusions]
        if len(set(keys)) < len(keys) or not all(self.rows.values()) or not self.data.tests:
            raise InputError("a fusion has a key of its own and one model or more, and a study one test set or more")

    @property
    def rows(self) -> dict[str, tuple[str, ...]]:
        """The models whose scores each row joins."""
        alone = {model: (model,) for model in (*self.models, *self.zero_shot)}
        return {**alone, **{key: one.models for key, one in self.fusions.items()}}

    def trained(self, row: str) -> list[str]:
        return [model for model in self.rows[row] if model not in self.zero_shot]

    def given_name(self, row: str) -> str | None:
        """A trained model's name is in its config."""
        named = self.fusions.get(row) or self.zero_shot.get(row)
        return named.name if named else None
