"""What is counted of a corpus for Table 1: one schema, whether it was collected, divided into folds or drawn."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bcn_mm.core.keys import Json, plain
from bcn_mm.core.settings import parse_settings
from bcn_mm.results.records import CORPUS, Record, describe_environment


@dataclass(frozen=True, kw_only=True)
class CorpusCounts:
    """A count that was not made is None. A clip is `listed` once under each of its queries.

    Videos, clips, queries and hours leave out what is `unavailable`, and what was `removed` as a benchmark's copy.
    From `wrong` to `misled`, they count the entries that have each kind of noise.
    """

    videos: int | None = None
    clips: int
    queries: int
    hours: float | None = None
    listed: int | None = None
    unavailable: int | None = None
    removed: int | None = None
    prototypes: int | None = None
    wrong: int | None = None
    polysemous: int | None = None
    isomorphic: int | None = None
    off_topic: int | None = None
    misled: int | None = None
    fold_clips: tuple[int, ...] | None = None
    fold_prototypes: tuple[int, ...] | None = None

    @property
    def found(self) -> int:
        """The listed entries that could be read."""
        return self.clips if self.listed is None else self.listed - (self.unavailable or 0)

    def as_stored(self) -> dict[str, Json]:
        return {name: plain(value) for name, value in vars(self).items() if value is not None}


def save_counts(path: Path, counts: CorpusCounts, settings: Mapping[str, object], hashes: Mapping[str, str]) -> None:
    details, environment = {"counts": counts.as_stored()}, describe_environment("cpu")
    Record(
        training={"settings": settings}, hashes=dict(hashes), environment=environment, details=details, kind=CORPUS
    ).save(path)


def counts_of(record: Record) -> CorpusCounts:
    stored = dict(record.details["counts"])
    if "results" in stored:
        # Version 1 had names of its own for a corpus in folds.
        stored["unavailable"] = stored["listed"] - stored.pop("results")
        stored["fold_clips"], stored["fold_prototypes"] = stored.pop("trained"), stored.pop("prototypes") or None
    return parse_settings(CorpusCounts, stored, record.path)
