"""Time and memory of the training state on generated metadata, up to the size of YOVO-10M.

Each step runs in a process of its own, so that its peak memory is its own. No video is read: the head gets random
features, and the title features are a sparse file of zeros.
"""

import argparse
import json
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from bcn_mm.core.stored import staged_folder
from bcn_mm.formats import read_dataset
from bcn_mm.formats.columns import save_columns
from bcn_mm.formats.yovo import write_yovo
from bcn_mm.text.supervision import text_digest
from bcn_mm.video.pack import INDEX_DTYPE, INDEX_FILE, PackSettings

QUERIES, PROTOTYPES, TITLE_WIDTH, KEEP = 18_305, 65_766, 1024, 16
VIDEOS_A_CLIP = 8_051_431 / 10_023_532
BATCH, CHANNELS, STEPS = 256, 2048, 4


def write_lists(folder: Path, clips: int) -> dict[str, float]:
    numbers = (np.arange(clips) * VIDEOS_A_CLIP).astype(np.int64)
    videos = pd.Series(numbers).astype("string[pyarrow]").str.pad(11, fillchar="v")
    start = np.arange(clips) % 2 * 10
    table = {"video": videos, "start": start, "end": start + 10, "label": numbers * QUERIES // (numbers[-1] + 1)}
    titles = "a generated title of about the usual length, " + videos
    write_yovo(folder / "lists", "X", [f"query {n}" for n in range(QUERIES)], pd.DataFrame({**table, "title": titles}))
    return {}


def read_lists(folder: Path, clips: int) -> dict[str, float]:
    """Also stores the table as packing does, without the shards."""
    start = time.perf_counter()
    table = read_dataset(folder / "lists", "yovo")
    seconds = time.perf_counter() - start
    with staged_folder("pack", folder / "pack") as (scratch, manifest):
        index = np.zeros(clips, INDEX_DTYPE)
        index["frames"] = 250
        np.save(scratch / INDEX_FILE, index)
        columns = save_columns(table.clips.assign(packed_row=np.arange(clips)), scratch)
        manifest.update(settings=asdict(PackSettings()), classes=table.classes, columns=columns, digest="")
    return {"read the lists, s": seconds, "read the lists, peak GB": peak_gigabytes()}


def write_prototypes(folder: Path, clips: int) -> dict[str, float]:
    table, rng = read_dataset(folder / "pack", "pack"), np.random.default_rng(0)
    clip_title = (np.arange(clips) * VIDEOS_A_CLIP).astype(np.int32)
    titles = int(clip_title[-1]) + 1
    arrays = {
        "prototype_query": (np.arange(PROTOTYPES) * QUERIES // PROTOTYPES).astype(np.int32),
        "target_ids": rng.integers(PROTOTYPES - KEEP, size=(titles, 1), dtype=np.int32) + np.arange(KEEP, dtype="i4"),
        "target_weights": np.full((titles, KEEP), 1 / KEEP, np.float32),
        "clip_title": clip_title,
        "clip_cluster": rng.integers(PROTOTYPES, size=clips, dtype=np.int32),
    }
    with staged_folder("prototypes", folder / "prototypes") as (scratch, manifest):
        for name, array in arrays.items():
            np.save(scratch / f"{name}.npy", array)
        for name, rows in (("title_features", titles), ("prototypes", PROTOTYPES)):
            np.lib.format.open_memmap(scratch / f"{name}.npy", "w+", np.float32, (rows, TITLE_WIDTH))
        manifest.update(corpus_digest=text_digest(table))
    return {}


def run_steps(folder: Path, clips: int) -> dict[str, float]:
    import torch

    from bcn_mm.calibration import build_store
    from bcn_mm.datasets import WebCorpusDataset
    from bcn_mm.models import BCNHead

    start = time.perf_counter()
    dataset = WebCorpusDataset(str(folder / "pack"), "pack", str(folder / "prototypes"), pipeline=[])
    store = build_store("bounded", clips, PROTOTYPES, primary_bytes=dataset.text.bytes_per_clip)
    opening = time.perf_counter() - start
    head = BCNHead(in_channels=CHANNELS, num_queries=QUERIES, num_prototypes=PROTOTYPES, calibration={})
    head.stage, optimizer, times = 2, torch.optim.SGD(head.parameters(), 0.008, momentum=0.9), []
    owners = torch.tensor(dataset.text.arrays["prototype_query"])
    for rows in np.random.default_rng(0).choice(clips, (STEPS, BATCH), replace=False):
        start = time.perf_counter()
        texts = [dataset.text.of_clip(row) for row in rows]
        batch = {name: torch.tensor(np.stack([text[name] for text in texts])) for name in texts[0]}
        batch |= {"query": torch.tensor(dataset.queries[rows]), "prototype_query": owners}
        losses = head.loss(torch.randn(BATCH, CHANNELS, 1, 1, 1), {**batch, "history": store.read(torch.tensor(rows))})
        optimizer.zero_grad()
        (losses["loss_query"] + losses["loss_text"]).backward()
        optimizer.step()
        store.write(torch.tensor(rows), head.rows_to_remember.pop())
        times.append(time.perf_counter() - start)
    return {"open table and stores, s": opening, "a step, s": np.median(times[1:]), "steps, peak GB": peak_gigabytes()}


def peak_gigabytes() -> float:
    """Resident memory, the touched pages of mapped files included."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def in_a_new_process(step: Callable[[Path, int], dict[str, float]], folder: Path, clips: int) -> dict[str, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(step, folder, clips).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, nargs="+", default=[10**5, 10**6, 10**7])
    for count in parser.parse_args().clips:
        figures: dict[str, float] = {}
        with tempfile.TemporaryDirectory() as name:
            for step in (write_lists, read_lists, write_prototypes, run_steps):
                figures |= in_a_new_process(step, Path(name), count)
        print(json.dumps({"clips": count} | {key: round(value, 2) for key, value in figures.items()}), flush=True)
