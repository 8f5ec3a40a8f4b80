"""Settings for building a corpus. Light to import, so that the command line can show their defaults."""

from dataclasses import dataclass
from typing import Literal

from bcn_mm.core.errors import InputError

THRESHOLDS = {"overlap": 32.0, "paper": 2.0}
# Beyond these, unrelated clips match and an index no longer narrows the search.
LARGEST_THRESHOLDS = {"overlap": 64, "paper": 8}


@dataclass(frozen=True)
class DedupSettings:
    """`threshold` is in bits; None is the rule's own."""

    rule: Literal["overlap", "paper"] = "overlap"
    threshold: float | None = None

    def __post_init__(self) -> None:
        if not 0 < self.bits <= (largest := LARGEST_THRESHOLDS[self.rule]):
            raise InputError(f"the {self.rule} rule's threshold is above 0 and at most {largest}, not {self.bits}")

    @property
    def bits(self) -> float:
        return THRESHOLDS[self.rule] if self.threshold is None else self.threshold


@dataclass(frozen=True)
class Sampling:
    """`clips` of `seconds` each from a video. One shorter than `shortest` gives none."""

    clips: int = 3
    seconds: float = 10
    shortest: float = 2

    def __post_init__(self) -> None:
        if self.clips < 1 or not 0.1 <= self.seconds < float("inf"):
            raise InputError("a video gives 1 clip or more, of 0.1 seconds or more")


@dataclass(frozen=True)
class Politeness:
    """At most `workers` attempts at once and `rate` a second. Retry n waits `backoff` x 2^(n - 1) seconds."""

    workers: int = 4
    rate: float = 300 / 3600  # what yt-dlp documents as YouTube's limit for a guest
    retries: int = 3
    backoff: float = 5

    def __post_init__(self) -> None:
        if not (1 <= self.workers <= 64 and self.rate > 0 and self.retries >= 0 and self.backoff >= 0):
            raise InputError("workers is from 1 to 64, rate is above 0, and retries and backoff are 0 or more")
