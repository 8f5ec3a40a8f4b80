"""The stages from a corpus as listed to one that is ready to train on: packing, deduplication and prototypes."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.parts import Shard
from bcn_mm.core.records import describe_environment
from bcn_mm.core.spreadsheet import write_csv
from bcn_mm.core.stored import read_manifest, write_sealed
from bcn_mm.corpus.dedup import find_copies
from bcn_mm.corpus.fingerprints import fingerprint_parts
from bcn_mm.corpus.statistics import corpus_statistics
from bcn_mm.formats.packed import PackedTable, read_pack, write_selection
from bcn_mm.study.params import Params, entry


def remove_copies(params: Params, name: str) -> dict[str, Any]:
    """Write the leakage report, and the pack of the clips that are no copy of any benchmark's."""
    corpus, *benchmarks = _packs(params, name)
    pairs = pd.DataFrame(columns=["clip", "benchmark", "match", "distance"])
    kept = np.arange(len(corpus))
    if benchmarks:
        found = find_copies(corpus, benchmarks, params.dedup, cache=params.fingerprints).pairs
        pairs["clip"], pairs["distance"] = corpus.clips["id"].iloc[found["clip"]].tolist(), found["distance"]
        pairs["benchmark"] = np.array(list(params.benchmarks))[found["table"]]
        pairs["match"] = [benchmarks[table].clips["id"].iat[row] for table, row in found[["table", "match"]].to_numpy()]
        kept = np.delete(kept, found["clip"])
    write_csv(params.leakage(name), pairs)
    if not corpus.found()[kept].any():
        raise InputError.at(params.leakage(name), "every readable clip of the corpus is a copy of a benchmark's")
    write_selection(params.listed_pack(name), kept, params.corpus_pack(name))
    return {"listed": len(corpus), "removed": len(pairs), "report": str(params.leakage(name))}


def fingerprint_share(params: Params, name: str, shard: Shard) -> None:
    for pack in _packs(params, name):
        fingerprint_parts(pack, params.fingerprints, shard)


def record_corpus(params: Params, name: str) -> None:
    """What Table 1 is made from."""
    kept, text = read_pack(params.corpus_pack(name)), read_manifest("prototypes", params.prototypes(name))
    settings = {"dedup": {**asdict(params.dedup), "threshold": params.dedup.bits}, "text": text["settings"]}
    content = {
        "counts": corpus_statistics(read_pack(params.listed_pack(name)), kept) | {"prototypes": text["prototypes"]},
        "training": {"settings": settings},
        "hashes": {"corpus": kept.digest(), "prototypes": text["digest"]},
        "environment": describe_environment("cpu"),
    }
    write_sealed("corpus", params.corpus_record(name), content)


def _packs(params: Params, name: str) -> list[PackedTable]:
    entry(params.corpora, name, "corpora")
    return list(map(read_pack, [params.listed_pack(name), *map(params.benchmark_pack, params.benchmarks)]))
