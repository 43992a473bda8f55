"""scikit-learn's Pipeline, for a target as people write it."""

from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.metaestimators import available_if

from ipt_engine.numerics.arrays import Estimator, Integers, Matrix
from ipt_engine.pipeline.fit_arguments import Arguments, has_validation, of_rows, routed_to, with_validation
from ipt_engine.reading.cells import holds_numbers, to_numbers
from ipt_engine.tables.labels import encode_labels
from ipt_engine.tables.typed_columns import as_frame


def _if_a_pipeline_has(method: Any) -> Any:
    return available_if(lambda self: hasattr(super(TablePipeline, self), method.__name__))(method)


class TablePipeline(Pipeline):
    """Learns only from rows that have a target, and takes labels that differ in case or spaces as one class.

    `decimal` is the decimal mark of a quantity, and None for classes. `order` types the column by which the
    steps get their training rows. With `numbered`, the classifier sees its classes as 0, 1, 2 and so on. With
    `lists_categories`, the model's `fit` is told which columns are categories. Rows to validate on, such as
    a booster's `eval_set`, are given raw and go through the steps. `label_form` lists markers of gaps, such
    as "na", that are classes here.
    """

    def __init__(
        self,
        steps: list[tuple[str, Estimator]],
        *,
        decimal: str | None = None,
        order: Estimator = None,
        numbered: bool = False,
        label_form: str = "",
        lists_categories: bool = False,
        transform_input: list[str] | None = None,
        memory: Any = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(steps, transform_input=transform_input, memory=memory, verbose=verbose)
        self.decimal = decimal
        self.order = order
        self.numbered = numbered
        self.label_form = label_form
        self.lists_categories = lists_categories

    def __getitem__(self, place: Any) -> Estimator:
        part = super().__getitem__(place)
        if isinstance(place, slice):
            start, stop, _ = place.indices(len(self))
            kept = ["decimal", "label_form"]
            if start == 0:
                kept.append("order")
            if stop == len(self):
                kept += ["numbered", "lists_categories", "labels_"]
            vars(part).update({name: value for name, value in vars(self).items() if name in kept})
        return part

    def fit(self, X: Matrix, y: Any = None, **params: Any) -> Self:
        rows, known = self._training_rows(X, y)
        if rows is not None:
            X, params = _take(X, rows), of_rows(params, rows, len(y))
        if self._prepares_arguments(params):
            self._fit_in_turn(X, known, routed_to(self.steps[-1][0], self, params))
        else:
            super().fit(X, known, **params)
        return self

    def _prepares_arguments(self, params: Arguments) -> bool:
        return self.lists_categories or has_validation(params)

    def _fit_in_turn(self, X: Matrix, y: Any, arguments: Arguments) -> None:
        """The model's arguments are made once the steps before it are fitted."""
        *steps, model = (step for _, step in self.steps if step not in (None, "passthrough"))
        classes = None if self.decimal else getattr(self, "labels_", np.unique(y))
        for step in steps:
            X, y, arguments = self._fit_step(step, X, y, arguments)

        def prepared(rows: Matrix, targets: Any) -> tuple[Matrix, Any]:
            known, targets = self._as_learned(targets, classes)
            rows = _take(rows, np.flatnonzero(known))
            for step in steps:
                rows = rows if hasattr(step, "fit_resample") else step.transform(rows)
            return rows, targets

        if self.lists_categories:
            arguments = {"cat_features": X.select_dtypes("category").columns.tolist(), **arguments}
        model.fit(X, y, **with_validation(arguments, prepared))

    def _fit_step(self, step: Estimator, X: Matrix, y: Any, arguments: Arguments) -> tuple[Matrix, Any, Any]:
        return step.fit_transform(X, y), y, arguments

    @_if_a_pipeline_has
    def fit_transform(self, X: Matrix, y: Any = None, **params: Any) -> Matrix:
        """Every row comes out in its place, unless a step adds or removes rows."""
        rows, known = self._training_rows(X, y)
        if rows is None:
            return super().fit_transform(X, known, **params)
        parts = [super().fit_transform(_take(X, rows), known, **of_rows(params, rows, len(y)))]
        if any(hasattr(step, "fit_resample") for _, step in self.steps):
            return parts[0]
        if len(others := np.setdiff1d(np.arange(len(y)), rows)):
            parts.append(self.transform(_take(X, others)))
        return _safe_indexing(_stacked(parts), np.argsort(np.concatenate([rows, others])))

    @_if_a_pipeline_has
    def predict(self, X: Matrix, **params: Any) -> Any:
        predicted = super().predict(X, **params)
        return self.labels_[predicted] if hasattr(self, "labels_") else predicted

    @_if_a_pipeline_has
    def score(self, X: Matrix, y: Any = None, sample_weight: Any = None, **params: Any) -> Any:
        known, y = self._as_learned(y, None if self.decimal else getattr(self, "classes_", None))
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

    def _as_learned(self, y: Any, classes: Any) -> tuple[Any, Any]:
        """As `_read`, with each label in the spelling, or as the number, that its class has for the model."""
        known, y = self._read(y)
        if classes is not None and (hasattr(self, "labels_") or y.dtype == object):
            codes = encode_labels(pd.Series([*classes, *y], dtype=object), self.label_form)[0]
            places = pd.Index(codes[: len(classes)]).get_indexer(codes[len(classes) :])
            y = places if hasattr(self, "labels_") else np.where(places < 0, y, classes[places])
        return known, y

    def _training_rows(self, X: Matrix, y: Any) -> tuple[Integers | None, Any]:
        """The rows to learn from, or None for all as they stand, and their targets."""
        self.__dict__.pop("labels_", None)
        if y is None:
            return None, y
        known, y = self._read(y)
        if len(known) != (given := X.shape[0] if hasattr(X, "shape") else len(as_frame(X))):
            raise ValueError(f"X has {given:,} rows but y has {len(known):,}.")
        if not known.any():
            raise ValueError(f"y holds no {'numbers, which regression needs' if self.decimal else 'labels'}.")
        rows = None if known.all() else np.flatnonzero(known)
        # Floats would be taken for a quantity: by the steps, and with fractions by classifiers too.
        floats = self.decimal is None and y.dtype.kind == "f"
        if self.numbered or (floats and ((y % 1).any() or np.abs(y).max() > 2**53)):
            self.labels_, y = np.unique(y, return_inverse=True)
        elif floats:
            y = y.astype(int)
        if self.order is not None:
            try:
                moments = self.order.transform(X).iloc[:, 0].to_numpy()[known]
            except ValueError as error:
                need = f"Fitting needs {next(iter(self.order.kinds))!r}, to learn from earlier rows only."
                raise ValueError(f"{error} {need}") from None
            # A row without a date may be the latest, so it comes last.
            order = np.argsort(moments, kind="stable")
            rows, y = np.flatnonzero(known)[order], y[order]
        return rows, y


def _stacked(parts: list[Matrix]) -> Matrix:
    if sparse.issparse(first := parts[0]):
        return sparse.vstack(parts, format="csr")
    if hasattr(first, "vstack"):  # polars
        return reduce(type(first).vstack, parts)
    return pd.concat(parts) if hasattr(first, "iloc") else np.vstack(parts)


def _take(X: Matrix, rows: Integers) -> Matrix:
    return _safe_indexing(as_frame(X) if isinstance(X, dict) or sparse.issparse(X) else X, rows)
