"""From a cell of any table back to its records, and from those to the config, seed, data and weights."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bcn_mm.core.errors import InputError
from bcn_mm.core.records import RETRIEVAL, load_record
from bcn_mm.reporting.table import Cell, Table
from bcn_mm.study.catalogue import Entry
from bcn_mm.study.params import Params
from bcn_mm.study.report import Report
from bcn_mm.study.sweeps import every_entry


def explain(params: Params, table_name: str, row_name: str, column_name: str | None) -> list[dict[str, Any]]:
    """Every figure in the rows and columns that the names fit."""
    table = _find_table([table for page in Report(params).pages for table in page], table_name)
    entries = {entry.path: (own_params, entry) for own_params, entry in every_entry(params)}
    columns = _find_columns(table, column_name)
    explained = []
    for row in _find_rows(table, row_name):
        for column in columns:
            cell = figure if isinstance(figure := row[column], Cell) else Cell(figure)
            if cell.sources or cell.citation or column_name:
                place = {"table": table.name, "row": _label(table, row), "column": table.header[column]}
                records = [_trace(*entries[path]) for path in cell.sources]
                explained.append({**place, "text": cell.text, "published": cell.citation, "records": records})
    return explained


def _find_table(tables: Sequence[Table], name: str) -> Table:
    wanted = Path(name).name.removesuffix(".md").casefold()
    for table in sorted(tables, key=lambda table: not table.rows):
        if table.name.casefold() == wanted or table.name.startswith((f"table{wanted}_", f"{wanted}_")):
            return table
    raise InputError(f"no table {name!r}; choose from {', '.join(table.name for table in tables)}")


def _find_rows(table: Table, name: str) -> list[Sequence[Cell | str]]:
    """A row is named by its leading cells with commas between, or by the first few of those."""
    wanted = _squeezed(name) + ","
    rows = [row for row in table.rows if (_squeezed(_label(table, row)) + ",").startswith(wanted)]
    if not rows:
        raise InputError(
            f"{table.name} has no row {name!r}; it has {'; '.join(_label(table, row) for row in table.rows)}"
        )
    return rows


def _find_columns(table: Table, name: str | None) -> list[int]:
    figures = range(table.text_columns, len(table.header))
    columns = [column for column in figures if _squeezed(name or "") in _squeezed(table.header[column])]
    if not columns:
        raise InputError(f"{table.name} has no column {name!r}; it has {'; '.join(table.header[figures.start :])}")
    return [column for column in columns if _squeezed(table.header[column]) == _squeezed(name or "")] or columns


def _label(table: Table, row: Sequence[Cell | str]) -> str:
    return ", ".join(map(str, row[: table.text_columns]))


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())


def _trace(params: Params, entry: Entry) -> dict[str, Any]:
    stored = load_record(entry.path, entry.kind).as_stored()
    sources: dict[str, Any] = {"corpus": params.corpora[entry.corpus].source} if entry.corpus else {}
    if entry.kind == RETRIEVAL:
        sources["benchmark"] = params.retrieval[entry.group].data.tests[str(entry.dataset)]
    elif entry.dataset:
        sources["benchmark"] = params.benchmarks[entry.dataset].source
    return {
        "path": str(entry.path),
        "configs": list(map(str, entry.configs)),
        "checkpoint": entry.checkpoint and str(entry.checkpoint),
        "data": {name: str(params.data / source.path) for name, source in sources.items()},
        "videos": [{key: split[key] for key in ("split", "scored", "listed")} for split in stored.get("splits", [])],
        "settings": stored["training"].get("settings", {}),
        **{key: stored.get(key) for key in ("seed", "protocol", "hashes", "environment")},
    }
