"""The commands that use a pre-trained model: `embed` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from bcn_mm.cli.options import MODEL_HELP, Cache, Modules, PrecisionOption, Views, Workers
from bcn_mm.cli.output import Json, show
from bcn_mm.core.errors import InputError


def embed(
    checkpoint: Annotated[str, typer.Argument(metavar="MODEL", help=MODEL_HELP)],
    paths: Annotated[list[Path], typer.Argument(help="Video files, or folders to search.")],
    out: Annotated[Path, typer.Option(help="An .npz file for the arrays ids and features.")],
    views: Views = None,
    interval: Annotated[
        int | None, typer.Option(min=1, help="Between a clip's frames.", show_default="as trained")
    ] = None,
    workers: Workers = 1,
    as_json: Json = False,
    cache: Cache = None,
    module: Modules = None,
    precision: PrecisionOption = "auto",
) -> None:
    """Extract one feature a video. Unreadable videos are named and left out."""
    from bcn_mm.apps.embed import write_embedding
    from bcn_mm.core.registry import import_own

    for name in module or []:
        import_own(name)
    done = write_embedding(
        checkpoint, paths, out, views=views, interval=interval, precision=precision, cache=cache, workers=workers
    )
    text = f"Wrote {done.width} features for each of {done.embedded} / {done.listed} videos to {out}."
    show({"out": str(out), **vars(done)}, text, as_json)


def export(
    checkpoint: Path,
    out: Annotated[Path, typer.Option(help="A .safetensors file.")],
    module: Modules = None,
    as_json: Json = False,
) -> None:
    """Save a checkpoint for exchange: its backbone, and any query head for `predict`. Loading runs no code."""
    if out.suffix != ".safetensors":
        raise InputError.at(out, "--out must end in .safetensors")

    from bcn_mm.apps.fit.export import export_checkpoint
    from bcn_mm.core.outputs import own_outputs
    from bcn_mm.core.registry import import_own
    from bcn_mm.core.stored import stamped_as

    for name in module or []:
        import_own(name)
    with own_outputs("bcn-mm export", out, inputs=[checkpoint], replaceable=stamped_as("weights", "classifier")):
        header = export_checkpoint(checkpoint, out)
    uses = [f"backbone={header['backbone']}"] if "backbone" in header else []
    uses += ["`bcn-mm predict`"] if "classes" in header else []
    show({"out": str(out), **header}, f"Wrote {out}, for {', and for '.join(uses)}.", as_json)
