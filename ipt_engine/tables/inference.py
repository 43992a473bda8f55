"""Decide each column's kind on a bounded sample, looking at the whole only before leaving one out."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ipt_engine.arrays import Floats, Integers
from ipt_engine.tables import identifiers
from ipt_engine.tables.kinds import Column, Kind
from ipt_engine.tables.labels import case_matters
from ipt_engine.tables.notation import BLANKS, date_form, decimal_votes, is_date, is_number
from ipt_engine.tables.typed import (
    MISSING_MARKERS,
    TRUTH_VALUES,
    cell_text,
    distinct_cells,
    level_name,
    to_days,
    to_numbers,
)

SAMPLE_ROWS = 2_000
# A column of numbers or dates may hold this share of typing errors, which are read as missing.
_STRAY_SHARE = 0.05
# Sentences: this many words a cell, unless a few long answers repeat as those of a questionnaire do.
_TEXT_WORDS = 3
_TEXT_DISTINCT_SHARE = 0.5
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Conventions:
    """What is known of the table as a whole. None leaves the matter to each column's own cells."""

    decimal: str | None = None
    day_first: bool | None = None


@dataclass(frozen=True)
class Decision:
    """A column, with a `notice` for the user, or a `doubt` that only an option can settle."""

    column: Column
    notice: str = ""
    doubt: str = ""
    shows: Conventions = Conventions()  # noqa: RUF009


def sample_rows(rows: int) -> Integers:
    """Sorted positions, the same for every table of this length."""
    if rows <= SAMPLE_ROWS:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, SAMPLE_ROWS, replace=False))


def _column(name: str, kind: Kind, missing: int, reason: str, form: str = "") -> Column:
    return Column(name, kind, int(missing), reason, kind.usable, form)


def decide_numbers(frame: pd.DataFrame, keep: set[str]) -> list[Decision]:
    """Decide columns that already hold numbers, as one block."""
    rows = sample_rows(len(frame))
    sample = (frame.take(rows) if len(rows) < len(frame) else frame).to_numpy(np.float64, na_value=np.nan)
    missing = _count_missing(frame) if len(rows) < len(frame) else (~np.isfinite(sample)).sum(axis=0)
    head = np.where(np.isfinite(sample[:64]), sample[:64], np.nan)
    varied = np.fmin.reduce(head) < np.fmax.reduce(head)
    ordered = np.sort(head, axis=0)
    repeats = (ordered[1:] == ordered[:-1]).sum(axis=0)
    # Most columns show in their first rows that they vary and cannot be identifiers.
    plain = varied & ((head > np.floor(head)).any(axis=0) | (repeats > len(head) / 2))
    decisions = []
    for position, name in enumerate(frame.columns.tolist()):
        values, spare = sample[:, position], name in keep
        column = _column(name, Kind.NUMERIC, missing[position], "numbers")
        if not plain[position] and _left_out(column, values, len(frame), spare):
            values = to_numbers(frame.iloc[:, position])
            column = _left_out(column, values, len(frame), spare) or column
        decisions.append(Decision(column))
    return decisions


def _count_missing(frame: pd.DataFrame) -> list[int]:
    width = max(1, _CELLS_AT_ONCE // len(frame))
    counts: list[int] = []
    for start in range(0, frame.shape[1], width):
        values = frame.iloc[:, start : start + width].to_numpy(np.float64, na_value=np.nan)
        finite = np.isfinite(values)
        counts += [0] * values.shape[1] if finite.all() else (len(frame) - finite.sum(axis=0)).tolist()
    return counts


def _left_out(column: Column, values: Floats, rows: int, keep: bool) -> Column | None:
    """The column as empty, constant or an identifier, if `values` say that it is one."""
    if column.missing == rows:
        return _column(column.name, Kind.EMPTY, rows, "no values")
    if keep:
        return None
    # One value beside missing ones is not constant: being missing may tell the classes apart.
    if not column.missing and values.min() == values.max():
        return _column(column.name, Kind.CONSTANT, 0, "the same value in every row")
    if column.kind is Kind.NUMERIC and (why := identifiers.why_numeric_identifier(column.name, values, rows)):
        return _column(column.name, Kind.IDENTIFIER, column.missing, why)
    return None


def decide(name: str, cells: pd.Series, known: Conventions, keep: bool, kind: Kind | None = None) -> Decision:
    """Decide a column of any dtype. Given the user's `kind`, work out only how its cells are written."""
    sample = _present_sample(cells)
    codes, distinct = distinct_cells(sample)
    counts: dict[str, int] = {}
    for cell, count in zip(distinct, np.bincount(codes[codes >= 0]).tolist(), strict=True):
        if (text := cell_text(cell)) is not None:
            counts[text] = counts.get(text, 0) + count
    decision = None
    if kind is None and isinstance(cells.dtype, pd.CategoricalDtype):
        pass
    elif kind is Kind.NUMERIC or (
        kind is None and (cells.dtype.kind == "m" or _mostly(counts, Kind.NUMERIC))
    ):
        decision = _as_numbers(name, cells, [cell for cell in distinct if isinstance(cell, str)], known)
    elif kind is Kind.DATE or (kind is None and _mostly(counts, Kind.DATE)):
        decision = _as_dates(name, cells, counts, known, insist=kind is not None)
    if decision is None:
        missing = _count_markers(cells) if len(cells) > SAMPLE_ROWS else len(cells) - sum(counts.values())
        return Decision(_as_words(name, cells, counts, missing, keep, kind))
    column, values = decision[0].column, decision[1]
    column = replace(column, missing=int((~np.isfinite(values)).sum()))
    column = _left_out(column, values, len(cells), keep or kind is not None) or column
    return replace(decision[0], column=column, notice=_strays(column, cells, values))


def _present_sample(cells: pd.Series) -> pd.Series:
    """A sample that sees the values of a column even when nearly all of it is missing."""
    if len(cells) <= SAMPLE_ROWS:
        return cells
    sample = cells.iloc[sample_rows(len(cells))]
    if sample.count() < SAMPLE_ROWS / 2:
        present = cells.dropna()
        return present.iloc[sample_rows(len(present))]
    return sample


def _mostly(counts: dict[str, int], kind: Kind) -> bool:
    """Whether the texts are numbers, or dates, but for blanks and a few strays."""
    test = is_number if kind is Kind.NUMERIC else is_date
    allowed = _STRAY_SHARE * sum(counts.values())
    strays, fitting, blanks = 0, 0, 0
    for text, count in counts.items():
        if BLANKS.fullmatch(text):
            blanks += 1
        elif test(text):
            fitting += 1
        elif (strays := strays + count) > allowed:
            return False
    # Among a few codes, such as 1, 2 and "3+", the odd one is a level and not a typing error.
    return fitting > (10 if strays else 1 if blanks else 0)


def _as_numbers(name: str, cells: pd.Series, texts: list[str], known: Conventions) -> tuple[Decision, Floats]:
    points, commas, doubtful = decimal_votes(texts)
    shown = "," if commas > points else "." if points else None
    mark = shown or known.decimal or "."
    doubt = ""
    if doubtful and "," in doubtful and not (shown or known.decimal):
        doubt = f"In column {name!r}, the comma of {doubtful!r} may mark thousands or decimals"
        doubt += ". Say which with --decimal . or --decimal ,"
    reason = "numbers with a decimal comma" if mark == "," else "numbers"
    column = _column(name, Kind.NUMERIC, 0, reason, "," if mark == "," else "")
    return Decision(column, doubt=doubt, shows=Conventions(decimal=shown)), to_numbers(cells, mark)


def _as_dates(
    name: str, cells: pd.Series, counts: dict[str, int], known: Conventions, insist: bool
) -> tuple[Decision, Floats] | None:
    texts = [text for text in counts if not BLANKS.fullmatch(text)]
    readings = {day_first: date_form(texts, day_first) for day_first in (False, True)}
    read = {day_first: np.isfinite(days).sum() for day_first, (_, days) in readings.items()}
    if max(read.values()) < (1 - _STRAY_SHARE) * len(texts) and not insist:
        return None
    shown = None if read[True] == read[False] else bool(read[True] > read[False])
    day_first = shown if shown is not None else known.day_first
    doubt = ""
    if day_first is None:
        differing = np.flatnonzero(np.abs(readings[True][1] - readings[False][1]) > 0)
        # Nobody writes the month first with dots.
        day_first = bool(len(differing)) and "." in texts[differing[0]][:3]
        if len(differing) and not day_first:
            doubt = f"In column {name!r}, {texts[differing[0]]!r} may start with the day or the month"
            doubt += ". Say which with --day-first or --month-first"
    form = readings[day_first][0]
    column = _column(name, Kind.DATE, 0, f"dates written as {form}" if form else "dates", form)
    return Decision(column, doubt=doubt, shows=Conventions(day_first=shown)), to_days(
        cells, form or "ISO8601"
    )


def _strays(column: Column, cells: pd.Series, values: Floats) -> str:
    """A notice of the cells that were meant as values but could not be read."""
    if not column.missing:
        return ""
    unread = cells[np.isnan(values)].dropna().astype(str).value_counts()
    strays = unread.loc[
        [bool(cell_text(text)) and not BLANKS.fullmatch(text.strip()) for text in unread.index]
    ]
    if strays.empty:
        return ""
    return (
        f"Column {column.name!r} has {strays.sum():,} unreadable value(s), such as {strays.index[0][:40]!r}, "
        f"taken as missing. If they are levels, use --kind {column.name}=categorical."
    )


def _count_markers(cells: pd.Series) -> int:
    if isinstance(cells.dtype, pd.StringDtype):
        short = cells[cells.str.len() <= 12]  # room for the longest marker and some padding
        markers = short.str.strip().str.lower().isin(MISSING_MARKERS).sum()
        return int(cells.isna().sum() + markers)
    codes, distinct = distinct_cells(cells)
    return int(np.array([*(cell_text(cell) is None for cell in distinct), True])[codes].sum())


def _as_words(
    name: str, cells: pd.Series, counts: dict[str, int], missing: int, keep: bool, kind: Kind | None
) -> Column:
    cased = case_matters(set(counts))
    form = "cased" if cased else ""
    if kind is not None:
        return _column(name, kind, missing, "", form if kind is Kind.CATEGORICAL else "")
    if missing == len(cells):
        return _column(name, Kind.EMPTY, missing, "no values")
    levels = {level_name(text, cased) or "" for text in counts}
    if len(levels) == 1 and not missing and not keep:
        levels = {level_name(cell, cased) or "" for cell in distinct_cells(cells)[1]}
        if len(levels) == 1:
            return _column(name, Kind.CONSTANT, 0, "the same value in every row")
    declared = isinstance(cells.dtype, pd.CategoricalDtype)
    if not declared and levels and levels <= TRUTH_VALUES.keys():
        # "f" and "n" alone are more likely "female" and "north" than two ways to say no.
        if len(levels) == 1 or len({TRUTH_VALUES[level] for level in levels}) == 2:
            if len(levels) <= 2 or max(map(len, levels)) > 1:
                return _column(name, Kind.BOOLEAN, missing, "yes or no")
    seen, present = sum(counts.values()), len(cells) - missing
    words = sum(text.count(" ") + 1 for text in counts) / max(len(counts), 1)
    varied = len(levels) >= max(identifiers.FEWEST_ROWS, min(_TEXT_DISTINCT_SHARE * seen, 100))
    if not declared and varied and words >= _TEXT_WORDS and (len(levels) >= seen / 2 or words >= 6):
        return _column(name, Kind.TEXT, missing, f"free text of about {words:.0f} words")
    share = identifiers.needed_share(name)
    if (
        not keep
        and len(levels) >= share * seen
        and present >= max(identifiers.FEWEST_ROWS, len(cells) / 2)
        and (seen == present or len(distinct_cells(cells)[1]) >= share * present)
    ):
        return _column(name, Kind.IDENTIFIER, missing, "nearly every row has its own value")
    count = f"{len(levels):,}" if seen == present else f"at least {len(levels):,}"
    reason = f"{'declared categorical, with ' if declared else ''}{count} level{'s' * (len(levels) != 1)}"
    return _column(name, Kind.CATEGORICAL, missing, reason, form)


def decide_all(
    frame: pd.DataFrame, known: Conventions, keep: set[str], kinds: dict[str, Kind]
) -> list[Decision]:
    """Decide every column, in table order."""
    names = frame.columns.tolist()
    numeric = [
        dtype.kind in "fiu" and name not in kinds for name, dtype in zip(names, frame.dtypes, strict=True)
    ]
    block = frame if all(numeric) else frame.loc[:, numeric]
    decided = {d.column.name: d for d in decide_numbers(block, keep)} if any(numeric) else {}
    for name in names:
        if name not in decided:
            decided[name] = decide(name, frame[name], known, name in keep, kinds.get(name))
    doubtful = [name for name in names if decided[name].doubt]
    if doubtful:
        # One person wrote the whole table, so a column that shows a convention settles it for the others.
        marks = {decision.shows.decimal for decision in decided.values()} - {None}
        orders = {decision.shows.day_first for decision in decided.values()} - {None}
        known = Conventions(
            marks.pop() if len(marks) == 1 else known.decimal,
            orders.pop() if len(orders) == 1 else known.day_first,
        )
        decided |= {
            name: decide(name, frame[name], known, name in keep, kinds.get(name)) for name in doubtful
        }
    for name in kinds:
        if decided[name].column.kind is kinds[name]:
            decided[name] = replace(
                decided[name], column=replace(decided[name].column, reason="set by --kind")
            )
    return [decided[name] for name in names]
