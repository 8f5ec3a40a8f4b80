"""How the default rule's search grows with the clips, on generated fingerprints. Times are one thread's CPU time.

A clip is a random walk through the codes from one of a few hundred scenes, so that clips crowd as real ones do.
One in ten of the checked clips is a cut copy with noise.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial

import faiss
import numpy as np
from threadpoolctl import threadpool_limits
from turns import cpu_time_in_turns

from bcn_mm.corpus.fingerprints import Fingerprints
from bcn_mm.corpus.rules import OverlapRule, Rule
from bcn_mm.corpus.settings import THRESHOLDS
from bcn_mm.video.fingerprint import BITS, PAPER_BITS, Codes

KEYFRAMES, SCENES, COPY_EVERY = 32, 300, 10
# Shares of the bits that flip: from a scene to a clip, from one keyframe to the next, and in a copy.
CLIP_CHANGE, FRAME_CHANGE, COPY_NOISE = 0.2, 0.05, 0.05
ALL_PAIRS_CLIPS, TURNS = 100, 3
DISTANCES, TRIED_KEYFRAMES = (13, 24, 31), 5000


class Cells(OverlapRule):
    MANY_CODES = sys.maxsize


class AllPairs(OverlapRule):
    def build_index(self, codes: Codes) -> faiss.IndexBinary:
        index = faiss.IndexBinaryFlat(BITS)
        index.add(codes)
        return index


def flips(rng: np.random.Generator, share: float, *shape: int) -> Codes:
    return np.packbits(rng.integers(256, size=(*shape, BITS), dtype=np.uint8) < 256 * share, axis=-1)


def walks(rng: np.random.Generator, scenes: Codes, clips: int) -> Codes:
    starts = rng.choice(scenes, clips) ^ flips(rng, CLIP_CHANGE, clips)
    steps = np.stack([flips(rng, FRAME_CHANGE, clips) for _ in range(KEYFRAMES)], axis=1)
    return starts[:, None] ^ np.bitwise_xor.accumulate(steps, axis=1)


def as_fingerprints(codes: Codes) -> Fingerprints:
    clips, means = len(codes), np.zeros((len(codes), PAPER_BITS), np.float16)
    return Fingerprints(codes.reshape(-1, BITS // 8), np.full(clips, KEYFRAMES), means, np.ones(clips, bool))


def search(rule: Rule, codes: Codes) -> dict[int, int]:
    return {clip: match for clip, match, _ in rule.matches(as_fingerprints(codes), np.full(len(codes), -1))}


def keyframe_recall(rule: Rule) -> str:
    """How often a single keyframe is found again, with so many of its bits flipped."""
    assert rule.index is not None
    rng, shares = np.random.default_rng(1), []
    for distance in DISTANCES:
        rows = rng.integers(len(rule.known.keyframes), size=TRIED_KEYFRAMES)
        flipped = np.packbits(rng.random((len(rows), BITS)).argsort(axis=1) < distance, axis=1)
        limits, _, found = rule.index.range_search(rule.known.keyframes[rows] ^ flipped, rule.radius)
        hits = np.sum(found == np.repeat(rows, np.diff(limits).astype(int)))
        shares.append(f"{hits / len(rows):.1%} at {distance} bits")
    return ", ".join(shares)


def prepare(clips: int, kind: type[OverlapRule]) -> Callable[[], object]:
    """Builds the index and prints what it finds. Returns the search to be timed."""
    rng = np.random.default_rng(0)
    scenes = flips(rng, 0.5, SCENES)
    known, checked = walks(rng, scenes, clips), walks(rng, scenes, clips)
    copies, half = range(0, clips, COPY_EVERY), KEYFRAMES // 2
    checked[copies, :half] = known[copies, half:] ^ flips(rng, COPY_NOISE, len(copies), half)
    start = time.process_time()
    rule = kind(as_fingerprints(known), THRESHOLDS["overlap"])
    building = time.process_time() - start
    found = search(rule, checked)
    right = sum(found.get(copy) == copy for copy in copies)
    print(
        f"{kind.__name__}, {clips:,} clips against {clips:,}: index {building:.1f} s; {right:,} of {len(copies):,}"
        f" copies and {len(found) - right:,} others found; keyframes: {keyframe_recall(rule)}",
        flush=True,
    )
    exact = search(AllPairs(rule.known, rule.threshold), checked[:ALL_PAIRS_CLIPS])
    if exact != {clip: match for clip, match in found.items() if clip < ALL_PAIRS_CLIPS}:
        raise SystemExit(f"a search of all pairs disagrees on the first {ALL_PAIRS_CLIPS} clips")
    return partial(search, rule, checked)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--cells", action="store_true", help="use the index of small sets, however many the clips")
    arguments = parser.parse_args()
    faiss.omp_set_num_threads(1)
    with threadpool_limits(1):
        searches = [prepare(clips, Cells if arguments.cells else OverlapRule) for clips in arguments.clips]
        times = cpu_time_in_turns(*searches, turns=TURNS)
    for clips, seconds in zip(arguments.clips, times, strict=True):
        print(f"{clips:,} clips: search {seconds:.2f} s, {seconds / times[0]:.1f} times the first")
