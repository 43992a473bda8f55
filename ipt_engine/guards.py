"""The steps that keep a pipeline's output fit for any classifier."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import config_context, get_config
from sklearn.compose import ColumnTransformer

from ipt_engine.arrays import Matrix
from ipt_engine.methods.numerics import MAX_CELLS, MatrixTransformer, dense

# Joined columns stay sparse when less than this share of their cells is filled.
SPARSE_BELOW = 0.1


class JoinedColumns(ColumnTransformer):
    """A ColumnTransformer that can give a DataFrame although its parts give sparse matrices."""

    def set_output(self, *, transform: str | None = None) -> Self:
        super(ColumnTransformer, self).set_output(transform=transform)
        return self

    def fit_transform(self, X: Matrix, y: Any = None, **params: Any) -> Matrix:
        with config_context(transform_output="default"):
            joined = super().fit_transform(X, y, **params)
        return self._dense_for_a_frame(joined)

    def transform(self, X: Matrix, **params: Any) -> Matrix:
        with config_context(transform_output="default"):
            joined = super().transform(X, **params)
        return self._dense_for_a_frame(joined)

    def _hstack(self, Xs: list[Matrix], **options: Any) -> Matrix:
        # scikit-learn's hook for subclasses. What `set_output` asked for is built straight after it.
        return self._dense_for_a_frame(super()._hstack(Xs, **options))

    def _dense_for_a_frame(self, X: Matrix) -> Matrix:
        wanted = getattr(self, "_sklearn_output_config", {}).get(
            "transform", get_config()["transform_output"]
        )
        return X.toarray() if sparse.issparse(X) and wanted != "default" else X


def bounded(X: Matrix) -> Matrix:
    values = X.data if sparse.issparse(X) else X
    if not values.size or (values.min() >= -1e6 and values.max() <= 1e6):
        return X
    X = X.copy()
    values = X.data if sparse.issparse(X) else X
    np.clip(np.nan_to_num(values, copy=False), -1e6, 1e6, out=values)
    return X


class Bounded(MatrixTransformer):
    """Limits scaled values to a million, so that a wild value cannot overflow a later step."""

    def _apply(self, X: Matrix) -> Matrix:
        return bounded(X)


class Densify(MatrixTransformer):
    """A dense matrix. If a sparse one is too large for that, its emptiest columns are left out."""

    def _learn(self, X: Matrix, y: Any) -> None:
        self.kept_ = None
        if sparse.issparse(X) and X.shape[0] * X.shape[1] > MAX_CELLS:
            most = max(MAX_CELLS // X.shape[0], 3 * X.nnz // X.shape[0])
            self.kept_ = np.sort(np.argsort(-X.getnnz(axis=0), kind="stable")[:most])

    def _apply(self, X: Matrix) -> Matrix:
        return dense(X if self.kept_ is None else X[:, self.kept_])

    def _names(self, names: list[str]) -> list[str]:
        return names if self.kept_ is None else [names[position] for position in self.kept_]
