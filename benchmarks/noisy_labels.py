"""`fit` and `audit` beside tuned logistic regression, the same on true labels, and cleanlab, under each kind of noise.

    python benchmarks/noisy_labels.py DATA_FOLDER [--parts fit hard audit] [--seeds 0 1] [--ucf101 A.npz B.npz]

It uses the development split of `msrvtt_stills`, on which the method was chosen. With `--ucf101` it uses `ucf101_15`
instead, with two models' features: the first to learn from, and the second to make noise.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from label_noise import HARD_CASES, NO_CLASS, NOISES, Change, Clips, development_split, no_titles, unchanged
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from bcn_mm.apps.audit import PICTURE_MODEL, TITLE_MODEL
from bcn_mm.apps.evidence import as_words, text_features
from bcn_mm.denoising.judge import Judge, Texts
from bcn_mm.denoising.learner import learn
from bcn_mm.denoising.rivals import fitted_after_cleanlab, tuned_logistic
from bcn_mm.denoising.witnesses import Labelling, centre_of, directions
from bcn_mm.encoders import load_encoder
from bcn_mm.encoders.cache import cache_folder
from bcn_mm.formats import ClipTable, read_dataset

FOLDS = 4

Embed = Callable[[list[str]], np.ndarray]


def judge_of(clips: Clips, embed: Embed) -> Judge:
    used, labels = np.unique(clips.labels, return_inverse=True)
    texts = None
    if clips.titles is not None:
        names = [as_words(clips.names[label]) for label in used]
        texts = Texts(directions(embed(list(clips.titles))), directions(embed(names)))
    return Judge(directions(clips.pictures), Labelling(labels, clips.sources), texts)


def answers(train: Clips, pictures: np.ndarray, embed: Embed, peers: dict) -> pd.DataFrame:
    """Each tool's class for each of the `pictures`. `peers` keeps those of the tools that read no text."""
    vectors, asked = directions(train.pictures), directions(pictures, centre_of(train.pictures))
    used, labels = np.unique(train.labels, return_inverse=True)
    if (key := (train.labels.tobytes(), train.sources.tobytes())) not in peers:
        plain, known = tuned_logistic(vectors, labels, train.sources), train.true != NO_CLASS
        ceiling = (
            tuned_logistic(vectors[known], train.true[known], train.sources[known]) if train.wrong.any() else plain
        )
        peers[key] = {"true labels": ceiling.fit(vectors[known], train.true[known]).predict(asked)}
        peers[key]["logistic"] = used[plain.fit(vectors, labels).predict(asked)]
        peers[key]["cleanlab"] = used[fitted_after_cleanlab(plain, vectors, labels).predict(asked)]
    layer = learn(judge_of(train, embed))
    chances = softmax(asked @ layer[:-1] + layer[-1], axis=1)
    return pd.DataFrame(peers[key] | {"fit": used[chances.argmax(axis=1)], "sure": chances.max(axis=1)})


def held_out(clips: Clips, case: Change, seed: int, embed: Embed, peers: dict) -> Iterator[pd.DataFrame]:
    """Every clip of a class is tested once, on its true label."""
    rng = np.random.default_rng([seed, 1])
    for train, test in GroupKFold(FOLDS, shuffle=True, random_state=seed).split(clips.true, groups=clips.sources):
        tested = clips.take(test[clips.true[test] != NO_CLASS])
        found = answers(case(clips.take(train), rng), tested.pictures, embed, peers)
        hits = found.drop(columns="sure").eq(tested.true, axis=0)
        yield hits.assign(sure=found["sure"], source=tested.sources)


def calibration_error(chances: pd.Series, outcomes: pd.Series) -> float:
    """In points, over ten bins."""
    return 100 * (chances - outcomes).groupby((chances * 10).astype(int)).sum().abs().sum() / len(chances)


def accuracies(hits: pd.DataFrame) -> dict[str, float]:
    gains = hits["fit"].astype(float) - hits["logistic"]
    margin = 1.96 * np.linalg.norm((gains - gains.mean()).groupby(hits["source"]).sum()) / len(hits)
    tops = 100 * hits[["true labels", "logistic", "cleanlab", "fit"]].mean()
    error = calibration_error(hits["sure"], hits["fit"])
    return {**tops, "gain": 100 * gains.mean(), "+-": 100 * margin, "calibration error": error}


def flags(clips: Clips, embed: Embed) -> dict[str, float]:
    """cleanlab has the same folds, and the strength that gives it the best F1, chosen with the answers in hand."""
    judge = judge_of(clips, embed)
    doubts, labels, vectors = judge.doubts, judge.given.labels, directions(clips.pictures)
    if clips.titles is not None:
        vectors = np.hstack([vectors, directions(embed(list(clips.titles)))])
    folds = list(GroupKFold(10).split(labels, groups=judge.given.folds))
    theirs = []
    for strength in (1, 10):
        model = LogisticRegression(C=strength, tol=1e-3)
        chances = cross_val_predict(model, vectors, labels, cv=folds, method="predict_proba")
        theirs.append(find_label_issues(labels, chances, n_jobs=1))
    best = max(theirs, key=lambda flagged: (f1_score(clips.wrong, flagged, zero_division=0), -flagged.sum()))
    tools = {"audit": doubts.scores > 0.5, "cleanlab": best}
    return {
        "wrong": 100 * clips.wrong.mean(),
        "estimated": 100 * doubts.scores.mean(),
        **{f"{tool} flags": 100 * flagged.mean() for tool, flagged in tools.items()},
        **{f"{tool} F1": 100 * f1_score(clips.wrong, flagged, zero_division=0) for tool, flagged in tools.items()},
        "calibration error": calibration_error(pd.Series(doubts.scores), pd.Series(clips.wrong)),
    }


def clips_of(table: ClipTable, pictures: np.ndarray, looks: np.ndarray) -> Clips:
    labels, titles = table.clips["label"].to_numpy(int), table.titles().to_numpy(object) if table.has_titles else None
    true = np.where(table.clips.get("right", True), labels, NO_CLASS)
    return Clips(pictures, looks, titles, pd.factorize(table.sources())[0], true, labels, table.classes)


def corpora(options: argparse.Namespace) -> dict[str, Callable[[int], Clips]]:
    """By the kind of noise, a function of the seed."""
    if options.ucf101:
        table = read_dataset(options.data / "ucf101_15", "ucf101")
        table = table.take(np.flatnonzero(table.found()))
        table = table.restrict([table.classes[label] for label in np.unique(table.clips["label"])])
        encoders = list(map(load_encoder, options.ucf101))
    else:
        table = development_split(read_dataset(options.data / "msrvtt_stills", "msrvtt"))
        encoders = [load_encoder(model) for model in options.features] or [
            load_encoder(model, views=views, resize=False, precision="float32")
            for model, views in ((PICTURE_MODEL, 2), ("microsoft/resnet-50", 1))
        ]
    features = [encoder.extract(table, cache=cache_folder(options.cache)).values for encoder in encoders]
    clean = clips_of(table, *features)
    made = {
        name: lambda seed, noise=noise: noise(clean, np.random.default_rng(seed))
        for name, noise in {"none": unchanged, **NOISES}.items()
    }
    if options.ucf101:
        return made
    found = development_split(read_dataset(options.data / "msrvtt_stills", "msrvtt_search"))
    rows = pd.Index(table.clips["id"]).get_indexer(found.clips["id"])
    return made | {"imitated search": lambda seed: clips_of(found, *(values[rows] for values in features))}


def main(options: argparse.Namespace) -> None:
    made, peers, vectors = corpora(options), {}, {}

    def embed(texts: list[str]) -> np.ndarray:
        if new := sorted(set(texts) - vectors.keys()):
            found = text_features(pd.Series(new), TITLE_MODEL, cache_folder(options.cache) / "titles")
            vectors.update(zip(new, found, strict=True))
        return np.array([vectors[text] for text in texts])

    def fitted(noise: str, case: Change = unchanged) -> dict[str, float]:
        parts = (part for seed in options.seeds for part in held_out(made[noise](seed), case, seed, embed, peers))
        return accuracies(pd.concat(parts, ignore_index=True))

    def audited(noise: str, case: Change = unchanged) -> pd.Series:
        draws = [case(made[noise](seed), np.random.default_rng(seed)) for seed in options.seeds]
        return pd.DataFrame([flags(clips, embed) for clips in draws]).mean()

    def show(rows: dict) -> pd.DataFrame:
        table = pd.DataFrame(rows).T
        print(table.round(1).to_string(), end="\n\n", flush=True)
        return table

    cases = {name: case for name, case in HARD_CASES.items() if not options.ucf101 or name.startswith(("rare", "ten"))}
    if "fit" in options.parts:
        means = show({noise: fitted(noise) for noise in made}).drop("none").mean()
        print(f"fit closes {means['gain'] / (means['true labels'] - means['logistic']):.0%} of the room.\n")
    if "hard" in options.parts:
        show({(noise, name): fitted(noise, case) for noise in ("none", "polysemy") for name, case in cases.items()})
    if "audit" in options.parts:
        rows = {(noise, "as they are"): audited(noise) for noise in made}
        if not options.ucf101:
            rows |= {(noise, "no titles"): audited(noise, no_titles) for noise in ("none", "uniform", "next class")}
            rows |= {("uniform", name): audited("uniform", case) for name, case in cases.items() if case != no_titles}
        show(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", default=["fit", "hard", "audit"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[7])
    parser.add_argument("--ucf101", nargs=2, metavar="MODEL")
    parser.add_argument("--features", nargs=2, default=[], metavar="MODEL", help="In place of the two models.")
    parser.add_argument("--cache", type=Path)
    warnings.simplefilter("ignore")
    main(parser.parse_args())
