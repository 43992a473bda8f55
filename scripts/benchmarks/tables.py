"""Synthetic tables for the sections that time things. None of it is real data."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Shape(NamedTuple):
    rows: int = 2000
    columns: int = 20
    classes: int = 4
    levels: int = 20

    def __str__(self) -> str:
        return f"{self.rows:,}×{self.columns:,}, {self.classes:,} classes, {self.levels:,} levels"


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
    return frame, pd.qcut(signal, shape.classes, labels=False)


def _signal(X: np.ndarray) -> np.ndarray:
    return X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 3]
