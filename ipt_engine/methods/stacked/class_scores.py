"""The base of the methods that add a score for each class."""

from typing import Any, Self

import numpy as np

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.numerics.arrays import Floats, Matrix


class ClassScores(MatrixTransformer):
    """A column for each class, or one for two. `_learn_scores` gives those of the training rows."""

    prefix: str

    def fit(self, X: Matrix, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Matrix, y: Any = None) -> Floats:
        X = self._checked(X, reset=True)
        scores = self._learn_scores(X, y)
        self.width_ = scores.shape[1]
        # Held-out scores of equal rows differ by their own labels, which a tree would read.
        keys = (X @ np.cos(np.arange(X.shape[1]) ** 2 + 1.0)).round(10)
        _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        return np.column_stack([(np.bincount(groups, column) / sizes)[groups] for column in scores.T])

    def _learn_scores(self, X: Matrix, y: Any) -> Floats:
        raise NotImplementedError

    def _names(self, names: list[str]) -> list[str]:
        return [f"{self.prefix} {position + 1}" for position in range(self.width_)]
