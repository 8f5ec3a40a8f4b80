"""The stages that turn a profile's records into its tables."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from bcn_mm.core.errors import InputError
from bcn_mm.core.records import Record
from bcn_mm.reporting.ablations import table2, table3
from bcn_mm.reporting.comparisons import Comparison, comparison_table
from bcn_mm.reporting.pages import PAGES, write_index, write_table
from bcn_mm.reporting.published import Setup, dataset_name
from bcn_mm.reporting.results import MethodResults, Results
from bcn_mm.study.params import Params
from bcn_mm.study.schema import FROM_SCRATCH, SECOND_STAGE

ABLATIONS = {2: table2, 3: table3}


def report_all(params: Params) -> list[Path]:
    return [*(report_table(params, table) for table in (*ABLATIONS, *params.comparisons.tables)), report_index(params)]


def report_index(params: Params) -> Path:
    return write_index(params.reports, params.description, [*ABLATIONS, *params.comparisons.tables])


def report_table(params: Params, table: int) -> Path:
    if table not in PAGES:
        raise InputError(f"the tables are {', '.join(map(str, PAGES))}, not {table}")
    if table in ABLATIONS:
        return write_table(params.reports, table, ABLATIONS[table](_ablation_results(params)))
    headings = {name: benchmark.heading for name, benchmark in params.benchmarks.items() if benchmark.table == table}
    return write_table(
        params.reports, table, comparison_table(table, params.description, headings, [*_comparisons(params)])
    )


def _ablation_results(params: Params) -> Results:
    shown = params.ablations.benchmarks
    headings = {
        name: params.benchmarks[name].heading if name in params.benchmarks else dataset_name(name) for name in shown
    }
    methods = []
    for group in (FROM_SCRATCH, SECOND_STAGE):
        for method in params.methods.of_group(group):
            records = _load(
                params, (params.record(group, seed, method, name) for seed in params.seeds for name in shown)
            )
            methods.append(MethodResults(method, records, {} if records else _planned(params, method)))
    return Results(params.description, headings, methods)


def _comparisons(params: Params) -> Iterator[Comparison]:
    for key, baseline in params.comparisons.baselines.items():
        records = _load(params, (params.baseline_records(key) / f"seed{seed}.json" for seed in params.seeds))
        setup = Setup(baseline.name, "supervised", baseline.pretraining, baseline.backbone)
        yield Comparison(setup, records, [baseline.benchmark])
    for run in params.comparisons.transfer:
        folders = [params.transfer_records(run.group, run.method, seed) for seed in params.seeds]
        corpus = params.corpora[params.corpus_of(run.group)].name
        for protocol in run.protocols:
            records = _load(
                params, (folder / f"{protocol}.{name}.json" for folder in folders for name in params.benchmarks)
            )
            method = records[0].method if records else _planned(params, run.method)["method"]
            yield Comparison(Setup(method["name"], protocol, corpus, params.comparisons.backbone), records)


def _load(params: Params, paths: Iterable[Path]) -> list[Record]:
    records = (Record.load(path) for path in paths if path.is_file())
    return [record for record in records if record.dataset in params.benchmarks]


def _planned(params: Params, method: str) -> dict[str, Any]:
    # Imported here, since only a row without records needs its config, and the import takes seconds.
    from bcn_mm.engine.config import load_config

    config = load_config(params.config(method))
    return {"method": config.method, "head": config.model.cls_head if config.train_cfg.stages else {}}
