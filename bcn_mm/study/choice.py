"""Some of a profile's cells: what each still needs, and the jobs that make those which can be made."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from bcn_mm.core.errors import InputError
from bcn_mm.pipeline.flow import JobFlow
from bcn_mm.pipeline.order import Pipeline
from bcn_mm.study.lacking import lacking_folders
from bcn_mm.study.params import Params, entry
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Given, Measured, Score, Searcher, Supervised
from bcn_mm.study.stages import stages_of

# They are quick, and with all of them the reports stay whole.
_PAGES = ("corpora", "ablations", "comparison", "retrieval_tables", "summary")


@dataclass(frozen=True)
class Wanted:
    """A result, with the folders of data that it `lacks`. One that `trains` needs a network of ours first.

    `made_by` are the arguments of `bcn-mm run` that ask for it.
    """

    row: str
    benchmark: str | None
    result: Path
    lacks: tuple[str, ...]
    trains: bool
    made_by: tuple[str, ...]


class Need(TypedDict):
    """Of the cells that need the same."""

    rows: list[str]
    benchmarks: list[str]
    lacks: list[str]
    trains: bool
    made_by: str


class Choice:
    """The cells that stand in one of the `tables` and on one of the `benchmarks`. With none named, any will do."""

    def __init__(self, params: Params, tables: Collection[int] = (), benchmarks: Collection[str] = ()) -> None:
        self.params, plan = params, plan_of(params)
        if plan.by_corpus:
            raise InputError("--table and --benchmark do not go with a frozen or a controlled study; name a stage")
        for table in set(tables) - {1, 2, 3, *params.comparisons.tables}:
            raise InputError(f"the profile {params.profile} has no Table {table}")
        for benchmark in benchmarks:
            entry(params.benchmarks, benchmark, "benchmarks")
        self._flow = JobFlow(stage for stage in stages_of(params) if stage.declared.kind != "report")
        counted = plan.corpora if not benchmarks and (1 in tables or not tables) else []
        scores = [score for score in plan.scores if not tables or not _tables_of(score).isdisjoint(tables)]
        scores = [score for score in scores if not benchmarks or score.benchmark in benchmarks]
        self.cells = [Wanted(one.name, None, one.result, self._lacks(one), False, ("--table 1",)) for one in counted]
        self.cells += map(self._wanted, scores)

    def narrow(self, pipeline: Pipeline, cells: Iterable[Wanted]) -> None:
        """To the jobs behind these cells, and the tables."""
        pages = {stage.name: None for stage in pipeline.declared if stage.declared.name in _PAGES}
        pipeline.keep({**self._flow.jobs_behind(cell.result for cell in cells), **pages})

    def _wanted(self, score: Score) -> Wanted:
        subject = score.subject
        trains = not subject.baseline.checkpoint if isinstance(subject, Supervised) else bool(score.configs)
        if isinstance(subject, Searcher):
            made_by = [f"retrieval_tables@{subject.study}"]
        else:
            made_by = ["--train"] * trains + [f"--benchmark {score.benchmark}"]
        return Wanted(score.row, score.benchmark, score.result, self._lacks(score), trains, tuple(made_by))

    def _lacks(self, measured: Measured) -> tuple[str, ...]:
        return tuple(lacking_folders(self.params, self._flow.inputs_behind(measured.result)))


def without_idle_gets(params: Params, pipeline: Pipeline, targets: Collection[str]) -> list[str]:
    """Leaves out the getting of folders that are not named and that no stage of this run reads. Returns the others."""
    getting = {f"get@{folder}": folder for folder in params.public if f"get@{folder}" in pipeline.stages}
    if not (absent := lacking_folders(params, (params.data / folder for folder in getting.values()))):
        return []
    read = [params.data / folder for name, folder in getting.items() if {name, "get"} & {*targets}]
    for stage in pipeline.active:
        with suppress(InputError):  # the stage itself will say so
            read += [source.path for job in stage.jobs for source in job.inputs.values()]
    idle = set(absent) - set(lacking_folders(params, read))
    pipeline.keep({name: None for name in pipeline.stages if getting.get(name) not in idle})
    return [folder for folder in absent if folder not in idle]


def needs_of(cells: Iterable[Wanted]) -> list[Need]:
    """The least demanding first."""
    groups: dict[tuple[tuple[str, ...], bool], list[Wanted]] = {}
    for cell in sorted(cells, key=lambda cell: (cell.trains, len(cell.lacks))):
        groups.setdefault((cell.lacks, cell.trains), []).append(cell)
    return [
        Need(
            rows=list(dict.fromkeys(cell.row for cell in group)),
            benchmarks=list(dict.fromkeys(cell.benchmark for cell in group if cell.benchmark)),
            lacks=list(lacks),
            trains=trains,
            made_by=" ".join(dict.fromkeys(words for cell in group for words in cell.made_by)),
        )
        for (lacks, trains), group in groups.items()
    ]


def _tables_of(score: Score) -> set[int]:
    if isinstance(score.subject, Searcher):
        return set()
    params = score.params
    ablations = {2, 3} if score.benchmark in params.ablations.benchmarks else set()
    comparison: set[int] = set(filter(None, [params.benchmarks[score.benchmark].table]))
    if isinstance(score.subject, Given):
        return (ablations | comparison).intersection(score.subject.model.tables)
    return ablations if score.run and not score.transfer else comparison
