"""A result that comes out as before keeps its earlier file, so that a rerun shows git and later stages no change."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bcn_mm.core.content import visible_files
from bcn_mm.core.files import atomic_file
from bcn_mm.pipeline.jobs import Job
from bcn_mm.study.contents import digest_result, was_repeatable
from bcn_mm.study.params import Params

# A record names its commit and machine, and a picture's compression follows the library. Nothing else can vary.
_SUFFIXES = (".json", ".png")


@contextmanager
def keeping_equal_results(params: Params, job: Job) -> Iterator[None]:
    """Around a job's run. The copies lie on disk, so that they outlast a run that fails or is stopped."""
    for file in _results(params, job):
        _copy(file, _put_aside(params, file))
    yield
    for file in _results(params, job):
        earlier = _put_aside(params, file)
        if earlier.is_file():
            is_equal = digest_result(earlier) == digest_result(file) and was_repeatable(earlier) == was_repeatable(file)
            if is_equal and earlier.read_bytes() != file.read_bytes():
                _copy(earlier, file)
            earlier.unlink()


def _results(params: Params, job: Job) -> list[Path]:
    outputs = [output.path for output in job.outputs if output.path.is_relative_to(params.reports)]
    files = [file for output in outputs for file in ([output] if output.is_file() else visible_files(output))]
    return [file for file in files if file.suffix in _SUFFIXES]


def _put_aside(params: Params, file: Path) -> Path:
    return params.work / "earlier" / file.relative_to(params.reports)


def _copy(source: Path, target: Path) -> None:
    with atomic_file(target) as temporary:
        shutil.copyfile(source, temporary)
