"""The paper's figures, from `published.yaml`."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from ruamel.yaml import YAML

NO_FIGURE = "-"
TOP = {"top1": 1, "top5": 5}

Column = tuple[str, str]  # data set and metric


class Setup(NamedTuple):
    """What a row is. Two figures share a row only if all four agree."""

    approach: str
    protocol: str
    pretraining: str
    backbone: str


@dataclass(frozen=True)
class PublishedTable:
    citation: str
    columns: list[Column]
    rows: dict[Setup, dict[Column, float | None]]

    def cell(self, setup: Setup | None, column: Column) -> str:
        figure = self.rows[setup][column] if setup in self.rows else None
        return NO_FIGURE if figure is None else f"{figure:.1f}"

    def named(self, approach: str) -> Setup | None:
        return next((setup for setup in self.rows if setup.approach == approach), None)


@cache
def load_published() -> dict[str, Any]:
    return YAML(typ="safe").load(files("bcn_mm.reporting").joinpath("published.yaml").read_text(encoding="utf-8"))


def published_table(number: int) -> PublishedTable:
    table = load_published()["tables"][number]
    columns = [(dataset, metric) for dataset, metric in table["columns"]]
    rows = {Setup(*row[:4]): dict(zip(columns, row[4:], strict=True)) for row in table["rows"]}
    return PublishedTable(f"{load_published()['source']}, {table['place']}", columns, rows)


def dataset_name(dataset: str) -> str:
    return load_published()["datasets"].get(dataset, dataset)


def column_headings(heading: str, column: Column, *, with_metric: bool) -> tuple[str, str]:
    """The titles of a measured column and of its published neighbour."""
    metric = f" top-{TOP[column[1]]}" if with_metric else ""
    return f"{heading}{metric}", f"Published: {dataset_name(column[0])}{metric}"
