"""A frame and its labels to a table: every column decided, and what the user should hear about it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ipt_engine.messages.errors import InputError
from ipt_engine.messages.options import Message, Option
from ipt_engine.messages.phrases import listed
from ipt_engine.numerics.arrays import Matrix
from ipt_engine.reading.cells import to_numbers
from ipt_engine.reading.names import clean_names, find_column
from ipt_engine.reading.options import Limits, Reading
from ipt_engine.tables.appearance import appearance_of, name_style
from ipt_engine.tables.inference.columns import decide_all
from ipt_engine.tables.inference.decisions import Conventions, Decision
from ipt_engine.tables.inference.identifiers import SHUFFLED_ROW_NUMBERS, differs_by_class
from ipt_engine.tables.kinds import RECODED_TARGET, Column, Kind
from ipt_engine.tables.leaks import find_leaks
from ipt_engine.tables.options import ReadOptions
from ipt_engine.tables.schema import Schema
from ipt_engine.tables.table import Table
from ipt_engine.tables.target import Task
from ipt_engine.tables.target_column import check_target, read_target
from ipt_engine.tables.typed_columns import as_frame

_NAMES_SHOWN = 5
_UNVARYING = (Kind.CONSTANT, Kind.EMPTY)


def make_table(
    X: Matrix,
    y: Any,
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    *,
    any_target: bool = False,
) -> Table:
    """A table from a DataFrame (pandas or polars), an array or a list of rows, and one label per row.

    Labels go with rows by position, not by index. `any_target` lifts the checks on the target.
    """
    try:
        frame = as_frame(X)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be a table of rows and columns, not this {type(X).__name__}.") from error
    labels = _as_labels(y)
    if len(labels) != len(frame):
        raise InputError(f"X has {len(frame):,} rows but y has {len(labels):,} labels.")
    names = clean_names([*frame.columns.tolist(), labels.name if isinstance(labels.name, str) else "target"])
    plain = isinstance(X, pd.DataFrame | np.ndarray | list)
    style = name_style(frame.columns.tolist(), names[:-1]) if plain else "irregular"
    frame = frame.set_axis(names[:-1], axis=1).reset_index(drop=True)
    labels = labels.rename(names[-1])
    return with_appearance(
        assemble(frame, labels, options or ReadOptions(), limits or Limits(), any_target), names=style
    )


def with_appearance(table: Table, **changes: Any) -> Table:
    """The table with these fields of its appearance changed."""
    seen = table.schema.appearance
    return replace(table, schema=replace(table.schema, appearance=seen and replace(seen, **changes)))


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
    kinds, keep, ignore, inherited, group = _overrides(options, names, target)
    given = Conventions(options.decimal, options.day_first)
    usual = Conventions(reading.decimal if reading else None)
    task = _asked_task(options, kinds.pop(target, None), labels)
    likely = options.likely_task or (options.earlier.task if options.earlier else None)
    read = read_target(labels, task or likely, reading is not None, given, usual)
    labelled, target_column = read.labelled, read.decision.column
    if not any_target:
        check_target(target, read.target, limits, insisted=bool(task or options.earlier))

    decisions = decide_all(frame, given, usual, keep, kinds)
    columns = {decision.column.name: decision.column for decision in decisions}
    for name, column in columns.items():
        if column.reason == SHUFFLED_ROW_NUMBERS and differs_by_class(
            to_numbers(frame[name])[labelled], read.target.strata
        ):
            columns[name] = replace(column, kind=Kind.NUMERIC, reason="ranks that differ by class", used=True)
    for name in ignore - {target}:
        columns[name] = replace(columns[name], used=False, reason="not a feature, as asked")
    remarks = _remarks(
        [read.decision, *(d for d in decisions if columns[d.column.name].used)], from_file=reading is not None
    )

    whole = frame
    if len(labelled) < len(frame):
        frame = frame.take(labelled).reset_index(drop=True)
    candidates = [column for column in columns.values() if column.used]
    recoded, telling = find_leaks(frame, read.target, candidates)
    for name in set(recoded) - keep:
        columns[name] = replace(columns[name], used=False, reason=RECODED_TARGET)
    left_out = [c.name for c in columns.values() if c.kind is Kind.IDENTIFIER and c.name not in ignore]
    said = [*_column_notices(left_out, recoded, telling, keep), *notices, *read.notices, *remarks]

    if again := [name for name in inherited if columns[name].kind.usable]:
        said.insert(0, _left_out("Left out, as before", again))
    used = [column for column in columns.values() if column.used]
    if not used and not any_target:
        raise _nothing_usable(list(columns.values()))
    forms = _forms([*used, target_column], usual)
    schema = Schema(
        features=tuple((column.name, column.kind) for column in used),
        target=target,
        names=tuple(names),
        identifiers=tuple(column.name for column in columns.values() if column.kind is Kind.IDENTIFIER),
        forms=forms,
        reading=reading,
        target_position=target_position,
        group=group,
        task=read.target.task,
        unvarying=tuple(
            n for n, c in columns.items() if c.kind in _UNVARYING and n not in ignore | kinds.keys()
        ),
        summary_levels=tuple(sorted({level for d in decisions for level in d.summary_levels})),
        appearance=appearance_of(whole, [*columns.values(), target_column], dict(forms), labels, read.target),
    )
    ordered = list(columns.values())
    ordered.insert(len(ordered) if target_position is None else target_position, target_column)
    kept = (*(name for name in recoded if name in keep), *telling)
    return Table(frame, read.target, labelled, schema, tuple(ordered), tuple(said), kept)


def _asked_task(options: ReadOptions, kind: Kind | None, labels: pd.Series) -> Task | None:
    if options.task:
        return Task(options.task)
    if kind is not None:
        return Task.REGRESSION if kind is Kind.NUMERIC else Task.CLASSIFICATION
    declared = isinstance(labels.dtype, pd.CategoricalDtype) and options.likely_task is not Task.REGRESSION
    return Task.CLASSIFICATION if declared else None


def for_task(table: Table, task: Task, insisted: bool) -> Table:
    """The table with its target read for `task`, where it was read for the other."""
    if table.target.task is task:
        return table
    name, cells = table.schema.target, pd.Series(table.target.labels, name=table.schema.target)
    read = read_target(cells, task, from_file=True)
    check_target(name, read.target, Limits(), insisted)
    column = replace(read.decision.column, missing=table.unlabelled + len(table) - len(read.labelled))
    if seen := table.schema.appearance:
        # The cells are gone by now, so only numbers that stay as they were count as plain.
        kept = seen.labels != "text" and (read.target.is_quantity or read.target.labels.dtype.kind == "i")
        irregular = list(seen.traits.get("irregular", ()))
        if not kept:
            irregular.append(name)
        labels = "number" if read.target.is_quantity else "whole"
        table = with_appearance(table, labels=labels, traits=seen.traits | {"irregular": irregular})
    return replace(
        table.take(read.labelled),
        target=read.target,
        schema=replace(table.schema, task=task),
        columns=tuple(column if each.name == name else each for each in table.columns),
        notices=(*table.notices, *read.notices),
    )


class _Overrides(NamedTuple):
    """The options that name columns, under the table's own names. `inherited` are ignored as before."""

    kinds: dict[str, Kind]
    keep: set[str]
    ignore: set[str]
    inherited: list[str]
    group: str | None


def _overrides(options: ReadOptions, names: list[str], target: str) -> _Overrides:
    known, earlier = [*names, target], options.earlier or Schema(())
    kinds = {find_column(name, known): Kind(kind) for name, kind in options.kinds.items()}
    keep, ignore = ({find_column(name, known) for name in given} for given in (options.keep, options.ignore))
    grouping = earlier.group if options.group is None else options.group
    group = find_column(grouping, known, "group column") if grouping else None
    if group == target:
        raise InputError(f"The group column is the target, {target!r}. Choose another.")
    ignore |= {group} if group else set()
    undecided = set(earlier.names).intersection(names) - kinds.keys() - keep - ignore - set(earlier.unvarying)
    carried = {name: kind for name, kind in earlier.features if name in undecided}
    inherited = [name for name in names if name in undecided and name not in carried]
    return _Overrides(kinds | carried, keep | set(carried), ignore | set(inherited), inherited, group)


def _remarks(decisions: list[Decision], from_file: bool) -> list[str]:
    """A file's doubts stop the reading. A caller with a DataFrame may have no option to pass, and is told."""
    remarks = []
    for decision in decisions:
        if doubt := decision.doubt:
            if from_file:
                raise InputError(Message("{} Say which with {}.", doubt.question, doubt.remedy))
            remarks.append(f"{doubt.question} Assumed {doubt.assumed}; otherwise convert the column first.")
        remarks += [decision.notice] if decision.notice else []
    if len(remarks) > _NAMES_SHOWN + 1:
        return [
            *remarks[:_NAMES_SHOWN],
            f"There are such remarks on {len(remarks) - _NAMES_SHOWN:,} more columns.",
        ]
    return remarks


def _forms(used: list[Column], usual: Conventions) -> tuple[tuple[str, str], ...]:
    """A column that the parser could read here may reach a pipeline as text from the next file."""
    mark = "," if usual.decimal == "," else ""
    forms = ((c.name, c.form or (mark if c.kind is Kind.NUMERIC else "")) for c in used)
    return tuple((name, form) for name, form in forms if form)


def _column_notices(
    identifiers: list[str], recoded: list[str], telling: list[str], keep: set[str]
) -> list[str]:
    notices: list[str] = []
    if dropped := [name for name in recoded if name not in keep]:
        notices.append(_left_out("Left out as just the target recoded", dropped))
    if telling := [*(name for name in recoded if name in keep), *telling]:
        warning = (
            "Kept, but predicts the target almost perfectly on its own: {}. "
            "If that is not known at prediction time, leave it out with {}."
        )
        notices.append(Message(warning, listed(telling), Option("ignore", column=telling[0])))
    if identifiers:
        notices.append(_left_out("Left out as an identifier", identifiers))
    return notices


def _left_out(why: str, names: list[str]) -> Message:
    return Message("{}: {}. {} restores a column.", why, listed(names), Option("keep", column=names[0]))


def _nothing_usable(columns: list[Column]) -> InputError:
    if not columns:
        return InputError("The table has no column besides the target.")
    reasons = "; ".join(f"{column.name!r}: {column.reason}" for column in columns[:_NAMES_SHOWN])
    refusal = "No column can be used as a feature ({}). {} restores a column."
    return InputError(Message(refusal, reasons, Option("keep", column=columns[0].name)))
