"""What lifts zero-shot search, on clips that share no source with 1k-A's test list.

FOLDER holds `msrvtt_stills`, `msrvtt` and `msrvtt_lists`. The bank's captions are of yet other sources.
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import typer
from scipy.special import logsumexp

from bcn_mm.encoders import load_encoder
from bcn_mm.encoders.base import require_frames
from bcn_mm.encoders.cache import cache_folder
from bcn_mm.formats.captions import read_collection
from bcn_mm.retrieval.leaks import leaking_videos
from bcn_mm.retrieval.matching import BANK_SENTENCES, Array, cosines, handicaps
from bcn_mm.retrieval.pairs import own_ranks
from bcn_mm.retrieval.sentence_cache import sentence_features

MODELS = ("google/siglip-base-patch16-224", "google/siglip2-base-patch16-224")
CLIPS, CAPTIONS, FRAMES = 400, 2, 2


def corrections(scores: Array, bank: Array) -> Iterator[tuple[str, Array]]:
    yield "none", scores
    for share, nearest in product((0.5, 0.75, 1.0), (1, 4, 16, 64, 256)):
        yield f"{share} of the best {nearest}", scores - handicaps(bank, share, nearest / len(bank))
    for size in (30, 100, 300):
        yield f"as `index` does, with {size} captions", scores - handicaps(bank[:size])
    for beta in (20, 50, 100):
        yield f"inverted softmax, beta {beta}", scores - logsumexp(beta * bank, axis=0) / beta


def main(folder: Path, cache: Path | None = None) -> None:
    cache = cache_folder(cache)
    stills = read_collection(folder / "msrvtt_stills", "msrvtt")
    test = read_collection(folder / "msrvtt", "msrvtt_1ka", "test").videos
    apart = stills.videos.clips[~leaking_videos(stills.videos, [test], cache, by_files=False)]
    drawn = apart.sample(frac=1, random_state=0).drop_duplicates("source_address")
    videos, captions = stills.videos.take(drawn.index[:CLIPS].to_numpy()), stills.captions.drop_duplicates()
    said = captions.sample(frac=1, random_state=0).groupby("video")["text"].agg(list)
    queries = [text for video in videos.clips["id"] for text in said[video][:CAPTIONS]]
    bank = [said[video][0] for video in drawn["id"].iloc[CLIPS : CLIPS + BANK_SENTENCES]]
    print("model,frame temperature,correction,R@1,mAP")
    for model in MODELS:
        encoder = load_encoder(model, views=FRAMES, precision="bfloat16")
        frames = require_frames(encoder).extract(videos, cache=cache).values.reshape(CLIPS, FRAMES, -1)
        sentences = sentence_features(encoder, [*queries, *bank], frames.shape[2], cache)
        for temperature in (None, 0.1, 0.03, 0.01):
            every = cosines(sentences, frames, temperature) if temperature else cosines(sentences, frames.sum(axis=1))
            scores, bank_scores = np.split(every, [len(queries)])
            for name, corrected in corrections(scores, bank_scores):
                ranks = own_ranks(corrected, np.arange(CLIPS).repeat(CAPTIONS))
                print(f'{model},{temperature},"{name}",{100 * np.mean(ranks == 1):.1f},{100 * np.mean(1 / ranks):.1f}')


if __name__ == "__main__":
    typer.run(main)
