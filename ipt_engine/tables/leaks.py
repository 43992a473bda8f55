"""Find the columns that give the target away."""

import math

import numpy as np
import pandas as pd

from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.reading.cells import holds_numbers
from ipt_engine.tables.kinds import Column, Kind
from ipt_engine.tables.typed_columns import TypedColumns

# Rows for the first look at all columns, and for the closer look at the few that pass it.
_SCREEN_ROWS = 160
_CHECK_ROWS = 2_000
# Mean recall over the classes, on rows held out.
_ALMOST_PERFECT = 0.98
# A match must be this many times less likely than chance would give among all the columns.
_ODDS = 1_000
_MOST_CLASSES = 200
_MOST_CHECKED = 50


def find_leaks(frame: pd.DataFrame, y: Integers, columns: list[Column]) -> tuple[list[str], list[str]]:
    """The columns that are just the target recoded, and those that predict it almost perfectly alone."""
    columns = [column for column in columns if column.kind is not Kind.TEXT]
    counts = np.bincount(y)
    if not columns or not 2 <= len(counts) <= _MOST_CLASSES or not _beyond_chance(counts, len(columns)):
        return [], []
    rows = _balanced_rows(y, counts, max(_SCREEN_ROWS, 4 * len(counts)))
    disorder = _disorder(_as_numbers(frame.take(rows), columns), y[rows])
    suspects = [columns[i] for i in np.sort(np.argsort(disorder)[:_MOST_CHECKED]) if disorder[i] < 0.35]
    if not suspects:
        return [], []
    rows = _balanced_rows(y, counts, _CHECK_ROWS)
    frame = frame[[column.name for column in suspects]]
    recoded, telling = [], []
    for column, values in zip(suspects, _as_numbers(frame.take(rows), suspects).T, strict=True):
        if _one_to_one(values, y[rows]) and _one_to_one(_as_numbers(frame, [column])[:, 0], y):
            recoded.append(column.name)
        elif _recall(values, y[rows], column.kind in (Kind.NUMERIC, Kind.DATE)) >= _ALMOST_PERFECT:
            telling.append(column.name)
    return recoded, telling


def _beyond_chance(counts: Integers, columns: int) -> bool:
    """With one rare row, or very few rows, some innocent column matches the labels by luck."""
    orders = math.lgamma(counts.sum() + 1) - sum(math.lgamma(count + 1) for count in counts.tolist())
    return orders - math.lgamma(len(counts) + 1) > math.log(_ODDS * columns)


def _balanced_rows(y: Integers, counts: Integers, size: int) -> Integers:
    """About `size` shuffled rows, equally many of each class as far as it has them."""
    random, each = np.random.default_rng(0), size // len(counts)
    grouped = np.argsort(y.astype(np.uint8), kind="stable")
    starts = np.cumsum(counts) - counts
    chosen = [s + random.choice(n, min(n, each), replace=False) for s, n in zip(starts, counts, strict=True)]
    return random.permutation(grouped[np.concatenate(chosen)])


def _as_numbers(frame: pd.DataFrame, columns: list[Column]) -> Floats:
    """Levels become codes, and a missing value is a value of its own."""
    kinds, forms = {c.name: c.kind.value for c in columns}, {c.name: c.form for c in columns}
    typed = TypedColumns(kinds, forms).transform(frame)
    numeric = np.array([holds_numbers(dtype) for dtype in typed.dtypes])
    values = np.empty(typed.shape, order="F")
    values[:, numeric] = (typed if numeric.all() else typed.loc[:, numeric]).to_numpy(np.float64)
    for position in np.flatnonzero(~numeric):
        values[:, position] = pd.factorize(typed.iloc[:, position])[0]
    values[np.isnan(values)] = 1e31
    return values


def _disorder(values: Floats, y: Integers) -> Floats:
    """How often the label changes along each sorted column: 0 if classes keep together, 1 as by chance.

    In a column of few values, a change between two different values is no disorder.
    """
    order = np.argsort(values.T, axis=1)
    labels, ordered = y[order], np.take_along_axis(values.T, order, axis=1)
    changes, ties = labels[:, 1:] != labels[:, :-1], ordered[:, 1:] == ordered[:, :-1]
    shares = np.bincount(y) / len(y)
    chance = 1 - shares @ shares
    overall = (changes.sum(axis=1) - (len(shares) - 1)) / max(len(y) * chance - (len(shares) - 1), 1)
    within = (changes & ties).sum(axis=1) / np.maximum(ties.sum(axis=1) * chance, 1)
    disorder: Floats = np.where(ties.mean(axis=1) > 0.5, within, overall)
    return disorder


def _one_to_one(values: Floats, y: Integers) -> bool:
    value_of = np.zeros(y.max() + 1)
    value_of[y] = values
    return bool((value_of[y] == values).all()) and len(np.unique(value_of)) == len(value_of)


def _recall(values: Floats, y: Integers, ordered: bool) -> float:
    """Two-fold mean recall of giving each row the usual class of its value, or of the nearest one."""
    classes, right = int(y.max()) + 1, np.zeros(len(y), dtype=bool)
    first = np.arange(len(y)) % 2 == 0
    for train in (first, ~first):
        known, codes = np.unique(values[train], return_inverse=True)
        votes = np.bincount(codes * classes + y[train], minlength=len(known) * classes).reshape(-1, classes)
        nearest = np.searchsorted((known[1:] + known[:-1]) / 2, values[~train])
        agrees = votes.argmax(axis=1)[nearest] == y[~train]
        right[~train] = agrees & (ordered | (known[nearest] == values[~train]))
    counts = np.bincount(y)
    # A class of a few rows cannot be both learned and tested.
    judged = counts >= 5
    return float((np.bincount(y, right) / counts)[judged].mean()) if judged.sum() >= 2 else 0.0
