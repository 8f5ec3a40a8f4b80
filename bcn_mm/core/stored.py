"""Format versions, and folders that are finished only once their manifest is there."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from bcn_mm.core.arrays import is_whole_archive, map_array
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import move_into_place, naming_a_full_disk, write_json
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.locks import writing
from bcn_mm.core.outputs import Replaceable, in_the_way, own_outputs, written_by

FORMAT_VERSIONS = {
    "checkpoint": 1,
    "copy": 1,
    "classifier": 1,
    "corpus": 2,
    "diagnosis": 1,
    "entries": 1,
    "feature-table": 1,
    "features": 1,
    "generated": 1,
    "index": 4,
    "pack": 1,
    "part": 1,
    "prototypes": 1,
    "receipts": 1,
    "record": 2,
    "records": 1,
    "retrieval-model": 1,
    "retrieval-record": 1,
    "status": 1,
    "test-list": 1,
    "text-side": 1,
    "title-cache": 1,
    "weights": 1,
}
# What the command of each name may write into its folder, beside the manifest.
_FOLDER_FILES = {
    "features": ("feature.bin", "id.txt", "shape.txt"),
    "index": ("vectors.npy", "handicaps.npy", "clips.*.npy", "model[0-9].safetensors", "model[0-9][0-9].safetensors"),
    "pack": ("index.npy", "clips.*.npy", "shard-[0-9]*.bin"),
    "prototypes": (
        *("prototypes.npy", "prototype_query.npy", "title_features.npy", "target_ids.npy", "target_weights.npy"),
        *("clip_title.npy", "clip_cluster.npy", "summary.txt"),
    ),
}
_LONGEST_HEADER = 2**26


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


def read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError.at(path, f"not valid JSON ({error})") from error


def read_stamped(kind: str, path: Path) -> dict[str, Any]:
    header = read_json(path)
    check_stamp(kind, header, path)
    return header


def file_state(path: Path) -> tuple[int, ...]:
    """Changes whenever the file is written, so that what was parsed from it can be kept until then."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def write_sealed(kind: str, path: Path, content: Mapping[str, Any]) -> None:
    """With a checksum of the values, so that a later edit shows however the file is indented."""
    values = json.loads(json.dumps({**stamp(kind), **content}))
    write_json(path, {**values, "checksum": digest_json(values)})


def seal_is_whole(values: Mapping[str, Any]) -> bool:
    return values.get("checksum") == digest_json({key: value for key, value in values.items() if key != "checksum"})


def stamped_as(*kinds: str) -> Replaceable:
    """For `own_outputs`: a file that came without its note, or from an earlier release, is known by its stamp.

    One that has changed since its note is replaced only if it is a damaged archive, which holds no edit.
    """

    def replaceable(path: Path, noted: bool) -> bool:
        if noted:
            with path.open("rb") as file:
                return file.read(2) == b"PK" and not is_whole_archive(path)
        with suppress(ValueError, LookupError, TypeError, AttributeError, zipfile.BadZipFile):
            return any(_bears_stamp(path, f"bcn_mm.{kind}") for kind in kinds)
        return False

    return replaceable


def _bears_stamp(path: Path, name: str) -> bool:
    if path.suffix == ".json":
        values = json.loads(path.read_bytes())
        return values["format"] == name and seal_is_whole(values)
    if path.suffix == ".safetensors":
        with path.open("rb") as file:
            header = file.read(min(int.from_bytes(file.read(8), "little"), _LONGEST_HEADER))
        return json.loads(json.loads(header)["__metadata__"]["bcn_mm"])["format"] == name
    with zipfile.ZipFile(path) as archive:
        if path.suffix == ".npz":
            return archive.read("format.npy").endswith(name.encode("utf-32-le"))
        return any(name.encode() in archive.read(part) for part in archive.namelist() if part.endswith("/data.pkl"))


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


def own_folder(kind: str, folder: Path) -> AbstractContextManager[None]:
    """`own_outputs` for the command that writes a folder of this kind. A file that is damaged there is made again."""
    manifest = manifest_path(kind, folder)

    def replaceable(path: Path, noted: bool) -> bool:
        return path.name in _earlier_files(kind, folder) and (not noted or _is_damaged(path))

    patterns = [folder / pattern for pattern in _FOLDER_FILES[kind]]
    return own_outputs(f"bcn-mm {kind}", manifest, patterns=patterns, replaceable=replaceable)


def _is_damaged(path: Path) -> bool:
    """A changed file that still opens may hold a user's edit."""
    try:
        if path.suffix == ".npy":
            map_array(path)
        elif path.suffix in (".json", ".txt"):
            (json.loads if path.suffix == ".json" else bytes.decode)(path.read_bytes())
    except ValueError:
        return True
    return path.name.startswith(("shard-", "model"))


def _earlier_files(kind: str, folder: Path) -> set[str]:
    """The manifest and what it lists. Where it is damaged or gone, what else shows that a file is this folder's."""
    path = manifest_path(kind, folder)
    text = path.read_bytes() if path.is_file() else b""
    try:
        manifest = json.loads(text)
    except ValueError:
        if noted := written_by(f"bcn-mm {kind}", folder):
            return set(noted)
        if f'"format": "bcn_mm.{kind}"'.encode() not in text:
            return set()
        return {path.name, *(file.name for pattern in _FOLDER_FILES.get(kind, ()) for file in folder.glob(pattern))}
    if not isinstance(manifest, dict) or manifest.get("format") != f"bcn_mm.{kind}":
        return set()
    check_stamp(kind, manifest, path)
    return {path.name, *manifest.get("files", ())}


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
        manifest_file, earlier = manifest_path(kind, folder), _earlier_files(kind, folder)
        _require_room(kind, folder, {manifest_file.name} - earlier)
        for left_by_a_kill in folder.glob(f".partial-{kind}-*"):
            shutil.rmtree(left_by_a_kill)
        with (
            tempfile.TemporaryDirectory(dir=folder, prefix=f".partial-{kind}-") as name,
            naming_a_full_disk(manifest_file),
        ):
            scratch, manifest = Path(name), stamp(kind)
            yield scratch, manifest
            files = {path.name: path for path in scratch.iterdir()} | dict(adopted or {})
            _replace_files(kind, folder, earlier - {manifest_file.name}, files)
            write_json(manifest_file, {**manifest, "files": sorted(files)})


def _require_room(kind: str, folder: Path, names: set[str]) -> None:
    for path in sorted(folder / name for name in names):
        if path.exists() and path.stat().st_size:
            raise in_the_way(path, f"nothing shows that `bcn-mm {kind}` wrote it")


def _replace_files(kind: str, folder: Path, earlier: set[str], files: Mapping[str, Path]) -> None:
    _require_room(kind, folder, set(files) - earlier)
    write_json(manifest_path(kind, folder), {**stamp(kind), "unfinished": True, "files": sorted({*earlier, *files})})
    # An adopted file may already lie in its place.
    for file in earlier - set(files):
        (folder / Path(file).name).unlink(missing_ok=True)
    for file, source in files.items():
        move_into_place(source, folder / file)
