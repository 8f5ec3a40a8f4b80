"""A result that comes out as before keeps its earlier file, so that a rerun shows git and later stages no change."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bcn_mm.core.content import digest_content, visible_files
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.core.hashing import digest_bytes, digest_json
from bcn_mm.core.stored import seal_is_whole
from bcn_mm.pipeline.jobs import Job
from bcn_mm.results.bundles import BUNDLE, read_bundle, read_stored, write_bundle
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
            if file.name == BUNDLE:
                _keep_equal_records(earlier, file)
            elif _is_as_before(earlier, file) and earlier.read_bytes() != file.read_bytes():
                _copy(earlier, file)
            earlier.unlink()


def digest_result(path: Path) -> str:
    """Of a record without its commit and machine, of a picture's pixels, and of any other file's bytes."""
    if record := _whole_record(path):
        return digest_json({name: value for name, value in record.items() if name not in ("environment", "checksum")})
    if path.suffix == ".png":
        from PIL import Image

        with suppress(OSError, SyntaxError), Image.open(path) as picture:
            return digest_bytes([repr(picture.size).encode(), picture.convert("RGBA").tobytes()])
    return digest_content(path)


def was_repeatable(path: Path) -> bool:
    """Whether it is a record that was made in the repeatable mode, and on a CPU."""
    environment = _whole_record(path).get("environment")
    if not isinstance(environment, dict):
        return False
    return bool(environment.get("repeatable")) and environment["hardware"]["device"] == "cpu"


def _whole_record(path: Path) -> dict[str, object]:
    """Empty for any other file, and for a record that was edited."""
    if path.suffix == ".json":
        with suppress(InputError):
            values = read_stored(path)
            if isinstance(values, dict) and "environment" in values and seal_is_whole(values):
                return values
    return {}


def _is_as_before(earlier: Path, result: Path) -> bool:
    return digest_result(earlier) == digest_result(result) and was_repeatable(earlier) == was_repeatable(result)


def _keep_equal_records(earlier: Path, bundle: Path) -> None:
    """An earlier bundle that is damaged has none to keep."""
    with suppress(InputError):
        before, records = read_bundle(earlier), dict(read_bundle(bundle))
        for name in records.keys() & before.keys():
            if _is_as_before(earlier.parent / name, bundle.parent / name):
                records[name] = before[name]
        write_bundle(bundle, records)


def _results(params: Params, job: Job) -> list[Path]:
    outputs = [output.path for output in job.outputs if output.path.is_relative_to(params.reports)]
    files = [file for output in outputs for file in ([output] if output.is_file() else visible_files(output))]
    return [file for file in files if file.suffix in _SUFFIXES]


def _put_aside(params: Params, file: Path) -> Path:
    return params.work / "earlier" / file.relative_to(params.reports)


def _copy(source: Path, target: Path) -> None:
    with atomic_file(target) as temporary:
        shutil.copyfile(source, temporary)
