"""Construction from an additive model of the columns, their splines and their products."""

from typing import Any

import numpy as np

from ipt_engine.methods.nonlinear import Ramps
from ipt_engine.methods.parameters import Integer, Real
from ipt_engine.methods.registry import CLASSES, Stage, method, one_per_class
from ipt_engine.methods.stacked.class_scores import ClassScores
from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.numerics.matrices import dense, indicators, without_twin
from ipt_engine.numerics.relevance import clearly_relevant, most_relevant
from ipt_engine.numerics.ridge import tuned_ridge
from ipt_engine.numerics.sampling import some_rows

_MAX_COLUMNS, _MAX_RAMPS, _MAX_ROWS = 400, 600, 20_000
# Products are penalised more than columns: most are noise.
_PRODUCT_SCALE = 0.4


class RidgeDiscriminants(ClassScores):
    """Ridge regression of the classes, with the penalty that has the least leave-one-out error.

    With `pieces` above 1 it reads each column as that many ramps. The products of the `pairs` most
    relevant columns join in. Each training row gets the value that it would have had without its label.
    """

    prefix = "ridge discriminant"

    def __init__(self, pieces: int = 4, pairs: int = 0) -> None:
        self.pieces = pieces
        self.pairs = pairs

    def _learn_scores(self, X: Matrix, y: Any) -> Floats:
        rows = some_rows(X.shape[0], _MAX_ROWS)
        Y = indicators(y)[rows]
        for most in (_MAX_COLUMNS, min(_MAX_COLUMNS, _MAX_RAMPS // self.pieces)):
            self.columns_ = clearly_relevant(X[rows], Y, most)
            sample = dense(X[rows][:, self.columns_])
            self.ramps_ = Ramps(self.pieces).fit(sample) if self.pieces > 1 else None
            if self._singles(sample[:1]).shape[1] <= _MAX_RAMPS:
                break
        self.paired_ = most_relevant(sample, Y, self.pairs)
        terms = self._terms(sample)
        centre = terms.mean(axis=0)
        terms -= centre
        self.coefficients_, held_out = tuned_ridge(terms, without_twin(Y))
        self.offset_ = centre @ self.coefficients_
        if len(rows) == X.shape[0]:
            return held_out
        scores = self._apply(X)
        scores[rows] = held_out
        return np.asarray(scores)

    def _singles(self, X: Floats) -> Floats:
        return X if self.ramps_ is None else self.ramps_._apply(X)

    def _terms(self, X: Floats) -> Floats:
        first, second = np.triu_indices(len(self.paired_))
        tamed = np.clip(X[:, self.paired_], -3, 3).T
        return np.concatenate([self._singles(X).T, _PRODUCT_SCALE * tamed[first] * tamed[second]]).T

    def _apply(self, X: Matrix) -> Matrix:
        # The terms of a long table would not fit in memory at once.
        batches = (dense(X[start : start + 2000][:, self.columns_]) for start in range(0, X.shape[0], 2000))
        scores = np.concatenate([self._terms(batch) @ self.coefficients_ for batch in batches])
        return np.clip(scores - self.offset_, -2, 2)


@method(
    "construction",
    Stage.BESIDE,
    tasks=CLASSES,
    readable=False,
    cross_fitted=True,
    parameters={
        "pieces": Integer(1, 24, 4, log=True),
        "pairs": Integer(0, 30, 0),
        "weight": Real(0.3, 100, 5, log=True),
    },
    width=one_per_class,
)
def ridge_discriminants(pieces: int, pairs: int) -> Estimator:
    """Add a weighted sum of the columns, or of their splines and products, one column a class."""
    return RidgeDiscriminants(pieces, pairs)
