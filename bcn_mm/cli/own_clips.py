"""`bcn-mm compare` and `audit`."""

from pathlib import Path
from typing import Annotated

import typer

import bcn_mm
from bcn_mm.apps.audit import PICTURE_MODEL, TITLE_MODEL
from bcn_mm.cli.get import Checksums, Mirror, offer_to_get
from bcn_mm.cli.options import MODEL_HELP, Cache, DataFormat, Modules, PrecisionOption, Views, Workers
from bcn_mm.cli.output import SHOWN, Json, show
from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.core.registry import import_own

_DATA_HELP = "One folder a class, a corpus table, or see --format."
_MORE_DATA = "Or a table of video,caption, or a name that `get` knows."
_PROTOCOLS = "linear, knn, few_shot, zero_shot, retrieval or module:Class."
Data = Annotated[Path, typer.Argument(metavar="DATA", help=_DATA_HELP)]
Copies = Annotated[bool, typer.Option(help="Search for clips that look the same, which decodes them all.")]
Resize = Annotated[bool, typer.Option(help="Otherwise a picture model sees frames at their own size.")]


def compare(
    data: Annotated[Path, typer.Argument(metavar="DATA", help=f"{_DATA_HELP} {_MORE_DATA}")],
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help=MODEL_HELP)],
    protocol: Annotated[
        str | None, typer.Option(help=_PROTOCOLS, show_default="linear; for captions retrieval")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Folder for markdown, CSV, LaTeX and a page.")] = None,
    format: DataFormat = None,
    split: Annotated[str, typer.Option(help="Which of the data set's own splits, or all, as the papers do.")] = "1",
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate even if there is a split.", show_default="5, if none")
    ] = None,
    shots: Annotated[int | None, typer.Option(min=1, help="Clips a class, for few_shot.", show_default="5")] = None,
    prompt: Annotated[str | None, typer.Option(help="For zero_shot.", show_default="a video of {}")] = None,
    copies: Copies = True,
    views: Views = None,
    resize: Resize = True,
    precision: PrecisionOption = "auto",
    workers: Workers = 1,
    cache: Cache = None,
    module: Modules = None,
    yes: Annotated[bool, typer.Option("--yes", help="Download a named data set without asking.")] = False,
    mirror: Mirror = None,
    checksums: Checksums = None,
    part: Annotated[str | None, typer.Option(help="For retrieval: which part of the data, such as val.")] = None,
    as_json: Json = False,
) -> None:
    """Say which model is better on your labelled or captioned clips, and how sure that is."""
    from bcn_mm.apps.compare.findings import ModelComparison
    from bcn_mm.apps.compare.page import PAGE

    for name in module or []:
        import_own(name)
    if split != "all" and not split.isdecimal():
        raise InputError(f"--split takes a number or all, not {split!r}")
    offer_to_get(data, yes, mirror, checksums)
    found = bcn_mm.compare(
        data,
        models,
        protocol=protocol,
        out=out,
        format=format,
        split="all" if split == "all" else int(split),
        folds=folds,
        shots=shots,
        prompt=prompt,
        copies=copies,
        views=views,
        resize=resize,
        precision=precision,
        workers=workers,
        cache=cache,
        part=part,
    )
    if out:
        note(f"Wrote {out / PAGE}, with its tables as markdown, CSV and LaTeX beside it.")
        if isinstance(found, ModelComparison) and found.published:
            note(f"{out / found.published.name}.md has these rows beside the published ones.")
    show(found.as_json(), str(found), as_json)


def audit(
    data: Data,
    model: Annotated[str, typer.Option(help=MODEL_HELP)] = PICTURE_MODEL,
    out: Annotated[Path | None, typer.Option(help="Folder for the CSV files and the page.")] = None,
    decisions: Annotated[Path | None, typer.Option(help="An earlier corrected.csv, to go on from.")] = None,
    format: DataFormat = None,
    titles: Annotated[bool, typer.Option(help="Use the titles too, where there are any.")] = True,
    text_model: Annotated[str, typer.Option(help="A transformers model, for the titles.")] = TITLE_MODEL,
    copies: Copies = True,
    views: Views = None,
    resize: Resize = True,
    precision: PrecisionOption = "auto",
    workers: Workers = 1,
    cache: Cache = None,
    module: Modules = None,
    as_json: Json = False,
) -> None:
    """Rank your labels by how likely they are to be wrong, and suggest others. No file of yours is changed."""
    from bcn_mm.apps.audit.page import PAGE
    from bcn_mm.apps.encoded import json_rows

    for name in module or []:
        import_own(name)
    found = bcn_mm.audit(
        data,
        model=model,
        out=out,
        decisions=decisions,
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
    ending = f"Open {out / PAGE} to review them." if out else "--out DIR lists all of these, with a page to review."
    note(f"{found} {ending}")
    flagged = found.flagged.head(SHOWN).to_dict("records")
    lines = [
        "{score:.2f}  {clip}  {label} -> ".format_map(clip) + (clip["suggested"] or "no class") for clip in flagged
    ]
    show(json_rows(found.ranking) if as_json else None, "\n".join(lines) or "No label is flagged.", as_json)
