"""Running steps on some columns each, and putting their outputs side by side."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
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
    """A ColumnTransformer that transforms in batches and with little overhead.

    It can give a DataFrame although its parts give sparse matrices, and it routes no metadata to them.
    """

    def set_output(self, *, transform: str | None = None) -> Self:
        super(ColumnTransformer, self).set_output(transform=transform)
        return self

    def get_metadata_routing(self) -> Any:
        return MetadataRequest(owner=self)

    def fit_transform(self, X: Matrix, y: Any = None) -> Matrix:
        with config_context(transform_output="default", enable_metadata_routing=False):
            joined = super().fit_transform(X, y)
        names = getattr(self, "feature_names_in_", ())
        places = {name: place for place, name in enumerate(names)}
        self.places_ = {
            name: None if isinstance(columns, slice) else [places[column] for column in columns]
            for name, _, columns in self.transformers
        }
        return self._dense_for_a_frame(joined)

    def transform(self, X: Matrix) -> Matrix:
        if not hasattr(self, "places_"):
            raise NotFittedError("The pipeline is not fitted yet. Call fit first.")
        if hasattr(self, "feature_names_in_") and X.columns.tolist() != self.feature_names_in_.tolist():
            X = X[self.feature_names_in_]
        with config_context(transform_output="default"):
            joined = self._sparse_join(X) if self.sparse_output_ else self._dense_join(X)
        return self._dense_for_a_frame(joined)

    def _sparse_join(self, X: Matrix) -> Matrix:
        batches = [
            sparse.hstack([sparse.csr_matrix(part) for _, part in self._outputs(batch)], "csr", float)
            for _, batch in _batches(X)
        ]
        return batches[0] if len(batches) == 1 else sparse.vstack(batches, format="csr")

    def _dense_join(self, X: Matrix) -> Matrix:
        width = max(span.stop for span in self.output_indices_.values())
        joined = np.zeros((X.shape[0], width), order="F")
        for rows, batch in _batches(X):
            for columns, part in self._outputs(batch):
                if sparse.issparse(part):
                    filled = part.tocoo()
                    joined[rows, columns][filled.row, filled.col] = filled.data
                else:
                    joined[rows, columns] = part
        return joined

    def _outputs(self, X: Matrix) -> Iterator[tuple[slice, Matrix]]:
        for name, transformer, _ in self.transformers_:
            if transformer != "drop":
                places = self.places_[name]
                part = X if places is None or places == list(range(X.shape[1])) else X.take(places, axis=1)
                for _, step in (
                    transformer.steps if isinstance(transformer, Pipeline) else [(name, transformer)]
                ):
                    part = part if step in (None, "passthrough") else step.transform(part)
                weight = (self.transformer_weights or {}).get(name)
                yield self.output_indices_[name], part if weight is None else part * weight

    def _hstack(self, Xs: list[Matrix], **options: Any) -> Matrix:
        # scikit-learn's hook for subclasses. What `set_output` asked for is built straight after it.
        return self._dense_for_a_frame(super()._hstack(Xs, **options))

    def _dense_for_a_frame(self, X: Matrix) -> Matrix:
        wanted = getattr(self, "_sklearn_output_config", {}).get(
            "transform", get_config()["transform_output"]
        )
        return X.toarray() if sparse.issparse(X) and wanted != "default" else X


def _batches(X: Matrix) -> Iterator[tuple[slice, Matrix]]:
    if X.shape[0] <= BATCH_ROWS:
        yield slice(None), X
        return
    for start in range(0, X.shape[0], BATCH_ROWS):
        rows = slice(start, start + BATCH_ROWS)
        yield rows, X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def own_name(part: str, name: str) -> str:
    """An output's name starts with its steps. Constructions are named within the part that holds them."""
    return name if part.rstrip("0123456789") == "constructed" else f"{part}__{name}"
