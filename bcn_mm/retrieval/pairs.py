"""Captions with their videos' features, from one collection or several merged."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_texts
from bcn_mm.core.progress import note
from bcn_mm.formats.captions import Collection
from bcn_mm.retrieval.features import VideoFeatures


class Pairs:
    """`videos[i]` numbers caption i's video, over all collections. A caption without text or video is counted out."""

    def __init__(self, collections: Sequence[Collection], features: Sequence[VideoFeatures]) -> None:
        self.features, self.starts = features, np.cumsum([0, *map(len, features)])
        if len({one.width for one in features}) > 1:
            raise InputError(f"the collections' features differ in width: {', '.join(str(f.width) for f in features)}")
        kept = list(map(usable_captions, collections, features))
        self.texts = pd.concat([captions["text"] for captions in kept], ignore_index=True)
        self.videos = np.concatenate(
            [captions["row"] + start for captions, start in zip(kept, self.starts, strict=False)]
        )
        self.listed = sum(len(collection.captions) for collection in collections)

    def __len__(self) -> int:
        return len(self.videos)

    def features_of(self, videos: NDArray[np.intp]) -> NDArray[np.float32]:
        values = np.empty((len(videos), self.features[0].width), np.float32)
        owners = np.searchsorted(self.starts, videos, side="right") - 1
        for owner in np.unique(owners):
            values[owners == owner] = self.features[owner][videos[owners == owner] - self.starts[owner]]
        return values

    def digest(self) -> str:
        parts: Iterable[str] = (
            digest_texts(self.texts),
            self.videos.tobytes().hex(),
            *(f.digest() for f in self.features),
        )
        return digest_texts(parts)


def usable_captions(collection: Collection, features: VideoFeatures) -> pd.DataFrame:
    """With `row`, the place of each one's video among the features."""
    captions = collection.captions.assign(row=features.ids.get_indexer(pd.Index(collection.captions["video"])))
    orphans, blank = (captions["row"] < 0).to_numpy(bool), (captions["text"].str.strip() == "").to_numpy(bool)
    where = collection.videos.root
    for skipped, why in ((orphans, "their video is missing or unreadable"), (blank & ~orphans, "they are empty")):
        if skipped.any():
            example = captions["video"][skipped].iloc[0]
            note(
                f"{where}: {skipped.sum():,} of {len(captions):,} captions are skipped, since {why}; {example} has one."
            )
    if (orphans | blank).all():
        raise InputError.at(where, "has no caption with a readable video")
    return captions[~(orphans | blank)]


def best_rows(scores: NDArray[np.float32], top: int) -> NDArray[np.intp]:
    """Best first; of equal scores, the earlier row."""
    top = min(top, len(scores))
    rows = np.flatnonzero(scores >= np.partition(scores, -top)[-top])
    return rows[np.argsort(-scores[rows], kind="stable")[:top]]


def own_ranks(scores: NDArray[np.floating], own: NDArray[np.intp]) -> NDArray[np.intp]:
    """(captions, videos) -> where each caption's own video stands, from 1. It loses every tie."""
    return (scores >= scores[np.arange(len(own)), own][:, None]).sum(axis=1)
