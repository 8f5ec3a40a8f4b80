"""One search model, or one fusion, on one test set."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from bcn_mm.core.settings import parse_settings
from bcn_mm.engine.resources import configure_process
from bcn_mm.evaluation.protocols.retrieval import Examination
from bcn_mm.retrieval.features import FeatureLibrary
from bcn_mm.retrieval.settings import FeatureSource, TestSet


def write_record(
    method: Mapping[str, str],
    models: Sequence[Path],
    name: str,
    test: Mapping[str, object],
    features: Sequence[Mapping[str, object]],
    threads: int | None,
    cache: Path,
    runs: Path,
    path: Path,
) -> None:
    """A search of topics also leaves its TRECVID run in `runs`."""
    configure_process(threads, 0)
    sources = parse_settings(list[FeatureSource], features, "features")
    examination = Examination(name, parse_settings(TestSet, test, name), sources, FeatureLibrary(cache))
    examination.record(method, models, run_files(runs, path.stem)).save(path)


def run_files(folder: Path, stem: str) -> list[Path]:
    return [folder / f"{stem}.{suffix}" for suffix in ("txt", "xml")]
