"""Settings of the text vocabulary. Light to import, so that the command line can show their defaults."""

from dataclasses import dataclass

from bcn_mm.core.errors import InputError


@dataclass(frozen=True)
class TextSettings:
    """`temperature=None` is the paper's 1 / M. `keep` is the number of prototypes stored in each target."""

    model: str = "google-bert/bert-large-uncased"
    temperature: float | None = None
    keep: int = 16
    max_clusters: int = 10
    references: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        if self.temperature is not None and not self.temperature > 0:
            raise InputError(f"temperature must be above 0, not {self.temperature}")
        if min(self.keep, self.max_clusters, self.references) < 1 or self.seed < 0:
            raise InputError("keep, max_clusters and references must be 1 or more, and seed 0 or more")
