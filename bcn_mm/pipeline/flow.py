"""Which job reads from which, so that a run can make some results and leave a stage's other jobs alone."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from bcn_mm.pipeline.order import Makers
from bcn_mm.pipeline.stages import Stage


class JobFlow:
    def __init__(self, stages: Iterable[Stage]) -> None:
        self._jobs = {f"{stage.name}, {job.name}": (stage, job) for stage in stages for job in stage.jobs}
        self._makers = Makers()
        for name, (_, job) in self._jobs.items():
            self._makers.add((place.path for place in (*job.outputs, *job.brought)), name)
        self._makers_of = cache(self._makers.of)

    def jobs_behind(self, results: Iterable[Path]) -> dict[str, set[str]]:
        """By stage, those that write the `results`, and all that they read from."""
        jobs = defaultdict(set)
        for stage, job in map(self._jobs.__getitem__, self._behind(results)):
            jobs[stage.name].add(job.name)
        return jobs

    def inputs_behind(self, result: Path) -> set[Path]:
        return {source.path for name in self._behind([result]) for source in self._jobs[name][1].inputs.values()}

    def _behind(self, paths: Iterable[Path]) -> set[str]:
        found: set[str] = set()
        wanted = list(paths)
        while wanted:
            for name in set(self._makers_of(wanted.pop())) - found:
                found.add(name)
                wanted += [source.path for source in self._jobs[name][1].inputs.values()]
        return found
