"""The query vocabulary: label lists and word lists, merged."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.formats.corpus import search_form
from bcn_mm.formats.tables import TABLE_SUFFIXES, find_column, read_table
from bcn_mm.formats.text_files import numbered_lines, read_json, unquote

_NAMES_OF = (f"{kind}{gap}name" for kind in ("class", "label", "category", "display") for gap in ("_", " ", ""))
_SURE_HEADINGS = ("query", "queries", *_NAMES_OF)
NAME_COLUMNS = (*_SURE_HEADINGS, "label", "name", "class", "word", "keyword")
_HEADING, _IDENTIFIER = re.compile(r"[^\d,;\t]+[,;\t][^\d,;\t]+"), r"(n?[0-9.]+|/m/\w+)?"
# A list has one of these forms only if every line has it, since "4 wheeler" is a query too.
LINE_FORMS = (
    re.compile(r"n[0-9]{8}[\s,]+([^,]+).*"),  # ImageNet: a synset, and its first name
    re.compile(r"[0-9]+(?:[.)]\s*|\s+-\s+|[\s,;:]+)(.+)"),  # UCF101, or by hand: a number and a name
    re.compile(r"[-*•]\s+(.+)"),
    re.compile(r"(.+)[,;\t]\s*[0-9]+"),  # Moments in Time: a name and a number
)
CAMEL_CASE = re.compile(r"(?:[A-Z][a-z]+){2,}")


def merge_queries(paths: Iterable[Path]) -> pd.DataFrame:
    """`query` and `sources`, the names of the lists that hold it, in order of first appearance."""
    sources: dict[str, dict[str, None]] = {}
    for path in paths:
        queries = list(filter(None, map(normalise, _read_names(path))))
        if not queries:
            raise InputError.at(path, "holds no query")
        for query in queries:
            sources.setdefault(query, {})[path.name] = None
    return pd.DataFrame({"query": list(sources), "sources": ["; ".join(names) for names in sources.values()]})


def normalise(name: str) -> str:
    """ApplyEyeMakeup, apply_eye_makeup and "Apply eye makeup." are one query."""
    if CAMEL_CASE.fullmatch(name):
        name = re.sub(r"(?=[A-Z])", " ", name)
    return search_form(re.sub(r"[_\[\]]|(?<=\w)\+(?=\w)", " ", name))


def _read_names(path: Path) -> Sequence[str]:
    if path.suffix.lower() == ".json":
        return _json_names(path)
    if column := find_column(path, NAME_COLUMNS):
        return _named_column(path, column)
    lines = [line for _, line in numbered_lines(path)]
    # Of a plain list's first word, only one that names nothing to film is surely a heading.
    if unquote(lines[0]).lower() in (NAME_COLUMNS if path.suffix.lower() in TABLE_SUFFIXES else _SURE_HEADINGS):
        lines = lines[1:]
    has_heading = bool(lines) and bool(_HEADING.fullmatch(lines[0]))
    for listed in (lines, lines[1:]) if has_heading else (lines,):
        for form in LINE_FORMS:
            if len(lines) > 1 and all(found := list(map(form.fullmatch, listed))):
                return [unquote(entry[1].strip()) for entry in found if entry]
    # No name starts with "1. ", so that may go from some lines alone.
    return [unquote(re.sub(r"^[0-9]+[.)]\s+", "", line)) for line in lines]


def _named_column(path: Path, first: str) -> list[str]:
    """The first with names. `label` and `class` as often head the numbers."""
    rows = read_table(path, [first], [name for name in NAME_COLUMNS if name != first])
    for _, cells in rows.items():
        if not cells.str.fullmatch(_IDENTIFIER).all():
            return cells.tolist()
    raise InputError.at(path, f"its column {first!r} holds only numbers; head the column of names with `query`")


def _json_names(path: Path) -> list[str]:
    """A list of names, names with their numbers, or numbers with their names."""
    value = read_json(path)
    if isinstance(value, dict):
        value = list(value.values() if all(key.isdigit() for key in value) else value)
    # ImageNet's class index pairs each name with its synset.
    names = [name[-1] if isinstance(name, list) and name else name for name in value] if isinstance(value, list) else []
    if not all(isinstance(name, str) for name in names):
        raise InputError.at(path, "expected a list of names, or an object that maps names and numbers")
    return names
