"""Synthetic tables for the sections that time things. None of it is real data."""

import string
from typing import NamedTuple

import numpy as np
import pandas as pd

_VOCABULARY = 5000


class Shape(NamedTuple):
    """With no `classes` the target is a quantity. With `words`, one more column has texts of that length."""

    rows: int = 2000
    columns: int = 20
    classes: int = 4
    levels: int = 20
    words: int = 0

    def __str__(self) -> str:
        target = f"{self.classes:,} classes" if self.classes else "a quantity"
        return f"{self.rows:,}×{self.columns:,}, {target}, {self.levels:,} levels"


def numeric(rows: int, columns: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A skewed column, a curve, an interaction and noise."""
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, columns))
    y = _signal(X) + 0.5 * random.standard_normal(rows) > 0
    X[:, 0] = np.exp(1.5 * X[:, 0])
    return pd.DataFrame(X, copy=False).add_prefix("x"), y.astype(int)


def mixed(shape: Shape, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """The same, with gaps in two columns and uneven levels in a quarter. Each seed draws new rows."""
    random, categories = np.random.default_rng(seed), shape.columns // 4
    X = random.standard_normal((shape.rows, shape.columns - categories))
    codes = (shape.levels * random.random((categories, shape.rows)) ** 2).astype(int)
    signal = _signal(X) + np.cos(codes[0] ** 2) + 0.5 * random.standard_normal(shape.rows)
    X[:, 0] = np.exp(1.5 * X[:, 0])
    X[:, 4:6][random.random((shape.rows, 2)) < 0.1] = np.nan
    names = pd.array([f"level-{code}" for code in range(shape.levels)], dtype="str")
    levels = {f"c{place}": names.take(column) for place, column in enumerate(codes)}
    frame = pd.DataFrame(X.round(4)).add_prefix("x").assign(**levels)
    if shape.words:
        tone = random.standard_normal(shape.rows)
        frame["text"], signal = _texts(tone, shape.words, random), signal + tone
    return frame, pd.qcut(signal, shape.classes, labels=False) if shape.classes else signal.round(4)


def _texts(tone: np.ndarray, words: int, random: np.random.Generator) -> list[str]:
    """Made-up words, a few common and most rare. The higher a row's tone, the more are from one half."""
    letters = np.random.default_rng(0).choice(list(string.ascii_lowercase), (2 * _VOCABULARY, 6))
    vocabulary = np.array(["".join(word) for word in letters], dtype=object)
    ranks = (_VOCABULARY ** random.random((len(tone), words))).astype(int)
    halves = random.standard_normal(ranks.shape) < tone[:, None]
    return [" ".join(text) for text in vocabulary[ranks + _VOCABULARY * halves]]


def _signal(X: np.ndarray) -> np.ndarray:
    return X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 3]
