"""`bcn-mm features`, `index`, `search` and `score`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bcn_mm.cli.options import Cache, Workers, cache_folder
from bcn_mm.cli.output import SHOWN, Json, show
from bcn_mm.cli.searching import answer_queries, are_trained, hit_line, index_pretrained, parse_query, plain_hits
from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note

if TYPE_CHECKING:
    from bcn_mm.apps.search.index import Index
    from bcn_mm.apps.search.pretrained import Query
    from bcn_mm.formats.captions import Collection

Videos = Annotated[Path, typer.Argument(help="A folder of videos, or with --format a collection.")]
Format = Annotated[
    str | None, typer.Option(help="conceptual, msrvtt, tgif or visualsearch.", show_default="any videos")
]
Part = Annotated[str | None, typer.Option(help="Of the collection, such as test.")]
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
    from bcn_mm.core.stored import own_folder
    from bcn_mm.formats.captions import write_visualsearch
    from bcn_mm.retrieval.features import extract_store
    from bcn_mm.retrieval.settings import FeatureSource
    from bcn_mm.retrieval.sources import make_extractor

    source = FeatureSource(name, (), image_model, checkpoint, config, samples, model=model)
    collection = _read(path, format, part)
    store, listed = out / "FeatureData" / name, len(collection.videos)
    with own_folder("features", store):
        if format != "visualsearch" or path.resolve() != out.resolve():
            write_visualsearch(out, collection)
        unreadable = extract_store(collection.videos, make_extractor(source), store, workers)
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
) -> None:
    """Index videos for `search`, or bring an index up to date. Unreadable videos are named and left out."""
    from bcn_mm.core.stored import own_folder

    collection, models = _read(path, format, part), list(map(str, model or []))
    with own_folder("index", out):
        if not are_trained(models):
            options = {"model": models[0] if models else None, "views": views, "window": window}
            summary = index_pretrained(collection.videos, out, options, cache_folder(cache), workers)
        elif views or window:
            raise InputError("--views and --window go with a pretrained model; a trained one has its own features")
        else:
            from bcn_mm.apps.search.index import build_index
            from bcn_mm.retrieval.features import FeatureLibrary

            summary = build_index(
                collection, list(map(Path, models)), out, FeatureLibrary(cache_folder(cache), workers)
            )
    left_out = [f"  left out: {video}" for video in summary["left_out"][:SHOWN]]
    show(summary, "\n".join([f"Indexed {summary['indexed']:,} / {summary['listed']:,} videos.", *left_out]), as_json)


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
    html: Annotated[Path | None, typer.Option(help="For a page of thumbnails.")] = None,
    as_json: Json = False,
    interactive: Annotated[
        bool, typer.Option("--interactive", "-i", help="Load the model once, and answer one query a line.")
    ] = False,
) -> None:
    """Find the videos that fit a sentence, a picture or a clip best. The search is exact."""
    from bcn_mm.core.outputs import own_outputs
    from bcn_mm.formats.trecvid import MOST_SHOTS, read_topics, write_run

    if (sentence is not None) + (topics is not None) + interactive != 1 or (run and not topics):
        raise InputError("give a sentence or --topics or --interactive, and --run only with --topics")
    sentences = read_topics(topics) if topics else {}

    from bcn_mm.apps.search.index import Index
    from bcn_mm.apps.search.page import write_page

    with own_outputs("bcn-mm search", run, html, inputs=[topics]):
        opened, start = Index(index), time.monotonic()
        if interactive:
            return answer_queries(opened, top or 10, html, as_json)
        queries = _answerable(topics, sentences, opened) if topics else {"": parse_query(sentence or "")}
        found = dict(
            zip(queries, opened.search([*queries.values()], top or (MOST_SHOTS if topics else 10)), strict=True)
        )
        if run:
            shots = {topic: [(hit["id"], hit["score"]) for hit in hits] for topic, hits in found.items()}
            write_run(
                run, shots, tag=team, attributes={"pid": team}, seconds=round((time.monotonic() - start) / len(shots))
            )
        if html:
            write_page(html, {str(queries[topic]): hits for topic, hits in found.items()})
    plain = {topic: plain_hits(hits) for topic, hits in found.items()}
    lines = (f"{topic} {hit_line(hit)}".strip() for topic, hits in found.items() for hit in hits)
    show(plain if topics else plain[""], f"Wrote {len(found)} topics to {run}." if run else "\n".join(lines), as_json)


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


def _read(path: Path, format: str | None, part: str | None) -> "Collection":
    from bcn_mm.formats.captions import read_collection, read_plain_folder

    if part and not format:
        raise InputError.at(path, "only a collection has parts; give its format")
    return read_collection(path, format, part) if format else read_plain_folder(path)


def _answerable(path: Path, queries: dict[str, str], index: "Index") -> dict[str, "Query"]:
    problems = {topic: problem for topic, query in queries.items() if (problem := index.problem(query))}
    for topic, problem in problems.items():
        note(f"warning: topic {topic} is skipped: {problem}")
    if len(problems) == len(queries):
        raise InputError.at(path, "no topic can be answered")
    return {topic: query for topic, query in queries.items() if topic not in problems}
