"""Each query's prototypes for a person to read: how many videos each has, and the titles nearest to it."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from bcn_mm.text.clusters import NO_TITLE

SUMMARY_FILE = "summary.txt"
LONGEST_LINE = 110


def summarise(queries: Sequence[str], clustered: Iterable[dict[str, np.ndarray]], titles: pd.Index) -> str:
    blocks = ("".join(_lines(query, part, titles)) for query, part in zip(queries, clustered, strict=True))
    return "\n".join(blocks)


def _lines(query: str, part: dict[str, np.ndarray], titles: pd.Index) -> Iterator[str]:
    videos = part["videos"]
    yield f"{_one_line(query)}: {_counted(len(videos), 'prototype')} from {_counted(videos.sum(), 'video')}\n"
    for place, cluster in enumerate(np.argsort(-videos, kind="stable"), 1):
        yield f"  {place}. {_counted(videos[cluster], 'video')}\n"
        yield from (f"       {_one_line(titles[title])}\n" for title in part["nearest"][cluster] if title != NO_TITLE)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _one_line(text: str) -> str:
    # A title's control characters would act on the terminal.
    line = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split()) or "(empty)"
    return line if len(line) <= LONGEST_LINE else line[: LONGEST_LINE - 3] + "..."
