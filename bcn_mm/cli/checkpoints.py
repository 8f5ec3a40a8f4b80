"""The commands that use a pre-trained checkpoint: `embed` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from bcn_mm.cli.output import Json, show
from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note


def embed(
    checkpoint: Path,
    paths: Annotated[list[Path], typer.Argument(help="Video files, or folders to search.")],
    out: Annotated[Path, typer.Option(help="An .npz file for the arrays ids and features.")],
    views: Annotated[int, typer.Option(min=1, help="Clips a video.")] = 10,
    interval: Annotated[
        int | None, typer.Option(min=1, help="Between a clip's frames.", show_default="as trained")
    ] = None,
    workers: Annotated[int, typer.Option(min=0, help="Processes that decode.")] = 1,
    as_json: Json = False,
) -> None:
    """Extract one feature a video. Unreadable videos are named and left out."""
    from bcn_mm.formats.folders import read_loose_videos

    if out.suffix != ".npz":
        raise InputError.at(out, "--out must end in .npz")
    table = read_loose_videos(paths)

    from bcn_mm.engine.resources import configure_process
    from bcn_mm.evaluation.features import VideoEncoder, save_features

    configure_process(None, workers)
    encoder = VideoEncoder(checkpoint)
    features = encoder.extract(table, views=views, interval=interval, workers=workers)
    unreadable = [{"id": table.clips["id"].iat[row], "reason": reason} for row, reason in features.failures.items()]
    for video in unreadable:
        note(f"{video['id']}: {video['reason']}")
    if len(unreadable) == len(table):
        raise InputError("no video could be read")
    save_features(out, table, features, encoder.digest)
    embedded, width = len(table) - len(unreadable), features.values.shape[1]
    summary = {"out": str(out), "listed": len(table), "embedded": embedded, "width": width, "unreadable": unreadable}
    show(summary, f"Wrote {width} features for each of {embedded} / {len(table)} videos to {out}.", as_json)


def export(
    checkpoint: Path, out: Annotated[Path, typer.Option(help="A .safetensors file.")], as_json: Json = False
) -> None:
    """Save a checkpoint's backbone for exchange. mmaction2's recognizers load it, and loading runs no code."""
    if out.suffix != ".safetensors":
        raise InputError.at(out, "--out must end in .safetensors")

    from bcn_mm.engine.export import export_backbone

    header = export_backbone(checkpoint, out)
    show({"out": str(out), **header}, f"Wrote {out}, for backbone={header['backbone']}.", as_json)
