"""Which labels of a data set look wrong, from its pictures and its titles."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.apps.audit.evidence import Scores, weigh, witnesses
from bcn_mm.corpus.copies import NOT_SEARCHED, OwnCopies, find_own_copies
from bcn_mm.corpus.sources import in_folds, most_folds, testable_rows, with_groups
from bcn_mm.encoders import Encoder
from bcn_mm.encoders.batches import note_failures
from bcn_mm.formats import ClipTable
from bcn_mm.formats.feature_table import with_stand_ins
from bcn_mm.formats.groups import named_sources, note_seen, with_their_sources

FOLDS = 10
PICTURE, TITLE, NO_VOTE = "picture", "title", -1


@dataclass(frozen=True)
class Audit:
    """`ranking` is indexed by the readable clips' rows of `table`, the most doubtful first.

    It has `label`, `suggested`, `score` and `flagged`, and the class that the `picture` and the `title` each speak for.
    `failures` and `copies` go by the same row numbers.
    """

    table: ClipTable
    ranking: pd.DataFrame
    wrong_share: float
    failures: dict[int, str]
    copies: OwnCopies


def audit_labels(
    table: ClipTable, encoder: Encoder, *, text_model: str | None, cache: Path, workers: int = 1, copies: bool = True
) -> Audit:
    """Without `text_model`, titles are not used.

    A clip scores 0, unjudged, if its class has no other source, or if the model was trained on it and so on its label.
    """
    table = table.with_content_marks()
    features = encoder.extract(table, workers=workers, cache=cache)
    note_failures(table, features.failures)
    found = find_own_copies(table, cache / "fingerprints") if copies else NOT_SEARCHED
    grouped, readable = with_groups(with_stand_ins(table, [features.values]), found), np.flatnonzero(features.readable)
    seen = with_their_sources(grouped, encoder.has_seen(table))[readable]
    note_seen(grouped.take(readable), seen, encoder.name)
    rows = readable[~seen][testable_rows(grouped.take(readable[~seen]))]
    judged, failures, pictures = grouped.take(rows), features.failures, features.values[rows]
    del features  # a large data set's would otherwise be held twice

    classes, labels = np.unique(judged.clips["label"], return_inverse=True)
    folds = fold_numbers(judged)
    evidence = {PICTURE: witnesses(pictures, labels, folds, PICTURE)}
    del pictures
    if text_model and judged.has_titles:
        evidence[TITLE] = witnesses(title_features(judged.clips["title"], text_model, cache), labels, folds, TITLE)
    doubts = weigh([scores for own in evidence.values() for scores in own], labels)

    given = table.clips["label"].iloc[readable]
    ranking = pd.DataFrame({"label": given, "suggested": given, "score": 0.0, "log_odds": -np.inf})
    ranking[[PICTURE, TITLE]] = NO_VOTE
    ranking.loc[rows, "suggested"] = classes[doubts.suggested]
    ranking.loc[rows, "score"], ranking.loc[rows, "log_odds"] = doubts.scores, doubts.log_odds
    for name, own in evidence.items():
        ranking.loc[rows, name] = _votes(own, classes)
    ranking["flagged"] = (ranking["score"] > 0.5) & (ranking["suggested"] != ranking["label"])
    ranking = ranking.sort_values("log_odds", ascending=False, kind="stable").drop(columns="log_odds")
    return Audit(grouped, ranking, doubts.wrong_share, failures, _unexpected(table, found))


def fold_numbers(table: ClipTable) -> NDArray[np.intp]:
    """Each clip's fold. The clips of one source share theirs, so that none vouches for another."""
    divided, folds = in_folds(table, most_folds(table, FOLDS)), np.zeros(len(table), np.intp)
    for fold in divided.splits:
        folds[divided.rows("test", fold)] = fold
    return folds


def title_features(titles: pd.Series, text_model: str, cache: Path) -> NDArray[np.float32]:
    """Zeros for an empty title."""
    # Imported here, since transformers takes seconds.
    from bcn_mm.text.cache import TitleFeatures
    from bcn_mm.text.encoder import TitleEncoder

    numbers, distinct = pd.factorize(titles)
    cached = TitleFeatures(distinct, TitleEncoder(text_model), cache / "titles")
    cached.embed()
    features = cached[numbers]
    features[(titles == "").to_numpy(bool)] = 0
    return features


def _unexpected(table: ClipTable, copies: OwnCopies) -> OwnCopies:
    """Clips of one source video are bound to look alike, so that is only worth a word if their labels differ."""
    sources, labels = pd.factorize(named_sources(table))[0], table.clips["label"].to_numpy()
    first, second = copies.alike.T
    return replace(copies, alike=copies.alike[(sources[first] != sources[second]) | (labels[first] != labels[second])])


def _votes(evidence: list[Scores], classes: NDArray[np.integer]) -> NDArray[np.integer]:
    total = np.add(*evidence)
    return np.where(total.any(axis=1), classes[total.argmax(axis=1)], NO_VOTE)
