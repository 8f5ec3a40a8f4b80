"""The default rule's index beside a search of all pairs, on generated fingerprints, at two sizes.

A clip is a random walk through the codes from one of a few hundred scenes, so that clips crowd as real ones do.
One in ten of the checked clips is a cut copy with noise.
"""

import argparse
import time

import faiss
import numpy as np

from bcn_mm.corpus.fingerprints import Fingerprints
from bcn_mm.corpus.rules import OverlapRule, Rule
from bcn_mm.corpus.settings import THRESHOLDS
from bcn_mm.video.fingerprint import BITS, PAPER_BITS, Codes

KEYFRAMES, SCENES, COPY_EVERY = 32, 300, 10
# Shares of the bits that flip: from a scene to a clip, from one keyframe to the next, and in a copy.
CLIP_CHANGE, FRAME_CHANGE, COPY_NOISE = 0.2, 0.05, 0.05
ALL_PAIRS_CLIPS = 500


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


def search(rule: Rule, codes: Codes) -> tuple[dict[int, int], float]:
    start = time.perf_counter()
    found = {clip: match for clip, match, _ in rule.matches(as_fingerprints(codes), np.full(len(codes), -1))}
    return found, time.perf_counter() - start


def measure(clips: int) -> None:
    rng = np.random.default_rng(0)
    scenes = flips(rng, 0.5, SCENES)
    known, checked = walks(rng, scenes, clips), walks(rng, scenes, clips)
    copies, half = range(0, clips, COPY_EVERY), KEYFRAMES // 2
    checked[copies, :half] = known[copies, half:] ^ flips(rng, COPY_NOISE, len(copies), half)
    start = time.perf_counter()
    rule = OverlapRule(as_fingerprints(known), THRESHOLDS["overlap"])
    building = time.perf_counter() - start
    found, searching = search(rule, checked)
    exact, peer = search(AllPairs(rule.known, rule.threshold), checked[:ALL_PAIRS_CLIPS])
    right = sum(found.get(copy) == copy for copy in copies)
    agree = exact == {clip: match for clip, match in found.items() if clip < ALL_PAIRS_CLIPS}
    print(
        f"{clips:,} clips against {clips:,}: index {building:.1f} s, search {searching:.1f} s; "
        f"{right:,} of {len(copies):,} copies and {len(found) - right:,} others found; "
        f"a clip is searched {peer / ALL_PAIRS_CLIPS / (searching / clips):.0f} times as fast as among all pairs, "
        f"which {'agree' if agree else 'DIFFER'} on the first {ALL_PAIRS_CLIPS}",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, nargs="+", default=[10_000, 100_000])
    for count in parser.parse_args().clips:
        measure(count)
