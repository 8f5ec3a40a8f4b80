"""`bcn-mm dedup`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bcn_mm.cli.options import cache_folder
from bcn_mm.cli.output import SHOWN, Json, show
from bcn_mm.cli.sharded import ShardOption, show_share
from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note

if TYPE_CHECKING:
    from bcn_mm.formats import ClipTable

LOOSE = "every video file"


def dedup(
    path: Annotated[Path, typer.Argument(help="A video, a folder, or with --format a data set.")],
    against: Annotated[Path, typer.Option(help="The same, to search among.")],
    format: Annotated[
        str | None, typer.Option(help="Of PATH: a name, or your own reader as module:function.", show_default=LOOSE)
    ] = None,
    against_format: Annotated[str | None, typer.Option(show_default=LOOSE)] = None,
    part: Annotated[str | None, typer.Option(help="Only train, val or test of PATH.")] = None,
    against_part: str | None = None,
    split: Annotated[int, typer.Option(min=1, help="Which official split the parts belong to.")] = 1,
    rule: Annotated[str, typer.Option(help="overlap, or the paper's: paper.")] = "overlap",
    threshold: Annotated[float | None, typer.Option(help="In bits.", show_default="the rule's own")] = None,
    report: Annotated[Path | None, typer.Option(help="A CSV file for the pairs.")] = None,
    cache: Annotated[
        Path | None, typer.Option(help="Folder for fingerprints.", show_default="the user's cache")
    ] = None,
    shard: ShardOption = None,
    as_json: Json = False,
) -> None:
    """List the clips that share frames with others, each with its nearest match. Nothing is deleted."""
    import pandas as pd

    from bcn_mm.core.outputs import own_outputs
    from bcn_mm.core.parts import Shard
    from bcn_mm.core.settings import parse_settings
    from bcn_mm.core.spreadsheet import write_csv
    from bcn_mm.corpus.dedup import find_copies
    from bcn_mm.corpus.fingerprints import fingerprint_parts
    from bcn_mm.corpus.settings import DedupSettings

    settings = parse_settings(DedupSettings, {"rule": rule, "threshold": threshold}, "dedup")
    table, other = _read(path, format, part, split), _read(against, against_format, against_part, split)
    cache = cache_folder(cache, "fingerprints")
    if shard is not None:
        for side in (table, other):
            fingerprint_parts(side, cache, Shard.parse(shard))
        return show_share(shard, "fingerprinting", as_json)
    # Where two different lists name one file, that is the very leak to report.
    skip_self = not (format or against_format) or (path.resolve(), part) == (against.resolve(), against_part)
    with own_outputs("bcn-mm dedup", report, inputs=[path, against]):
        copies = find_copies(table, [other], settings, cache=cache, skip_self=skip_self)
        _note_uncompared(path, table, copies.unreadable, "unreadable")
        _note_uncompared(against, other, copies.unreadable_against, "unreadable")
        _note_uncompared(path, table, copies.blank, "without enough detail")
        pairs = [
            {**_name(table, clip, "clip", format), **_name(other, match, "match", against_format), "distance": distance}
            for clip, match, distance in copies.pairs[["clip", "match", "distance"]].itertuples(index=False, name=None)
        ]
        if report:
            write_csv(report, pd.DataFrame(pairs, columns=None if pairs else ["clip", "match", "distance"]))
    lines = ["{distance:6.2f}  {clip}  {match}".format(**pair) for pair in pairs]
    show(pairs, "\n".join([*lines, f"{len(pairs):,} of {len(table):,} clips have a match."]), as_json)


def _read(path: Path, format: str | None, part: str | None, split: int) -> "ClipTable":
    from bcn_mm.formats import read_dataset
    from bcn_mm.formats.folders import read_loose_videos

    if part and not format:
        raise InputError.at(path, "only a data set has parts; give its format")
    table = read_dataset(path, format) if format else read_loose_videos([path])
    if part and not len(table.rows(part, split)):
        raise InputError.at(path, f"has no {part} part in split {split}")
    return table.take(table.rows(part, split)) if part else table


def _name(table: "ClipTable", row: int, key: str, format: str | None) -> dict[str, Any]:
    """The file, and in a data set also the id, since one file may hold several clips."""
    return {key: str(table.segment(row).path)} | ({f"{key}_id": table.clips["id"].iat[row]} if format else {})


def _note_uncompared(path: Path, table: "ClipTable", rows: Iterable[int], why: str) -> None:
    ids = table.clips["id"].iloc[list(rows)]
    if len(ids) == len(table) and why == "unreadable":
        raise InputError.at(path, "no video here could be read")
    if len(ids):
        note("\n  ".join([f"Not compared, {why}: {len(ids):,} of {len(table):,} clips in {path}", *ids[:SHOWN]]))
