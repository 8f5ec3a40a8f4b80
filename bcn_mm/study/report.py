"""The stage that turns a profile's records into its tables."""

from pathlib import Path

from bcn_mm.core.records import Record
from bcn_mm.reporting.ablations import write_ablations
from bcn_mm.reporting.results import MethodResults, Results
from bcn_mm.study.params import FROM_SCRATCH, SECOND_STAGE, Params


def report_ablations(params: Params) -> list[Path]:
    methods = [
        MethodResults(method, _load_records(params, group, method))
        for group in (FROM_SCRATCH, SECOND_STAGE)
        for method in params.methods.of_group(group)
    ]
    headings = {name: benchmark.heading for name, benchmark in params.benchmarks.items()}
    return write_ablations(Results(params.description, headings, methods), params.reports)


def _load_records(params: Params, group: str, method: str) -> list[Record]:
    paths = [params.record(group, seed, method, dataset) for seed in params.seeds for dataset in params.benchmarks]
    return [Record.load(path) for path in paths if path.is_file()]
