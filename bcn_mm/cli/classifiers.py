"""`bcn-mm fit` and `predict`."""

from pathlib import Path
from typing import Annotated

import typer

import bcn_mm
from bcn_mm.apps.audit import PICTURE_MODEL, TITLE_MODEL
from bcn_mm.apps.fit import DEFAULT_METHOD
from bcn_mm.cli.options import MODEL_HELP, Cache, DataFormat, Modules, PrecisionOption, Views, Workers
from bcn_mm.cli.output import Json, show
from bcn_mm.cli.own_clips import Copies, Data, Resize
from bcn_mm.core.progress import note
from bcn_mm.core.registry import import_own


def fit(
    data: Data,
    out: Annotated[Path, typer.Option(help="A .safetensors file.")],
    model: Annotated[str, typer.Option(help=MODEL_HELP)] = PICTURE_MODEL,
    method: Annotated[str, typer.Option(help="Or a study's method, such as bcn, or your config.")] = DEFAULT_METHOD,
    format: DataFormat = None,
    titles: Annotated[bool, typer.Option(help="Learn from the titles too, where there are any.")] = True,
    text_model: Annotated[str, typer.Option(help="A transformers model, for titles and class names.")] = TITLE_MODEL,
    copies: Copies = True,
    views: Views = None,
    resize: Resize = True,
    precision: PrecisionOption = "auto",
    workers: Workers = None,
    cache: Cache = None,
    module: Modules = None,
    as_json: Json = False,
) -> None:
    """Train a classifier on your clips, though some of their labels are wrong."""
    for name in module or []:
        import_own(name)
    fitted = bcn_mm.fit(
        data,
        out,
        model=model,
        method=method,
        format=format,
        titles=titles,
        text_model=text_model,
        copies=copies,
        views=views,
        resize=resize,
        precision=precision,
        workers=workers,
        cache=cache,
    )
    note(f"Wrote {out}, for `bcn-mm predict`.")
    show(fitted.as_json(), str(fitted), as_json)


def predict(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `fit` or `export`.")],
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Videos, folders, or tables of videos.")],
    out: Annotated[Path | None, typer.Option(help="A .csv file for the rows.")] = None,
    model: Annotated[
        str | None, typer.Option(help="Where its model is now, or a features file from it.", show_default="as fitted")
    ] = None,
    precision: PrecisionOption = "auto",
    workers: Workers = None,
    cache: Cache = None,
    module: Modules = None,
    as_json: Json = False,
) -> None:
    """Label new videos, each with the probability that its label is right. Unreadable ones are named and left out."""
    from bcn_mm.apps.encoded import json_rows

    for name in module or []:
        import_own(name)
    classifier = bcn_mm.load_classifier(file, model=model, precision=precision)
    found = classifier.predict(*paths, out=out, workers=workers, cache=cache)
    rows = json_rows(found) if as_json or not out else []
    lines = [f"Wrote the labels of {len(found):,} clips to {out}."] if out else map(_line, rows)
    show(rows, "\n".join(lines), as_json)


def _line(row: object) -> str:
    assert isinstance(row, dict)
    section = "" if row.get("start") is None else f" from {row['start']:g} s"
    return f"{row['probability']:.2f}  {row['clip']}{section}  {row['label']}"
