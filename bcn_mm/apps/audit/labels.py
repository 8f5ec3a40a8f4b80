"""Which labels of a data set look wrong, from its pictures and its titles."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.apps.audit import PICTURE_MODEL, TITLE_MODEL
from bcn_mm.apps.audit.corrected import Review
from bcn_mm.apps.audit.page import FILES, LabelAudit, write_audit
from bcn_mm.apps.encoded import EncodedClips, encode_clips, named_encoder, require_at_least, unseen, with_seen
from bcn_mm.apps.evidence import judge_of, with_used_classes
from bcn_mm.core.outputs import own_outputs
from bcn_mm.core.precision import Precision
from bcn_mm.core.progress import kept_notes
from bcn_mm.corpus.copies import OwnCopies
from bcn_mm.encoders import Encoder
from bcn_mm.encoders.cache import cache_folder
from bcn_mm.evaluation.division import testable_rows
from bcn_mm.formats import ClipTable
from bcn_mm.formats.groups import named_sources
from bcn_mm.formats.own import read_labelled, require_files


def audit(
    data: str | Path,
    *,
    model: str | Path | Encoder = PICTURE_MODEL,
    out: str | Path | None = None,
    decisions: str | Path | None = None,
    format: str | None = None,
    titles: bool = True,
    text_model: str = TITLE_MODEL,
    copies: bool = True,
    views: int | None = None,
    resize: bool = True,
    precision: Precision = "auto",
    workers: int | None = None,
    cache: str | Path | None = None,
) -> LabelAudit:
    """The labels in `data`, ranked by how likely they are to be wrong. No file in it is changed.

    The arguments are those of `bcn-mm audit`. `model` may also be an `Encoder` itself.
    """
    require_at_least(1, views=views)
    require_at_least(0, workers=workers)
    outputs, cache = [Path(out, name) for name in FILES] if out else [], cache_folder(cache)
    with own_outputs("bcn-mm audit", *outputs, inputs=[data, decisions]), kept_notes() as notes:
        table = read_labelled(Path(data), format)
        require_files(table)
        # Now, and not after an hour of extraction.
        review = Review.begin(table, Path(data), format, decisions) if out or decisions else None
        if out:
            Path(out).mkdir(parents=True, exist_ok=True)
        models = [named_encoder(model, views, resize, precision)]
        marked = with_seen(table.with_content_marks(), models)
        clips = encode_clips(marked, models, copies=copies, cache=cache, workers=workers)
        ranking, wrong_share = _rank(clips, text_model if titles else None, cache)
        unreadable = _described(table, list(clips.unreadable)).drop(columns="label")
        unreadable["reason"] = pd.array(list(clips.unreadable.values()), "string")
        if review and review.decisions:
            ranking["decision"] = review.choices().reindex(ranking.index, fill_value="")
        notable = _notable(table, clips.copies)
        duplicates, used = _duplicates(table, notable), models[0][1].runs_in
        found = LabelAudit(ranking, duplicates, unreadable, clips.missing, wrong_share, used, [*notes], copies)
        if out and review:
            write_audit(found, marked, notable, review, Path(out), cache)
    return found


def _rank(clips: EncodedClips, text_model: str | None, cache: Path) -> tuple[pd.DataFrame, float]:
    """A clip scores 0, unjudged, if its class has no other source, or if the model was trained on it and its label."""
    fresh = unseen(clips.table.take(clips.readable))
    judged = with_used_classes(fresh.take(testable_rows(fresh)))
    rows = judged.clips["feature_row"].to_numpy()
    judge = judge_of(judged, np.asarray(clips.features[0][rows]), text_model, cache / "titles")
    # `NO_CLASS` is the last.
    doubts, names = judge.doubts, np.array([*judged.classes, ""], object)

    ranking = _described(clips.table, clips.readable)
    ranking = ranking.assign(suggested=ranking["label"], score=0.0)
    ranking.loc[rows, "suggested"], ranking.loc[rows, "score"] = names[doubts.suggested], doubts.scores
    ranking["flagged"] = ranking["score"] > 0.5
    if "title" in judge.witnesses:
        for kind in judge.witnesses:
            ranking[f"by_{kind}"] = pd.Series(names[judge.votes(kind)], rows).reindex(ranking.index, fill_value="")
        ranking["title"] = clips.table.titles().astype(object)
    # By the odds, which still differ where the scores all round to 1.
    odds = pd.Series(doubts.log_odds, rows).reindex(ranking.index, fill_value=-np.inf)
    return ranking.loc[odds.sort_values(ascending=False, kind="stable").index], doubts.wrong_share


def _notable(table: ClipTable, copies: OwnCopies) -> OwnCopies:
    """Clips of one source video are bound to look alike, so that is only worth a word if their labels differ."""
    sources, labels = pd.factorize(named_sources(table))[0], table.clips["label"].to_numpy()
    one, other = copies.alike.T
    return OwnCopies(copies.identical, copies.alike[(sources[one] != sources[other]) | (labels[one] != labels[other])])


def _duplicates(table: ClipTable, copies: OwnCopies) -> pd.DataFrame:
    same, alike = copies.identical, copies.alike
    repeats, originals = (_described(table, rows).reset_index(drop=True) for rows in np.concatenate([same, alike]).T)
    pairs = repeats.join(originals.rename(columns={"clip": "copy_of"}), rsuffix="_of_other")
    pairs["kind"] = pd.array(["same bytes"] * len(same) + ["looks the same"] * len(alike), "string")
    # Those whose labels conflict come first.
    return pairs.iloc[np.argsort((pairs["label"] == pairs["label_of_other"]).to_numpy(bool), kind="stable")]


def _described(table: ClipTable, rows: Sequence[int] | NDArray[np.intp]) -> pd.DataFrame:
    """Those clips' paths, sections and labels, indexed by their rows."""
    clips = table.clips.iloc[np.asarray(rows, np.intp)]
    described = clips.filter(["start", "end"]).assign(label=np.array(table.classes, object)[clips["label"]])
    described.insert(0, "clip", np.array([str(table.root / video) for video in clips["video"]], object))
    return described
