"""A labelled table with a decision about every column, and how one is made from data in memory."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ipt_engine.arrays import Integers, Matrix
from ipt_engine.errors import InputError, unknown
from ipt_engine.tables.inference import Conventions, decide_all
from ipt_engine.tables.kinds import Column, Kind
from ipt_engine.tables.labels import encode_labels, file_labels
from ipt_engine.tables.leaks import find_leaks
from ipt_engine.tables.options import Limits, Reading, ReadOptions
from ipt_engine.tables.schema import Schema
from ipt_engine.tables.target import check_target, describe_target
from ipt_engine.tables.typed import as_frame, clean_names

_NAMES_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Table:
    """The labelled rows of a table. `classes[y]` are their labels and `labelled` their places in the input.

    `raw` has every column but the target, as it came. `columns` describes them all, with the target.
    """

    raw: pd.DataFrame
    y: Integers
    classes: NDArray[Any]
    labelled: Integers
    schema: Schema
    columns: tuple[Column, ...]
    notices: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.y)

    @property
    def unlabelled(self) -> int:
        """How many rows of the input were left out for want of a label."""
        return next(column.missing for column in self.columns if column.name == self.schema.target)

    def take(self, rows: Any) -> Table:
        """Some rows, by positions, a mask or a slice, under the same schema and classes."""
        raw = self.raw.iloc[rows].reset_index(drop=True)
        return replace(self, raw=raw, y=self.y[rows], labelled=self.labelled[rows])

    def typed(self) -> pd.DataFrame:
        """The used columns as a pipeline's later steps see them."""
        return self.schema.transformer().transform(self.raw)


def make_table(
    X: Matrix,
    y: Any,
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    *,
    any_target: bool = False,
) -> Table:
    """A table from a DataFrame (pandas or polars), an array or a list of rows, and one label per row.

    Labels go with rows by position, not by index. `any_target` lifts the checks that classification needs.
    """
    try:
        frame = as_frame(X)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be a table of rows and columns, not this {type(X).__name__}.") from error
    labels = _as_labels(y)
    if len(labels) != len(frame):
        raise InputError(f"X has {len(frame):,} rows but y has {len(labels):,} labels.")
    names = clean_names([*frame.columns.tolist(), labels.name if isinstance(labels.name, str) else "target"])
    frame = frame.set_axis(names[:-1], axis=1).reset_index(drop=True)
    return assemble(frame, labels.rename(names[-1]), options or ReadOptions(), limits or Limits(), any_target)


def _as_labels(y: Any) -> pd.Series:
    if isinstance(y, pd.Series):
        return y
    try:
        frame = as_frame(y)
    except (TypeError, ValueError) as error:
        raise InputError(f"y must hold one label for each row, not this {type(y).__name__}.") from error
    if frame.shape[1] > 1:
        raise InputError(f"y must be one column of labels, but it has {frame.shape[1]} columns.")
    return frame.iloc[:, 0] if frame.shape[1] else pd.Series([], dtype=object)


def find_column(name: object, names: list[str], what: str = "column") -> str:
    """The column that the user means, whatever the case and spaces."""
    wanted = " ".join(str(name).split())
    matches = [wanted] if wanted in names else [n for n in names if n.casefold() == wanted.casefold()]
    if len(matches) != 1:
        raise unknown(what, name, names)
    return matches[0]


def assemble(
    frame: pd.DataFrame,
    labels: pd.Series,
    options: ReadOptions,
    limits: Limits,
    any_target: bool,
    reading: Reading | None = None,
    target_position: int | None = None,
    notices: Iterable[str] = (),
) -> Table:
    """Decide everything about a frame with clean names and a RangeIndex."""
    names, target = frame.columns.tolist(), str(labels.name)
    limits.check("rows", len(frame))
    limits.check("columns", len(names) + 1)
    if not len(frame):
        raise InputError("The table has no rows.")
    codes, classes = file_labels(labels) if reading else encode_labels(labels)
    kinds = {find_column(name, [*names, target]): Kind(kind) for name, kind in options.kinds.items()}
    keep, ignore = (
        {find_column(n, [*names, target]) for n in given} for given in (options.keep, options.ignore)
    )
    known = Conventions(reading.decimal if reading else options.decimal, options.day_first)
    target_column, target_notices = describe_target(labels, codes, classes, known, kinds.pop(target, None))
    if not any_target:
        check_target(target_column, codes, classes, limits)

    decisions = decide_all(frame, known, keep, kinds)
    columns = {decision.column.name: decision.column for decision in decisions}
    for name in ignore - {target}:
        columns[name] = replace(columns[name], used=False, reason="not a feature, as asked")
    said = [*notices, *target_notices]
    for decision in decisions:
        if columns[decision.column.name].used:
            if decision.doubt and reading:
                raise InputError(decision.doubt)
            if decision.doubt:
                said.append(f"{decision.doubt.rpartition('. ')[0]}. It was read the US way.")
            said += [decision.notice] if decision.notice else []

    labelled = np.flatnonzero(codes >= 0)
    if len(labelled) < len(frame):
        frame, codes = frame.take(labelled).reset_index(drop=True), codes[labelled]
    recoded, telling = find_leaks(frame, codes, [column for column in columns.values() if column.used])
    for name in set(recoded) - keep:
        columns[name] = replace(columns[name], used=False, reason="the target, recoded")
    left_out = [c.name for c in columns.values() if c.kind is Kind.IDENTIFIER and c.name not in ignore]
    said += _column_notices(left_out, recoded, telling, keep)

    used = [column for column in columns.values() if column.used]
    if not used and not any_target:
        raise _nothing_usable(list(columns.values()))
    schema = Schema(
        features=tuple((column.name, column.kind) for column in used),
        target=target,
        names=tuple(names),
        identifiers=tuple(column.name for column in columns.values() if column.kind is Kind.IDENTIFIER),
        forms=tuple((column.name, column.form) for column in used if column.form),
        reading=reading,
        target_position=target_position,
    )
    ordered = list(columns.values())
    ordered.insert(len(ordered) if target_position is None else target_position, target_column)
    return Table(frame, codes, classes, labelled, schema, tuple(ordered), tuple(said))


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(map(repr, names[:_NAMES_SHOWN])) + more


def _column_notices(
    identifiers: list[str], recoded: list[str], telling: list[str], keep: set[str]
) -> list[str]:
    notices = []
    if dropped := [name for name in recoded if name not in keep]:
        notices.append(
            f"Left out as just the target recoded: {_listed(dropped)}. --keep COL restores a column."
        )
    if telling := [*(name for name in recoded if name in keep), *telling]:
        notices.append(
            f"Kept, but predicts the target almost perfectly on its own: {_listed(telling)}. "
            "If that is not known at prediction time, leave it out with --ignore COL."
        )
    if identifiers:
        notices.append(f"Left out as an identifier: {_listed(identifiers)}. --keep COL restores a column.")
    return notices


def _nothing_usable(columns: list[Column]) -> InputError:
    if not columns:
        return InputError("The table has no column besides the target.")
    reasons = "; ".join(f"{column.name!r}: {column.reason}" for column in columns[:_NAMES_SHOWN])
    return InputError(f"No column can be used as a feature ({reasons}). --keep COL restores a column.")
