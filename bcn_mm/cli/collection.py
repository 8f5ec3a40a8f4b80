"""The commands that lead from word lists to clips: `queries`, `collect`, `fetch` and `clips`."""

from pathlib import Path
from typing import Annotated

import typer

from bcn_mm.cli.output import Json, reasons, show
from bcn_mm.corpus.settings import Politeness, Sampling

Clips = Annotated[int, typer.Option(help="At most this many clips a video.")]
Seconds = Annotated[float, typer.Option(help="A clip's length.")]
Shortest = Annotated[float, typer.Option(help="A shorter video gives no clip.")]
Workers = Annotated[int, typer.Option(help="At most this many at once.")]
Rate = Annotated[
    float, typer.Option(help="At most this many attempts a second, over all workers.", show_default="300 an hour")
]
Cookies = Annotated[Path | None, typer.Option(help="A cookie file in the Netscape format. It is only read.")]
YtDlp = Annotated[str, typer.Option("--yt-dlp", help='Further options as yt-dlp takes them: "--proxy ADDRESS".')]
Retries = Annotated[int, typer.Option(help="Further attempts after a failure that may pass.")]
Backoff = Annotated[float, typer.Option(help="Seconds before the first retry; doubled for each further one.")]


def queries(
    lists: Annotated[list[Path], typer.Argument(help="Label lists and word lists: text, CSV or JSON.")],
    out: Annotated[Path, typer.Option(help="A CSV file for the columns query and sources.")],
    as_json: Json = False,
) -> None:
    """Merge lists into one vocabulary of queries, each with the lists that hold it."""
    from bcn_mm.core.outputs import own_outputs
    from bcn_mm.core.spreadsheet import write_csv
    from bcn_mm.corpus.vocabulary import merge_queries

    with own_outputs("bcn-mm queries", out, inputs=lists):
        vocabulary = merge_queries(lists)
        write_csv(out, vocabulary)
    show({"queries": len(vocabulary), "out": str(out)}, f"Wrote {len(vocabulary):,} queries to {out}.", as_json)


def collect(
    queries: Annotated[Path, typer.Argument(help="A list of queries, such as `bcn-mm queries` writes.")],
    out: Annotated[Path, typer.Option(help="Folder for the corpus.")],
    part: Annotated[str, typer.Option(help="What the lists' names start with.")] = "web",
    videos: Annotated[int, typer.Option(min=1, help="Results to ask for, for each query.")] = 500,
    search: Annotated[str, typer.Option(help="One of yt-dlp's search prefixes.")] = "ytsearch",
    clips: Clips = Sampling.clips,
    seconds: Seconds = Sampling.seconds,
    shortest: Shortest = Sampling.shortest,
    workers: Workers = Politeness.workers,
    rate: Rate = Politeness.rate,
    retries: Retries = Politeness.retries,
    backoff: Backoff = Politeness.backoff,
    as_json: Json = False,
    cookies: Cookies = None,
    yt_dlp: YtDlp = "",
) -> None:
    """Search for each query, and list clips and titles in the yovo format. `fetch` then downloads them."""
    from bcn_mm.corpus.collect import collect
    from bcn_mm.corpus.sessions import parse_site_options
    from bcn_mm.corpus.vocabulary import merge_queries

    names, sampling = merge_queries([queries])["query"].tolist(), Sampling(clips, seconds, shortest)
    politeness = Politeness(workers, rate, retries, backoff)
    site = parse_site_options(yt_dlp, cookies)
    summary = collect(
        names, out, part=part, search=search, videos=videos, sampling=sampling, politeness=politeness, site_options=site
    )
    text = "Listed {clips:,} clips of {videos:,} videos for {queries:,} queries.".format(**summary)
    failed = [f"{len(summary['failed']):,} searches failed; run this again to retry them."] if summary["failed"] else []
    show(summary, "\n".join([text, *failed, *reasons(summary["failed"])]), as_json)
    raise typer.Exit(bool(failed))


def fetch(
    path: Annotated[Path, typer.Argument(help="A corpus in the yovo format.")],
    address: Annotated[str, typer.Option(help="Where a video is, by its id.")] = "https://www.youtube.com/watch?v={id}",
    height: Annotated[int, typer.Option(min=1, help="The resolution to prefer.")] = 360,
    workers: Workers = Politeness.workers,
    rate: Rate = Politeness.rate,
    retries: Retries = Politeness.retries,
    backoff: Backoff = Politeness.backoff,
    as_json: Json = False,
    cookies: Cookies = None,
    yt_dlp: YtDlp = "",
    retry_dead: Annotated[bool, typer.Option("--retry-dead", help="Ask again for the videos found dead.")] = False,
) -> None:
    """Download the sections that a corpus lists and lacks. The site's terms are yours to respect."""
    from bcn_mm.corpus.fetch import STATUS_FILE, fetch
    from bcn_mm.corpus.sessions import parse_site_options

    politeness, site = Politeness(workers, rate, retries, backoff), parse_site_options(yt_dlp, cookies)
    states = fetch(
        path, address=address, height=height, politeness=politeness, site_options=site, retry_dead=retry_dead
    )
    text = "Videos: {done:,} fetched, {present:,} already there, {dead:,} dead, {failed:,} failed.".format(**states)
    advice = f" {STATUS_FILE} has the reasons; run this again to retry the failed." if states["failed"] else ""
    show(states, text + advice, as_json)
    raise typer.Exit(bool(states["failed"]))


def clips(
    table: Annotated[Path, typer.Argument(help="A corpus table of whole videos.")],
    out: Annotated[Path, typer.Option(help="A CSV file for the table of clips.")],
    clips: Clips = Sampling.clips,
    seconds: Seconds = Sampling.seconds,
    shortest: Shortest = Sampling.shortest,
    as_json: Json = False,
) -> None:
    """Sample clips uniformly from videos that you have. No video is cut: the table gets start and end."""
    from bcn_mm.core.outputs import own_outputs
    from bcn_mm.corpus.sampling import write_clips
    from bcn_mm.formats import read_dataset

    with own_outputs("bcn-mm clips", out, inputs=[table]):
        summary = write_clips(read_dataset(table, "corpus"), out, Sampling(clips, seconds, shortest))
    text = f"Wrote {summary['clips']:,} clips of {summary['videos']:,} videos to {out}."
    show(summary, "\n".join([text, *reasons(summary["left_out"])]), as_json)
