"""The short form of a method that learns something from each column, as a script shows it."""

from collections.abc import Callable
from typing import Any, Self, TypeAlias

import numpy as np
from joblib import wrap_non_picklable_objects as picklable
from sklearn.preprocessing import FunctionTransformer

from ipt_engine.numerics.arrays import Estimator, Floats

Curve: TypeAlias = Callable[[Any], Any]


class Curves(FunctionTransformer):  # Its function learns a curve from each column.
    def fit(self, X: Floats, y: Any = None) -> Self:
        self.curves_ = [picklable(self.func(x, **self.kw_args or {})) for x in X.T]
        return self

    def transform(self, X: Floats) -> Floats:
        return np.vstack([f(x) for f, x in zip(self.curves_, X.T, strict=True)]).T


def curves(learn: Callable[..., Curve], **settings: Any) -> Estimator:
    """`learn` takes a training column and the settings, and returns what to do with any such column.

    That function gives one value for each of the column's, or several such rows.
    """
    return Curves(learn, kw_args=settings or None)


def applying(function: Callable[..., Any], **settings: Any) -> Estimator:
    """For a function of all the columns that learns nothing."""
    return FunctionTransformer(function, kw_args=settings or None)
