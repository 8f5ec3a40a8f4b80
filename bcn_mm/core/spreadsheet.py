"""CSV in which a spreadsheet takes no text for a formula."""

import csv
from pathlib import Path

import pandas as pd

from bcn_mm.core.files import atomic_file

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def guard(text: str) -> str:
    # A text that only looks guarded is guarded too, so that `unguard` gives it back.
    return f"'{text}" if text.lstrip("'").startswith(FORMULA_STARTS) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell.lstrip("'").startswith(FORMULA_STARTS) else cell


def write_csv(path: Path, table: pd.DataFrame) -> None:
    guarded = {name: table[name].map(guard) for name in table.select_dtypes(["object", "string"])}
    # Python's writer leaves a cell with a lone carriage return unquoted, which would end its row.
    quoting = csv.QUOTE_ALL if any("\r" in text for cells in guarded.values() for text in cells) else csv.QUOTE_MINIMAL
    with atomic_file(path) as temporary:
        table.assign(**guarded).to_csv(temporary, index=False, lineterminator="\n", quoting=quoting)
