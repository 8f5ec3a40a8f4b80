"""One search model, or one fusion, on one test set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

from bcn_mm.core.settings import parse_settings
from bcn_mm.results.origin import Method
from bcn_mm.retrieval.settings import FeatureSource, TestSet


class Validation(TypedDict):
    """What a fusion with a zero-shot model chooses its weights on."""

    set: Mapping[str, object]
    vectors: Mapping[str, Path]
    most_captions: int


def write_record(
    method: Method,
    models: Sequence[Path],
    name: str,
    test: Mapping[str, object],
    features: Sequence[Mapping[str, object]],
    threads: int | None,
    cache: Path,
    runs: Path,
    path: Path,
    seed: int,
    zero_shot: Sequence[str],
    vectors: Mapping[str, Path],
    validation: Validation | None,
) -> None:
    """`vectors` are this set's, from all of the study's zero-shot models; `zero_shot` names those of this row.

    A search of topics also leaves its TRECVID run in `runs`.
    """
    from bcn_mm.engine.resources import configure_process
    from bcn_mm.evaluation.protocols.retrieval import Examination
    from bcn_mm.retrieval.features import FeatureLibrary

    configure_process(threads, 0)
    sources, library = parse_settings(list[FeatureSource], features, "features"), FeatureLibrary(cache)

    def examine(name: str, values: object, files: Mapping[str, Path], most_captions: int | None) -> Examination:
        every = [*sources, *(FeatureSource(model=str(file)) for file in files.values())]
        return Examination(name, parse_settings(TestSet, values, name), every, library, most_captions=most_captions)

    weights: list[float] = []
    if validation:
        held = examine("val", validation["set"], validation["vectors"], validation["most_captions"])
        weights = held.choose_weights(models, [validation["vectors"][key] for key in zero_shot])
    examination, own = examine(name, test, vectors, None), [vectors[key] for key in zero_shot]
    record = examination.record(method, models, run_files(runs, path.stem), zero_shot=own, weights=weights)
    replace(record, seed=seed).save(path)


def run_files(folder: Path, stem: str) -> list[Path]:
    return [folder / f"{stem}.{suffix}" for suffix in ("txt", "xml")]
