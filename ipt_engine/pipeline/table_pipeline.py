"""scikit-learn's Pipeline, for a target as people write it."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.metaestimators import available_if

from ipt_engine.numerics.arrays import Estimator, Integers, Matrix
from ipt_engine.reading.cells import holds_numbers, to_numbers
from ipt_engine.tables.labels import encode_labels
from ipt_engine.tables.typed_columns import as_frame


def _if_a_pipeline_has(method: Any) -> Any:
    return available_if(lambda self: hasattr(super(TablePipeline, self), method.__name__))(method)


def weights_of_rows(params: dict[str, Any], rows: Integers) -> dict[str, Any]:
    """The arguments of a fit, with any sample weights cut to `rows`."""
    weights = [name for name, value in params.items() if name.endswith("sample_weight") and value is not None]
    return params | {name: np.asarray(params[name])[rows] for name in weights}


class TablePipeline(Pipeline):
    """Learns only from rows that have a target, and takes labels that differ in case or spaces as one class.

    `decimal` is the decimal mark of a quantity, and None for classes. `order` types the column by which the
    steps get their training rows. With `numbered`, the classifier sees its classes as 0, 1, 2 and so on.
    `label_form` lists markers of gaps, such as "na", that are classes here.
    """

    def __init__(
        self,
        steps: list[tuple[str, Estimator]],
        *,
        decimal: str | None = None,
        order: Estimator = None,
        numbered: bool = False,
        label_form: str = "",
        transform_input: list[str] | None = None,
        memory: Any = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(steps, transform_input=transform_input, memory=memory, verbose=verbose)
        self.decimal = decimal
        self.order = order
        self.numbered = numbered
        self.label_form = label_form

    def __getitem__(self, place: Any) -> Estimator:
        part = super().__getitem__(place)
        if isinstance(place, slice) and not place.start:
            part.decimal, part.order, part.label_form = self.decimal, self.order, self.label_form
        return part

    def fit(self, X: Matrix, y: Any = None, **params: Any) -> Self:
        rows, y = self._training_rows(X, y)
        if rows is not None:
            X, params = _take(X, rows), weights_of_rows(params, rows)
        self._fit_rows(X, y, params)
        return self

    def _fit_rows(self, X: Matrix, y: Any, params: dict[str, Any]) -> None:
        super().fit(X, y, **params)

    @_if_a_pipeline_has
    def fit_transform(self, X: Matrix, y: Any = None, **params: Any) -> Matrix:
        """Every row comes out in its place, unless a step adds or removes rows."""
        rows, known = self._training_rows(X, y)
        if rows is None:
            return super().fit_transform(X, known, **params)
        parts = [super().fit_transform(_take(X, rows), known, **weights_of_rows(params, rows))]
        if any(hasattr(step, "fit_resample") for _, step in self.steps):
            return parts[0]
        if len(others := np.setdiff1d(np.arange(len(y)), rows)):
            parts.append(self.transform(_take(X, others)))
        stack = pd.concat if hasattr(parts[0], "iloc") else np.vstack
        stacked = sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else stack(parts)
        return _safe_indexing(stacked, np.argsort(np.concatenate([rows, others])))

    @_if_a_pipeline_has
    def predict(self, X: Matrix, **params: Any) -> Any:
        predicted = super().predict(X, **params)
        return self.labels_[predicted] if hasattr(self, "labels_") else predicted

    @_if_a_pipeline_has
    def score(self, X: Matrix, y: Any = None, sample_weight: Any = None, **params: Any) -> Any:
        known, y = self._read(y)
        if self.decimal is None and (hasattr(self, "labels_") or y.dtype == object):
            # Each label takes the spelling, or the number, under which its class was learned.
            classes = self.classes_
            codes = encode_labels(pd.Series([*classes, *y], dtype=object), self.label_form)[0]
            places = pd.Index(codes[: len(classes)]).get_indexer(codes[len(classes) :])
            y = places if hasattr(self, "labels_") else np.where(places < 0, y, classes[places])
        if not known.all():
            X = _take(X, np.flatnonzero(known))
            sample_weight = None if sample_weight is None else np.asarray(sample_weight)[known]
        return super().score(X, y, sample_weight=sample_weight, **params)

    @property
    def classes_(self) -> Any:
        return self.labels_ if hasattr(self, "labels_") else super().classes_

    def _read(self, y: Any) -> tuple[Any, Any]:
        """Which rows have a target, and their targets."""
        cells = as_frame(y)
        if cells.shape[1] != 1:
            raise ValueError(f"y must be one column, but it has {cells.shape[1]}.")
        column = cells.iloc[:, 0]
        if self.decimal is not None:
            numbers = to_numbers(column, self.decimal)
            return np.isfinite(numbers), numbers[np.isfinite(numbers)]
        if holds_numbers(column.dtype) and not column.hasnans:
            return np.ones(len(column), dtype=bool), np.asarray(column)
        codes, classes = encode_labels(column, self.label_form)
        return codes >= 0, classes[codes[codes >= 0]]

    def _training_rows(self, X: Matrix, y: Any) -> tuple[Integers | None, Any]:
        """The rows to learn from, or None for all as they stand, and their targets."""
        self.__dict__.pop("labels_", None)
        if y is None:
            return None, y
        known, y = self._read(y)
        rows = None if known.all() else np.flatnonzero(known)
        # Floats would be taken for a quantity: by the steps, and with fractions by classifiers too.
        floats = self.decimal is None and y.dtype.kind == "f"
        if self.numbered or (floats and (y % 1).any()):
            self.labels_, y = np.unique(y, return_inverse=True)
        elif floats:
            y = y.astype(int)
        if self.order is not None:
            moments = self.order.transform(X).iloc[:, 0].to_numpy()[known]
            order = np.argsort(np.nan_to_num(moments, nan=-np.inf), kind="stable")
            rows, y = np.flatnonzero(known)[order], y[order]
        return rows, y


def _take(X: Matrix, rows: Integers) -> Matrix:
    return _safe_indexing(as_frame(X) if isinstance(X, dict) or sparse.issparse(X) else X, rows)
