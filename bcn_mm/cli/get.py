"""`bcn-mm get`, and the offer to get a data set that another command names."""

from pathlib import Path
from typing import Annotated

import typer

from bcn_mm.cli.output import Json, show
from bcn_mm.core.errors import InputError

_NAMES = "ucf101, hmdb51, msrvtt, msvd, kinetics400, kinetics400_val or ssv2."
Mirror = Annotated[str | None, typer.Option(metavar="URL", help="Download each file from URL/<its name> instead.")]
Checksums = Annotated[
    Path | None, typer.Option(metavar="FILE", help="From `sha256sum`, for files that are not the official ones.")
]


def get(
    name: Annotated[str, typer.Argument(help=_NAMES)],
    out: Annotated[Path | None, typer.Option(help="A new or empty folder.", show_default="data/NAME")] = None,
    mirror: Mirror = None,
    brought: Annotated[Path | None, typer.Option("--from", help="A folder that has the files already.")] = None,
    checksums: Checksums = None,
    as_json: Json = False,
) -> None:
    """Download, check and unpack a public data set. After a stop, the same command carries on."""
    from bcn_mm.formats.public.catalogue import find_public, usual_folder
    from bcn_mm.formats.public.get import Supply, count_clips, get_public

    folder, format = out or usual_folder(name), find_public(name).format
    get_public(name, folder, Supply(mirror, brought, checksums))
    listed, found = count_clips(name, folder)
    summary = f"{folder} has {found:,} of {listed:,} listed videos, in the format {format}."
    summary += " This is a partial copy." if found < listed else ""
    show({"path": str(folder), "format": format, "listed": listed, "found": found}, summary, as_json)


def offer_to_get(data: Path, agreed: bool, mirror: str | None, checksums: Path | None) -> None:
    """Only if `data` is no path but a data set's name, and its usual folder does not hold it yet."""
    from bcn_mm.formats.public.catalogue import catalogue, usual_folder
    from bcn_mm.formats.public.get import Supply, get_public, holds_data

    name, folder = str(data), usual_folder(str(data))
    if data.exists() or name not in catalogue() or holds_data(folder):
        return
    public = catalogue()[name]
    if not (agreed or agrees(name, folder, mirror)):
        raise InputError(f"{folder} does not hold {public.title}, and nothing was downloaded; --yes agrees to get it")
    get_public(name, folder, Supply(mirror, checksums=checksums))


def agrees(name: str, folder: Path, mirror: str | None) -> bool:
    """No answer, as in a script, is no."""
    from bcn_mm.formats.public.catalogue import find_public

    question = f"{find_public(name)}\nDownload it{f' from {mirror}' if mirror else ''} into {folder}?"
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:
        return False
