"""The steps that keep a pipeline's output fit for any model."""

from typing import Any

import numpy as np
from scipy import sparse

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.numerics.arrays import Matrix
from ipt_engine.numerics.matrices import MAX_CELLS, dense
from ipt_engine.reading.names import clean_names

# LightGBM and XGBoost refuse names with these signs, which levels such as "(0, 5]" have.
_PLAIN_SIGNS = str.maketrans({"[": "(", "]": ")", "{": "(", "}": ")", ",": ";", ":": ".", '"': "'", "<": "‹"})


def plain_names(names: list[str]) -> list[str]:
    """Distinct feature names that every model accepts. LightGBM takes a space for an underscore."""
    plain = [str(name).translate(_PLAIN_SIGNS) for name in names]
    distinct = clean_names(name.replace(" ", "_") for name in plain)
    return [name + numbered[len(name) :] for name, numbered in zip(plain, distinct, strict=True)]


def bounded(X: Matrix) -> Matrix:
    values = X.data if sparse.issparse(X) else X
    flat = values.ravel("K")
    # A small sum of squares settles it in one pass.
    with np.errstate(all="ignore"):
        if flat @ flat <= 1e12 or (flat.min() >= -1e6 and flat.max() <= 1e6):
            return X
    X = X.copy()
    values = X.data if sparse.issparse(X) else X
    np.clip(np.nan_to_num(values, copy=False), -1e6, 1e6, out=values)
    return X


class Bounded(MatrixTransformer):
    """Limits scaled values to a million, so that a wild value cannot overflow a later step."""

    def _apply(self, X: Matrix) -> Matrix:
        return bounded(X)

    def _names(self, names: list[str]) -> list[str]:
        return plain_names(names)


class Densify(MatrixTransformer):
    """A dense matrix. If a sparse one is too large for that, its emptiest columns are left out."""

    def _learn(self, X: Matrix, y: Any) -> None:
        self.owners_ = None
        if sparse.issparse(X) and X.shape[0] * X.shape[1] > MAX_CELLS:
            most = max(MAX_CELLS // X.shape[0], 3 * X.nnz // X.shape[0])
            self.owners_ = np.sort(np.argsort(-X.getnnz(axis=0), kind="stable")[:most])

    def _apply(self, X: Matrix) -> Matrix:
        return dense(X if self.owners_ is None else X[:, self.owners_])

    def _names(self, names: list[str]) -> list[str]:
        return names if self.owners_ is None else [names[position] for position in self.owners_]
