"""Removing a corpus's copies of the benchmarks' test clips."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.core.spreadsheet import write_csv
from bcn_mm.corpus.settings import DedupSettings
from bcn_mm.formats.packed import read_pack, write_selection


def write_without_copies(
    listed: Path,
    benchmarks: Mapping[str, Path],
    splits: Mapping[str, Sequence[int]],
    dedup: DedupSettings,
    cache: Path,
    folder: Path,
    report: Path,
) -> None:
    """Write the leakage report, and the pack of the clips that share no picture or source with a tested one."""
    from bcn_mm.corpus.dedup import find_copies
    from bcn_mm.formats.groups import tied_to_tests

    tested = {name: read_pack(pack).test_side(splits[name]) for name, pack in benchmarks.items()}
    tested = {name: clips for name, clips in tested.items() if len(clips)}
    corpus, packs = read_pack(listed), list(tested.values())
    pairs = pd.DataFrame(columns=["clip", "benchmark", "match", "distance"])
    kept = np.arange(len(corpus))
    if packs:
        found = find_copies(corpus, packs, dedup, cache=cache).pairs
        pairs["clip"] = corpus.clips["id"].iloc[found["clip"]].tolist()
        pairs["benchmark"] = np.array(list(tested))[found["table"]]
        pairs["match"] = [packs[table].clips["id"].iat[row] for table, row in found[["table", "match"]].to_numpy()]
        pairs["distance"] = found["distance"]
        kept = np.delete(kept, found["clip"])
    for name in tested:
        # Another section of a test clip's video, or a copy with too little detail to be fingerprinted.
        tied = kept[tied_to_tests(corpus, read_pack(benchmarks[name]), splits[name])[kept]]
        if len(tied):
            named = pd.DataFrame({"clip": corpus.clips["id"].iloc[tied].tolist(), "benchmark": name})
            pairs = pd.concat([pairs, named.assign(match="same source")], ignore_index=True)
            kept = np.setdiff1d(kept, tied)
    write_csv(report, pairs)
    if not corpus.found()[kept].any():
        raise InputError.at(report, "every readable clip of the corpus is a copy of a benchmark's test clip")
    if len(pairs):
        labels = corpus.clips["label"]
        emptied = labels.nunique() - labels.iloc[kept].nunique()
        loss = f", and with them all clips of {emptied:,} queries" if emptied else ""
        note(f"Left out {len(pairs):,} of {len(corpus):,} clips as copies of test clips{loss}; {report} lists them.")
    write_selection(listed, kept, folder)
