"""Fisher's discriminants: the directions that separate the classes."""

import numpy as np
from scipy import linalg, sparse

from ipt_engine.methods.parameters import Choice, Real
from ipt_engine.methods.projection import Projection, covariance
from ipt_engine.methods.registry import CLASSES, Stage, method
from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.numerics.matrices import inverse_root


class Discriminants(Projection):
    """Fisher's discriminants, each as long as it is useful, in place of the columns or beside them.

    `shrinkage` times the mean variance is added to every column's, which makes wide tables safe.
    With `columns` above 0, the columns follow, scaled to that multiple of the discriminants' spread.
    """

    prefix = "discriminant"

    def __init__(self, shrinkage: float = 0.1, columns: float = 0.0) -> None:
        self.shrinkage = shrinkage
        self.columns = columns

    def _axes(self, X: Matrix, Y: Floats) -> Floats:
        total = covariance(X)
        variance = np.trace(total) + 1e-12
        root = inverse_root(total + np.eye(len(total)) * self.shrinkage * variance / len(total))
        scores = (Y - Y.mean(axis=0)) / np.sqrt(Y.mean(axis=0))
        directions, strengths, _ = linalg.svd(root @ np.asarray(X.T @ scores) / len(Y), full_matrices=False)
        count = max(min(Y.shape[1] - 1, int(np.sum(strengths > 1e-6))), 1)
        strengths = np.minimum(strengths[:count], 0.98)
        axes = root.T @ directions[:, :count] * strengths / np.sqrt(1 - strengths**2)
        # Together they get the spread of as many standardised columns.
        axes *= np.sqrt(count / (np.sum(axes * (total @ axes)) + 1e-12))
        self.factor_ = self.columns * np.sqrt(count / variance)
        return np.asarray(axes)

    def _apply(self, X: Matrix) -> Matrix:
        projected = super()._apply(X)
        if not self.columns:
            return projected
        if sparse.issparse(X):
            return sparse.hstack([projected, X * self.factor_], format="csr")
        return np.hstack([projected, X * self.factor_])

    def _names(self, names: list[str]) -> list[str]:
        return super()._names(names) + (names if self.columns else [])


@method(
    "projection",
    Stage.GLOBAL,
    tasks=CLASSES,
    readable=False,
    parameters={"shrinkage": Real(1e-6, 30, 0.1, log=True), "columns": Choice((0.0, 0.5, 1.0, 2.0))},
    width=lambda parameters, given, classes: min(given, classes - 1) + given * (parameters["columns"] > 0),
)
def discriminants(shrinkage: float, columns: float) -> Estimator:
    """Project onto the directions that best separate the classes."""
    return Discriminants(shrinkage, columns)
