"""`bcn-mm audit` beside cleanlab, on the same features and folds, with flipped labels planted in real clips.

    python benchmarks/audit.py MSRVTT_FOLDER FEATURES.npz

cleanlab gets the out-of-fold probabilities of a logistic regression, at whichever strength and score serve it best.
"""

import argparse
from pathlib import Path
from statistics import fmean

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from platformdirs import user_cache_path
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, precision_score, recall_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import normalize

from bcn_mm.apps.audit import TITLE_MODEL
from bcn_mm.apps.audit.evidence import weigh, witnesses
from bcn_mm.apps.audit.labels import FOLDS, title_features
from bcn_mm.encoders import load_encoder
from bcn_mm.evaluation.division import fold_numbers
from bcn_mm.formats import ClipTable, read_dataset

STRENGTHS, SCORES = (0.3, 1, 3, 10), ("self_confidence", "normalized_margin")

Result = tuple[np.ndarray, np.ndarray]  # each clip's doubt, and its flag


def ours(kinds: list[np.ndarray], labels: np.ndarray, folds: np.ndarray) -> Result:
    doubts = weigh([scores for kind in kinds for scores in witnesses(kind.copy(), labels, folds, "features")], labels)
    return doubts.log_odds, (doubts.scores > 0.5) & (doubts.suggested != labels)


def peer(kinds: list[np.ndarray], labels: np.ndarray, folds: np.ndarray, wrong: np.ndarray) -> Result:
    features, results = np.hstack([normalize(kind) for kind in kinds]), []
    for strength in STRENGTHS:
        model = LogisticRegression(C=strength, max_iter=300)
        chances = cross_val_predict(model, features, labels, cv=PredefinedSplit(folds), method="predict_proba")
        flags = find_label_issues(labels, chances, n_jobs=1)
        results += [(-get_label_quality_scores(labels, chances, method=score), flags) for score in SCORES]
    return max(results, key=lambda result: average_precision_score(wrong, result[0]))


def trial(table: ClipTable, kinds: dict[str, list[np.ndarray]], share: float, seed: int) -> dict[str, list[float]]:
    rng, true, classes = np.random.default_rng(seed), table.clips["label"].to_numpy(), len(table.classes)
    wrong = rng.permutation(len(true)) < share * len(true)
    labels = np.where(wrong, (true + rng.integers(1, classes, len(true))) % classes, true)
    folds, figures = fold_numbers(ClipTable(table.root, table.classes, table.clips.assign(label=labels)), FOLDS), {}
    for name, own in kinds.items():
        results = {"audit": ours(own, labels, folds), "cleanlab": peer(own, labels, folds, wrong)}
        for tool, (doubts, flags) in results.items():
            flagged = [precision_score(wrong, flags, zero_division=0), recall_score(wrong, flags)]
            figures[f"{name}, {tool}"] = [average_precision_score(wrong, doubts), *flagged]
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("model")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--shares", type=float, nargs="+", default=[0.3])
    options, cache = parser.parse_args(), user_cache_path("bcn_mm")
    table = read_dataset(options.folder, "msrvtt")
    pictures = load_encoder(options.model).extract(table, cache=cache).values
    kinds = {"pictures": [pictures], "with titles": [pictures, title_features(table.titles(), TITLE_MODEL, cache)]}
    for share in options.shares:
        trials = [trial(table, kinds, share, seed) for seed in options.seeds]
        for row in trials[0]:
            ranking, precision, recall = (fmean(one[row][place] for one in trials) for place in range(3))
            each = ", ".join(f"{one[row][0]:.3f}" for one in trials)
            flags = f"flags' precision {precision:.2f}, recall {recall:.2f}"
            print(f"{share:.0%} flipped, {row}: average precision {ranking:.3f} ({each}); {flags}", flush=True)
