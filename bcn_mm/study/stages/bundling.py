"""The last job of a stage with many short results, which gathers them into one file among the reports."""

from collections.abc import Iterable, Iterator

from bcn_mm.pipeline.arguments import Input, Output
from bcn_mm.pipeline.jobs import Job, call
from bcn_mm.results.bundles import BUNDLE, gather
from bcn_mm.study.runs import Score


def bundle_jobs(scores: Iterable[Score]) -> Iterator[Job]:
    """`scores` are the stage's. Without a short one there is no job."""
    if short := [score for score in scores if score.test_list]:
        # A sweep has a folder for each value, and one bundle above them.
        folder = short[0].result.parents[1 if short[0].point else 0]
        records = {score.result.relative_to(folder).as_posix(): Input(score.written).arg for score in short}
        yield Job("records", call(gather, records=records, path=Output(folder / BUNDLE).arg), launched=False)
