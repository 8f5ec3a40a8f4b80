"""How close primary and refined targets lie to what a generated clip truly shows."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.calibration import Branch
from bcn_mm.core.errors import InputError
from bcn_mm.diagnosis.probe import Probe
from bcn_mm.formats import ClipTable
from bcn_mm.results.diagnosis import Closeness
from bcn_mm.text.supervision import TextSupervision

NOISES = {
    "second_meaning": "second meaning",
    "polysemous": "polysemous query",
    "isomorphic": "isomorphic title",
    "off_topic": "off-topic",
}


def read_truth(path: Path, corpus: ClipTable) -> pd.DataFrame:
    """The generator's `truth.csv`, in the corpus's order."""
    truth = pd.read_csv(path).set_index("clip")
    if not corpus.clips["id"].isin(truth.index).all():
        raise InputError.at(path, "does not list every clip of the corpus")
    return truth.loc[corpus.clips["id"]].reset_index()


def concept_shares(primary: NDArray[np.floating], concepts: NDArray[np.intp]) -> NDArray[np.float64]:
    """(N, C) primary targets -> (N, C): the share of each class's other clips that show clip i's concept.

    A target's closeness to the truth is its dot product with that row. Counting clip i would favour its primary target.
    """
    totals = np.zeros((concepts.max() + 1, primary.shape[1]))
    np.add.at(totals, concepts, primary)
    same, others = totals[concepts] - primary, totals.sum(axis=0) - primary
    return np.divide(same, others, out=np.zeros_like(same), where=others > 1e-6)


def compare_targets(probe: Probe, truth: pd.DataFrame, corpus: ClipTable, text: TextSupervision) -> Iterator[Closeness]:
    """For each target and kind of clip: how many there are, how many fire, and the mean closeness before and after."""
    concepts, result = pd.factorize(truth["concept"])[0], probe.calibrate()
    noisy = {name: truth[column].to_numpy()[probe.rows] for column, name in NOISES.items() if column in truth}
    kinds = {"all": np.ones(len(probe.rows), bool), "clean": ~np.any(list(noisy.values()), axis=0), **noisy}
    sides = {
        "query": (np.eye(len(corpus.classes))[corpus.clips["label"]], probe.refined_queries(), Branch.TEXT_TO_QUERY),
        "text": (_dense_targets(text), result.refined_text, Branch.QUERY_TO_TEXT),
    }
    for target, (primary, refined, branch) in sides.items():
        shares, fired = concept_shares(primary, concepts)[probe.rows], (result.branch == branch).numpy()
        before, after = ((shares * values).sum(axis=1) for values in (primary[probe.rows], refined.numpy()))
        for kind, chosen in {"branch fires": fired, **kinds}.items():
            if chosen.any():
                yield Closeness(
                    target=target,
                    clips=kind,
                    count=int(chosen.sum()),
                    fired=int(fired[chosen].sum()),
                    primary=float(before[chosen].mean()),
                    refined=float(after[chosen].mean()),
                )


def _dense_targets(text: TextSupervision) -> NDArray[np.float64]:
    """Clips by prototypes, which only a generated corpus is small enough for."""
    titles = text.arrays["clip_title"]
    dense = np.zeros((len(titles), text.manifest["prototypes"]))
    np.put_along_axis(dense, text.arrays["target_ids"][titles], text.arrays["target_weights"][titles], axis=1)
    return dense
