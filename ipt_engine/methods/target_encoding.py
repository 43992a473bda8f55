"""Encoding each level by what the target is like in its rows."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.base import clone
from sklearn.preprocessing import TargetEncoder

from ipt_engine.methods.registry import CLASSES, Stage, also_beside, get_method, method, one_per_class
from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.numerics.matrices import indicators, without_twin
from ipt_engine.tables import Kind
from ipt_engine.tables.facts import many_values, may_be_levels
from ipt_engine.tables.kinds import CATEGORIES


class LenientFolds:
    """Five shuffled folds, or a fold for each row where there are fewer rows than that."""

    def get_n_splits(self, X: Matrix, y: Any = None, groups: Any = None) -> int:
        return min(5, len(X))

    def split(self, X: Matrix, y: Any = None, groups: Any = None) -> Any:
        from sklearn.model_selection import KFold

        # Stratified folds would refuse a table whose classes are all tiny.
        return KFold(self.get_n_splits(X), shuffle=True, random_state=0).split(X)


def _with_stock_folds(encoder: Estimator) -> Estimator:
    from sklearn.model_selection import KFold

    return encoder.set_params(cv=KFold(shuffle=True, random_state=0))


@method(
    "encoding",
    Stage.COLUMN,
    kinds=CATEGORIES,
    applies=many_values,
    cross_fitted=True,
    width=one_per_class,
    shown=lambda **known: _with_stock_folds(get_method("target").build(**known)),
)
def target(quantity: bool = False, ordered: bool = False, target_step: str = "") -> Estimator:
    """Replace each level by its class shares or its mean target, computed without the row's own fold."""
    options: dict[str, Any] = {
        "smooth": 10.0,
        "cv": LenientFolds(),
        "target_type": "continuous" if quantity else "auto",
    }
    if not (ordered or target_step):
        return TargetEncoder(**options)
    return TargetMeans(
        **options, ordered=ordered, scale=get_method(target_step).build() if target_step else None
    )


class TargetMeans(TargetEncoder):
    """A TargetEncoder for a quantity on another `scale`, or for training rows that come `ordered` in time.

    Such rows are encoded in twenty runs, each from the runs before it alone, as later rows will be.
    """

    def __init__(
        self,
        smooth: float = 10.0,
        cv: Any = 5,
        target_type: str = "auto",
        ordered: bool = False,
        scale: Estimator = None,
    ) -> None:
        super().__init__(smooth=smooth, cv=cv, target_type=target_type)
        self.ordered = ordered
        self.scale = scale

    def fit(self, X: Matrix, y: Any) -> Self:
        super().fit(X, self._scaled(y))
        return self

    def fit_transform(self, X: Matrix, y: Any) -> Matrix:
        if not self.ordered:
            return super().fit_transform(X, self._scaled(y))
        self.fit(X, y)
        Y = self._scaled(y)[:, None] if self.target_type == "continuous" else without_twin(indicators(y))
        encoded, width = np.empty((len(Y), X.shape[1], Y.shape[1])), Y.shape[1]
        for place, column in enumerate(np.asarray(X).T):
            codes, levels = pd.factorize(column, use_na_sentinel=False)
            sums = np.tile(self.smooth * Y.mean(axis=0), (len(levels), 1))
            counts = np.full(len(levels), self.smooth)
            for rows in np.array_split(np.arange(len(Y)), 20):
                encoded[rows, place] = sums[codes[rows]] / counts[codes[rows], None]
                np.add.at(sums, codes[rows], Y[rows])
                np.add.at(counts, codes[rows], 1)
        return encoded.reshape(len(Y), X.shape[1] * width)

    def _scaled(self, y: Any) -> Any:
        y = np.asarray(y)
        return y if self.scale is None else np.ravel(clone(self.scale).fit_transform(y[:, None]))


also_beside(
    target,
    CATEGORIES | {Kind.NUMERIC, Kind.TEXT},
    "Add each level's or code's class shares or mean target, computed without the row's own fold.",
    applies=may_be_levels,
)


class LogOdds(TargetMeans):
    """The log odds of each level's class shares, less those of all the rows."""

    def fit_transform(self, X: Matrix, y: Any) -> Matrix:
        return self._weights(super().fit_transform(X, y))

    def transform(self, X: Matrix) -> Matrix:
        return self._weights(super().transform(X))

    def _weights(self, shares: Matrix) -> Floats:
        overall = np.tile(self.target_mean_, self.n_features_in_)
        return np.asarray(logit(np.clip(shares, 1e-6, 1 - 1e-6)) - logit(np.clip(overall, 1e-6, 1 - 1e-6)))


@method(
    "encoding",
    Stage.COLUMN,
    kinds=CATEGORIES,
    tasks=CLASSES,
    applies=many_values,
    cross_fitted=True,
    scaled=True,
    monotone=True,
    width=one_per_class,
    shown=lambda **known: _with_stock_folds(get_method("weight_of_evidence").build(**known)),
)
def weight_of_evidence(ordered: bool = False) -> Estimator:
    """Replace each level by its weight of evidence, as on a scorecard, without the row's own fold."""
    return LogOdds(cv=LenientFolds(), ordered=ordered)
