"""Several models on captioned clips: each caption searches them all for its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.apps.compare.findings import Worded
from bcn_mm.apps.compare.pairs import judge_pairs, with_interval
from bcn_mm.apps.encoded import NamedEncoder, encode_clips, json_rows, seen_clips, skipped_clips, unseen, with_seen
from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json
from bcn_mm.core.parts import spans
from bcn_mm.core.precision import Precision
from bcn_mm.core.progress import note
from bcn_mm.formats import ClipTable
from bcn_mm.formats.captions import Collection
from bcn_mm.formats.clip_table import SEEN
from bcn_mm.formats.groups import named_sources
from bcn_mm.formats.marks import SOURCE_ADDRESS
from bcn_mm.results.records import CAPTIONS, MEDIAN_RANK, Record
from bcn_mm.results.scores import score
from bcn_mm.retrieval.matching import unit_length
from bcn_mm.retrieval.pairs import own_ranks
from bcn_mm.retrieval.sentence_cache import require_text, sentence_features

RECALL_COLUMNS = {"R@1": "r1", "R@5": "r5", "R@10": "r10"}
_JUDGED = "R@1"
_SCORES_AT_ONCE = 2**24


@dataclass(frozen=True, repr=False, eq=False)
class CaptionComparison(Worded):
    """Recalls are percentages, and `low` to `high` is R@1's 95% interval. Printed, it is what the command shows.

    models: `model`, `r1`, `low`, `high`, `r5`, `r10`, `median_rank`.
    pairs: as for labelled clips, with gaps in R@1.
    captions: the `clip`, `source` and `caption` of each one that was scored.
    ranks: the place, from 1, that each model gave each caption's own clip.
    listed: the number of captions. The clips are `listed_videos`, of which `videos` were searched.
    """

    models: pd.DataFrame
    pairs: pd.DataFrame
    captions: pd.DataFrame
    ranks: pd.DataFrame
    listed: int
    videos: int
    listed_videos: int
    side: str | None
    counts: dict[str, int]
    skipped: pd.DataFrame
    precisions: dict[str, Precision]
    notes: Sequence[str] = ()

    @property
    def scored(self) -> int:
        return len(self.captions)

    @property
    def introduction(self) -> str:
        scored = f"{self.scored:,} / {self.listed:,} captions search {self.videos:,} / {self.listed_videos:,} clips"
        return f"Recall in percent [95% interval]: {scored}{f' of the {self.side} side' if self.side else ''}."

    @property
    def scope(self) -> str:
        sources = (
            f"The intervals cover the choice of captions, which are of {self.captions['source'].nunique():,} sources"
        )
        return f"Chance is {100 / self.videos:.1f} for R@1. {sources}. A caption's own clip loses every tie."

    def as_json(self) -> dict[str, Json]:
        found: dict[str, Json] = {"listed": self.listed, "scored": self.scored, "side": self.side}
        found |= {"listed_videos": self.listed_videos, "videos": self.videos, "counts": {**self.counts}}
        found |= {"notes": [*self.notes], "precision": {**self.precisions}}
        return {**found, "rows": json_rows(self.models), "pairs": json_rows(self.pairs)}

    def __repr__(self) -> str:
        width, lines = self.models["model"].str.len().max(), [self.introduction]
        for model, r1, low, high, r5, r10, median in self.models.itertuples(index=False):
            figures = f"R@1 {with_interval(r1, low, high)}  R@5 {r5:.1f}  R@10 {r10:.1f}  median rank {median:,}"
            lines.append(f"  {model:<{width}}  {figures}")
        return "\n".join([*lines, *self.verdict_sentences, *self.count_sentences])


def compare_captions(
    collection: Collection,
    side: str | None,
    models: Sequence[NamedEncoder],
    copies: bool,
    cache: Path,
    workers: int | None,
) -> CaptionComparison:
    """All models search the same clips: those that all can read, and that none was trained on."""
    for _, encoder in models:
        require_text(encoder)
    table = with_seen(_with_sources(collection.videos), models).with_content_marks()
    if seen_clips(table)[0].all():
        unseen(table)  # which refuses them, before any is encoded
    _usable_captions(collection, table)
    clips = encode_clips(table, models, copies=copies, cache=cache, workers=workers)
    readable = clips.table.take(clips.readable)
    searched = unseen(readable)
    captions = _usable_captions(collection, searched)
    if blank := int((collection.captions["text"] == "").sum()):
        note(f"{blank:,} captions are empty, and are not scored.")
    own, rows = captions.pop("row").to_numpy(), searched.clips["feature_row"].to_numpy()

    names, ranks = [name for name, _ in models], []
    for (_, encoder), values in zip(models, clips.features, strict=True):
        sentences = sentence_features(encoder, captions["caption"].tolist(), values.shape[1], cache)
        ranks.append(_ranks(sentences, np.asarray(values[rows]), own))
    records = [_record(one, captions["source"]) for one in ranks]

    ids = readable.clips["id"]
    skipped = skipped_clips(clips, {SEEN: ids[~ids.isin(searched.clips["id"])]})
    counts = {cause: int((skipped["cause"] == cause).sum()) for cause in ("missing", "unreadable", SEEN)}
    counts["copies"] = named_sources(table).iloc[clips.readable].nunique() - readable.sources().nunique()
    return CaptionComparison(
        models=pd.DataFrame(map(_row, names, records)),
        pairs=judge_pairs(names, records, captions["clip"].nunique(), _JUDGED),
        captions=captions,
        ranks=pd.DataFrame(np.transpose(ranks), columns=names),
        listed=len(collection.captions),
        videos=len(searched),
        listed_videos=len(table),
        side=side,
        counts=counts,
        skipped=skipped,
        precisions={name: encoder.runs_in for name, encoder in models},
    )


def _with_sources(table: ClipTable) -> ClipTable:
    """MSR-VTT names the video that a clip was cut from by its address."""
    if SOURCE_ADDRESS not in table.clips:
        return table
    addresses = table.clips[SOURCE_ADDRESS].fillna("")
    return replace(table, clips=table.clips.assign(group=addresses.mask(addresses == "", table.clips["video"])))


def _usable_captions(collection: Collection, searched: ClipTable) -> pd.DataFrame:
    """With the `row` of each one's clip."""
    said = collection.captions
    rows = pd.Index(searched.clips["id"]).get_indexer(pd.Index(said["video"]))
    usable = (rows >= 0) & (said["text"] != "").to_numpy(bool)
    if len(searched) < 2 or not usable.any():
        found = f"has {usable.sum():,} captions of {len(searched):,} clips that can be scored"
        raise InputError.at(searched.root, f"{found}; a search needs a caption, and two clips or more")
    rows = rows[usable]
    columns = {"clip": said["video"][usable], "source": searched.sources().iloc[rows], "caption": said["text"][usable]}
    return pd.DataFrame({name: cells.to_numpy() for name, cells in columns.items()}).assign(row=rows)


def _ranks(sentences: NDArray[np.float32], videos: NDArray[np.float32], own: NDArray[np.intp]) -> NDArray[np.intp]:
    # Equal vectors are multiplied once, since rounding would otherwise break their tie by their places.
    distinct, which = np.unique(unit_length(videos), axis=0, return_inverse=True)
    blocks = spans(len(own), max(1, _SCORES_AT_ONCE // len(videos)))
    return np.concatenate([own_ranks((sentences[rows] @ distinct.T)[:, which], own[rows]) for rows in blocks])


def _record(ranks: NDArray[np.intp], sources: pd.Series) -> Record:
    by_source = pd.Series(ranks).groupby(sources.to_numpy(), sort=False)
    return Record(protocol={"name": CAPTIONS}, results={str(source): own.tolist() for source, own in by_source})


def _row(name: str, record: Record) -> dict[str, str | float]:
    judged, recalls = (
        score([record], _JUDGED),
        {ours: record.metrics[metric] for metric, ours in RECALL_COLUMNS.items()},
    )
    first: dict[str, str | float] = {"model": name, "r1": judged.mean, "low": judged.low, "high": judged.high}
    return first | recalls | {"median_rank": record.metrics[MEDIAN_RANK]}
