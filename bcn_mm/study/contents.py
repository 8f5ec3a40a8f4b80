"""What each stage of a run made, apart from where and when it was made. The reports alone tell, with their receipts."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bcn_mm.core.content import digest_content, visible_files
from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_bytes, digest_json
from bcn_mm.core.stored import seal_is_whole
from bcn_mm.pipeline.receipts import Receipts
from bcn_mm.results.bundles import addresses_in, read_stored
from bcn_mm.study.params import Params
from bcn_mm.study.stage import Cell
from bcn_mm.study.stages import cells_of

Contents = dict[str, str]  # a digest for each output, by its path from the study's root


def stage_contents(params: Params, reports: Path) -> dict[str, Contents]:
    """For each cell, after those that it reads from. `reports` is the profile's folder, or a copy of another run's."""
    return {cell.name: dict(_cell_contents(cell, reports)) for cell in _in_graph_order(cells_of(params))}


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


def _cell_contents(cell: Cell, reports: Path) -> Iterator[tuple[str, str]]:
    params = cell.params
    receipts = Receipts(cell, reports=reports)
    for receipt in receipts.of_job.values():
        for name, digest in receipt.outputs.items():
            # A record that waits for its bundle counts there.
            if not any(map((params.root / name).is_relative_to, (params.reports, params.work / "records"))):
                yield name, digest
    named = {params.root / name for receipt in receipts.of_job.values() for name in receipt.outputs}
    for output in cell.outputs:
        if output.is_relative_to(params.reports):
            found = reports / output.relative_to(params.reports)
            for file in [found] if found.is_file() else visible_files(found):
                own = params.reports / file.relative_to(reports)
                # A file that no receipt names is the user's.
                if not named or named & {own, *own.parents}:
                    for result in addresses_in(file):
                        yield receipts.name_of(params.reports / result.relative_to(reports)), digest_result(result)


def _in_graph_order(cells: list[Cell]) -> list[Cell]:
    ordered: list[Cell] = []
    seen: set[str] = set()

    def add(cell: Cell) -> None:
        if cell.name in seen:
            return
        seen.add(cell.name)
        for earlier in cells:
            if earlier.name not in seen and _reads_from(cell, earlier):
                add(earlier)
        ordered.append(cell)

    for cell in cells:
        add(cell)
    return ordered


def _reads_from(cell: Cell, earlier: Cell) -> bool:
    pairs = ((read, written) for read in cell.inputs for written in earlier.outputs)
    return any(read.is_relative_to(written) or written.is_relative_to(read) for read, written in pairs)
