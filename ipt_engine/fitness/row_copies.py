"""Rows that are copies of one another, which a split must not part."""

import numpy as np
import pandas as pd

from ipt_engine.numerics.arrays import Integers

# Fewer distinct rows than this are too few to fill five folds.
_FEWEST_DISTINCT = 20


def unseen_rows(train: Integers, test: Integers, copies: Integers) -> Integers:
    """The test rows that have no copy among the training rows."""
    return np.asarray(test[~np.isin(copies[test], copies[train])])


def number_copies(frame: pd.DataFrame, y: Integers) -> Integers:
    """A number for each row, shared by rows that are copies of one another.

    A few columns of a few levels repeat by chance, and new rows will repeat them too. So equal rows
    count as copies only if shuffling each column by itself leaves far fewer of them, and if they agree
    on the label: columns that depend on one another, as a city and its region do, also repeat together.
    """
    random = np.random.default_rng(0)
    real, shuffled = np.zeros((2, len(frame)), dtype=np.uint64)
    for _, column in frame.iloc[:, :: 1 + frame.shape[1] // 300].items():
        hashes = pd.util.hash_array(column.to_numpy())
        real, shuffled = real * np.uint64(31) + hashes, shuffled * np.uint64(31) + random.permutation(hashes)
    numbers = pd.factorize(real)[0]
    distinct, by_chance = numbers.max() + 1, len(pd.unique(shuffled))
    repeats = len(y) - distinct
    beyond_chance = distinct < 0.95 * by_chance or repeats > 10 * (len(y) - by_chance + 0.2)
    conflicts = np.sum(y != y[np.unique(numbers, return_index=True)[1]][numbers])
    agree = conflicts <= 0.1 * repeats * (1 - np.sum((np.bincount(y) / len(y)) ** 2))
    return (
        np.asarray(numbers) if beyond_chance and agree and distinct >= _FEWEST_DISTINCT else np.arange(len(y))
    )
