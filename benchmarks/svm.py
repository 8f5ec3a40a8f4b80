"""The linear SVM beside scikit-learn's `LinearSVC(C=8)`, on two kinds of generated features. Times are CPU time.

With `--alone`, only ours runs, and its peak memory is printed: the peer would take days at Kinetics' size.
"""

import argparse
import resource
import time

import numpy as np
import torch
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from bcn_mm.core.parts import spans
from bcn_mm.evaluation import linear_svm

WIDTH, HIDDEN, RELU_HIDDEN, TESTED, COST = 2048, 256, 128, 4000, 8


def pooled_features(labels: np.ndarray, classes: int) -> np.ndarray:
    """Like a network's: not negative, correlated, of unit length, and with classes that overlap."""
    rng = np.random.default_rng(0)
    centres = 0.35 * rng.standard_normal((classes, HIDDEN), np.float32)
    mixing = rng.standard_normal((HIDDEN, WIDTH), np.float32) / np.sqrt(np.arange(1, HIDDEN + 1, dtype="f4"))[:, None]
    features = np.empty((len(labels), WIDTH), np.float32)
    for rows in spans(len(labels), 4096):
        hidden = centres[labels[rows]] + rng.standard_normal((len(labels[rows]), HIDDEN), np.float32)
        noise = rng.standard_normal((len(hidden), WIDTH), np.float32)
        features[rows] = normalize(np.logaddexp(0, hidden @ mixing + noise))
    return features


def relu_features(labels: np.ndarray, classes: int) -> np.ndarray:
    """Straight from a ReLU: half of them are zero, which the peer skips."""
    rng = np.random.default_rng(0)
    centres = 0.4 * rng.standard_normal((classes, RELU_HIDDEN), np.float32)
    mixing = rng.standard_normal((RELU_HIDDEN, WIDTH), np.float32) / RELU_HIDDEN**0.5
    hidden = centres[labels] + rng.standard_normal((len(labels), RELU_HIDDEN), np.float32)
    noise = 0.5 * rng.standard_normal((len(labels), WIDTH), np.float32)
    return normalize(np.maximum(0, hidden @ mixing + noise))


# How each kind is made, and its number of training videos.
KINDS = {"pooled": (pooled_features, 8000), "relu": (relu_features, 9000)}


def compare(kind: str, videos: int | None, classes: int, *, alone: bool) -> None:
    generate, usual_videos = KINDS[kind]
    videos = videos or usual_videos
    labels = np.arange(videos + TESTED) % classes
    train, test = np.split(generate(labels, classes), [videos])
    start = time.process_time()
    ours = linear_svm(train, labels[:videos], test, cost=COST).argmax(axis=1)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    top1 = np.mean(ours == labels[videos:])
    size = f"{videos:,} x {WIDTH:,}, {classes} classes"
    print(f"{kind}, {size}: {seconds:.1f} s, top-1 {top1:.1%}, peak {peak:.1f} GB", flush=True)
    if alone:
        return
    start = time.process_time()
    theirs = LinearSVC(C=COST).fit(train, labels[:videos]).predict(test)
    peer, agreement = time.process_time() - start, np.mean(ours == theirs)
    print(f"LinearSVC: {peer:.1f} s; {peer / seconds:.1f} times as fast, with {agreement:.2%} the same predictions")
    if agreement < 0.99:
        raise SystemExit("the two disagree")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--videos", type=int)
    parser.add_argument("--classes", type=int, default=80)
    parser.add_argument("--threads", type=int, default=1, help="the peer can use only one")
    parser.add_argument("--alone", action="store_true")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    with threadpool_limits(arguments.threads):
        for kind in arguments.features:
            compare(kind, arguments.videos, arguments.classes, alone=arguments.alone)
