"""Decide columns of numbers and dates, whether they are stored as such or written as text."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.messages.options import Message, Option
from ipt_engine.messages.phrases import counted
from ipt_engine.numerics.arrays import Floats
from ipt_engine.reading.arff import SHORT_YEARS
from ipt_engine.reading.cells import form_parts, holds_numbers, parse_number, to_days, to_numbers
from ipt_engine.reading.date_forms import (
    DateForms,
    both_orders,
    date_forms,
    is_dotted,
    numeric_date_form,
    with_century,
)
from ipt_engine.reading.measures import BOUND, RANGE, WITH_UNIT, duration_seconds, is_unit, unit_name
from ipt_engine.reading.notation import (
    BLANKS,
    bare_number,
    decimal_votes,
    is_blank,
    is_date,
    is_number,
    unread_cells,
)
from ipt_engine.reading.options import EITHER_MARK, EITHER_ORDER
from ipt_engine.reading.spellings import are_codes
from ipt_engine.tables.inference.decisions import Conventions, Decision, Doubt, column_of, sample_rows
from ipt_engine.tables.inference.identifiers import FEWEST_ROWS, why_numeric_identifier
from ipt_engine.tables.kinds import Column, Kind

# A column of numbers or dates may hold this share of typing errors, which are read as missing.
_STRAY_SHARE = 0.05
# Among fewer distinct values, such as 1, 2 and "3+", the odd one is a level and not a typing error.
_FEWEST_VALUES_WITH_STRAYS = 11
# Among this many distinct numbers, a few words such as "refused" mark gaps, however common they are.
_FEWEST_VALUES_WITH_WORDS, _MOST_WORDS = 30, 3
# With more ranges than this share, they are how the column is kept, and not the odd inexact entry.
_RANGES_SHARE = 0.3
_WORDS = re.compile(r"(?:[^\W\d_]|[ .'/-]){1,40}")
_DIGIT = re.compile(r"\d")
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


def written_kind(counts: dict[str, int]) -> Kind | None:
    """NUMERIC or DATE if that is what the counted texts are, but for blanks and a few strays."""
    if _nearly_all(counts, is_number):
        return None if are_codes([text for text in counts if not is_blank(text)]) else Kind.NUMERIC
    if _nearly_all(counts, is_date):
        return Kind.DATE
    return Kind.NUMERIC if measure_form(counts) else None


def _nearly_all(counts: dict[str, int], test: Callable[[str], bool]) -> bool:
    allowed, strays, fitting, blanks = _STRAY_SHARE * sum(counts.values()), 0, 0, 0
    for text, count in counts.items():
        if test(text):
            fitting += 1
        elif BLANKS.fullmatch(text):
            blanks += 1
        elif (strays := strays + count) > allowed:
            return False
    return fitting >= (_FEWEST_VALUES_WITH_STRAYS if strays else 2 if blanks else 1)


def measure_form(counts: dict[str, int], insist: bool = False) -> str:
    """The parts of a form that make the texts numbers: a unit, bounds, ranges, durations, words for gaps."""
    texts = [text for text in counts if not BLANKS.fullmatch(text)]
    digital = [text for text in texts if _DIGIT.search(text)]
    many = insist or len(digital) >= _FEWEST_VALUES_WITH_STRAYS
    if len(digital) < 2 - insist or not any(is_number(bare_number(t)) or ":" in t for t in digital[:50]):
        return ""
    if many and sum(not math.isnan(duration_seconds(t)) and ":" in t for t in digital) > len(digital) / 2:
        parts = ["duration"]
    else:
        parts = ["bounds"] * (many and any(map(BOUND.search, digital)))
        units = [u for t in digital if not is_number(t) and (u := WITH_UNIT.fullmatch(BOUND.sub("", t)))]
        # A few values such as 2D and 3D, or 1st and 2nd, are levels.
        if len(units) > _STRAY_SHARE * len(digital) and (
            many or (len(units) == len(texts) and all(u[2] for u in units))
        ):
            parts += _unit_part(units, len(digital), insist)
        parts += ["ranges"] * _has_ranges(digital, counts)
    words = {text.lower() for text in texts if _WORDS.fullmatch(text)}
    worded = sum(counts[text] for text in texts if text.lower() in words) / sum(counts.values())
    if (
        len(digital) >= _FEWEST_VALUES_WITH_WORDS
        and len(words) <= _MOST_WORDS
        and _STRAY_SHARE < worded < 0.5
    ):
        parts.append(f"gaps={';'.join(sorted(words))}")
    form, column = "|".join(["", *parts]), pd.Series(texts, dtype=object)
    unread = column[unread_cells(column, to_numbers(column, form), form)] if parts else texts
    allowed = _STRAY_SHARE * sum(counts.values()) * many
    return form if insist or sum(counts[text] for text in unread) <= allowed else ""


def _has_ranges(texts: list[str], counts: dict[str, int]) -> bool:
    """Ranges among exact amounts, and of their size. Ranges alone are levels, and 2019-05 is none."""
    exact = [parse_number(text) for text in texts if is_number(text)]
    ranges = {text: ends for text in texts if (ends := RANGE.match(text))}
    if not ranges or len(exact) < _FEWEST_VALUES_WITH_WORDS or any("," in text for text in texts):
        return False
    fitting = sum(min(exact) <= float(ends[1]) <= float(ends[2]) <= max(exact) for ends in ranges.values())
    rare = sum(counts[text] for text in ranges) < _RANGES_SHARE * sum(counts[text] for text in texts)
    return rare and fitting >= (1 - 2 * _STRAY_SHARE) * len(ranges)


def _unit_part(written: list[re.Match[str]], numbers: int, insist: bool) -> list[str]:
    """The commonest ending of the `written` ones among so many `numbers`, if it is a unit."""
    name = Counter(unit_name(each[3]) for each in written).most_common(1)[0][0]
    having = [each for each in written if unit_name(each[3]) == name]
    # Codes have no fractions. An unknown ending that some lack may matter, as in 1.5k beside 800.
    measured = insist or any(re.search(r"[.,]\d", each[1]) for each in having)
    throughout = len(having) >= (1 - _STRAY_SHARE) * numbers
    return [f"unit={name}"] * (any(is_unit(each[2], each[3]) for each in having) or (measured and throughout))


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
    reason += "; a bound such as <5 counts as 5" * ("bounds" in parts)
    reason += "; a range counts as its middle" * ("ranges" in parts)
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
    if found.either < (1 - _STRAY_SHARE) * len(texts) - (len(texts) > 10) and not insist:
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
