"""Counting a corpus for Table 1."""

from dataclasses import asdict
from pathlib import Path

from bcn_mm.core.stored import manifest_path, read_manifest, write_sealed
from bcn_mm.corpus.settings import DedupSettings
from bcn_mm.corpus.statistics import corpus_statistics
from bcn_mm.formats.packed import read_pack
from bcn_mm.results.records import describe_environment

_NO_TEXT = {"prototypes": 0, "settings": None, "digest": ""}


def write_counts(listed: Path, kept: Path, prototypes: Path | None, dedup: DedupSettings, path: Path) -> None:
    corpus, text = read_pack(kept), _NO_TEXT
    if prototypes and manifest_path("prototypes", prototypes).is_file():
        text = read_manifest("prototypes", prototypes)
    content = {
        "counts": corpus_statistics(read_pack(listed), corpus) | {"prototypes": text["prototypes"]},
        "training": {"settings": {"dedup": {**asdict(dedup), "threshold": dedup.bits}, "text": text["settings"]}},
        "hashes": {"corpus": corpus.digest(), "prototypes": text["digest"]},
        "environment": describe_environment("cpu"),
    }
    write_sealed("corpus", path, content)
