"""A picture-and-text model's vectors for the videos and queries of one set."""

from collections.abc import Mapping
from pathlib import Path

from bcn_mm.core.settings import parse_settings
from bcn_mm.retrieval.settings import TestSet


def write_set_vectors(
    model: str,
    samples: int | None,
    test: Mapping[str, object],
    most_captions: int | None,
    threads: int | None,
    cache: Path,
    path: Path,
) -> None:
    from bcn_mm.core.device import limit_threads
    from bcn_mm.encoders import load_encoder
    from bcn_mm.retrieval.zero_shot import write_vectors

    limit_threads(threads)
    encoder = load_encoder(model, views=samples, precision="float32")
    write_vectors(encoder, parse_settings(TestSet, test, "set"), most_captions, cache, path)
