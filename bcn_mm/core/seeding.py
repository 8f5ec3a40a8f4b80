"""Keyed randomness: a draw depends on its key, never on a worker or on call order."""

import zlib

import numpy as np


def keyed_rng(seed: int, purpose: str, *key: int) -> np.random.Generator:
    """The generator for one purpose and key, such as `keyed_rng(seed, "sample", epoch, index)`."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(zlib.crc32(purpose.encode()), *key)))


def keyed_seed(seed: int, purpose: str, *key: int) -> int:
    """The same, for libraries that take an integer."""
    return int(keyed_rng(seed, purpose, *key).integers(2**32))
