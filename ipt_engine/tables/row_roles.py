"""The user's groups, order and splits, for a table's labelled rows."""

import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
lazy from sklearn.model_selection import PredefinedSplit

from ipt_engine.messages.errors import InputError
from ipt_engine.numerics.arrays import Integers
from ipt_engine.numerics.sampling import some_rows
from ipt_engine.reading.cells import to_levels
from ipt_engine.reading.names import find_column
from ipt_engine.tables.kinds import NUMBERS, Kind
from ipt_engine.tables.table import Table

_JUDGED_ROWS = 3000


def in_time(table: Table, name: str) -> tuple[Table, Integers]:
    """The table with its order and its clocks in its schema, and each row's rank, or -1 where it has none.

    The rank goes by the column's numbers or dates, never by their spelling.
    """
    name = _column(table, name, "order by")
    column = next(each for each in table.columns if each.name == name)
    known = column.kind in NUMBERS
    for kind in [column.kind] if known else [Kind.NUMERIC, Kind.DATE]:
        schema = replace(table.schema, order_by=name, order_form=(kind.value, column.form if known else ""))
        # A kind that does not fit is only a wrong guess, and the next is tried.
        with warnings.catch_warnings(action="ignore"), suppress(ValueError):
            values = schema.order_transformer().transform(table.raw)[name]
            if values.notna().any():
                break
    else:
        raise InputError(f"The column to order by must hold numbers or dates, and {name!r} holds neither.")
    ranks, distinct = pd.factorize(values, sort=True)
    if len(distinct) < 3:
        raise InputError(
            f"The column to order by must have at least three different values, and {name!r} has fewer."
        )
    return replace(table, schema=replace(schema, clocks=_clocks(table, name, ranks))), np.asarray(ranks)


def _clocks(table: Table, name: str, ranks: Integers) -> tuple[str, ...]:
    """The order's own column, numbers that never step back as it goes on, and dates that keep pace with it.

    A measurement that merely rises, such as last week's price, does step back now and then.
    """
    rows = np.flatnonzero(ranks >= 0)
    rows = rows[some_rows(len(rows), _JUDGED_ROWS)]
    rows = rows[np.argsort(ranks[rows], kind="stable")]
    clocks, moments = [], pd.Series(ranks[rows])
    for column, cells in table.take(rows).typed().items():
        if (kind := table.schema.kinds[column]) in NUMBERS and cells.nunique() > 2:
            steps = np.diff(cells.groupby(moments).mean().dropna())
            steady = len(steps) > 1 and min((steps < 0).sum(), (steps > 0).sum()) <= 0.002 * len(steps)
            pace = abs(cells.corr(moments, method="spearman"))
            if (steady and pace > 0.9) or (kind is Kind.DATE and pace > 0.95):
                clocks.append(column)
    return tuple(dict.fromkeys([*([name] if name in table.schema.kinds else []), *clocks]))


def _column(table: Table, name: str, purpose: str) -> str:
    found = find_column(name, [column.name for column in table.columns])
    if found == table.schema.target:
        raise InputError(f"The column to {purpose} names the target, {found!r}. Choose another.")
    return found


def aligned_groups(groups: Any, table: Table, given_rows: int | None) -> Any:
    """One group for each of the table's rows, from a column's name or a group for each input row."""
    if groups is None:
        return None
    if isinstance(groups, str):
        if (name := _column(table, groups, "group by")) in table.schema.kinds:
            raise InputError(f"{name!r} is a feature. Read the table with ReadOptions(group={name!r}).")
        return to_levels(table.raw[name], "cased")
    groups = np.asarray(groups)
    if groups.shape == (len(table),) and given_rows in (None, len(table)):
        return groups
    if groups.ndim != 1 or len(groups) != (given_rows or len(groups)) or len(groups) <= table.labelled.max():
        raise InputError(f"groups must have one value for each of the {given_rows or len(table):,} rows.")
    return groups[table.labelled]


def aligned_splits(cv: Any, table: Table, given_rows: int | None) -> Any:
    """Splits that pick among all rows of a DataFrame or array, as positions among its labelled rows."""
    if cv is None or given_rows is None or given_rows == len(table):
        return cv

    splits = cv.split() if isinstance(cv, PredefinedSplit) else cv
    if hasattr(splits, "split") or not np.iterable(splits):
        return cv
    place = np.full(given_rows, -1)
    place[table.labelled] = np.arange(len(table))
    try:
        pairs = [(place[train], place[test]) for train, test in splits]
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(f"cv cannot split this table: {error}") from error
    return [(train[train >= 0], test[test >= 0]) for train, test in pairs]
