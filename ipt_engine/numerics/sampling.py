"""Seeded samples of rows, which keep the work on a long table bounded."""

import numpy as np

from ipt_engine.numerics.arrays import Integers

# Enough for two in each of five folds.
_ROWS_PER_CLASS = 10


def some_rows(rows: int, most: int) -> Integers:
    """All the positions, or a seeded sample of `most` of them."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def stratified_rows(y: Integers, most: int, seed: int = 0) -> Integers:
    """Sorted positions of at most `most` rows, in the classes' proportions and with a few of each class."""
    if len(y) <= most:
        return np.arange(len(y))
    counts = np.bincount(y)
    random = np.random.default_rng(seed)
    floors = np.minimum(counts, min(_ROWS_PER_CLASS, max(most // (4 * len(counts)), 1)))
    spare = max(most - int(floors.sum()), 0) * (counts - floors) // (counts - floors).sum()
    drawn = [
        random.choice(np.flatnonzero(y == code), size, replace=False)
        for code, size in enumerate(floors + spare)
        if size
    ]
    return np.sort(np.concatenate(drawn))
