"""The commands that use a pre-trained model: `embed` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

from bcn_mm.cli.options import MODEL_HELP, Cache, Modules, Views, Workers, cache_folder
from bcn_mm.cli.output import Json, show
from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note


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
) -> None:
    """Extract one feature a video. Unreadable videos are named and left out."""
    from bcn_mm.core.outputs import own_outputs
    from bcn_mm.core.registry import import_own
    from bcn_mm.core.stored import stamped_as
    from bcn_mm.encoders import load_encoder, parse_model
    from bcn_mm.encoders.feature_file import save_features
    from bcn_mm.formats.folders import read_loose_videos

    if out.suffix != ".npz":
        raise InputError.at(out, "--out must end in .npz")
    table = read_loose_videos(paths)
    for name in module or []:
        import_own(name)
    spec = parse_model(checkpoint)
    if spec.needs_mmaction:
        from bcn_mm.engine.resources import configure_process

        configure_process(None, workers)
    with own_outputs("bcn-mm embed", out, inputs=spec.files, replaceable=stamped_as("features")):
        encoder = load_encoder(checkpoint, views=views, interval=interval)
        for option, value in (("views", views), ("interval", interval)):
            if value and encoder.resampled(**{option: value + 1}).sampling == encoder.sampling:
                note(f"warning: --{option} has no effect on {encoder.name}.")
        features = encoder.extract(table, workers=workers, cache=cache_folder(cache))
        unreadable = [{"id": table.clips["id"].iat[row], "reason": reason} for row, reason in features.failures.items()]
        for video in unreadable:
            note(f"{video['id']}: {video['reason']}")
        if len(unreadable) == len(table):
            raise InputError("no video could be read")
        save_features(out, table, features, encoder.identity, encoder.has_seen(table))
    embedded, width = len(table) - len(unreadable), features.values.shape[1]
    summary = {"out": str(out), "listed": len(table), "embedded": embedded, "width": width, "unreadable": unreadable}
    show(summary, f"Wrote {width} features for each of {embedded} / {len(table)} videos to {out}.", as_json)


def export(
    checkpoint: Path, out: Annotated[Path, typer.Option(help="A .safetensors file.")], as_json: Json = False
) -> None:
    """Save a checkpoint's backbone for exchange. mmaction2's recognizers load it, and loading runs no code."""
    if out.suffix != ".safetensors":
        raise InputError.at(out, "--out must end in .safetensors")

    from bcn_mm.core.outputs import own_outputs
    from bcn_mm.core.stored import stamped_as
    from bcn_mm.engine.export import export_backbone

    with own_outputs("bcn-mm export", out, inputs=[checkpoint], replaceable=stamped_as("weights")):
        header = export_backbone(checkpoint, out)
    show({"out": str(out), **header}, f"Wrote {out}, for backbone={header['backbone']}.", as_json)
