"""The three-file store of SEA's authors: `shape.txt`, `id.txt` and `feature.bin`, row-major float32."""

import hashlib
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.content import digest_contents
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import naming_a_full_disk
from bcn_mm.core.hashing import digest_texts
from bcn_mm.core.stored import staged_folder
from bcn_mm.formats.clip_table import TEXT
from bcn_mm.formats.text_files import read_lines, read_whole

SHAPE, IDS, VALUES = "shape.txt", "id.txt", "feature.bin"
FLOAT = np.dtype("<f4")

# Each is some ids and their rows.
Blocks = Iterable[tuple[Sequence[str], NDArray[np.floating]]]


class FeatureStore:
    """`values` is memory-mapped."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if absent := [name for name in (SHAPE, IDS, VALUES) if not (folder / name).is_file()]:
            raise InputError.at(folder, f"not a feature store: {absent[0]} is missing")
        shape = re.fullmatch(r"\s*([1-9][0-9]*)\s+([1-9][0-9]*)\s*", "".join(read_lines(folder / SHAPE)))
        if not shape:
            raise InputError.at(folder / SHAPE, "expected two numbers above 0: the rows and the width")
        rows, self.width, size = int(shape[1]), int(shape[2]), (folder / VALUES).stat().st_size
        if size != (expected := rows * self.width * FLOAT.itemsize):
            cause = f"says {rows:,} x {self.width:,}, which is {expected:,} bytes, but {VALUES} has {size:,}"
            raise InputError.at(folder / SHAPE, cause)
        self.ids = pd.Index(_read_ids(folder / IDS), dtype=TEXT)
        if len(self.ids) != rows:
            raise InputError.at(folder / IDS, f"has {len(self.ids):,} ids, but {SHAPE} says {rows:,}")
        if not self.ids.is_unique:
            raise InputError.at(folder / IDS, f"{self.ids[self.ids.duplicated()][0]} is there twice")
        self.values = np.asarray(np.memmap(folder / VALUES, FLOAT, "r", shape=(rows, self.width)))

    def rows_of(self, ids: Iterable[str]) -> NDArray[np.intp]:
        """-1 for an id that the store lacks."""
        return self.ids.get_indexer(pd.Index([_stored_id(name) for name in ids], dtype=TEXT))

    def read(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        values = self.values[rows]
        if not (finite := np.isfinite(values).all(axis=1)).all():
            raise InputError.at(self.folder, f"the feature of {self.ids[rows[~finite][0]]} holds NaN or infinity")
        return values

    def digest(self) -> str:
        """Of every id and value. A store may be tens of gigabytes, but is read again only once it has changed."""
        return digest_texts(digest_contents(self.folder / name for name in (SHAPE, IDS, VALUES)))


class ScratchStore(FeatureStore):
    """Mapped from a nameless file in `scratch`, which goes when this does. `name` stands for it in messages."""

    def __init__(self, blocks: Blocks, scratch: Path, name: str) -> None:
        self.folder = Path(name)
        scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=scratch) as file, naming_a_full_disk(scratch / VALUES):
            ids, self.width = _write_rows(file, blocks)
            file.seek(0)
            self._digest = digest_texts([*ids, hashlib.file_digest(file, "sha256").hexdigest()])
            self.values = np.asarray(np.memmap(file, FLOAT, "r", shape=(len(ids), self.width)))
        self.ids = pd.Index(ids, dtype=TEXT)

    def digest(self) -> str:
        return self._digest


def write_store(folder: Path, blocks: Blocks, about: Mapping[str, object]) -> None:
    """`about` is read after the blocks, and goes into `features.json`, which the authors' code ignores."""
    with staged_folder("features", folder) as (scratch, manifest):
        with (scratch / VALUES).open("wb") as file:
            ids, width = _write_rows(file, blocks)
        (scratch / IDS).write_text(" ".join(ids) + "\n", encoding="utf-8")
        (scratch / SHAPE).write_text(f"{len(ids)} {width}\n", encoding="utf-8")
        manifest.update(about)


def _read_ids(path: Path) -> list[str]:
    data = read_whole(path)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        # The format's authors read every byte as a character, and their Flickr word vectors need that.
        text = data.decode("latin-1")
    # Those also have words with Unicode spaces in them.
    return re.findall(r"\S+", text, re.ASCII)


def _write_rows(file: BinaryIO, blocks: Blocks) -> tuple[list[str], int]:
    """Returns the ids as they are stored, and the width."""
    ids: list[str] = []
    for names, values in blocks:
        ids += map(_stored_id, names)
        file.write(values.astype(FLOAT).tobytes())
    if not ids:
        raise InputError("no video could be read")
    return ids, file.tell() // FLOAT.itemsize // len(ids)


def _stored_id(name: str) -> str:
    """Spaces separate the ids, so those within one are percent-encoded."""
    return re.sub(r"\s", lambda space: quote(space[0]), name, flags=re.ASCII)
