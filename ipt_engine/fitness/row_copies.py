"""Rows that are copies of one another, which a split must not part."""

import numpy as np
import pandas as pd

from ipt_engine.fitness.near_copies import number_near_copies
from ipt_engine.numerics.arrays import Integers

# Fewer distinct rows than this are too few to fill five folds.
_FEWEST_DISTINCT = 20


def unseen_rows(train: Integers, test: Integers, copies: Integers) -> Integers:
    """The test rows that have no copy among the training rows."""
    return np.asarray(test[~np.isin(copies[test], copies[train])])


def number_copies(frame: pd.DataFrame, y: Integers) -> Integers:
    """A number for each row, shared by rows that are copies of one another, exactly or nearly.

    A few columns of a few levels repeat by chance, and new rows will repeat them too. So equal rows
    count as copies only if shuffling each column by itself leaves far fewer of them, and if they agree
    on the label: columns that depend on one another, as a city and its region do, also repeat together.
    """
    random, columns = np.random.default_rng(0), []
    real, shuffled = np.zeros((2, len(frame)), dtype=np.uint64)
    for _, column in frame.iloc[:, :: 1 + frame.shape[1] // 300].items():
        hashes = pd.util.hash_array(cells := column.to_numpy())
        real, shuffled = real * np.uint64(31) + hashes, shuffled * np.uint64(31) + random.permutation(hashes)
        columns.append(cells if cells.dtype.kind == "f" else hashes / 2.0**64)
    numbers = pd.factorize(real)[0]
    firsts = np.unique(numbers, return_index=True)[1]
    near = number_near_copies(np.array([column[firsts] for column in columns]).T)
    if near is not None and _are_copies(near[numbers], y):
        return np.asarray(near[numbers])
    distinct, by_chance = len(firsts), len(pd.unique(shuffled))
    beyond_chance = distinct < 0.95 * by_chance or len(y) - distinct > 10 * (len(y) - by_chance + 0.2)
    return np.asarray(numbers) if beyond_chance and _are_copies(numbers, y) else np.arange(len(y))


def _are_copies(numbers: Integers, y: Integers) -> bool:
    """Whether rows of one number agree on the label, and enough numbers are left to split by."""
    firsts = np.unique(numbers, return_index=True)[1]
    conflicts, repeats = np.sum(y != y[firsts][numbers]), len(y) - len(firsts)
    agree = conflicts <= 0.1 * repeats * (1 - np.sum((np.bincount(y) / len(y)) ** 2))
    return bool(agree) and len(firsts) >= _FEWEST_DISTINCT
