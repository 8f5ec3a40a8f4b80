"""The peak memory and the CPU time of commands on generated features of many clips.

python benchmarks/own_clips_scale.py [--clips 100000] [--commands fit audit]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

WIDTH, CLASSES, WRONG = 768, 50, 0.05
COMMANDS = {
    "compare": "compare corpus.csv a.npz b.npz --out compared",
    "knn": "compare corpus.csv a.npz --protocol knn --out voted",
    "audit": "audit corpus.csv --model a.npz --out audited",
    "fit": "fit corpus.csv --model a.npz --out classifier.safetensors",
}


def write_data(folder: Path, clips: int) -> None:
    rng, true = np.random.default_rng(0), np.arange(clips) % CLASSES
    labels = np.where(rng.random(clips) < WRONG, rng.integers(CLASSES, size=clips), true)
    ids = np.char.mod("%d.mp4", np.arange(clips))
    pd.DataFrame({"video": ids, "query": np.char.mod("class %d", labels)}).to_csv(folder / "corpus.csv", index=False)
    for name, noise in (("a", 6), ("b", 7)):
        features = noise * rng.standard_normal((clips, WIDTH), np.float32)
        features += rng.standard_normal((CLASSES, WIDTH), np.float32)[true]
        np.savez(folder / f"{name}.npz", ids=ids, features=features)


def measure(folder: Path, command: str) -> None:
    words = [Path(sys.executable).with_name("bcn-mm"), *command.split(), "--cache", "cache"]
    process = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    print(f"{command}: {usage.ru_utime + usage.ru_stime:.0f} CPU-s, {usage.ru_maxrss * 1024 / 1e9:.2f} GB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--clips", type=int, default=100_000)
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        write_data(Path(scratch), options.clips)
        for name in options.commands:
            measure(Path(scratch), COMMANDS[name])
