"""Normalisation: putting a column on a chosen scale."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, RobustScaler, StandardScaler

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.methods.curves import Applied, Curve, Curves
from ipt_engine.methods.parameters import Real
from ipt_engine.methods.registry import Stage, method
from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.tables.facts import many_values
from ipt_engine.tables.kinds import EVERY_KIND, NUMBERS

_SCALER: dict[str, Any] = {"kinds": NUMBERS, "scaled": True, "monotone": True}


@method("normalisation", Stage.COLUMN, **_SCALER)
def z_score() -> Estimator:
    """Subtract the mean and divide by the standard deviation."""
    return StandardScaler()


@method("normalisation", Stage.COLUMN, **_SCALER)
def linear() -> Estimator:
    """Map the training range onto -1 to 1."""
    return MinMaxScaler(feature_range=(-1, 1))


@method("normalisation", Stage.COLUMN, applies=many_values, **_SCALER)
def robust() -> Estimator:
    """Subtract the median and divide by the range of the middle 80%."""
    return RobustScaler(quantile_range=(10, 90), unit_variance=True)


def squashed(X: Floats, slope: float) -> Matrix:
    return 4 * expit(slope * X) - 2


@method(
    "normalisation",
    Stage.COLUMN,
    applies=many_values,
    parameters={"slope": Real(0.5, 4, 1.5, True)},
    **_SCALER,
)
def softmax(slope: float) -> Estimator:
    """Standardise, then squash the tails with a logistic curve."""
    return make_pipeline(StandardScaler(), Applied(squashed, {"slope": slope}))


def ranks(x: Floats) -> Curve:  # Centred, and spread like a standardised column.
    values, counts = np.unique(x[:: 1 + len(x) // 20_000], return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / counts.sum() - 0.5
    spread = max(np.sqrt(counts @ middles**2 / counts.sum()), 0.1)
    kept = np.unique(np.linspace(0, len(values) - 1, 256).round().astype(int))
    return partial(np.interp, xp=values[kept], fp=middles[kept] / spread)


# QuantileTransformer gives ties at either end the extreme rank, not their middle one. Wrapped to mend that,
# it is no shorter than `ranks`, takes five times as long, and changes up to 2% of a table's predictions.
@method("normalisation", Stage.COLUMN, applies=many_values, **_SCALER)
def quantile() -> Estimator:
    """Replace each value by its rank, which evens out skew and outliers."""
    return Curves(ranks)


class Multiply(MatrixTransformer):
    """Every value times `factor`."""

    def __init__(self, factor: float = 1.0) -> None:
        self.factor = factor

    def _apply(self, X: Matrix) -> Matrix:
        return X * self.factor

    def _learn(self, X: Matrix, y: Any) -> None:
        self.owners_ = np.arange(X.shape[1])

    def _names(self, names: list[str]) -> list[str]:
        return [f"{name} × {self.factor:g}" for name in names]


def times(factor: float) -> Estimator:
    return FunctionTransformer(partial(np.multiply, factor))


@method(
    "normalisation",
    Stage.WEIGHT,
    kinds=EVERY_KIND,
    scaled=True,
    monotone=True,
    parameters={"factor": Real(0.05, 20, 2, log=True)},
    shown=times,
)
def weight(factor: float) -> Estimator:
    """Multiply its features: by under 1 to make it count for less, and by over 1 for more."""
    return Multiply(factor)
