"""The peak memory of `bcn-mm compare` and `audit` on generated features of 100,000 clips."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

CLIPS, WIDTH, CLASSES, WRONG = 100_000, 768, 50, 0.05


def write_data(folder: Path) -> None:
    rng, true = np.random.default_rng(0), np.arange(CLIPS) % CLASSES
    labels = np.where(rng.random(CLIPS) < WRONG, rng.integers(CLASSES, size=CLIPS), true)
    ids = np.char.mod("%d.mp4", np.arange(CLIPS))
    pd.DataFrame({"video": ids, "query": np.char.mod("class %d", labels)}).to_csv(folder / "corpus.csv", index=False)
    for name, noise in (("a", 6), ("b", 7)):
        features = noise * rng.standard_normal((CLIPS, WIDTH), np.float32)
        features += rng.standard_normal((CLASSES, WIDTH), np.float32)[true]
        np.savez(folder / f"{name}.npz", ids=ids, features=features)


def measure(folder: Path, *words: str) -> None:
    command = [Path(sys.executable).with_name("bcn-mm"), *words, "--out", "out", "--cache", "cache"]
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    print(f"{' '.join(words)}: {time.perf_counter() - start:.0f} s, {usage.ru_maxrss * 1024 / 1e9:.2f} GB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_data(Path(scratch))
        measure(Path(scratch), "compare", "corpus.csv", "a.npz", "b.npz")
        measure(Path(scratch), "compare", "corpus.csv", "a.npz", "--protocol", "knn")
        measure(Path(scratch), "audit", "corpus.csv", "--model", "a.npz")
