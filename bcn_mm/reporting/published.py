"""Published figures, from `published.yaml`."""

from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from bcn_mm.core.errors import InputError
from bcn_mm.core.settings import load_settings
from bcn_mm.reporting.table import NO_FIGURE, Cell
from bcn_mm.results.claims import Claim
from bcn_mm.results.records import TOP

Measure = tuple[str, str]  # data set and metric


class Setup(NamedTuple):
    """What a row is. Two figures share a row only if all four agree."""

    approach: str
    protocol: str
    pretraining: str
    backbone: str


@dataclass(frozen=True)
class PublishedTable:
    citation: str
    columns: list[Measure]
    rows: dict[Setup, dict[Measure, float | None]]

    def cell(self, setup: Setup | None, column: Measure) -> Cell:
        figure = self.rows[setup][column] if setup in self.rows else None
        return Cell(NO_FIGURE) if figure is None else Cell(f"{figure:.1f}", figure, citation=self.citation)

    def named(self, *start: str) -> Setup | None:
        """The first row that starts with this approach, and perhaps protocol and pre-training."""
        return next((setup for setup in self.rows if setup[: len(start)] == start), None)


@cache
def load_published() -> dict[str, Any]:
    return YAML(typ="safe").load(files("bcn_mm.reporting").joinpath("published.yaml").read_text(encoding="utf-8"))


@cache
def published_table(number: int) -> PublishedTable:
    table = load_published()["tables"][number]
    columns = [(dataset, metric) for dataset, metric in table["columns"]]
    rows = {Setup(*row[:4]): dict(zip(columns, row[4:], strict=True)) for row in table["rows"]}
    return PublishedTable(f"{load_published()['source']}, {table['place']}", columns, rows)


@cache
def published_retrieval() -> PublishedTable:
    """In percent. A row is known by its name alone."""
    table = load_published()["retrieval"]
    columns = [(dataset, "infAP") for dataset in table["columns"]]
    rows: dict[Setup, dict[Measure, float | None]] = {
        Setup(name, "", "", ""): {column: round(100 * value, 9) for column, value in zip(columns, values, strict=True)}
        for name, *values in table["rows"]
    }
    return PublishedTable(f"{table['source']}, {table['place']}", columns, rows)


def published_captions(dataset: str) -> PublishedTable | None:
    """Of finding each caption's video in a public test set."""
    if table := load_published()["captions"].get(dataset):
        columns = [(dataset, metric) for metric in table["columns"]]
        rows = {Setup(name, "", "", ""): dict(zip(columns, values, strict=True)) for name, *values in table["rows"]}
        return PublishedTable(table["source"], columns, rows)
    return None


def published_corpora() -> tuple[str, dict[str, dict[str, float]]]:
    """The citation, and each corpus's counts by the names of `CorpusCounts`."""
    table = load_published()["corpora"]
    counts = {name: dict(zip(table["columns"][1:], values, strict=True)) for name, *values in table["rows"]}
    return f"{load_published()['source']}, {table['place']}", counts


def load_claims(path: Path) -> list[Claim]:
    claims = load_settings(list[Claim], path, "claims")
    for claim in claims:
        if claim.published and not published_gaps(claim):
            rows = " and ".join(", ".join(row) for row in claim.published)
            raise InputError.at(path, f"{claim.claim!r}: no published table has both {rows}")
    return claims


def published_gaps(claim: Claim) -> dict[str, float]:
    """Top-1 or infAP of the claim's better row over its worse, on each data set for which one table has both."""
    # A claim on data that no paper has is set beside all that the paper has.
    if not load_published()["datasets"].keys() & set(claim.benchmarks or ()):
        claim = replace(claim, benchmarks=None)
    if not claim.published:
        return {}
    gaps = {}
    for table in (*map(published_table, load_published()["tables"]), published_retrieval()):
        for column in table.columns:
            first, second = (table.cell(table.named(*row), column).value for row in claim.published)
            if column[1] in ("top1", "infAP") and claim.covers(column[0]) and first is not None and second is not None:
                gaps[column[0]] = first - second
    return gaps


def published_gap(claim: Claim) -> float | None:
    gaps = published_gaps(claim)
    return fmean(gaps.values()) if gaps else None


def dataset_name(dataset: str) -> str:
    return load_published()["datasets"].get(dataset, dataset)


def column_headings(heading: str, column: Measure, *, with_metric: bool) -> tuple[str, str]:
    """The titles of a measured column and of its published neighbour."""
    metric = f" top-{TOP[column[1]]}" if with_metric else ""
    return f"{heading}{metric}", f"Published: {dataset_name(column[0])}{metric}"
