"""The scales on which a quantity can be learned. Each ends standardised, and has an inverse."""

from typing import Any, Self

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PowerTransformer, StandardScaler

from ipt_engine.methods.registry import QUANTITY, Stage, method
from ipt_engine.numerics.arrays import Estimator, Matrix


class FromZero(FunctionTransformer):  # It lifts values above zero if need be.
    def fit(self, X: Matrix, y: Any = None) -> Self:
        X = np.asarray(X, dtype=float)
        self.lowest_, self.lift_ = X.min(), max(-X.min(), 0)
        if self.func is np.log and X.min() <= 0:  # By a tenth of the usual value.
            self.lift_ += np.median(X[X.min() < X] - X.min()) / 10 if np.ptp(X) else 1
        return self

    def transform(self, X: Matrix) -> Matrix:
        return self.func(np.asarray(X, dtype=float).clip(self.lowest_) + self.lift_)

    def inverse_transform(self, X: Matrix) -> Matrix:
        return self.inverse_func(X) - self.lift_


@method("target", Stage.TARGET, tasks=QUANTITY)
def log_target() -> Estimator:
    """Learn the target's logarithm, which suits effects that multiply."""
    return make_pipeline(FromZero(np.log, np.exp), StandardScaler())


@method("target", Stage.TARGET, tasks=QUANTITY)
def root_target() -> Estimator:
    """Learn the target's square root, which suits counts."""
    return make_pipeline(FromZero(np.sqrt, np.square), StandardScaler())


@method("target", Stage.TARGET, tasks=QUANTITY)
def yeo_johnson_target() -> Estimator:
    """Learn the power of the target that is most nearly normal."""
    return make_pipeline(StandardScaler(), PowerTransformer())


@method("target", Stage.TARGET, tasks=QUANTITY, monotone=True)
def z_score_target() -> Estimator:
    """Learn the target standardised, for a model whose settings expect a spread of 1."""
    return StandardScaler()
