"""What Figures 4, 8 and 10 show: one query's titles, and clips whose targets were corrected."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image
from sklearn.manifold import TSNE
from threadpoolctl import threadpool_limits

from bcn_mm.calibration import Branch
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.diagnosis.probe import Probe
from bcn_mm.formats import ClipTable
from bcn_mm.results.diagnosis import CorrectedClip, TitleClusters
from bcn_mm.text.supervision import TextSupervision

MOST_TITLES, FEWEST_TITLES = 1000, 3
EXAMPLES_PER_BRANCH, FRAMES, CLASSES_SHOWN = 2, 4, 5


def title_clusters(
    corpus: ClipTable, text: TextSupervision, query: str | None, *, with_titles: bool
) -> TitleClusters | None:
    """A t-SNE map of one query's distinct titles; by default of the query with the most prototypes."""
    counts = text.manifest["per_query"]
    query = query or max(counts, key=counts.get)
    if query not in counts:
        raise InputError(f"diagnosis.query is {query!r}, which the corpus does not have")
    rows = np.flatnonzero(corpus.clips["label"] == corpus.classes.index(query))
    rows = rows[np.unique(text.arrays["clip_title"][rows], return_index=True)[1]][:MOST_TITLES]
    if len(rows) < FEWEST_TITLES:
        return None
    features, clusters = (
        text.arrays["title_features"][text.arrays["clip_title"][rows]],
        text.arrays["clip_cluster"][rows],
    )
    with threadpool_limits(1):
        points = TSNE(perplexity=min(30, len(rows) / 3), random_state=0).fit_transform(features)
    present, numbers = np.unique(clusters, return_inverse=True)
    names = [_prototype_names(corpus, text)[prototype] for prototype in present]
    if with_titles:
        distances = np.linalg.norm(features - text.arrays["prototypes"][clusters], axis=1)
        nearest = rows[pd.Series(distances).groupby(numbers).idxmin()]
        names = [f"{name}: {corpus.clips['title'].iat[row]}" for name, row in zip(names, nearest, strict=True)]
    return {
        "query": query,
        "points": points.astype(float).round(2).tolist(),
        "clusters": numbers.tolist(),
        "names": names,
    }


def corrected_clips(
    probe: Probe, corpus: ClipTable, text: TextSupervision, truth: pd.DataFrame | None, frames_folder: Path | None
) -> Iterator[CorrectedClip]:
    """The first clips in the corpus's order that take each branch, not the most flattering ones.

    Titles and frames are kept only if there is a `frames_folder`.
    """
    result, primary_queries = probe.calibrate(), torch.nn.functional.one_hot(probe.labels, len(corpus.classes))
    sides = {
        "t2q": (Branch.TEXT_TO_QUERY, corpus.classes, primary_queries, probe.query_logits, result.query_targets),
        "q2t": (
            Branch.QUERY_TO_TEXT,
            _prototype_names(corpus, text),
            probe.text_targets,
            probe.text_logits,
            result.text_targets,
        ),
    }
    for name, (branch, classes, primary, logits, refined) in sides.items():
        for place in np.flatnonzero((result.branch == branch).numpy())[:EXAMPLES_PER_BRANCH]:
            row = int(probe.rows[place])
            distributions = primary[place], logits[place].softmax(0), refined[place]
            values = np.stack([distribution.numpy() for distribution in distributions]).astype(float)
            shown = np.argsort(-values.max(axis=0), kind="stable")[:CLASSES_SHOWN]
            before, predicted, after = values[:, shown].round(4).tolist()
            example = CorrectedClip(
                branch=name,
                id=str(corpus.clips["id"].iat[row]),
                query=corpus.classes[probe.labels[place]],
                classes=[classes[label] for label in shown],
                primary=before,
                predicted=predicted,
                refined=after,
            )
            if truth is not None:
                example["concept"] = str(truth["concept"].iat[row])
            if frames_folder is not None:
                example["title"] = str(corpus.clips["title"].iat[row])
                example["frames"] = _save_frames(corpus, row, frames_folder)
            yield example


def _prototype_names(corpus: ClipTable, text: TextSupervision) -> list[str]:
    owners = pd.Series(text.arrays["prototype_query"])
    return [
        f"{corpus.classes[owner]} {n + 1}" for owner, n in zip(owners, owners.groupby(owners).cumcount(), strict=True)
    ]


def _save_frames(corpus: ClipTable, row: int, folder: Path) -> str:
    clip, path = corpus.clip(row), folder / f"clip{row}.png"
    frames = clip.read(np.linspace(0, clip.count_frames() - 1, FRAMES).astype(int))
    with atomic_file(path) as temporary:
        Image.fromarray(np.hstack(list(frames))).save(temporary, "png")
    return path.name
