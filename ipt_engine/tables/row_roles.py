"""The user's groups, order and splits, for a table's labelled rows."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.messages.errors import InputError
from ipt_engine.numerics.arrays import Integers
from ipt_engine.reading.cells import to_levels
from ipt_engine.reading.names import find_column
from ipt_engine.tables.kinds import Kind
from ipt_engine.tables.table import Table
from ipt_engine.tables.typed_columns import TypedColumns


def order_of_rows(table: Table, name: str) -> Integers:
    """Each row's rank by the column's numbers or dates, never by their spelling."""
    name = _column(table, name, "order by")
    column = next(each for each in table.columns if each.name == name)
    known = column.kind in (Kind.NUMERIC, Kind.DATE)
    for kind in [column.kind] if known else [Kind.NUMERIC, Kind.DATE]:
        typed = TypedColumns({name: kind}, {name: column.form} if known else None)
        # A kind that does not fit is only a wrong guess, and the next is tried.
        with warnings.catch_warnings(action="ignore"), suppress(ValueError):
            values = typed.transform(table.raw)[name]
            if values.notna().any():
                break
    else:
        raise InputError(f"The column to order by must hold numbers or dates, and {name!r} holds neither.")
    ranks, distinct = pd.factorize(values, sort=True)
    if ranks.min() < 0 or len(distinct) < 3:
        raise InputError("The column to order by must have no gaps and at least three different values.")
    return np.asarray(ranks)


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
    from sklearn.model_selection import PredefinedSplit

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
