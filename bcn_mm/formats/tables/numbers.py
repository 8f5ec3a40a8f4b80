"""Numbers as a spreadsheet of any country writes them."""

from pathlib import Path

import pandas as pd

from bcn_mm.core.errors import InputError

_THOUSANDS = r"[1-9]\d{{0,2}}(?:{mark}\d{{3}})"
_OTHER_MARK = {".": ",", ",": "."}


def with_decimal_points(path: Path, cells: pd.DataFrame, separator: str) -> pd.DataFrame:
    """`2,5` -> `2.5`. Whether `1.062` is over a thousand follows from the other cells, or it is refused."""
    marks = {mark for mark in _OTHER_MARK for _, column in cells.items() if _surely_decimal(column, mark).any()}
    # Semicolons are what separates cells where the comma is the decimal mark.
    if separator != ";" and "," not in marks and not any(column.str.contains(",").any() for _, column in cells.items()):
        return cells
    return pd.DataFrame({name: _converted(path, column, marks) for name, column in cells.items()})


def _surely_decimal(cells: pd.Series, mark: str) -> pd.Series:
    grouped = _THOUSANDS.format(mark=f"[{_OTHER_MARK[mark]}]")
    return cells.str.fullmatch(rf"(?:\d*|{grouped}+)[{mark}]\d+") & ~_could_be_either(cells)


def _could_be_either(cells: pd.Series) -> pd.Series:
    return cells.str.fullmatch(_THOUSANDS.format(mark="[.,]"))


def _converted(path: Path, cells: pd.Series, marks: set[str]) -> pd.Series:
    either = _could_be_either(cells)
    if len(marks) != 1 and either.any():
        text = cells[either].iloc[0]
        whole, fraction = text.replace(",", ".").split(".")
        cause = f"{cells.name} is {text!r}, which may be {whole}{fraction} or a fraction"
        raise InputError.at(path, f"{cause}; write it as {whole}{fraction} or {text}0", int(either.idxmax()))
    converted = cells
    for mark in marks:
        plain = cells.str.replace(_OTHER_MARK[mark], "", regex=False).str.replace(mark, ".", regex=False)
        converted = converted.mask(_surely_decimal(cells, mark) | either, plain)
    return converted
