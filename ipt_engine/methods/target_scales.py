"""The scales on which a quantity can be learned. Each ends standardised, and has an inverse."""

from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.methods.registry import QUANTITY, Stage, method
from ipt_engine.numerics.arrays import Estimator, Matrix


class FromZero(MatrixTransformer):
    """The logarithm or the square root, of values that are first lifted above zero if they need it."""

    def __init__(self, log: bool = True) -> None:
        self.log = log

    def _learn(self, X: Matrix, y: Any) -> None:
        self.lowest_ = X.min()
        self.lift_ = max(-self.lowest_, 0)
        if self.log and self.lowest_ <= 0:
            # A tenth of the usual value, so that the result does not depend on the unit.
            self.lift_ += np.median(X[self.lowest_ < X] - self.lowest_) / 10 if np.ptp(X) else 1

    def _apply(self, X: Matrix) -> Matrix:
        return (np.log if self.log else np.sqrt)(np.maximum(X, self.lowest_) + self.lift_)

    def inverse_transform(self, X: Matrix) -> Matrix:
        return (np.exp if self.log else np.square)(X) - self.lift_


@method("target", Stage.TARGET, tasks=QUANTITY)
def log_target() -> Estimator:
    """Learn the target's logarithm, which suits effects that multiply."""
    return make_pipeline(FromZero(), StandardScaler())


@method("target", Stage.TARGET, tasks=QUANTITY)
def root_target() -> Estimator:
    """Learn the target's square root, which suits counts."""
    return make_pipeline(FromZero(log=False), StandardScaler())


@method("target", Stage.TARGET, tasks=QUANTITY)
def yeo_johnson_target() -> Estimator:
    """Learn the power of the target that is most nearly normal."""
    return make_pipeline(StandardScaler(), PowerTransformer())


@method("target", Stage.TARGET, tasks=QUANTITY, monotone=True)
def z_score_target() -> Estimator:
    """Learn the target standardised, for a model whose settings expect a spread of 1."""
    return StandardScaler()
