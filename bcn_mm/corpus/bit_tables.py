"""Finds near codes among millions, in a time for each that hardly grows with their number.

Each table files every code under a sample of its bits. A near code is found if any one sample avoids all the bits in
which the two differ, so the chance depends on their distance and not on the other codes.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.parts import spans
from bcn_mm.video.fingerprint import BITS, Codes

_Words = NDArray[np.uint64]  # (codes, BITS / 64)
_Numbers = NDArray[np.intp]

# Each shuffle of the bits is cut into ten samples, so a code within nine bits is never missed.
SAMPLED_BITS, SHUFFLES = 25, 4
# Further apart, two codes too seldom share a sample.
LARGEST_RADIUS = 32
_CODES_A_BUCKET, _CODES_AT_ONCE = 2, 2**13
_ODD_NUMBERS = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 0xD6E8FEB86659FD93], np.uint64)


class BitTables:
    """Is searched like a binary index of faiss, whose own hash tables cannot let their samples overlap."""

    def __init__(self, codes: Codes) -> None:
        self.words = _as_words(codes)
        self.tables = [_Table(self.words, sample) for sample in _samples()]

    def range_search(self, codes: Codes, radius: int) -> tuple[_Numbers, NDArray[np.uint16], _Numbers]:
        """Code i differs in fewer than `radius` bits from the known ones `found[limits[i] : limits[i + 1]]`.

        Returns the limits, the distances and `found`.
        """
        words = _as_words(codes)
        # A pair is one number. Most near ones are in many tables, so repeats are dropped as they come.
        pairs = np.empty(0, np.intp)
        for table in self.tables:
            asked, found = table.look_up(words)
            is_near = self._distances(words, asked, found) < radius
            pairs = _merge(pairs, asked[is_near] * len(self.words) + found[is_near])
        asked, found = np.divmod(pairs, len(self.words))
        limits = np.searchsorted(asked, np.arange(len(words) + 1))
        return limits, self._distances(words, asked, found), found

    def _distances(self, words: _Words, asked: _Numbers, found: _Numbers) -> NDArray[np.uint16]:
        differing = words.take(asked, axis=0) ^ self.words.take(found, axis=0)
        return np.bitwise_count(differing) @ np.ones(words.shape[1], np.uint16)


class _Table:
    """Bucket b is `entries[starts[b] : starts[b + 1]]`.

    An entry's low bits are a code's number. The rest are a tag, which tells most of a bucket's other samples apart.
    """

    def __init__(self, words: _Words, sample: _Words) -> None:
        count = len(words)
        self.sample, self.buckets = sample, 1 + count // _CODES_A_BUCKET
        self.number_mask = np.uint32(2 ** count.bit_length() - 1)
        # The bucket stands above the entry, so that one sort files them all.
        filed = np.arange(count)
        for rows in spans(count, _CODES_AT_ONCE):
            buckets, tags = self._places(words[rows])
            filed[rows] |= (buckets << 32) | tags
        filed.sort()
        self.entries = filed.astype(np.uint32)
        self.starts = np.zeros(self.buckets + 1, np.uint32)
        self.starts[1:] = np.bincount(filed >> 32, minlength=self.buckets).cumsum()

    def look_up(self, words: _Words) -> tuple[_Numbers, _Numbers]:
        """Pairs of a row of `words` and a known code: all that agree in the sample, and a few by chance."""
        buckets, tags = self._places(words)
        starts = self.starts.take(buckets).astype(np.intp)
        sizes = self.starts.take(buckets + 1) - starts
        asked = np.repeat(np.arange(len(words)), sizes)
        earlier = sizes.cumsum() - sizes
        entries = self.entries.take(np.arange(len(asked)) + (starts - earlier).take(asked))
        # Equal tags cancel, and leave the number.
        numbers = entries ^ tags.take(asked)
        agree = np.flatnonzero(numbers <= self.number_mask)
        return asked[agree], numbers[agree].astype(np.intp)

    def _places(self, words: _Words) -> tuple[_Numbers, NDArray[np.uint32]]:
        """Each code's bucket and tag, from the two halves of a hash of its sample."""
        hashes = np.zeros(len(words), np.uint64)
        for word, sample, odd in zip(words.T, self.sample, _ODD_NUMBERS, strict=True):
            hashes = (hashes ^ (word & sample)) * odd
            hashes ^= hashes >> 32
        buckets = ((hashes >> 32) * self.buckets) >> 32
        return buckets.astype(np.intp), hashes.astype(np.uint32) & ~self.number_mask


def _merge(distinct: _Numbers, others: _Numbers) -> _Numbers:
    """Their union in order. For numbers that are nearly in order, this is much faster than `np.union1d`."""
    both = np.sort(np.concatenate([distinct, others]), kind="stable")
    return both[np.diff(both, prepend=-1) > 0]


def _samples() -> _Words:
    """One mask a table."""
    # From a hash function, since NumPy's random streams may change between versions.
    noise = hashlib.shake_128(b"bcn_mm bit tables").digest(8 * SHUFFLES * BITS)
    shuffles = np.frombuffer(noise, "<u8").reshape(SHUFFLES, BITS).argsort(axis=1)
    masks = [shuffle // SAMPLED_BITS == part for shuffle in shuffles for part in range(BITS // SAMPLED_BITS)]
    return _as_words(np.packbits(masks, axis=1))


def _as_words(codes: Codes) -> _Words:
    return np.ascontiguousarray(codes).view(np.uint64)
