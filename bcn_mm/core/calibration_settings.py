"""Settings of the second stage. The defaults are the paper's."""

from dataclasses import dataclass

from bcn_mm.core.errors import InputError

RULES = ("paper", "released")
STORES = ("bounded", "exact")


@dataclass(frozen=True)
class CalibrationSettings:
    rule: str = "paper"
    text_to_query: bool = True
    query_to_text: bool = True
    query_threshold: float = 0.5
    text_threshold: float = 0.7
    momentum: float = 0.9
    store: str = "bounded"

    def __post_init__(self) -> None:
        check_rule(self.rule)
        if self.store not in STORES:
            raise InputError(f"the running-target store is one of {', '.join(STORES)}, not {self.store!r}")
        if not 0 <= self.momentum <= 1 or min(self.query_threshold, self.text_threshold) < 0:
            raise InputError("calibration needs a momentum from 0 to 1 and thresholds of 0 or more")


def check_rule(rule: str) -> None:
    if rule not in RULES:
        raise InputError(f"the calibration rule is one of {', '.join(RULES)}, not {rule!r}")
