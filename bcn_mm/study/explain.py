"""From a cell of any table back to its records, and from those to the config, seed, data and weights."""

from typing import Any

from bcn_mm.reporting.lookup import as_cell, find_columns, find_rows, find_table, row_label
from bcn_mm.results.records import RETRIEVAL, load_record
from bcn_mm.study.catalogue import Entry
from bcn_mm.study.params import Params
from bcn_mm.study.report import Report
from bcn_mm.study.sweeps import every_entry


def explain(params: Params, table_name: str, row_name: str, column_name: str | None) -> list[dict[str, Any]]:
    """Every figure in the rows and columns that the names fit."""
    table = find_table(Report(params).tables, table_name)
    entries = {entry.path: (own_params, entry) for own_params, entry in every_entry(params)}
    columns = find_columns(table, column_name)
    explained = []
    for row in find_rows(table, row_name):
        for column in columns:
            cell = as_cell(row[column])
            if cell.sources or cell.citation or column_name:
                place = {"table": table.name, "row": row_label(table, row), "column": table.header[column]}
                records = [_trace(*entries[path]) for path in cell.sources]
                explained.append({**place, "text": cell.text, "published": cell.citation, "records": records})
    return explained


def _trace(params: Params, entry: Entry) -> dict[str, Any]:
    stored = load_record(entry.path, entry.kind).as_stored()
    data = {"corpus": params.corpus_path(entry.corpus)} if entry.corpus else {}
    if entry.kind == RETRIEVAL:
        data["benchmark"] = params.data / params.retrieval[entry.group].data.tests[str(entry.dataset)].path
    elif entry.dataset:
        data["benchmark"] = params.data / params.benchmarks[entry.dataset].source.path
    return {
        "path": str(entry.path),
        "configs": list(map(str, entry.configs)),
        "checkpoint": entry.checkpoint and str(entry.checkpoint),
        "data": {name: str(path) for name, path in data.items()},
        "videos": [{key: split[key] for key in ("split", "scored", "listed")} for split in stored.get("splits", [])],
        "settings": stored["training"].get("settings", {}),
        **{key: stored.get(key) for key in ("seed", "protocol", "hashes", "environment")},
    }
