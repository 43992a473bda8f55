"""A regressor that learns a transformed target, and predicts in the target's own units."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import KFold
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.pipeline.table_pipeline import weights_of_rows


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
        scale = clone(self.transformer).fit(y[:, None])

        def scaled(values: Any) -> Floats:
            return np.ravel(scale.transform(np.asarray(values, dtype=float).reshape(-1, 1)))

        if isinstance(given := params.get("eval_set"), list | tuple):
            pairs = [given] if isinstance(given, tuple) else given
            params["eval_set"] = [(rows, scaled(values)) for rows, values in pairs]
        for name in params.keys() & {"y_val", "eval_y"}:
            many = isinstance(params[name], tuple)
            params[name] = tuple(map(scaled, params[name])) if many else scaled(params[name])
        super().fit(X, y, **params)

        z, tested, predicted = scaled(y), np.empty(0, dtype=int), np.empty(0)
        for train, test in KFold(min(3, len(y)), shuffle=True, random_state=0).split(y):
            if len(tested) < self.held_out:
                given = weights_of_rows(params, train)
                regressor = clone(self.regressor).fit(_safe_indexing(X, train), z[train], **given)
                tested = np.append(tested, test)
                predicted = np.append(predicted, regressor.predict(_safe_indexing(X, test)))
        self.range_, self.lowest_ = (z.min(), z.max()), y.min()
        errors = np.sort(z[tested] - predicted)
        self.errors_ = np.array([part.mean() for part in np.array_split(errors, min(len(errors), 25))])
        total = np.sum(self._smeared(predicted) - self.lowest_)
        self.factor_ = np.sum(y[tested] - self.lowest_) / total if total > 0 else 1.0
        return self

    def predict(self, X: Matrix, **params: Any) -> Floats:
        check_is_fitted(self)
        smeared = self._smeared(np.ravel(self.regressor_.predict(X, **params)))
        return np.asarray(self.lowest_ + self.factor_ * (smeared - self.lowest_))

    def _smeared(self, z: Floats) -> Floats:
        """Above the training range it goes on in a straight line, so that one wild row cannot explode."""
        low, high = self.range_
        step = 1e-3 * (high - low) or 1.0
        near, top = self._inverse(np.array([high - step, high]))
        total = np.zeros(len(z))
        for error in self.errors_:
            total += self._inverse(np.clip(z + error, low, high))
            total += (top - near) / step * np.maximum(z + error - high, 0)
        return total / len(self.errors_)

    def _inverse(self, z: Floats) -> Floats:
        return np.ravel(self.transformer_.inverse_transform(z[:, None]))
