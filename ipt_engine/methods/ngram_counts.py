"""The terms and counts of scikit-learn's `CountVectorizer`, which spells out every n-gram of every text.

Here Python only finds the words, and arrays do the rest, which on long texts is several times quicker.
"""

import re
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from ipt_engine.numerics.arrays import Integers, Matrix

_WORD = re.compile(r"\w\w+")


class WordCounts:
    """Words and pairs of neighbouring words. `learn` counts the `most` commonest, which are `terms`."""

    def learn(self, texts: Any, most: int) -> Matrix:
        rows, codes, words = _pieces(map(str.lower, texts), _WORD.findall)
        self._base = len(words) + 2
        rows, keys = self._with_pairs(rows, codes)
        distinct, totals = np.unique(keys, return_counts=True)
        self._keys = pd.Index(distinct[_commonest(totals, most)])
        pairs = (divmod(key, self._base) for key in self._keys)
        terms = [(first, second - 1) if second else (first,) for first, second in pairs]
        self._codes = {words[code]: code for term in terms for code in term}
        self.terms = [" ".join(words[code] for code in term) for term in terms]
        return _tally(rows, self._keys.get_indexer(keys), (len(texts), len(terms)))

    def count(self, texts: Any) -> Matrix:
        rows, codes, words = _pieces(map(str.lower, texts), _WORD.findall)
        known = np.array([self._codes.get(word, self._base - 2) for word in words], dtype=int)
        rows, keys = self._with_pairs(rows, known[codes])
        return _tally(rows, self._keys.get_indexer(keys), (len(texts), len(self.terms)))

    def _with_pairs(self, rows: Integers, codes: Integers) -> tuple[Integers, Integers]:
        """The row of each word and pair, and a number for it that sorts as its spelling does."""
        singles, paired = codes * self._base, rows[:-1] == rows[1:]
        return np.append(rows, rows[1:][paired]), np.append(singles, (singles[:-1] + codes[1:] + 1)[paired])


class RunCounts:
    """The same for runs of 3 or 4 characters. None spans two words, so each distinct word is cut once."""

    def learn(self, texts: Any, most: int) -> Matrix:
        words, (rows, codes, runs) = self._cut(texts)
        counts = _tally(rows, codes, (words.shape[1], len(runs)))
        kept = _commonest(np.ravel(words.sum(axis=0)) @ counts, most)
        self.terms = [runs[code] for code in kept]
        self._places = {term: place for place, term in enumerate(self.terms)}
        return (words @ counts[:, kept]).sorted_indices()

    def count(self, texts: Any) -> Matrix:
        words, (rows, codes, runs) = self._cut(texts)
        places = np.array([self._places.get(run, -1) for run in runs], dtype=int)
        return (words @ _tally(rows, places[codes], (words.shape[1], len(self.terms)))).sorted_indices()

    @staticmethod
    def _cut(texts: Any) -> tuple[Matrix, tuple[Integers, Integers, list[str]]]:
        """How often each text has each word, and the pieces of those words."""
        rows, codes, words = _pieces(map(str.lower, texts), str.split)
        runs = CountVectorizer(analyzer="char_wb", ngram_range=(3, 4), lowercase=False).build_analyzer()
        return _tally(rows, codes, (len(texts), len(words))), _pieces(words, runs)


def _pieces(texts: Iterable[str], cut: Callable[[str], list[str]]) -> tuple[Integers, Integers, list[str]]:
    """For each piece its text's row and its place among the distinct pieces, and those in sorted order."""
    lists = list(map(cut, texts))
    distinct = sorted(set(chain.from_iterable(lists)))
    places = {piece: place for place, piece in enumerate(distinct)}
    codes = np.fromiter(map(places.__getitem__, chain.from_iterable(lists)), int)
    return np.repeat(np.arange(len(lists)), np.fromiter(map(len, lists), int)), codes, distinct


def _commonest(totals: Integers, most: int) -> Integers:
    # The very sort that scikit-learn uses, so that ties fall as they do in an exported script.
    return np.sort((-totals.astype(float)).argsort()[:most])


def _tally(rows: Integers, columns: Integers, shape: tuple[int, int]) -> Matrix:
    """How often each cell is named. A column of -1 is none."""
    named = columns >= 0
    return sparse.csr_matrix((np.ones(named.sum()), (rows[named], columns[named])), shape)
