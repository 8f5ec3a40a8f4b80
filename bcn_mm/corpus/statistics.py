"""The figures of Table 1, counted from a corpus itself."""

from typing import Any

import numpy as np

from bcn_mm.formats.packed import PackedTable


def corpus_statistics(listed: PackedTable, kept: PackedTable) -> dict[str, Any]:
    """`kept` is `listed` without its copies. Videos, clips, queries and hours count what is left to train on."""
    used = kept.found()
    return {
        "videos": int(kept.sources()[used].nunique()),
        "clips": int(used.sum()),
        "queries": len(np.unique(kept.clips["label"][used])),
        "hours": round(float(kept.seconds().sum()) / 3600, 6),
        "listed": len(listed),
        "unavailable": int((~listed.found()).sum()),
        "removed": len(listed) - len(kept),
    }
