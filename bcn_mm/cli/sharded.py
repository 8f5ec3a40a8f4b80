"""Packing and prototypes, whole or as one job's share, for the plain commands and the stages alike."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bcn_mm.cli.output import pack_summary, show

if TYPE_CHECKING:
    from bcn_mm.formats import ClipTable
    from bcn_mm.text.prototypes import PrototypeBuilder
    from bcn_mm.video.pack import PackSettings

ShardOption = Annotated[
    str | None, typer.Option("--shard", metavar="I/N", help="Do only job I's share, counting from 0, of N jobs.")
]
FINISH = "When every job has ended, run the command without --shard."


def show_share(shard: str, step: str | None, as_json: bool, *, following: str = FINISH) -> None:
    show(
        {"shard": shard, "step": step}, f"Job {shard} has done its share of the {step or 'work'}. {following}", as_json
    )


def run_pack(table: "ClipTable", folder: Path, settings: "PackSettings", shard: str | None, as_json: bool) -> None:
    from bcn_mm.core.parts import Shard
    from bcn_mm.formats.packed import pack_parts, write_pack

    if shard is None:
        summary = write_pack(table, folder, settings)
        show(summary, pack_summary(summary), as_json)
    else:
        pack_parts(table, folder, settings, Shard.parse(shard))
        show_share(shard, "packing", as_json)


def run_prototypes(builder: "PrototypeBuilder", shard: str | None, as_json: bool) -> dict[str, Any] | None:
    """The summary, once the folder is written."""
    from bcn_mm.core.parts import Shard

    if shard is None:
        return builder.finish()
    step, again = builder.advance(Shard.parse(shard)), "When every job has ended, run them again for the next step."
    show_share(shard, step, as_json, following=again if step in ("embedding", "clustering") else FINISH)
    return None
