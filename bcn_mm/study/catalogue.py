"""Every record that a profile's stages write, with the row that it belongs to and what it is made from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, product
from pathlib import Path

from bcn_mm.results.records import CLASSIFICATION, CORPUS, DIAGNOSIS, RETRIEVAL, Record, load_record
from bcn_mm.study.draws import Draw, every_draw
from bcn_mm.study.params import Params
from bcn_mm.study.schema import FROM_SCRATCH, SECOND_STAGE

GIVEN = "models"  # the group of the rows that are not trained here


@dataclass(frozen=True)
class Entry:
    """`configs` has the method's and then any fine-tuning config. Only a result has a `dataset`.

    `name` is the method, baseline or search row in the parameters, and `group` its checkpoints' group or search study.
    """

    row: str
    path: Path
    configs: tuple[Path, ...]
    checkpoint: Path | str | None
    corpus: str | None
    dataset: str | None = None
    kind: str = CLASSIFICATION
    seed: int | None = None
    name: str = ""
    group: str = ""
    protocol: str = ""


def transfer_row(method: str, corpus: str, protocol: str) -> str:
    return f"{method}.{corpus}.{protocol}"


def given_row(key: str, protocol: str) -> str:
    return key if protocol == "linear" else f"{key}.{protocol}"


def baseline_row(key: str) -> str:
    return f"baseline.{key}"


def catalogue(params: Params) -> Iterator[Entry]:
    if params.controlled:
        yield from (entry for drawn in every_draw(params) for entry in drawn_entries(drawn))
    else:
        yield from _pretraining_entries(params)
    yield from _baseline_entries(params)
    yield from _search_entries(params)


def drawn_entries(drawn: Draw) -> Iterator[Entry]:
    """A method's row is `<corpus>.<method>`."""
    for entry in _pretraining_entries(drawn):
        yield replace(entry, row=f"{drawn.corpus}.{entry.row}") if entry.dataset else entry


def _pretraining_entries(params: Params) -> Iterator[Entry]:
    yield from _frozen_entries(params) if params.frozen else chain(_ablation_entries(params), _given_entries(params))
    yield from _transfer_entries(params)
    for run, seed in product(params.diagnosis.runs, params.seeds):
        path = params.diagnosis_record(run.group, run.method, seed)
        yield replace(_pretrained(params, run.group, run.method, seed, path), kind=DIAGNOSIS)
    for corpus in params.corpora:
        yield Entry(corpus, params.corpus_record(corpus), (), None, corpus, kind=CORPUS)


def _pretrained(params: Params, group: str, method: str, seed: int, path: Path) -> Entry:
    checkpoint, corpus = params.checkpoint(group, seed, method), params.corpus_of(group)
    return Entry(method, path, (params.config(method),), checkpoint, corpus, seed=seed, name=method, group=group)


def _ablation_entries(params: Params) -> Iterator[Entry]:
    for group in (FROM_SCRATCH, SECOND_STAGE):
        for method, seed, name in product(params.methods.of_group(group), params.seeds, params.shown_benchmarks):
            trained = _pretrained(params, group, method, seed, params.record(group, seed, method, name))
            yield replace(trained, dataset=name, protocol="linear")


def _given_entries(params: Params) -> Iterator[Entry]:
    for key, given in params.models.items():
        for protocol, name in product(given.protocols, params.benchmarks):
            scored = Entry(
                given_row(key, protocol), params.model_record(key, protocol, name), (), given.model, None, name
            )
            yield replace(scored, seed=0, name=key, group=GIVEN, protocol=protocol)


def _frozen_entries(params: Params) -> Iterator[Entry]:
    """A method's row is `<corpus>.<method>`."""
    for seed, name in product(params.seeds, params.benchmarks):
        protocol = "cross_validation" if name == params.frozen_study.cross_validated else "few_shot"
        for key, given in params.models.items():
            path = params.frozen_record(key, seed, name)
            yield Entry(key, path, (), given.model, None, name, CLASSIFICATION, seed, key, GIVEN, protocol)
        for corpus, group in product(params.corpora, (FROM_SCRATCH, SECOND_STAGE)):
            for method in params.methods.of_group(group):
                row, configs = f"{corpus}.{method}", (params.config(method),)
                path = params.frozen_record(row, seed, name)
                yield Entry(row, path, configs, None, corpus, name, CLASSIFICATION, seed, method, group, protocol)


def _transfer_entries(params: Params) -> Iterator[Entry]:
    for run in params.comparisons.transfer:
        for protocol, seed, name in product(run.protocols, params.seeds, params.benchmarks):
            path = params.transfer_records(run.group, run.method, seed) / f"{protocol}.{name}.json"
            trained = _pretrained(params, run.group, run.method, seed, path)
            tuning = [params.config(params.benchmarks[name].finetune)] if protocol == "finetune" else []
            row = transfer_row(run.method, params.corpus_of(run.group), protocol)
            yield replace(trained, row=row, configs=(*trained.configs, *tuning), dataset=name, protocol=protocol)


def _baseline_entries(params: Params) -> Iterator[Entry]:
    for (key, baseline), seed in product(params.comparisons.baselines.items(), params.seeds):
        if baseline.benchmark in params.benchmarks:
            path, configs = params.baseline_records(key) / f"seed{seed}.json", (params.config(baseline.config),)
            scored = Entry(baseline_row(key), path, configs, baseline.checkpoint, None, baseline.benchmark)
            yield replace(scored, seed=seed, name=key, protocol="supervised")


def _search_entries(params: Params) -> Iterator[Entry]:
    for key, study in params.retrieval.items():
        cells = ((row, seed) for row in study.rows for seed in params.search_seeds(key, row))
        for (row, seed), test in product(cells, study.data.tests):
            models = study.trained(row)
            weights = ", ".join(str(params.retrieval_model(key, seed, model)) for model in models)
            path, sea = params.retrieval_record(key, seed, row, test), [params.config(f"sea/{one}") for one in models]
            yield Entry(f"{key}.{row}", path, tuple(sea), weights, None, test, RETRIEVAL, seed, name=row, group=key)


def load_rows(params: Params, *, only: tuple[str, ...] | None = None) -> dict[str, list[Record]]:
    """Each row's result records, as far as they exist. A row under the linear protocol has a twin, `<row>.knn`."""
    rows = _load(params, CLASSIFICATION, only)
    linear = {row: records for row, records in rows.items() if all(record.knn for record in records)}
    return rows | {f"{row}.knn": [record.as_knn() for record in records] for row, records in linear.items()}


def load_retrieval_rows(params: Params, *, only: tuple[str, ...] | None = None) -> dict[str, list[Record]]:
    return _load(params, RETRIEVAL, only)


def load_seeds(params: Params, kind: str) -> dict[tuple[str, str, str], list[Record]]:
    """The diagnoses or the corpora's counts, as far as they exist, by method, group and corpus."""
    runs: dict[tuple[str, str, str], list[Record]] = {}
    for entry in catalogue(params):
        if entry.kind == kind:
            records = runs.setdefault((entry.name, entry.group, str(entry.corpus)), [])
            if entry.path.is_file():
                records.append(load_record(entry.path, kind))
    return runs


def _load(params: Params, kind: str, only: tuple[str, ...] | None = None) -> dict[str, list[Record]]:
    rows: dict[str, list[Record]] = {}
    for entry in catalogue(params):
        if entry.kind == kind and (only is None or entry.row in only):
            records = rows.setdefault(entry.row, [])
            if entry.path.is_file():
                records.append(load_record(entry.path, kind))
    return rows
