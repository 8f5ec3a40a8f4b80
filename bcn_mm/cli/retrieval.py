"""`bcn-mm features`, `index`, `search` and `score`."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bcn_mm.cli.options import PRECISION_HELP, Cache, Workers
from bcn_mm.cli.output import SHOWN, Json, show
from bcn_mm.core.errors import InputError
from bcn_mm.core.precision import Precision
from bcn_mm.core.progress import note

if TYPE_CHECKING:
    import pandas as pd

Videos = Annotated[Path, typer.Argument(help="A folder of videos, or with --format a collection.")]
Format = Annotated[
    str | None,
    typer.Option(help="captions, conceptual, msrvtt, msvd, tgif or visualsearch.", show_default="any videos"),
]
Part = Annotated[str | None, typer.Option(help="Of the collection, such as test.")]
_BANK = "Captions like your queries, which sharpen a search: a table with `caption`, a .txt of lines, or none."
_INDEX_MODEL = "Any MODEL that `embed` takes, or a trained search model. Several trained ones are averaged."


def features(
    path: Videos,
    out: Annotated[Path, typer.Option(help="A collection folder to write, in the layout of SEA's authors.")],
    name: Annotated[str, typer.Option(help="The store's name in FeatureData/.")],
    image_model: Annotated[str | None, typer.Option(help="A transformers image model, for frame features.")] = None,
    checkpoint: Annotated[
        str | None, typer.Option(help="Ours, or with --config mmaction2's, for clip features.")
    ] = None,
    config: Annotated[str | None, typer.Option(help="An mmaction2 recognizer's config.")] = None,
    samples: Annotated[int, typer.Option(help="Frames or clips a video.")] = 8,
    format: Format = None,
    part: Part = None,
    workers: Workers = 1,
    as_json: Json = False,
    model: Annotated[str | None, typer.Option(help="Any model that `embed` takes.")] = None,
) -> None:
    """Extract one feature a video into a three-file store, with the id list and any captions."""
    from bcn_mm.apps.search.build import read_videos
    from bcn_mm.retrieval.features import write_collection
    from bcn_mm.retrieval.settings import FeatureSource

    source = FeatureSource(name, (), image_model, checkpoint, config, samples, model=model)
    collection, in_place = read_videos(path, format, part), format == "visualsearch" and path.resolve() == out.resolve()
    store, unreadable = write_collection(collection, source, out, with_lists=not in_place, workers=workers)
    listed = len(collection.videos)
    summary = {"out": str(store), "listed": listed, "extracted": listed - len(unreadable), "unreadable": unreadable}
    show(summary, f"Wrote the features of {summary['extracted']:,} / {listed:,} videos to {store}.", as_json)


def index(
    path: Videos,
    model: Annotated[list[str] | None, typer.Option(help=_INDEX_MODEL, show_default="the index's, or SigLIP")] = None,
    out: Annotated[Path, typer.Option(help="Folder for the index.")] = ...,  # type: ignore[assignment]
    format: Format = None,
    part: Part = None,
    cache: Cache = None,
    workers: Workers = 1,
    as_json: Json = False,
    views: Annotated[
        int | None, typer.Option(min=1, help="Frames a window, for a pretrained model.", show_default="4")
    ] = None,
    window: Annotated[
        float | None, typer.Option(help="Seconds of a long video that make one hit.", show_default="10")
    ] = None,
    precision: Annotated[
        Precision | None, typer.Option(help=PRECISION_HELP, show_default="the index's, or auto")
    ] = None,
    bank: Annotated[str | None, typer.Option(metavar="FILE", help=_BANK, show_default="the index's")] = None,
    weigh_frames: Annotated[
        bool | None,
        typer.Option(help="Keep each frame's vector, and weigh them by the query.", show_default="the index's"),
    ] = None,
) -> None:
    """Index videos for `search`, or bring an index up to date. Unreadable videos are named and left out."""
    from bcn_mm.apps.search.build import build_index

    changes = build_index(
        path,
        out,
        model=model,
        format=format,
        part=part,
        views=views,
        window=window,
        precision=precision,
        cache=cache,
        workers=workers,
        bank=bank,
        weigh_frames=weigh_frames,
    ).changes
    assert changes
    summary = {"listed": changes.listed, "indexed": changes.indexed, "left_out": changes.left_out}
    left_out = [f"  left out: {video}" for video in changes.left_out[:SHOWN]]
    show(summary, "\n".join([f"Indexed {changes.indexed:,} / {changes.listed:,} videos.", *left_out]), as_json)


def search(
    index: Path,
    sentence: Annotated[
        str | None,
        typer.Argument(metavar="[QUERY]", help="A sentence, or the file of a picture or a clip.", show_default=False),
    ] = None,
    topics: Annotated[Path | None, typer.Option(help="A TRECVID topic file, in place of a sentence.")] = None,
    top: Annotated[int | None, typer.Option(min=1, show_default="10, or 1,000 a topic")] = None,
    run: Annotated[Path | None, typer.Option(help="For the topics' run: .xml, or any other name for text.")] = None,
    team: Annotated[str, typer.Option(help="The run's tag, and in XML its pid.")] = "bcn_mm",
    html: Annotated[Path | None, typer.Option(help="For a page in which the hits play.")] = None,
    as_json: Json = False,
    interactive: Annotated[
        bool, typer.Option("--interactive", "-i", help="Load the model once, and answer one query a line.")
    ] = False,
    moments: Annotated[
        bool, typer.Option("--moments", help="Give every moment of the ten best videos, or the --top best moments.")
    ] = False,
    cut: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add the moments to this folder, as clips with a corpus table.")
    ] = None,
) -> None:
    """Find the videos that fit a sentence, a picture or a clip best. The search is exact."""
    if (sentence is not None) + (topics is not None) + interactive != 1 or (run and not topics):
        raise InputError("give a sentence or --topics or --interactive, and --run only with --topics")

    from bcn_mm.apps.search.hits import hit_lines, plain_hits
    from bcn_mm.apps.search.index import load_index

    opened = load_index(index)
    find = partial(opened.search, top=top, html=html, moments=moments, cut=cut)
    if interactive:
        opened.warm_up()
        _answer_each_line(find, as_json)
    elif topics:
        found = opened.search_topics(topics, top, run=run, team=team, html=html, moments=moments, cut=cut)
        lines = (f"{topic} {line}" for topic, hits in found.items() for line in hit_lines(hits))
        text = f"Wrote {len(found)} topics to {run}." if run else "\n".join(lines)
        show({topic: plain_hits(hits) for topic, hits in found.items()}, text, as_json)
    else:
        hits = find(sentence or "")
        show(plain_hits(hits), "\n".join(map(str.strip, hit_lines(hits))), as_json)


def score(qrels: Path, run: Annotated[Path, typer.Argument(help="As text or .xml.")], as_json: Json = False) -> None:
    """Score a TRECVID run as NIST's sample_eval does: infAP, infNDCG and inferred precision."""
    from bcn_mm.formats.trecvid import read_qrels, read_run
    from bcn_mm.retrieval.scoring import score_run

    judged, listed = read_qrels(qrels), read_run(run)
    scores = score_run(judged, listed)
    if lacking := sorted(set(judged) - set(listed)):
        note(f"warning: the run lacks the topics {', '.join(lacking)}. They are left out of the mean, not scored 0.")
    if unjudged := sorted(set(listed) - set(judged)):
        note(f"warning: the topics {', '.join(unjudged)} have no judgments, and are not scored.")
    lines = (
        f"{name}\t{topic}\t{value if name == 'num_ret' else f'{value:.4f}'}"
        for topic, measures in scores.items()
        for name, value in measures.items()
    )
    show(scores, "\n".join(lines), as_json)


def _answer_each_line(find: Callable[[str], "pd.DataFrame"], as_json: bool) -> None:
    """A query that fails gets its message, and the next is read."""
    from bcn_mm.apps.search.hits import hit_lines, plain_hits

    if at_terminal := sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (gives `input` its history and editing)
    note("Ready. Type a sentence, or the path of a picture or a clip. Ctrl-D ends.")
    with suppress(EOFError):
        while True:
            if not (line := input("> " if at_terminal else "")).strip():
                continue
            try:
                hits = find(line)
                show(plain_hits(hits), "\n".join(hit_lines(hits)) + "\n", as_json)
            except InputError as error:
                note(f"error: {error}")
                show([], "\n", as_json)
            sys.stdout.flush()
