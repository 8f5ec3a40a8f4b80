"""What a page says of calibration that hardly fired."""

from collections.abc import Iterator, Mapping

from bcn_mm.results.firing import LEAST_FIRING, Rates, hardly_fired

REMEDY = (
    "A branch fires only once the heads are confident. Train the first stage for longer, and on a small corpus set "
    "text.temperature."
)


def why_not_tested(rates: Rates) -> str:
    fired = " and ".join(f"{branch} fired for {_percent(rate)}" for branch, rate in rates.items())
    return f"{fired} of the second stage's samples, and a test needs {LEAST_FIRING:g}%"


def firing_notes(rows: Mapping[str, Rates]) -> Iterator[str]:
    """One sentence for each of these named rows that tested calibration not at all, or in one direction only."""
    for row, rates in rows.items():
        silent = {branch: rate for branch, rate in rates.items() if hardly_fired({branch: rate})}
        if hardly_fired(rates):
            yield f"BCN was not tested in the row {row}: {why_not_tested(rates)}."
        elif len(silent) == 1:
            yield f"Only one direction of BCN was tested in the row {row}: {why_not_tested(silent)}."
    if any(map(hardly_fired, rows.values())):
        yield REMEDY


def _percent(rate: float) -> str:
    """A rare event must not read as one that never happened, nor a rate as the one that it missed."""
    return f"{rate:.4f}%" if 0 < rate < 0.1 else f"{min(rate, LEAST_FIRING - 0.1):.1f}%"
