"""Counting a corpus for Table 1."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from bcn_mm.core.stored import manifest_path, read_manifest
from bcn_mm.corpus.settings import DedupSettings
from bcn_mm.formats.packed import read_pack
from bcn_mm.results.counts import CorpusCounts, save_counts


def write_counts(listed: Path, kept: Path, prototypes: Path | None, dedup: DedupSettings, path: Path) -> None:
    has_text = prototypes and manifest_path("prototypes", prototypes).is_file()
    corpus, text = read_pack(kept), read_manifest("prototypes", prototypes) if prototypes and has_text else {}
    whole, used = read_pack(listed), corpus.found()
    counts = CorpusCounts(
        videos=int(corpus.sources()[used].nunique()),
        clips=int(used.sum()),
        queries=len(np.unique(corpus.clips["label"][used])),
        hours=round(float(corpus.seconds().sum()) / 3600, 6),
        listed=len(whole),
        unavailable=int((~whole.found()).sum()),
        removed=len(whole) - len(corpus),
        prototypes=text.get("prototypes", 0),
    )
    settings = {"dedup": {**asdict(dedup), "threshold": dedup.bits}, "text": text.get("settings")}
    save_counts(path, counts, settings, {"corpus": corpus.digest(), "prototypes": text.get("digest", "")})
