"""A regressor that learns a transformed target, and predicts in the target's own units."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import KFold
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.validation import check_is_fitted

from ipt_engine.numerics.arrays import Estimator, Floats, Integers, Matrix
from ipt_engine.pipeline.fit_arguments import Arguments, of_rows, routed_to, with_validation

_PARTS = 25


class UnbiasedTarget(TransformedTargetRegressor):
    """A plain inverse predicts too little: the mean of exp(z) is above exp of the mean of z.

    So the inverse is averaged over the errors that the regressor makes on held-out rows (Duan's smearing),
    and scaled so that those rows' predictions add up to their targets. Up to three more fits give
    `held_out` such rows. The targets of a booster's `eval_set` or `y_val` are transformed too.
    """

    def __init__(self, regressor: Estimator, transformer: Estimator, held_out: int = 5000) -> None:
        super().__init__(regressor, transformer=transformer, check_inverse=False)
        self.held_out = held_out

    def fit(self, X: Matrix, y: Any, **params: Any) -> Self:
        y = np.ravel(y).astype(float)
        scale = clone(self.transformer).set_output(transform="default").fit(y[:, None])

        def scaled(values: Any) -> Floats:
            return np.ravel(scale.transform(np.asarray(values, dtype=float).reshape(-1, 1)))

        arguments = routed_to("regressor", self, params)
        arguments = with_validation(arguments, lambda rows, values: (rows, scaled(values)))
        self.transformer_, z = scale, scaled(y)
        self.regressor_ = clone(self.regressor).fit(X, z, **arguments)
        # A straight line has no bias to undo. Predictions lie between the values, even if there are only two.
        along = scaled(np.linspace(y.min(), y.max(), 5))
        bent = np.ptp(z) and len(y) >= 3 and not np.allclose(np.diff(along) / np.ptp(z), 1 / 4)
        self.smearing_ = self._calibrated(X, y, z, arguments) if bent else None
        return self

    def _calibrated(self, X: Matrix, y: Floats, z: Floats, arguments: Arguments) -> Smearing:
        tested, predicted = np.empty(0, dtype=int), np.empty(0)
        for train, test in KFold(3, shuffle=True, random_state=0).split(y):
            if len(tested) < self.held_out:
                given = of_rows(arguments, train, len(y))
                regressor = clone(self.regressor).fit(
                    _empty_as_zero(_safe_indexing(X, train)), z[train], **given
                )
                tested = np.append(tested, test)
                predicted = np.append(predicted, regressor.predict(_safe_indexing(X, test)))
        return Smearing(self.transformer_, y, tested, predicted, arguments.get("sample_weight"))

    def predict(self, X: Matrix, **params: Any) -> Floats:
        check_is_fitted(self)
        z = np.ravel(self.regressor_.predict(X, **params)).astype(float)
        return self.smearing_(z) if self.smearing_ else _inverse(self.transformer_, z)

    def get_metadata_routing(self) -> Any:
        methods = MethodMapping()
        for name in ("fit", "predict", "score"):
            methods.add(caller=name, callee=name)
        return MetadataRouter(owner=self).add(regressor=self.regressor, method_mapping=methods)


class Smearing:
    """The way back from a fitted `scale`, given what was `predicted` on it for the held-out rows `tested`."""

    def __init__(
        self, scale: Estimator, y: Floats, tested: Integers, predicted: Floats, sample_weight: Any = None
    ) -> None:
        z = np.ravel(scale.transform(y[:, None]))
        self.scale, self.range, self.lowest, self.factor = scale, (z.min(), z.max()), y.min(), 1.0
        weights = (np.ones(len(y)) * np.asarray(1 if sample_weight is None else sample_weight))[tested]
        errors = z[tested] - predicted
        order = np.argsort(errors)
        # The mean errors of equally heavy parts, from the lowest to the highest.
        weight, total = (np.append(0, terms[order].cumsum()) for terms in (weights, weights * errors))
        cuts = np.linspace(0, weight[-1], _PARTS + 1)
        self.errors = np.diff(np.interp(cuts, weight, total)) / (cuts[1] or 1)
        if (smeared := weights @ (self(predicted) - self.lowest)) > 0:
            self.factor = weights @ (y[tested] - self.lowest) / smeared

    def __call__(self, z: Floats) -> Floats:
        """Above the training range it goes on in a straight line, so that one wild row cannot explode."""
        low, high = self.range
        step = 1e-3 * (high - low) or 1.0
        near, top = _inverse(self.scale, np.array([high - step, high]))
        means = []
        for part in np.array_split(z, 1 + len(z) // 20_000):
            likely = part[:, None] + self.errors
            beyond = (top - near) / step * (likely - high).clip(0)
            means.append(np.mean(_inverse(self.scale, likely.clip(low, high)) + beyond, axis=1))
        return np.asarray(self.lowest + self.factor * (np.concatenate(means) - self.lowest))


def _empty_as_zero(X: Matrix) -> Matrix:
    """Histogram boosting fails on a column that is all gaps, which a scarce one may be within a fold."""
    if not isinstance(X, pd.DataFrame):
        return X
    empty = X.columns[X.isna().all() & (X.dtypes != "category")]
    return X.fillna(dict.fromkeys(empty, 0.0)) if len(empty) else X


def _inverse(scale: Estimator, z: Floats) -> Floats:
    return np.reshape(scale.inverse_transform(z.reshape(-1, 1)), z.shape)
