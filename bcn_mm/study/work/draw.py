"""One seed's videos of a controlled study, and a corpus of them."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bcn_mm.core.files import write_text
from bcn_mm.core.parallel import parallel_map
from bcn_mm.formats.corpus import read_corpus
from bcn_mm.formats.packed import read_pack, write_pack, write_relabelled
from bcn_mm.results.counts import CorpusCounts, save_counts
from bcn_mm.synthetic.controlled import Noise, draw_shots, list_shots
from bcn_mm.synthetic.render import write_shot
from bcn_mm.video.pack import PackSettings

if TYPE_CHECKING:
    from bcn_mm.text.supervision import TextSupervision

_LISTED = ["video", "query", "title"]


def write_videos(draw: int, videos_per_concept: int, settings: PackSettings, folder: Path, pack: Path) -> None:
    """`folder` becomes a corpus without noise."""
    shots = draw_shots(draw, videos_per_concept)
    list(parallel_map(partial(write_shot, folder), shots, "Generating videos", len(shots)))
    write_text(folder / "corpus.csv", list_shots(draw, shots, Noise())[_LISTED].to_csv(index=False))
    write_pack(read_corpus(folder), pack, settings)


def write_corpus(draw: int, videos_per_concept: int, noise: Noise, videos: Path, truth: Path, pack: Path) -> None:
    """`videos` is their pack. `truth` is a corpus table, with further columns."""
    clips = list_shots(draw, draw_shots(draw, videos_per_concept), noise)
    write_text(truth, clips.assign(clip=clips["video"]).to_csv(index=False))
    write_relabelled(videos, read_corpus(truth), pack)


def write_counts(noise: Noise, truth: Path, pack: Path, prototypes: Path, path: Path) -> None:
    from bcn_mm.text.supervision import TextSupervision

    clips, corpus, text = pd.read_csv(truth), read_pack(pack), TextSupervision(prototypes)
    counts = CorpusCounts(
        clips=len(corpus),
        queries=len(corpus.classes),
        prototypes=text.manifest["prototypes"],
        polysemous=int(clips["polysemous"].sum()),
        isomorphic=int(clips["isomorphic"].sum()),
        off_topic=int(clips["off_topic"].sum()),
        misled=_misled(text, pd.Index(corpus.classes).get_indexer(pd.Index(clips["true_query"]))),
    )
    settings = {"noise": vars(noise), "text": text.manifest["settings"]}
    save_counts(path, counts, settings, {"corpus": corpus.digest(), "prototypes": text.manifest["digest"]})


def _misled(text: TextSupervision, true_queries: np.ndarray) -> int:
    """The clips whose text target lies mostly on the prototypes of other queries than their true one."""
    titles = text.arrays["clip_title"]
    owners = text.arrays["prototype_query"][text.arrays["target_ids"][titles]]
    on_true_query = (text.arrays["target_weights"][titles] * (owners == true_queries[:, None])).sum(axis=1)
    return int((on_true_query < 0.5).sum())
