"""Signs that rows are in time or in groups, where random splits would flatter every score."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ipt_engine.messages.options import Message, Option
from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.numerics.sampling import some_rows
from ipt_engine.reading.cells import distinct_cells, holds_numbers
from ipt_engine.tables.inference.identifiers import name_words, named_as_identifier
from ipt_engine.tables.kinds import Column, Kind
from ipt_engine.tables.table import Table
from ipt_engine.tables.target import target_matrix
from ipt_engine.tables.typed_columns import TypedColumns

_TIME_WORDS = frozenset({"date", "datetime", "time", "timestamp", "year", "period"})
_ORDER_ROWS, _FEWEST_MOMENTS, _MOST_CLOCKS = 300, 8, 6
# Of a million rows in groups of five, this sample still holds 200 pairs from one group.
_GROUP_ROWS = 10_000
_MOST_COLUMNS, _MOST_PAIRS = 50, 500
_FEWEST_GROUPS, _FEWEST_PAIRS = 80, 50
# Where one value has a greater share of the rows than this, the column is an ordinary category.
_LARGEST_GROUP = 0.05
# The correlation of the target between two rows of a group: with another sign of groups, and alone.
_ALIKE, _NEARLY_EQUAL = 0.25, 0.85
_FIXED_COLUMNS, _FIXED_PAIRS = 3, 200


def split_hints(table: Table) -> Iterator[Message]:
    """At most one remark on an order and one on groups, each with the option that respects it."""
    columns = [column for column in table.columns if column.name != table.schema.target]
    if name := _order(table, columns):
        said = "The rows are in order of {!r}. If the model will predict later rows, judge it so with {}."
        yield Message(said, name, Option("order_by", name))
    if name := _groups(table, columns):
        said = (
            "Rows that share a value of {!r} are alike, also in the target. "
            "If the model will meet new values of it, keep such rows together with {}."
        )
        yield Message(said, name, Option("groups", name))


def _order(table: Table, columns: list[Column]) -> str | None:
    """The date that the rows follow most closely, forwards or backwards, if they follow any."""
    timed = [column for column in columns if column.kind is Kind.DATE]
    timed += [
        column
        for column in columns[:_MOST_COLUMNS]
        if column.kind is Kind.NUMERIC and not _TIME_WORDS.isdisjoint(name_words(column.name))
    ]
    rows, lapses = some_rows(len(table), _ORDER_ROWS), {}
    for column in timed[:_MOST_CLOCKS]:
        name = column.name
        reader = TypedColumns({name: column.kind.value}, {name: column.form})
        values = reader.transform(table.raw[[name]].take(rows))[name].dropna().to_numpy()
        steps = np.diff(values)
        if len(values) >= 0.9 * len(rows) and (moves := np.count_nonzero(steps)) >= _FEWEST_MOMENTS:
            # Between a year and a date that both run in order, the finer wins.
            lapses[name] = min((steps < 0).sum(), (steps > 0).sum()) / moves, -moves
    return min((name for name in lapses if lapses[name][0] < 0.02), key=lapses.__getitem__, default=None)


def _groups(table: Table, columns: list[Column]) -> str | None:
    """A column whose rows agree in the target, and that is named as an identifier or fixes other columns."""
    if len(table) < _FEWEST_GROUPS + _FEWEST_PAIRS:
        return None
    columns = sorted(columns, key=lambda column: column.kind is Kind.NUMERIC)[:_MOST_COLUMNS]
    frame = table.raw
    if not (candidates := [column for column in columns if _could_name_groups(frame[column.name])]):
        return None
    # Neighbours in a sorted file are alike anyway, so pairs are drawn in a shuffled order.
    rows = np.random.default_rng(0).choice(len(table), min(len(table), _GROUP_ROWS), replace=False)
    Y, scores = target_matrix(table.y[rows]), {}
    for column in candidates:
        pairs = _pairs(distinct_cells(frame[column.name].take(rows))[0])
        if not len(pairs) or (likeness := _likeness(Y, pairs)) < _ALIKE:
            continue
        fixed = sum(_is_fixed(frame[other.name], rows[pairs]) for other in columns if other is not column)
        named = named_as_identifier(column.name)
        # An amount that decides the target makes rows alike too, so a bare number needs the other signs.
        telling = likeness > _NEARLY_EQUAL and column.kind is not Kind.NUMERIC
        if named or telling or fixed >= _FIXED_COLUMNS:
            scores[column.name] = (named, fixed, pairs.shape[1])
    return max(scores, key=scores.__getitem__, default=None)


def _could_name_groups(cells: pd.Series) -> bool:
    """A glance clears most columns: those with fractions, or with few values."""
    glance = np.asarray(cells.array[:: 1 + len(cells) // 200])
    if glance.dtype.kind == "f" and (glance > np.floor(glance)).any():
        return False
    return (
        len(set(glance.tolist() if holds_numbers(glance.dtype) else map(str, glance))) >= _FEWEST_GROUPS / 2
    )


def _pairs(codes: Integers) -> Integers:
    """Two rows from each group that has two, as two rows of positions. Empty unless groups are many."""
    known = np.flatnonzero(codes >= 0)
    sizes = np.bincount(codes[known], minlength=1)
    many = len(sizes) >= _FEWEST_GROUPS and (sizes > 1).sum() >= _FEWEST_PAIRS
    if not many or len(known) < 0.9 * len(codes) or sizes.max() > _LARGEST_GROUP * len(codes):
        return np.empty(0, dtype=int)
    starts = (sizes.cumsum() - sizes)[sizes > 1][:_MOST_PAIRS]
    return np.asarray(known[np.argsort(codes[known], kind="stable")][[starts, starts + 1]])


def _likeness(Y: Floats, pairs: Integers) -> float:
    """The pairs' correlation, or 0 where chance could give it."""
    first, second = Y[pairs[0]], Y[pairs[1]]
    spread = (first.var(axis=0) + second.var(axis=0)).sum()
    likeness = 1 - ((first - second) ** 2).mean(axis=0).sum() / spread if spread else 0
    return float(likeness) if likeness > 3.5 / np.sqrt(pairs.shape[1]) else 0


def _is_fixed(cells: pd.Series, pairs: Integers) -> bool:
    """Whether a column is the same within pairs, though it often differs between them."""
    first, second = distinct_cells(cells.take(pairs[:, :_FIXED_PAIRS].ravel()))[0].reshape(2, -1)
    return bool((first == second).mean() > 0.97 and (first == np.roll(second, 1)).mean() < 0.7)
