"""The terms and counts of scikit-learn's `CountVectorizer`, which spells out every n-gram of every text.

Here an n-gram is a number until it is chosen, which is several times quicker.
"""

import re
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ipt_engine.numerics.arrays import Floats, Integers, Matrix

type Cut = Callable[[str], Sequence[str]]


class _Counts:
    """Counts runs of some `lengths` of the pieces that `cut` gives. `gap` parts the pieces in a term."""

    def __init__(self, cut: Cut, lengths: tuple[int, int], gap: str) -> None:
        self._cut, self._lengths, self._gap = cut, lengths, gap

    def learn(self, texts: Any, most: int, repeats: Floats | None = None) -> Matrix:
        """The counts of the `most` commonest runs, which become `terms`. Each text occurs `repeats` times."""
        rows, places, pieces = _pieces(texts, self._cut)
        # The digit 0 pads a short run, and the last stands for any piece that is in no term.
        self._base = len(pieces) + 2
        rows, numbers = self._runs(rows, places + 1)
        columns, distinct = pd.factorize(numbers, sort=True)
        totals = np.bincount(columns, None if repeats is None else repeats[rows])
        # The very sort that scikit-learn uses, so that ties fall as they do in an exported script.
        self._numbers = pd.Index(distinct[np.sort((-totals.astype(float)).argsort()[:most])])
        digits = (self._numbers.to_numpy()[:, None] // self._powers() % self._base).tolist()
        self._digits = {pieces[digit - 1]: digit for term in digits for digit in term if digit}
        self.terms = [self._gap.join(pieces[digit - 1] for digit in term if digit) for term in digits]
        return _tally(rows, self._numbers.get_indexer(numbers), (len(texts), len(self.terms)))

    def count(self, texts: Any) -> Matrix:
        rows, places, pieces = _pieces(texts, self._cut)
        digits = np.array([self._digits.get(piece, self._base - 1) for piece in pieces], dtype=int)
        rows, numbers = self._runs(rows, digits[places])
        return _tally(rows, self._numbers.get_indexer(numbers), (len(texts), len(self.terms)))

    def _runs(self, rows: Integers, digits: Integers) -> tuple[Integers, Integers]:
        """Each run's row, and the number that its pieces are the digits of, which sorts as its term does."""
        owners, numbers, powers = [], [], self._powers()
        for length in self._lengths:
            starts = np.flatnonzero(rows[: max(len(rows) - length + 1, 0)] == rows[length - 1 :])
            owners.append(rows[starts])
            numbers.append(sum(digits[starts + at] * powers[at : at + 1] for at in range(length)))
        return np.concatenate(owners), np.concatenate(numbers)

    def _powers(self) -> Integers:
        longest = self._lengths[-1]
        kind = np.int64 if self._base**longest < 2**63 else object
        return np.array([self._base**power for power in reversed(range(longest))], dtype=kind)


class WordCounts(_Counts):
    """Words, and pairs of neighbouring words."""

    def __init__(self) -> None:
        super().__init__(_words, (1, 2), " ")


class CharacterCounts:
    """Runs of 3 or 4 characters. None spans two words, so each distinct word is cut only once."""

    def learn(self, texts: Any, most: int) -> Matrix:
        uses, words = _uses(texts)
        self._runs = _Counts(" {} ".format, (3, 4), "")
        counts = self._runs.learn(words, most, np.ravel(uses.sum(axis=0)))
        self.terms = self._runs.terms
        return (uses @ counts).sorted_indices()

    def count(self, texts: Any) -> Matrix:
        uses, words = _uses(texts)
        return (uses @ self._runs.count(words)).sorted_indices()


def _words(text: str) -> list[str]:
    return re.findall(r"\w\w+", text.lower())


def _uses(texts: Any) -> tuple[Matrix, list[str]]:
    """How often each text has each of the words between spaces, and those words."""
    rows, places, words = _pieces(texts, lambda text: text.lower().split())
    return _tally(rows, places, (len(texts), len(words))), words


def _pieces(texts: Any, cut: Cut) -> tuple[Integers, Integers, list[str]]:
    """For each piece its text's row and its place among the distinct pieces, and those in sorted order."""
    lists = list(map(cut, texts))
    distinct = sorted(set(chain.from_iterable(lists)))
    place_of = {piece: place for place, piece in enumerate(distinct)}
    places = np.fromiter(map(place_of.__getitem__, chain.from_iterable(lists)), int)
    return np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), int)), places, distinct


def _tally(rows: Integers, columns: Integers, shape: tuple[int, int]) -> Matrix:
    """How often each cell is named. A column of -1 is none."""
    named = columns >= 0
    return sparse.csr_matrix((np.ones(named.sum()), (rows[named], columns[named])), shape)
