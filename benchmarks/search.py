"""30 topics, top 1,000, over generated shots with two 2,048-wide spaces; then beside faiss's flat index.

The full size, that of V3C1, writes 18 GB to a temporary folder. Private memory is read from Linux's /proc.
"""

import argparse
import re
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import pandas as pd

from bcn_mm.apps.search.index import VECTORS, Index, top_matches
from bcn_mm.core.parts import spans
from bcn_mm.core.stored import staged_folder
from bcn_mm.formats.columns import save_columns
from bcn_mm.retrieval.checkpoint import Trained
from bcn_mm.retrieval.model import build_model
from bcn_mm.retrieval.words import Lexicon

TOPICS, TOP, WIDTH, WORDS, REPEATS = 30, 1000, 2 * 2048, 1000, 5
SPEC = {"type": "SEA", "encoders": {"bow": {"type": "BagOfWords"}, "w2v": {"type": "MeanWord2Vec"}}}


def write_index(folder: Path, shots: int) -> None:
    """An untrained Model 4, and random vectors in place of embedded videos."""
    rng, words = np.random.default_rng(0), [f"word{number}" for number in range(WORDS)]
    model = build_model(SPEC, Lexicon(words, words, rng.random((WORDS, 500), np.float32)), 4096)
    with staged_folder("index", folder) as (scratch, manifest):
        Trained(model, {}, {"settings": {"model": SPEC}}).save(scratch / "model0.safetensors")
        vectors = np.lib.format.open_memmap(scratch / VECTORS, "w+", np.float32, (shots, WIDTH))
        for rows in spans(shots, 4096):
            vectors[rows] = rng.random((rows.stop - rows.start, WIDTH), np.float32) - 0.5
        vectors.flush()
        ids = "shot" + pd.Series(range(shots)).astype("string[pyarrow]")
        columns = save_columns(pd.DataFrame({"id": ids, "video": ids}), scratch)
        manifest.update(model={"names": []}, copies=["model0.safetensors"], columns=columns, root="")


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def answer_topics(folder: Path) -> None:
    private, done = [0], threading.Event()

    def watch() -> None:
        while not done.wait(0.02):
            private.append(int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0]))

    threading.Thread(target=watch, daemon=True).start()
    queries = [f"word{n} word{n + TOPICS}" for n in range(TOPICS)]
    found, seconds = timed(lambda: Index(folder).search_each(queries, TOP))
    done.set()
    shots, peak = len(Index(folder).vectors), max(private) * 1024 / 1e9
    print(f"{len(found)} topics over {shots:,} shots: {seconds:.1f} s, at most {peak:.2f} GB of private memory")


def compare_with_faiss(vectors: np.ndarray) -> None:
    queries = np.random.default_rng(1).standard_normal((TOPICS, WIDTH), np.float32)
    flat = faiss.IndexFlatIP(WIDTH)
    flat.add(vectors)
    ours, theirs = [], []
    for _ in range(REPEATS):
        found, seconds = timed(lambda: list(top_matches(vectors, queries, TOP)))
        (scores, _), peer_seconds = timed(lambda: flat.search(queries, TOP))
        ours.append(seconds)
        theirs.append(peer_seconds)
    np.testing.assert_allclose([values for _, values in found], scores, atol=1e-3)
    one, peer = np.median(ours), np.median(theirs)
    print(f"{len(vectors):,} shots: {one:.2f} s, faiss {peer:.2f} s; {peer / one:.2f} times as fast, with equal scores")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shots", type=int, default=1_082_649)
    parser.add_argument("--shared", type=int, default=200_000, help="the size that faiss must hold in memory")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_index(Path(name), arguments.shots)
        answer_topics(Path(name))
        compare_with_faiss(Index(Path(name)).vectors[: arguments.shared])
