"""`bcn-mm`."""

from pathlib import Path
from typing import Annotated

import typer

from bcn_mm.cli import collection, provenance, retrieval, stages
from bcn_mm.cli.dedup import dedup
from bcn_mm.cli.output import Json, doctor_summary, plain_errors, prototypes_summary, show
from bcn_mm.cli.sharded import ShardOption, run_pack, run_prototypes
from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.text.settings import TextSettings

app = typer.Typer(
    help="Weakly-supervised video representation learning, reproducibly.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(stages.app, name="stage")
for command in (
    *(collection.queries, collection.collect, collection.fetch, collection.clips, dedup),
    *(retrieval.features, retrieval.index, retrieval.search, retrieval.score),
    *(provenance.explain, provenance.verify),
):
    app.command()(command)

MOST_QUERIES_SHOWN = 100
Format = Annotated[
    str, typer.Option("--format", help="corpus, folders, hmdb51, kinetics, list, pack, ssv1, ssv2, ucf101 or yovo.")
]


@app.command()
def inspect(
    path: Path,
    format: Format,
    split: Annotated[int, typer.Option(min=1, help="Which official split.")] = 1,
    as_json: Json = False,
) -> None:
    """Count a data set's classes, and the videos that it lists and has."""
    from bcn_mm.formats import read_dataset

    summary = read_dataset(path, format).summary(split)
    parts = [f"{part}: {count['found']} found of {count['listed']} listed" for part, count in summary["splits"].items()]
    show(summary, "\n".join([f"{summary['classes']} classes", *(parts or [f"no split {split}"])]), as_json)


@app.command()
def pack(
    path: Path,
    format: Format,
    out: Annotated[Path, typer.Option(help="Folder for the shards.")],
    short_side: Annotated[int, typer.Option(help="Larger videos are scaled down to this.")] = 128,
    gop: Annotated[int, typer.Option(help="Frames from one keyframe to the next.")] = 16,
    crf: Annotated[int, typer.Option(help="x264 quality; lower is better and larger.")] = 23,
    shard_clips: Annotated[int, typer.Option(help="Clips in each shard.")] = 4096,
    shard: ShardOption = None,
    as_json: Json = False,
) -> None:
    """Transcode a data set's clips once, into shards that are quick to train from."""
    from bcn_mm.formats import read_dataset
    from bcn_mm.video.pack import PackSettings

    run_pack(read_dataset(path, format), out, PackSettings(short_side, gop, crf, shard_clips), shard, as_json)


@app.command()
def prototypes(
    table: Annotated[Path, typer.Argument(help="A table with the columns query and title.")],
    out: Annotated[Path, typer.Option(help="Folder for the prototypes and targets.")],
    format: Annotated[str, typer.Option(help="corpus, yovo or pack.")] = "corpus",
    text_model: Annotated[str, typer.Option(help="A transformers model, by name or folder.")] = TextSettings.model,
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
    from platformdirs import user_cache_path

    from bcn_mm.formats import read_dataset
    from bcn_mm.formats.corpus import read_titles

    settings = TextSettings(text_model, temperature, keep, max_clusters, seed=seed)
    corpus = read_titles(table) if format == "corpus" else read_dataset(table, format)

    from bcn_mm.text.prototypes import PrototypeBuilder
    from bcn_mm.text.summary import SUMMARY_FILE

    builder = PrototypeBuilder(corpus, out, settings, cache=cache or user_cache_path("bcn_mm") / "titles")
    if summary := run_prototypes(builder, shard, as_json):
        details = [(out / SUMMARY_FILE).read_text(encoding="utf-8")] if summary["queries"] <= MOST_QUERIES_SHOWN else []
        show(summary, "\n".join([*details, prototypes_summary(summary, out / SUMMARY_FILE)]), as_json)


@app.command()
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


@app.command()
def doctor(params: stages.ParamsFile = stages.DEFAULT_PARAMS, as_json: Json = False) -> None:
    """Say which of a profile's data sets are found, what they lack, and roughly what disk and time it needs here."""
    from bcn_mm.study.doctor import examine
    from bcn_mm.study.params import load_params

    findings = examine(load_params(params))
    show(findings, doctor_summary(findings), as_json)


def main() -> None:
    with plain_errors():
        app()
