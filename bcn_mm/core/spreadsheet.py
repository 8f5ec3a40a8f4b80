"""CSV in which a spreadsheet takes no text for a formula."""

from pathlib import Path

import pandas as pd

from bcn_mm.core.files import atomic_file

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def guard(text: str) -> str:
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell.startswith(FORMULA_STARTS, 1) else cell


def write_csv(path: Path, table: pd.DataFrame) -> None:
    guarded = {name: table[name].map(guard) for name in table.select_dtypes(["object", "string"])}
    with atomic_file(path) as temporary:
        table.assign(**guarded).to_csv(temporary, index=False, lineterminator="\n")
