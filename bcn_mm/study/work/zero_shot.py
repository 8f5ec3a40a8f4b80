"""A picture-and-text model's vectors for the videos and queries of one set."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from bcn_mm.core.settings import parse_settings
from bcn_mm.retrieval.settings import TestSet
from bcn_mm.study.work.separate import Set


class Bank(TypedDict):
    """So many captions of `train`, but none of a video that is tied to one in `tests`."""

    size: int
    train: Sequence[Set]
    tests: Sequence[Set]
    cache: Path


def write_set_vectors(
    model: str,
    samples: int | None,
    test: Mapping[str, object],
    most_captions: int | None,
    threads: int | None,
    cache: Path,
    path: Path,
    bank: Bank | None,
    weigh_frames: bool,
) -> None:
    from bcn_mm.core.device import limit_threads
    from bcn_mm.encoders import load_encoder
    from bcn_mm.retrieval.zero_shot import write_vectors

    limit_threads(threads)
    encoder = load_encoder(model, views=samples, precision="float32")
    own, sentences = parse_settings(TestSet, test, "set"), _bank_sentences(bank) if bank else []
    write_vectors(encoder, own, most_captions, cache, path, bank=sentences, weigh_frames=weigh_frames)


def _bank_sentences(bank: Bank) -> list[str]:
    from bcn_mm.formats.captions import read_collection
    from bcn_mm.retrieval.leaks import without_leaking
    from bcn_mm.retrieval.matching import draw_bank

    tests = [read_collection(**one).videos for one in bank["tests"]]
    kept = (without_leaking(read_collection(**one), tests, bank["cache"], by_files=True) for one in bank["train"])
    return draw_bank((text for one in kept for text in one.captions["text"]), bank["size"])
