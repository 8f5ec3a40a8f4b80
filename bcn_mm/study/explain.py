"""From a cell of any table back to its records, and from those to the config, seed, data and weights."""

from typing import TypedDict

from bcn_mm.reporting.lookup import as_cell, find_columns, find_rows, find_table, row_label
from bcn_mm.results.origin import Environment
from bcn_mm.results.records import load_record
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.report import Report
from bcn_mm.study.runs import Corpus, Inspection, Measured


class Trace(TypedDict):
    path: str
    configs: list[str]
    checkpoint: str | None
    data: dict[str, str]
    videos: list[dict[str, int]]
    settings: object
    seed: int | None
    protocol: object
    hashes: dict[str, str]
    environment: Environment


class Explained(TypedDict):
    table: str
    row: str
    column: str
    text: str
    published: str | None
    records: list[Trace]


def explain(params: Params, table_name: str, row_name: str, column_name: str | None) -> list[Explained]:
    """Every figure in the rows and columns that the names fit."""
    table = find_table(Report(params).tables, table_name)
    planned = {one.result: one for one in plan_of(params).measured}
    columns = find_columns(table, column_name)
    explained: list[Explained] = []
    for row in find_rows(table, row_name):
        for column in columns:
            cell = as_cell(row[column])
            if cell.sources or cell.citation or column_name:
                explained.append(
                    Explained(
                        table=table.name,
                        row=row_label(table, row),
                        column=table.header[column],
                        text=cell.text,
                        published=cell.citation,
                        records=[_trace(planned[path]) for path in cell.sources],
                    )
                )
    return explained


def _trace(planned: Measured) -> Trace:
    stored = load_record(planned.result).as_stored()
    configs, weights = [], None
    if isinstance(planned, Corpus):
        data = {"corpus": planned.path}
    elif isinstance(planned, Inspection):
        run = planned.run
        configs, weights, data = [run.params.config(run.method)], str(run.checkpoint), {"corpus": run.corpus.path}
    else:
        configs, weights = planned.configs, planned.weights
        data = ({"corpus": planned.corpus.path} if planned.corpus else {}) | {"benchmark": planned.data}
    return {
        "path": str(planned.result),
        "configs": list(map(str, configs)),
        "checkpoint": weights,
        "data": {name: str(path) for name, path in data.items()},
        "videos": [{key: split[key] for key in ("split", "scored", "listed")} for split in stored.get("splits", [])],
        "settings": stored["training"].get("settings", {}),
        "seed": stored.get("seed"),
        "protocol": stored.get("protocol"),
        "hashes": stored["hashes"],
        "environment": stored["environment"],
    }
