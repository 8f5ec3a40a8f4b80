"""The record of one retrieval model, or one fusion, on one test set."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from statistics import fmean
from typing import Any

from bcn_mm.core.errors import InputError
from bcn_mm.core.stored import read_stamped, write_sealed

CAPTIONS, TOPICS = "captions", "topics"
RECALLS = {"R@1": 1, "R@5": 5, "R@10": 10}


@dataclass(frozen=True)
class RetrievalRecord:
    """`results` has for each video the ranks that its captions gave it, or for each topic its infAP."""

    method: dict[str, Any]
    dataset: str
    seed: int
    protocol: dict[str, Any]
    training: dict[str, Any]
    hashes: dict[str, str]
    environment: dict[str, Any]
    results: dict[str, list[float]]
    path: Path | None = field(default=None, compare=False)  # where it was loaded from

    @property
    def main_metric(self) -> str:
        return "mAP" if self.protocol["name"] == CAPTIONS else "infAP"

    @property
    def flat(self) -> list[float]:
        return [value for values in self.results.values() for value in values]

    def outcomes(self, metric: str) -> list[float]:
        """Each query's share of the metric. With one right video, average precision is the inverted rank."""
        if metric in RECALLS:
            return [float(rank <= RECALLS[metric]) for rank in self.flat]
        return [1 / rank for rank in self.flat] if metric == "mAP" else self.flat

    @property
    def metrics(self) -> dict[str, float]:
        """In percent, but for the median rank, which is rounded down."""
        if self.protocol["name"] == TOPICS:
            return {"infAP": 100 * fmean(self.flat)}
        ranks = sorted(self.flat)
        median = (ranks[len(ranks) // 2] + ranks[(len(ranks) - 1) // 2]) // 2
        return {name: 100 * fmean(self.outcomes(name)) for name in (*RECALLS, "mAP")} | {"median rank": median}

    def save(self, path: Path) -> None:
        stored = {key: value for key, value in asdict(self).items() if key != "path"}
        write_sealed("retrieval-record", path, {"metrics": self.metrics, **stored})

    @classmethod
    def load(cls, path: Path) -> "RetrievalRecord":
        stored = read_stamped("retrieval-record", path)
        try:
            return cls(**{key.name: stored[key.name] for key in fields(cls) if key.name != "path"}, path=path)
        except KeyError as error:
            raise InputError.at(path, f"not a whole record ({error})") from error
