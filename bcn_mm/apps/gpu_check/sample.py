"""The small generated corpus that the trials share, with its prototypes."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from bcn_mm.core.hashing import digest_files
from bcn_mm.core.seeding import keyed_rng
from bcn_mm.core.spreadsheet import write_csv
from bcn_mm.core.stored import staged_folder
from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.formats.packed import write_pack
from bcn_mm.text.supervision import text_digest
from bcn_mm.text.targets import text_targets
from bcn_mm.video.decode import Frames
from bcn_mm.video.encode import write_video
from bcn_mm.video.pack import PackSettings

TABLE, PACK, PROTOTYPES = "corpus.csv", "pack", "prototypes"
CLIPS, QUERIES, SIDE = 32, 8, 32
_FRAMES, _TITLE_WIDTH = 12, 16
# More in all than a running target keeps, so that its remainder is used too.
_PROTOTYPES_PER_QUERY = 12


def write_sample(folder: Path) -> None:
    names = [f"{number:02d}.mp4" for number in range(CLIPS)]
    for number, name in enumerate(names):
        write_video(folder / name, _drifting_blobs(number), rate=10)
    queries = [f"query {number % QUERIES}" for number in range(CLIPS)]
    write_csv(folder / TABLE, pd.DataFrame({"video": names, "query": queries, "title": names}))
    write_pack(read_dataset(folder / TABLE, "corpus"), folder / PACK, PackSettings(short_side=SIDE, gop=4))
    _write_prototypes(read_dataset(folder / PACK, "pack"), folder / PROTOTYPES)


def _drifting_blobs(number: int) -> Frames:
    """(frames, SIDE, SIDE, 3), around a colour of the clip's own."""
    rng = keyed_rng(0, "check clip", number)
    coarse = np.clip(rng.uniform(40, 215, 3) + rng.normal(0, 50, (6, 6, 3)), 0, 255).astype(np.uint8)
    picture, drift = cv2.resize(coarse, (SIDE, SIDE)), rng.integers(-2, 3, 2)
    return np.stack([np.roll(picture, frame * drift, axis=(0, 1)) for frame in range(_FRAMES)])


def _write_prototypes(corpus: ClipTable, folder: Path) -> None:
    """From random title features, since a text model would have to be downloaded."""
    rng, owners = keyed_rng(0, "check titles"), np.repeat(np.arange(QUERIES, dtype=np.int32), _PROTOTYPES_PER_QUERY)
    prototypes = rng.standard_normal((len(owners), _TITLE_WIDTH), np.float32)
    clusters = corpus.clips["label"].to_numpy() * _PROTOTYPES_PER_QUERY + rng.integers(
        _PROTOTYPES_PER_QUERY, size=CLIPS
    )
    titles = prototypes[clusters] + rng.standard_normal((CLIPS, _TITLE_WIDTH), np.float32) / 2
    targets = text_targets(titles, prototypes, temperature=0.1, keep=16)
    arrays: dict[str, np.ndarray] = {
        "prototypes": prototypes,
        "prototype_query": owners,
        "title_features": titles,
        "target_ids": targets.ids,
        "target_weights": targets.weights,
        "clip_title": np.arange(CLIPS, dtype=np.int32),
        "clip_cluster": clusters.astype(np.int32),
    }
    with staged_folder("prototypes", folder) as (scratch, manifest):
        for name, array in arrays.items():
            np.save(scratch / f"{name}.npy", array)
        manifest.update(queries=QUERIES, prototypes=len(owners), width=_TITLE_WIDTH, settings={"model": "random"})
        manifest.update(dropped_mass={"mean": float(targets.dropped.mean()), "max": float(targets.dropped.max())})
        manifest.update(corpus_digest=text_digest(corpus), digest=digest_files(sorted(scratch.glob("*.npy"))))
