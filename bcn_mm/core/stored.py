"""Format versions, and folders that are finished only once their manifest is there."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import move_into_place, naming_a_full_disk, write_json
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.locks import writing

FORMAT_VERSIONS = {
    "checkpoint": 1,
    "corpus": 1,
    "diagnosis": 1,
    "feature-table": 1,
    "features": 1,
    "generated": 1,
    "index": 2,
    "pack": 1,
    "part": 1,
    "prototypes": 1,
    "receipts": 1,
    "record": 2,
    "retrieval-model": 1,
    "retrieval-record": 1,
    "status": 1,
    "test-list": 1,
    "title-cache": 1,
    "weights": 1,
}


def stamp(kind: str) -> dict[str, Any]:
    """The two fields that open everything this package stores."""
    return {"format": f"bcn_mm.{kind}", "version": FORMAT_VERSIONS[kind]}


def check_stamp(kind: str, header: object, path: Path) -> None:
    if not isinstance(header, Mapping) or header.get("format") != f"bcn_mm.{kind}":
        raise InputError.at(path, f"not a bcn_mm {kind} file")
    if not isinstance(header.get("version"), int):
        raise InputError.at(path, "states no format version")
    if header["version"] > FORMAT_VERSIONS[kind]:
        known = FORMAT_VERSIONS[kind]
        raise InputError.at(path, f"{kind} format {header['version']} is newer than {known}; upgrade bcn_mm")


def read_stamped(kind: str, path: Path) -> dict[str, Any]:
    try:
        header = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError.at(path, f"not valid JSON ({error})") from error
    check_stamp(kind, header, path)
    return header


def write_sealed(kind: str, path: Path, content: Mapping[str, Any]) -> None:
    """With a checksum of the values, so that a later edit shows however the file is indented."""
    values = json.loads(json.dumps({**stamp(kind), **content}))
    write_json(path, {**values, "checksum": digest_json(values)})


def seal_is_whole(values: Mapping[str, Any]) -> bool:
    return values.get("checksum") == digest_json({key: value for key, value in values.items() if key != "checksum"})


def manifest_path(kind: str, folder: Path) -> Path:
    return folder / f"{kind}.json"


def read_manifest(kind: str, folder: Path) -> dict[str, Any]:
    path = manifest_path(kind, folder)
    if not path.is_file():
        raise InputError.at(folder, f"no {path.name} here; `bcn-mm {kind}` writes this folder")
    manifest = read_stamped(kind, path)
    if manifest.get("unfinished"):
        raise InputError.at(folder, f"`bcn-mm {kind}` was stopped while it wrote this folder; run it again")
    return manifest


@contextmanager
def staged_folder(
    kind: str, folder: Path, *, adopted: Mapping[str, Path] | None = None
) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yield a scratch folder and a manifest to fill; on success move both into `folder`, the manifest last.

    `adopted` files are moved in too, under the given names. Only files that an earlier manifest lists are replaced,
    so a user's own files in `folder` are safe.
    """
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        manifest_file = manifest_path(kind, folder)
        earlier = read_stamped(kind, manifest_file)["files"] if manifest_file.exists() else []
        for left_by_a_kill in folder.glob(f".partial-{kind}-*"):
            shutil.rmtree(left_by_a_kill)
        with (
            tempfile.TemporaryDirectory(dir=folder, prefix=f".partial-{kind}-") as name,
            naming_a_full_disk(manifest_file),
        ):
            scratch, manifest = Path(name), stamp(kind)
            yield scratch, manifest
            files = {path.name: path for path in scratch.iterdir()} | dict(adopted or {})
            _replace_files(kind, folder, earlier, files)
            write_json(manifest_file, {**manifest, "files": sorted(files)})


def _replace_files(kind: str, folder: Path, earlier: list[str], files: Mapping[str, Path]) -> None:
    for file in set(files) - set(earlier):
        if (folder / file).exists():
            raise InputError.at(folder / file, "is in the way; move it or choose another output folder")
    write_json(manifest_path(kind, folder), {**stamp(kind), "unfinished": True, "files": sorted({*earlier, *files})})
    # An adopted file may already lie in its place.
    for file in set(earlier) - set(files):
        (folder / Path(file).name).unlink(missing_ok=True)
    for file, source in files.items():
        move_into_place(source, folder / file)
