"""`bcn-mm features`, `index`, `search` and `score`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bcn_mm.cli.output import SHOWN, Json, show
from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note

if TYPE_CHECKING:
    from bcn_mm.formats.captions import Collection

Videos = Annotated[Path, typer.Argument(help="A folder of videos, or with --format a collection.")]
Format = Annotated[
    str | None, typer.Option(help="conceptual, msrvtt, tgif or visualsearch.", show_default="any videos")
]
Part = Annotated[str | None, typer.Option(help="Of the collection, such as test.")]
Workers = Annotated[int, typer.Option(min=0, help="Processes that decode.")]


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
    from bcn_mm.formats.captions import write_visualsearch
    from bcn_mm.retrieval.settings import FeatureSource

    source = FeatureSource(name, (), image_model, checkpoint, config, samples, model=model)
    collection = _read(path, format, part)
    if format != "visualsearch" or path.resolve() != out.resolve():
        write_visualsearch(out, collection)

    from bcn_mm.retrieval.features import extract_store
    from bcn_mm.retrieval.sources import make_extractor

    store, listed = out / "FeatureData" / name, len(collection.videos)
    unreadable = extract_store(collection.videos, make_extractor(source), store, workers)
    summary = {"out": str(store), "listed": listed, "extracted": listed - len(unreadable), "unreadable": unreadable}
    show(summary, f"Wrote the features of {summary['extracted']:,} / {listed:,} videos to {store}.", as_json)


def index(
    path: Videos,
    model: Annotated[list[Path], typer.Option(help="A trained retrieval model. Several are fused by averaging.")],
    out: Annotated[Path, typer.Option(help="Folder for the index.")],
    format: Format = None,
    part: Part = None,
    cache: Annotated[Path | None, typer.Option(help="Folder for features.", show_default="the user's cache")] = None,
    workers: Workers = 1,
    as_json: Json = False,
) -> None:
    """Index videos for `search`. Unreadable ones are named and left out."""
    from platformdirs import user_cache_path

    collection = _read(path, format, part)

    from bcn_mm.retrieval.features import FeatureLibrary
    from bcn_mm.retrieval.index import build_index

    summary = build_index(collection, model, out, FeatureLibrary(cache or user_cache_path("bcn_mm"), workers))
    left_out = [f"  left out: {video}" for video in summary["left_out"][:SHOWN]]
    show(summary, "\n".join([f"Indexed {summary['indexed']:,} / {summary['listed']:,} videos.", *left_out]), as_json)


def search(
    index: Path,
    sentence: Annotated[str | None, typer.Argument(help="What to look for.", show_default=False)] = None,
    topics: Annotated[Path | None, typer.Option(help="A TRECVID topic file, in place of a sentence.")] = None,
    top: Annotated[int | None, typer.Option(min=1, show_default="10, or 1,000 a topic")] = None,
    run: Annotated[Path | None, typer.Option(help="For the topics' run: .xml, or any other name for text.")] = None,
    team: Annotated[str, typer.Option(help="The run's tag, and in XML its pid.")] = "bcn_mm",
    html: Annotated[Path | None, typer.Option(help="For a page of thumbnails.")] = None,
    as_json: Json = False,
) -> None:
    """Find the videos that fit a sentence best. The search is exact."""
    from bcn_mm.formats.text_files import plain_sentence
    from bcn_mm.formats.trecvid import MOST_SHOTS, read_topics, write_run

    if (sentence is None) == (topics is None) or (run and not topics):
        raise InputError("give a sentence or --topics, and --run only with --topics")
    queries = read_topics(topics) if topics else {"": plain_sentence(sentence or "")}

    from bcn_mm.retrieval.index import Index
    from bcn_mm.retrieval.page import write_page

    opened, start = Index(index), time.monotonic()
    if topics:
        queries = _answerable(topics, queries, opened)
    found = dict(zip(queries, opened.search([*queries.values()], top or (MOST_SHOTS if topics else 10)), strict=True))
    if run:
        shots = {topic: [(hit["id"], hit["score"]) for hit in hits] for topic, hits in found.items()}
        write_run(
            run, shots, tag=team, attributes={"pid": team}, seconds=round((time.monotonic() - start) / len(shots))
        )
    if html:
        write_page(html, {queries[topic]: hits for topic, hits in found.items()})
    plain = {topic: [{"id": hit["id"], "score": hit["score"]} for hit in hits] for topic, hits in found.items()}
    lines = (f"{topic} {hit['score']:6.3f}  {hit['id']}".strip() for topic, hits in found.items() for hit in hits)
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


def _answerable(path: Path, queries: dict[str, str], index: Any) -> dict[str, str]:
    problems = {topic: problem for topic, query in queries.items() if (problem := index.problem(query))}
    for topic, problem in problems.items():
        note(f"warning: topic {topic} is skipped: {problem}")
    if len(problems) == len(queries):
        raise InputError.at(path, "no topic can be answered")
    return {topic: query for topic, query in queries.items() if topic not in problems}
