"""When a clip is a copy of another. Each rule has an index that proposes pairs, and a distance that decides."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import faiss
import numpy as np
from numpy.typing import NDArray

from bcn_mm.corpus.bit_tables import LARGEST_RADIUS, BitTables
from bcn_mm.corpus.fingerprints import Fingerprints
from bcn_mm.video.fingerprint import BITS, PAPER_BITS, Codes, hamming

CLIPS_AT_ONCE = 256
# A logo can be in thousands of videos, so only the clips with the most near frames are compared in full.
CANDIDATES = 32


class Match(NamedTuple):
    """A known clip, with the two values of `Rule.distances`."""

    rank: float
    distance: float
    known: int


class Rule(ABC):
    """Holds the fingerprints to search among."""

    def __init__(self, known: Fingerprints, threshold: float) -> None:
        self.known, self.threshold = known, threshold
        codes, self.code_clip = self.codes(known)
        self.index = self.build_index(codes) if len(codes) else None

    @abstractmethod
    def codes(self, prints: Fingerprints) -> tuple[Codes, NDArray[np.intp]]:
        """What the index holds or is asked for, and the clip of each, in order."""

    @abstractmethod
    def build_index(self, codes: Codes) -> faiss.IndexBinary | BitTables: ...

    @property
    @abstractmethod
    def radius(self) -> int:
        """A pair below the threshold has two codes that differ in fewer bits than this."""

    @abstractmethod
    def distances(self, prints: Fingerprints, clip: int, known: int) -> tuple[float, float]:
        """The one that is held against the threshold, and the one that picks among several matches."""

    def matches(self, prints: Fingerprints, ignored: NDArray[np.intp]) -> Iterator[tuple[int, int, float]]:
        """Each copy, its nearest known clip and their distance. Clip i is never matched with `ignored[i]`."""
        for clip, matches in self.all_matches(prints, ignored):
            nearest = min(matches)
            yield clip, nearest.known, nearest.distance

    def all_matches(self, prints: Fingerprints, ignored: NDArray[np.intp]) -> Iterator[tuple[int, list[Match]]]:
        for clip, near in self._near_clips(prints):
            known, votes = np.unique(near[near != ignored[clip]], return_counts=True)
            candidates = known[np.argsort(-votes, kind="stable")[:CANDIDATES]].tolist()
            distances = ((*self.distances(prints, clip, known), known) for known in candidates)
            below = [Match(rank, distance, known) for distance, rank, known in distances if distance < self.threshold]
            if below:
                yield clip, below

    def _near_clips(self, prints: Fingerprints) -> Iterator[tuple[int, NDArray[np.intp]]]:
        if self.index is None:
            return
        codes, clips = self.codes(prints)
        starts = np.searchsorted(clips, np.arange(len(prints.counts) + 1))
        for first in range(0, len(prints.counts), CLIPS_AT_ONCE):
            bounds = starts[first : first + CLIPS_AT_ONCE + 1]
            limits, _, found = self.index.range_search(codes[bounds[0] : bounds[-1]], self.radius)
            limits = limits[bounds - bounds[0]].astype(np.intp)
            for clip in np.flatnonzero(np.diff(limits)).tolist():
                yield first + clip, self.code_clip[found[limits[clip] : limits[clip + 1]]]


class OverlapRule(Rule):
    """The mean distance of a clip's best-matched quarter of keyframes, from whichever clip gives the smaller one."""

    SHARE, PROBED_CELLS, LEAST_CODES_A_CELL = 0.25, 8, 40
    # A search of cells takes longer and misses more as they grow. From here on the tables do better in both.
    MANY_CODES = 2**18

    def codes(self, prints: Fingerprints) -> tuple[Codes, NDArray[np.intp]]:
        return prints.keyframes, np.repeat(np.arange(len(prints.counts)), prints.counts)

    def build_index(self, codes: Codes) -> faiss.IndexBinary | BitTables:
        if len(codes) >= self.MANY_CODES and self.radius <= LARGEST_RADIUS:
            return BitTables(codes)
        cells = max(1, min(2 * math.isqrt(len(codes)), len(codes) // self.LEAST_CODES_A_CELL))
        index = faiss.IndexBinaryIVF(faiss.IndexBinaryFlat(BITS), BITS, cells)
        index.cp.min_points_per_centroid, index.cp.max_points_per_centroid = 1, self.LEAST_CODES_A_CELL
        index.nprobe = self.PROBED_CELLS
        index.train(codes)
        index.add(codes)
        return index

    @property
    def radius(self) -> int:
        return math.ceil(self.threshold)

    def distances(self, prints: Fingerprints, clip: int, known: int) -> tuple[float, float]:
        pairs = hamming(prints.of(clip), self.known.of(known))
        sides = [np.sort(pairs.min(axis=side)) for side in (0, 1)]
        best = min(float(bits[: math.ceil(self.SHARE * len(bits))].mean()) for bits in sides)
        # Clips from one fixed camera all have a few near frames, and only the true original has all of them.
        return best, min(float(bits.mean()) for bits in sides)


class PaperRule(Rule):
    """The mean distance over all pairs of frames (Section 4.1), which follows from the mean of each bit."""

    TABLES = 4

    def codes(self, prints: Fingerprints) -> tuple[Codes, NDArray[np.intp]]:
        clips = np.flatnonzero(prints.counts)
        return np.packbits(prints.bit_means[clips] > 0.5, axis=1), clips

    def build_index(self, codes: Codes) -> faiss.IndexBinary:
        index = faiss.IndexBinaryMultiHash(PAPER_BITS, self.TABLES, PAPER_BITS // self.TABLES)
        # Codes within the radius differ in at most this many bits of one table, so none is missed.
        index.nflip = (self.radius - 1) // self.TABLES
        index.add(codes)
        return index

    @property
    def radius(self) -> int:
        # A bit on which the two majorities differ adds a half or more to the mean.
        return math.ceil(2 * self.threshold)

    def distances(self, prints: Fingerprints, clip: int, known: int) -> tuple[float, float]:
        ours, theirs = prints.bit_means[clip].astype(float), self.known.bit_means[known].astype(float)
        mean = float(ours @ (1 - theirs) + theirs @ (1 - ours))
        return mean, mean


RULES: dict[str, type[Rule]] = {"overlap": OverlapRule, "paper": PaperRule}
