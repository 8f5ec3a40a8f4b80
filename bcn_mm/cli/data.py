"""The commands that prepare data: `sample`, `inspect`, `check`, `pack` and `prototypes`."""

from pathlib import Path
from typing import Annotated

import typer

from bcn_mm.cli.options import cache_folder
from bcn_mm.cli.output import Json, prototypes_summary, show
from bcn_mm.cli.sharded import ShardOption, run_pack, run_prototypes
from bcn_mm.core.errors import InputError
from bcn_mm.core.limits import DECODING_SECONDS
from bcn_mm.text.settings import TextSettings

MOST_QUERIES_SHOWN = 100
_OWN_READER = "or your own reader as module:function."
_FORMATS = f"corpus, folders, hmdb51, kinetics, list, pack, ssv1, ssv2, ucf101, yovo, {_OWN_READER}"
Format = Annotated[str, typer.Option("--format", help=_FORMATS)]
TimeLimit = Annotated[float, typer.Option(help="Seconds after which a clip counts as unreadable.")]


def sample(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")], as_json: Json = False) -> None:
    """Write a few generated clips with labels and titles, to try the other commands on."""
    from bcn_mm.synthetic.generate import write_sample

    clips = write_sample(folder)
    summary = f"Wrote {clips} generated clips to {folder}. The last clip of each class is in the wrong folder."
    show({"clips": clips, "folder": str(folder)}, summary, as_json)


def inspect(
    path: Path,
    format: Format,
    split: Annotated[int, typer.Option(min=1, help="Which official split.")] = 1,
    as_json: Json = False,
) -> None:
    """Count a data set's classes, and the videos that it lists and has."""
    from bcn_mm.evaluation.division import warn_of_shared_groups
    from bcn_mm.formats import read_dataset

    table = read_dataset(path, format)
    if len(table.held_out(split)):
        warn_of_shared_groups(table, [split])
    summary = table.summary(split)
    parts = [f"{part}: {count['found']} found of {count['listed']} listed" for part, count in summary["splits"].items()]
    show(summary, "\n".join([f"{summary['classes']} classes", *(parts or [f"no split {split}"])]), as_json)


def check(
    paths: Annotated[list[Path], typer.Argument(help="Video files, or folders to search.")],
    format: Annotated[str | None, typer.Option(help=f"Check the clips that a data set lists: {_FORMATS}")] = None,
    time_limit: TimeLimit = DECODING_SECONDS,
    as_json: Json = False,
) -> None:
    """Decode every video, and name the unreadable ones with their reasons. Exits with 1 if there is one."""
    from bcn_mm.formats import read_dataset
    from bcn_mm.formats.folders import read_loose_videos

    if format == "pack" or (format and len(paths) > 1):
        raise InputError("with --format, give one data set of original files; packing has checked a pack's clips")
    listed = read_dataset(paths[0], format) if format else read_loose_videos(paths, keep_missing=True)
    table = listed.checked(time_limit)
    checked = zip(table.clips["video"], table.count_frames().tolist(), table.clips["failure"], strict=True)
    results = [
        {"path": str(table.root / video), "ok": not reason, "frames": frames, "reason": reason or None}
        for video, frames, reason in checked
    ]
    bad = ["{path}: {reason}".format(**result) for result in results if not result["ok"]]
    show(results, "\n".join([*bad, f"{len(results) - len(bad):,} of {len(results):,} videos are readable."]), as_json)
    raise typer.Exit(bool(bad))


def pack(
    path: Path,
    format: Format,
    out: Annotated[Path, typer.Option(help="Folder for the shards.")],
    short_side: Annotated[int, typer.Option(help="Larger videos are scaled down to this.")] = 128,
    gop: Annotated[int, typer.Option(help="Frames from one keyframe to the next.")] = 16,
    crf: Annotated[int, typer.Option(help="x264 quality; lower is better and larger.")] = 23,
    shard_clips: Annotated[int, typer.Option(help="Clips in each shard.")] = 4096,
    time_limit: TimeLimit = DECODING_SECONDS,
    shard: ShardOption = None,
    as_json: Json = False,
) -> None:
    """Transcode a data set's clips once, into shards that are quick to train from."""
    from bcn_mm.core.stored import own_folder
    from bcn_mm.formats import read_dataset
    from bcn_mm.video.pack import PackSettings

    settings = PackSettings(short_side, gop, crf, shard_clips, time_limit)
    with own_folder("pack", out):
        run_pack(read_dataset(path, format), out, settings, shard, as_json)


def prototypes(
    table: Annotated[Path, typer.Argument(help="A table with the columns query and title.")],
    out: Annotated[Path, typer.Option(help="Folder for the prototypes and targets.")],
    format: Annotated[str, typer.Option(help=f"corpus, yovo, pack, {_OWN_READER}")] = "corpus",
    text_model: Annotated[
        str, typer.Option(help="A transformers model: name, name@revision or folder.")
    ] = TextSettings.model,
    temperature: Annotated[float | None, typer.Option(help="Of Eq. 1.", show_default="1 / prototypes")] = None,
    keep: Annotated[int, typer.Option(help="Prototypes stored in each target.")] = TextSettings.keep,
    max_clusters: Annotated[int, typer.Option(help="For one query.")] = TextSettings.max_clusters,
    seed: int = TextSettings.seed,
    cache: Annotated[
        Path | None, typer.Option(help="Folder for title features.", show_default="the user's cache")
    ] = None,
    shard: ShardOption = None,
    as_json: Json = False,
) -> None:
    """Cluster each query's titles into text prototypes, and compute every clip's text target."""
    from bcn_mm.core.stored import own_folder
    from bcn_mm.formats import read_dataset
    from bcn_mm.formats.corpus import read_titles

    settings = TextSettings(text_model, temperature, keep, max_clusters, seed=seed)
    corpus = read_titles(table) if format == "corpus" else read_dataset(table, format)

    from bcn_mm.text.prototypes import SUMMARY_FILE, PrototypeBuilder

    with own_folder("prototypes", out):
        builder = PrototypeBuilder(corpus, out, settings, cache=cache_folder(cache, "titles"))
        summary = run_prototypes(builder, shard, as_json)
    if summary:
        details = [(out / SUMMARY_FILE).read_text(encoding="utf-8")] if summary["queries"] <= MOST_QUERIES_SHOWN else []
        show(summary, "\n".join([*details, prototypes_summary(summary, out / SUMMARY_FILE)]), as_json)
