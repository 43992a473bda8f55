"""Projection: new axes for the whole matrix."""

from typing import Any

import numpy as np
from scipy import linalg, sparse

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.methods.parameters import Integer, Real
from ipt_engine.methods.registry import Stage, method
from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.numerics.matrices import dense, moments
from ipt_engine.numerics.relevance import most_relevant
from ipt_engine.numerics.sampling import some_rows
from ipt_engine.tables.facts import several_columns
from ipt_engine.tables.target import target_matrix

# Projections read at most this many columns, because their cost grows with the cube.
MAX_INPUTS = 1500


def covariance(X: Matrix) -> Floats:
    X = X[some_rows(X.shape[0], 50_000)]
    mean = moments(X)[0]
    if sparse.issparse(X) and X.nnz < 0.02 * np.prod(X.shape):
        return np.asarray(dense(X.T @ X) / X.shape[0] - np.outer(mean, mean))
    centred = dense(X) - mean
    return np.asarray(centred.T @ centred / len(centred))


class Projection(MatrixTransformer):
    """Multiplies by `axes_`, which `_axes` finds from the most relevant columns."""

    prefix = "axis"

    def _learn(self, X: Matrix, y: Any) -> None:
        Y = target_matrix(y)
        columns = most_relevant(X, Y, MAX_INPUTS)
        axes = self._axes(X[:, columns], Y)
        # An axis has no sign of its own, so give it one that rounding cannot change.
        axes = axes * np.where(np.cos(np.arange(len(axes))) @ axes < 0, -1, 1)
        self.axes_ = np.zeros((X.shape[1], axes.shape[1]))
        self.axes_[columns] = axes
        self.offset_ = moments(X)[0] @ self.axes_

    def _axes(self, X: Matrix, Y: Floats) -> Floats:
        raise NotImplementedError

    def _apply(self, X: Matrix) -> Matrix:
        return X @ self.axes_ - self.offset_

    def _names(self, names: list[str]) -> list[str]:
        return [f"{self.prefix} {axis + 1}" for axis in range(self.axes_.shape[1])]


class PrincipalComponents(Projection):
    """Up to `components` principal components, each divided by its spread to the power `whitening`."""

    prefix = "component"

    def __init__(self, components: int = 20, whitening: float = 0.0) -> None:
        self.components = components
        self.whitening = whitening

    def _axes(self, X: Matrix, Y: Floats) -> Floats:
        variances, axes = linalg.eigh(covariance(X), driver="evd")
        real = np.sum(variances > 1e-10 * max(variances[-1], 1e-10))
        kept = np.arange(-1, -1 - max(min(self.components, real), 1), -1)
        return np.asarray(axes[:, kept] / np.maximum(variances[kept], 1e-10) ** (self.whitening / 2))


@method(
    "projection",
    Stage.GLOBAL,
    applies=several_columns,
    parameters={"components": Integer(2, 200, 20, log=True), "whitening": Real(0, 1, 0)},
    width=lambda parameters, given, classes: min(given, parameters["components"]),
)
def pca(components: int, whitening: float) -> Estimator:
    """Rotate to the directions of greatest variance, optionally evening out their spread."""
    return PrincipalComponents(components, whitening)
