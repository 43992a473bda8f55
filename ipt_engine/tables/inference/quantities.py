"""Decide columns of numbers and dates, whether they are stored as such or written as text."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.messages.options import Message, Option
from ipt_engine.messages.phrases import counted
from ipt_engine.numerics.arrays import Floats
from ipt_engine.reading.arff import SHORT_YEARS
from ipt_engine.reading.cells import form_parts, holds_numbers, to_days, to_numbers
from ipt_engine.reading.date_forms import (
    DateForms,
    both_orders,
    date_forms,
    is_dotted,
    numeric_date_form,
    with_century,
)
from ipt_engine.reading.notation import (
    decimal_votes,
    is_blank,
    is_number,
    unread_cells,
)
from ipt_engine.reading.options import EITHER_MARK, EITHER_ORDER
from ipt_engine.tables.inference.decisions import Conventions, Decision, Doubt, column_of, sample_rows
from ipt_engine.tables.inference.identifiers import FEWEST_ROWS, why_numeric_identifier
from ipt_engine.tables.inference.written_kinds import STRAY_SHARE, measure_form
from ipt_engine.tables.kinds import Column, Kind

_GLANCE_ROWS = 64
_CELLS_AT_ONCE = 1_000_000


def decide_block(frame: pd.DataFrame, keep: set[str]) -> list[Decision]:
    """Decide columns that are stored as numbers, all at once."""
    rows = sample_rows(len(frame))
    sample = (frame.take(rows) if len(rows) < len(frame) else frame).to_numpy(np.float64, na_value=np.nan)
    missing = _count_missing(frame) if len(rows) < len(frame) else (~np.isfinite(sample)).sum(axis=0).tolist()
    glance = sample[:: max(1, len(sample) // _GLANCE_ROWS)]
    glance = np.sort(np.where(np.isfinite(glance), glance, np.nan), axis=0)
    varied = glance[0] < np.fmax.reduce(glance)
    repetitive = (glance[1:] == glance[:-1]).sum(axis=0) > len(glance) / 2
    # Most columns show at a glance that they vary and are neither identifiers nor dates.
    plain = varied & ((glance > np.floor(glance)).any(axis=0) | repetitive)
    decisions = []
    for position, name in enumerate(frame.columns.tolist()):
        decision = Decision(Column(name, Kind.NUMERIC, missing[position], "numbers", used=True))
        if not plain[position]:
            column, values = decision.column, sample[:, position]
            if _left_out(column, values, len(frame), name in keep):
                whole = values if len(rows) == len(frame) else to_numbers(frame.iloc[:, position])
                column = _left_out(column, whole, len(frame), name in keep) or column
            decision = Decision(column, _date_hint(name, values))
        decisions.append(decision)
    return decisions


def _count_missing(frame: pd.DataFrame) -> list[int]:
    width = max(1, _CELLS_AT_ONCE // len(frame))
    counts: list[int] = []
    for start in range(0, frame.shape[1], width):
        part = frame.iloc[:, start : start + width]
        finite = np.isfinite(part.to_numpy(np.float64, na_value=np.nan))
        counts += [0] * part.shape[1] if finite.all() else (len(frame) - finite.sum(axis=0)).tolist()
    return counts


def _left_out(column: Column, values: Floats, rows: int, keep: bool) -> Column | None:
    """The column as empty, constant or an identifier, if `values` say that it is one."""
    if column.missing == rows:
        return column_of(column.name, Kind.EMPTY, rows)
    if keep:
        return None
    # One value beside missing ones is not constant: being missing may tell the classes apart.
    if not column.missing and values.min() == values.max():
        return column_of(column.name, Kind.CONSTANT, 0)
    if column.kind is Kind.NUMERIC and (why := why_numeric_identifier(column.name, values, rows)):
        return column_of(column.name, Kind.IDENTIFIER, column.missing, why)
    return None


def _date_hint(name: str, values: Floats) -> str:
    if len(values) < FEWEST_ROWS or not (form := numeric_date_form(values)):
        return ""
    hint = "Column {!r} is read as numbers, but may hold dates ({}). If so, use {}."
    return Message(hint, name, form, Option("kinds", "date", name))


def as_numbers(
    name: str, cells: pd.Series, counts: dict[str, int], given: Conventions, usual: Conventions, keep: bool
) -> Decision:
    """`counts` are sample texts. The user's conventions outrank the column's, and those the table's."""
    points, commas, doubtful = decimal_votes(counts)
    shows = Conventions(decimal="," if commas > points else "." if points else None)
    mark = given.otherwise(shows).otherwise(usual).decimal
    doubt = None
    if mark is None and doubtful and "," in doubtful:
        question = f"In column {name!r}, the comma of {doubtful!r} may mark thousands or decimals."
        doubt = Doubt(question, "thousands", EITHER_MARK)
    plain = all(is_number(text) or is_blank(text) for text in counts)
    timed = cells.dtype.kind == "m"
    measures = "|duration" if timed else "" if plain else measure_form(counts, insist=True)
    parts = form_parts(measures)
    reason = "numbers with a decimal comma" if mark == "," and (commas or doubtful) else "numbers"
    reason = "times, in seconds" if "duration" in parts else reason
    reason += f", in {parts['unit']}" if "unit" in parts else ""
    reason += "; a bound such as <5 counts as 5" if "bounds" in parts else ""
    reason += "; a range counts as its middle" if "ranges" in parts else ""
    form = ((mark or "") if "," in (mark, usual.decimal) else "") + measures
    column = column_of(name, Kind.NUMERIC, 0, reason, form)
    return _counted(Decision(column, doubt=doubt, shows=shows), cells, to_numbers(cells, form), keep)


def as_stored_dates(name: str, cells: pd.Series, keep: bool) -> Decision:
    """A column of timestamps, or of numbers that the user says are dates."""
    form = (numeric_date_form(to_numbers(cells), insist=True) or "") if holds_numbers(cells.dtype) else ""
    if cells.dtype.kind == "M" and name in cells.attrs.get(SHORT_YEARS, ()):
        years = [f"{year % 100:02.0f}" for year in cells.dt.year.dropna().unique()]
        form = with_century(name, years, "%y").removeprefix("%y")
    column = column_of(name, Kind.DATE, 0, "dates", form)
    return _counted(Decision(column), cells, to_days(cells, form), keep)


def as_written_dates(
    name: str,
    cells: pd.Series,
    texts: list[str],
    given: Conventions,
    usual: Conventions,
    keep: bool,
    insist: bool,
) -> Decision | None:
    """None if the `texts` only look like dates, unless the user insists."""
    texts = [text for text in texts if not is_blank(text)]
    found = date_forms(texts)
    if found.either < (1 - STRAY_SHARE) * len(texts) - (len(texts) > 10) and not insist:
        return None
    if found.either > max(found.counts):
        return _as_mixed_dates(name, cells, texts, found, given.otherwise(usual), keep)
    shows = Conventions(day_first=found.day_first)
    # The option settles doubts. It cannot make a month of 31.
    day_first = shows.otherwise(given).otherwise(usual).day_first
    doubt = None
    if day_first is None and found.doubtful:
        day_first = is_dotted(found.doubtful)
        question = f"In column {name!r}, {found.doubtful!r} may start with the day or the month."
        doubt = None if day_first else Doubt(question, "the month", EITHER_ORDER)
    form = found.forms[bool(day_first)]
    return _as_dates(name, cells, texts, form, keep, doubt=doubt, shows=shows)


def _as_mixed_dates(
    name: str, cells: pd.Series, texts: list[str], found: DateForms, given: Conventions, keep: bool
) -> Decision:
    form = both_orders(texts, found, bool(given.day_first))
    if given.day_first is not None:
        form = "|".join(sorted(form.split("|"), key=lambda each: each.startswith("%d") != given.day_first))
    notice = ""
    if found.doubtful:
        day = pd.Timestamp(to_days(pd.Series([found.doubtful]), form)[0], unit="D")
        mixed = "Column {!r} mixes dates with the day and the month first. {!r} is read as {}; {} chooses."
        notice = Message(mixed, name, found.doubtful, f"{day.day} {day.month_name()}", EITHER_ORDER)
    return _as_dates(name, cells, texts, form, keep, notice=notice)


def _as_dates(name: str, cells: pd.Series, texts: list[str], form: str, keep: bool, **said: Any) -> Decision:
    reason, form = f"dates written as {form}" if form else "dates", with_century(name, texts, form)
    if until := form_parts(form).get("until"):
        reason += f", in {int(until) - 99} to {until}"
    return _counted(
        Decision(column_of(name, Kind.DATE, 0, reason, form), **said), cells, to_days(cells, form), keep
    )


def _counted(decision: Decision, cells: pd.Series, values: Floats, keep: bool) -> Decision:
    """Complete a decision from the whole column's parsed `values`."""
    column = replace(decision.column, missing=int((~np.isfinite(values)).sum()))
    decision = replace(decision, column=_left_out(column, values, len(cells), keep) or column)
    strays = cells[unread_cells(cells, values)].astype(str).value_counts()
    if strays.empty:
        return decision
    notice = Message(
        "Column {!r} has {}, such as {!r}, taken as missing. If they are levels, use {}.",
        column.name,
        counted(strays.sum(), "unreadable value"),
        strays.index[0][:40],
        Option("kinds", "categorical", column.name),
    )
    return replace(decision, notice=notice)
