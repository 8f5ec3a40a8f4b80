"""Content digests that tie a result to its config, data and weights."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path


def digest_bytes(chunks: Iterable[bytes | memoryview]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def digest_json(value: object) -> str:
    return digest_bytes([json.dumps(value, sort_keys=True, default=str).encode()])


def digest_texts(texts: Iterable[str]) -> str:
    return digest_bytes(text.encode() + b"\0" for text in texts)


def digest_files(paths: Iterable[Path]) -> str:
    return digest_bytes(chunk for path in paths for chunk in _chunks(path))


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(1 << 20), b"")
