"""Find the columns that give the target away."""

import math

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.numerics.sampling import some_rows
from ipt_engine.reading.cells import holds_numbers
from ipt_engine.tables.kinds import CATEGORIES, Column, Kind
from ipt_engine.tables.target import Target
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
_FEWEST_NUMBERS = 20
_GAP = 1e31


def find_leaks(frame: pd.DataFrame, target: Target, columns: list[Column]) -> tuple[list[str], list[str]]:
    """The columns that are just the target recoded, and those that predict it almost perfectly alone."""
    columns = [column for column in columns if column.kind is not Kind.TEXT]
    if not target.is_quantity:
        return _leaks_of_classes(frame, target.y, columns)
    recoded, telling = _leaks_of_a_quantity(
        frame, target.y, [each for each in columns if each.kind is Kind.NUMERIC]
    )
    if len(np.unique(target.y[:: 1 + len(target) // _CHECK_ROWS])) <= _MOST_CLASSES:
        levels = [column for column in columns if column.kind in CATEGORIES]
        spelled_out = _leaks_of_classes(frame, pd.factorize(target.y)[0], levels)
        recoded, telling = recoded + spelled_out[0], telling + spelled_out[1]
    # With no other column, the user means to learn one unit from the other.
    return (recoded, telling) if len(recoded) < len(columns) else ([], recoded)


def _leaks_of_a_quantity(
    frame: pd.DataFrame, y: Floats, columns: list[Column]
) -> tuple[list[str], list[str]]:
    recoded: list[str] = []
    telling: list[str] = []
    if not columns or len(y) < _FEWEST_NUMBERS:
        return recoded, telling
    rows = some_rows(len(y), _SCREEN_ROWS)
    screened = _as_numbers(frame.take(rows), columns)
    known = screened < _GAP
    # How far a column's rank jumps from row to row along the sorted target: a third of its range by chance.
    ranks = np.where(known, rankdata(screened, axis=0), np.nan)[np.argsort(y[rows], kind="stable")]
    jumps = np.nansum(np.abs(np.diff(pd.DataFrame(ranks).ffill().to_numpy(), axis=0)), axis=0)
    roughness = np.where(jumps > 0, jumps / np.maximum(known.sum(axis=0), 1) ** 2, np.inf)
    suspects = [
        columns[place] for place in np.sort(np.argsort(roughness)[:_MOST_CHECKED]) if roughness[place] < 0.12
    ]
    if not suspects:
        return recoded, telling
    rows = some_rows(len(y), _CHECK_ROWS)
    for column, values in zip(suspects, _as_numbers(frame.take(rows), suspects).T, strict=True):
        x, target = values[values < _GAP], y[rows][values < _GAP]
        if len(x) < max(_FEWEST_NUMBERS, len(rows) / 10) or not np.ptp(x) or not np.ptp(target):
            continue
        if _in_other_units(x, target):
            recoded.append(column.name)
        elif np.corrcoef(rankdata(x), rankdata(target))[0, 1] ** 2 >= 0.99:
            telling.append(column.name)
    return recoded, telling


def _in_other_units(x: Floats, y: Floats) -> bool:
    """Whether one is a straight line of the other or of its logarithm, but for rounding."""
    pairs = [(x, y), *((np.log(first), second) for first, second in ((x, y), (y, x)) if first.min() > 0)]
    for first, second in pairs:
        slope, intercept = np.polyfit(first - first.mean(), second, 1)
        errors = second - intercept - slope * (first - first.mean())
        rounding = abs(slope) * _last_digit(first) + _last_digit(second)
        if (
            errors.std() < 0.05 * second.std()
            and np.abs(errors).max() <= 0.6 * rounding + 1e-5 * second.std()
        ):
            return True
    return False


def _last_digit(values: Floats) -> float:
    """The largest power of ten of which all the values are multiples, or 0."""
    units = 10.0 ** np.arange(6, -7, -1)
    whole = (np.abs(values / units[:, None] - np.round(values / units[:, None])) < 1e-4).all(axis=1)
    return float(units[whole & (units <= np.ptp(values))].max(initial=0))


def _leaks_of_classes(frame: pd.DataFrame, y: Integers, columns: list[Column]) -> tuple[list[str], list[str]]:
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
    values[np.isnan(values)] = _GAP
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
