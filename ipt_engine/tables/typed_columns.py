"""A raw table to typed columns: the first step of every pipeline."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from ipt_engine.reading.cells import holds_numbers, to_levels, to_numbers, to_texts
from ipt_engine.reading.changed_notation import days_in_any_form, own_marks
from ipt_engine.reading.names import locate
from ipt_engine.reading.notation import unread_cells

# Trees work in float32, whose range ends near 3e38.
LARGEST_MAGNITUDE = 1e30
# Twice the share of typing errors that a training column may hold.
_STRAY_SHARE = 0.1


def as_frame(table: Any) -> pd.DataFrame:
    """Any table as a DataFrame, sharing its memory where possible."""
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    elif hasattr(table, "toarray"):
        table = table.toarray()
    elif isinstance(table, pd.api.extensions.ExtensionArray | pd.Index):
        table = pd.Series(table)
    if isinstance(table, pd.DataFrame):
        return table
    if not isinstance(table, pd.Series | dict | list | tuple):
        table = np.asarray(table)
    return pd.DataFrame(table, copy=False)


class TableTransformer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Hands the next step a pandas table, whatever output is asked of the pipeline."""

    def set_output(self, *, transform: str | None = None) -> Any:
        return self


class TypedColumns(TableTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Pick the used columns of a raw table and give each the type of its kind. It learns nothing.

    `kinds` maps each used column to "numeric", "date", "categorical", "boolean" or "text". `forms` holds
    how a column's cells are written, such as its decimal mark, its unit or its date format. `names`
    lists all columns of the training table, for input that has no names.

    >>> TypedColumns({"price": "numeric"}, {"price": ","}).fit_transform([["1.234,5"]])
        price
    0  1234.5
    """

    def __init__(
        self, kinds: dict[str, str], forms: dict[str, str] | None = None, names: list[str] | None = None
    ) -> None:
        self.kinds = kinds
        self.forms = forms
        self.names = names

    def fit(self, X: Any, y: Any = None) -> TypedColumns:
        self.n_features_in_ = len(self.names or self.kinds)
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        frame = as_frame(X)
        positions = locate(self._labels(frame, X), list(self.kinds), list(self.names or self.kinds))
        dtypes, forms = frame.dtypes.tolist(), self.forms or {}
        block: dict[str, int] = {}
        others: dict[str, int] = {}
        for (name, kind), position in zip(self.kinds.items(), positions, strict=True):
            (block if kind == "numeric" and holds_numbers(dtypes[position]) else others)[name] = position

        parts = [] if self.kinds else [pd.DataFrame(index=frame.index)]
        if block:
            parts.append(_numbers(_some_columns(frame, block.values()), block))
        columns = _some_columns(frame, others.values()).items() if others else ()
        converted = _converted(
            {name: cells for name, (_, cells) in zip(others, columns, strict=True)}, self.kinds, forms
        )
        for dtype in (np.float64, object):
            if group := {name: values for name, values in converted.items() if values.dtype == dtype}:
                parts.append(_framed(np.stack(list(group.values())).T, group, frame.index))
        if len(parts) == 1:
            return parts[0]
        typed = pd.concat(parts, axis=1)
        return _some_columns(typed, typed.columns.get_indexer(list(self.kinds)))

    def _labels(self, frame: pd.DataFrame, X: Any) -> list[Any]:
        """Columns without names are those of the training table, or just the used ones, in order."""
        labels, names = frame.columns.tolist(), list(self.names or self.kinds)
        numbered = isinstance(X, pd.DataFrame) and set(names) <= set(map(str, labels))
        if numbered or labels != list(range(len(labels))):
            return list(labels)
        if len(labels) not in (len(names), len(self.kinds)):
            raise ValueError(f"The table has {len(labels)} unnamed columns, but {len(names)} are expected.")
        return names if len(labels) == len(names) else list(self.kinds)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.array(list(self.kinds), dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


def _some_columns(frame: pd.DataFrame, positions: Iterable[int]) -> pd.DataFrame:
    chosen = list(positions)
    return frame if chosen == list(range(frame.shape[1])) else frame.take(chosen, axis=1)


def _numbers(columns: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    numbers = columns.astype(np.float64)
    values = numbers.to_numpy()
    # A view is read-only. If nothing in it needs bounding, pandas can go on sharing it safely.
    if not values.flags.writeable and values.size:
        low, high = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        if max(-low, high) <= LARGEST_MAGNITUDE:
            return numbers.set_axis(pd.Index(list(names), dtype=object), axis=1)
    return _framed(_bounded(values), names, columns.index)


def _framed(values: Any, names: Iterable[str], index: Any) -> pd.DataFrame:
    # Stating the dtypes stops pandas from making Arrow strings, which every step would convert back.
    return pd.DataFrame(values, index, pd.Index(list(names), dtype=object), values.dtype, copy=False)


def _converted(columns: dict[str, pd.Series], kinds: dict[str, str], forms: dict[str, str]) -> dict[str, Any]:
    numeric, dated = ({n: c for n, c in columns.items() if kinds[n] == kind} for kind in ("numeric", "date"))
    forms, days = forms | own_marks(numeric, forms), days_in_any_form(dated, forms)
    converted = {}
    for name, column in columns.items():
        kind, form = kinds[name], forms.get(name, "")
        if kind in ("numeric", "date"):
            converted[name] = _checked(
                name, column, days[name] if name in days else to_numbers(column, form), form
            )
        else:
            converted[name] = (
                to_texts(column) if kind == "text" else to_levels(column, kind if kind == "boolean" else form)
            )
    return converted


def _checked(name: str, column: pd.Series, values: Any, form: str) -> Any:
    if (unread := unread_cells(column, values, form)).sum() > _STRAY_SHARE * len(values):
        example = str(column[unread].iloc[0])[:40]
        warnings.warn(
            f"Column {name!r} has unreadable values, such as {example!r}, taken as missing.", stacklevel=2
        )
    return _bounded(values)


def _bounded(values: Any) -> Any:
    bounded = np.clip(values, -LARGEST_MAGNITUDE, LARGEST_MAGNITUDE)
    if (infinite := np.isinf(values)).any():
        bounded[infinite] = np.nan
    return bounded
