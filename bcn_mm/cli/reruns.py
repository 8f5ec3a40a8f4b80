"""What `run` and `verify` print about how one run stands to another."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bcn_mm.study.against import ComparedFigure, ComparedRuns

_OUTPUTS_SHOWN, _FIGURES_SHOWN = 3, 10


def comparison_lines(comparison: "ComparedRuns", other: str) -> Iterator[str]:
    same, differ = len(comparison.same), len(comparison.differ)
    if comparison.first_difference is None:
        yield f"{comparison.profile}: all {same} stages have the same bits as {other}."
    else:
        outputs = comparison.differ[comparison.first_difference]
        yield f"{comparison.profile}: {differ} of {same + differ} stages differ from {other}."
        yield f"The first is {comparison.first_difference}, in {_some(outputs)}."
        if other_tests := [name for name, is_same in comparison.same_tests.items() if not is_same]:
            yield f"The test clips or folds are not the same in {_some(other_tests)}."
        elif comparison.same_tests:
            yield "The test clips and folds are the same."
        yield from _figure_lines(comparison.figures)
        if comparison.bits_promised:
            yield "Both runs were in the repeatable mode, so look for a change in code, parameters, data or libraries."
        else:
            yield "Equal bits were not to be expected: a run used a GPU, or was not in the repeatable mode."
    if comparison.not_compared:
        yield f"Not compared, since one run's work/ is not at hand: {_stages(comparison.not_compared)}."


def _figure_lines(figures: list["ComparedFigure"]) -> Iterator[str]:
    apart = [figure for figure in figures if not figure.agrees]
    if apart:
        yield f"{len(apart)} of {len(figures)} figures do not agree within their 95% intervals:"
        for figure in apart[:_FIGURES_SHOWN]:
            yield f"  {figure.name}: {figure.here} here, {figure.there} there"
        if len(apart) > _FIGURES_SHOWN:
            yield f"  and {len(apart) - _FIGURES_SHOWN} more, which --json lists"
    elif figures:
        widest = max(abs(figure.gap or 0) for figure in figures)
        yield f"All {len(figures)} figures agree within their 95% intervals; the widest gap is {widest:.1f} points."


def _some(outputs: list[str]) -> str:
    more = f" and {len(outputs) - _OUTPUTS_SHOWN} more" if len(outputs) > _OUTPUTS_SHOWN else ""
    return ", ".join(outputs[:_OUTPUTS_SHOWN]) + more


def _stages(names: list[str]) -> str:
    return ", ".join(dict.fromkeys(name.partition("@")[0] for name in names))
