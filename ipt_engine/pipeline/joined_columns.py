"""Running steps on some columns each, and putting their outputs side by side."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.utils import _safe_indexing, gen_batches
from sklearn.utils.metadata_routing import MetadataRequest
from sklearn.utils.validation import validate_data

from ipt_engine.numerics.arrays import Matrix

# Joined columns stay sparse when less than this share of their cells is filled.
SPARSE_BELOW = 0.1
# Rows go through the steps this many at a time, so that no step's working copies grow with the table.
BATCH_ROWS = 16_000


class Cells(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A table's values as an array, which later steps check in a fraction of the time."""

    def fit(self, X: Matrix, y: Any = None) -> Self:
        validate_data(self, X, skip_check_array=True)
        return self

    def transform(self, X: Matrix) -> Matrix:
        return X.to_numpy()


class JoinedColumns(ColumnTransformer):
    """scikit-learn's ColumnTransformer, which does all the work, with three differences.

    It can give a DataFrame although its parts give sparse matrices, it routes no metadata to them, and it
    transforms a long table in batches.
    """

    def set_output(self, *, transform: str | None = None) -> Self:
        TransformerMixin.set_output(self, transform=transform)
        return self

    def get_metadata_routing(self) -> Any:
        return MetadataRequest(owner=self)

    @property
    def sparse_output_(self) -> bool:
        asked = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        return self._mostly_empty and asked == "default"

    @sparse_output_.setter
    def sparse_output_(self, mostly_empty: bool) -> None:
        self._mostly_empty = mostly_empty

    def fit_transform(self, X: Matrix, y: Any = None) -> Matrix:
        return self._plainly(super().fit_transform, X, y)

    def transform(self, X: Matrix) -> Matrix:
        if X.shape[0] <= BATCH_ROWS:
            return self._plainly(super().transform, X)
        batches = list(gen_batches(X.shape[0], BATCH_ROWS))
        outputs = (self.transform(_safe_indexing(X, rows)) for rows in batches)
        if self.sparse_output_:
            return sparse.vstack(list(outputs), format="csr")
        joined = np.empty((X.shape[0], max(span.stop for span in self.output_indices_.values())), order="F")
        for rows, output in zip(batches, outputs, strict=True):
            joined[rows] = output
        return joined

    def _plainly(self, work: Callable[..., Matrix], *data: Any) -> Matrix:
        with config_context(transform_output="default", enable_metadata_routing=False):
            joined = work(*data)
        return joined.toarray() if sparse.issparse(joined) and not self.sparse_output_ else joined


def own_name(part: str, name: str) -> str:
    """An output's name starts with its steps. Constructions are named within the part that holds them."""
    return name if part.rstrip("0123456789") == "constructed" else f"{part}__{name}"
