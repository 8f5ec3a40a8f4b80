"""A short way to make the record of one retrieval model, or one fusion, on one test set."""

from pathlib import Path
from typing import Any

from bcn_mm.core.records import CAPTIONS, RECALLS, RETRIEVAL, TOPICS, Record

__all__ = ["CAPTIONS", "RECALLS", "TOPICS", "RetrievalRecord"]


class RetrievalRecord(Record):
    """A `Record` with `results`, which takes its arguments in the order that suits retrieval."""

    kind = RETRIEVAL

    def __init__(
        self,
        method: dict[str, Any],
        dataset: str,
        seed: int,
        protocol: dict[str, Any],
        training: dict[str, Any],
        hashes: dict[str, str],
        environment: dict[str, Any],
        results: dict[str, list[float]],
        path: Path | None = None,
        **other_fields: Any,  # as `dataclasses.replace` passes them
    ) -> None:
        origin: dict[str, Any] = {"training": training, "hashes": hashes, "environment": environment}
        rest = {**other_fields, "kind": RETRIEVAL}
        super().__init__(method, dataset, seed, protocol, **origin, results=results, path=path, **rest)

    @property
    def metrics(self) -> dict[str, float]:
        return self._retrieval_metrics()

    @metrics.setter
    def metrics(self, _: dict[str, float]) -> None:
        """`Record` sets them when it is made. Here they are counted from `results` whenever they are read."""
