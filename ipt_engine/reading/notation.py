"""How numbers and dates are written in a column of text."""

import math
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ipt_engine.numerics.arrays import Floats, Mask
from ipt_engine.reading.cells import (
    DAY_COUNTS,
    cell_text,
    decimal_mark,
    distinct_cells,
    form_parts,
    holds_numbers,
    parse_number,
    to_days,
    to_numbers,
)
from ipt_engine.reading.measures import BOUND, WITH_UNIT

# These mean "missing" among numbers or dates, but may be a level among words.
BLANKS = re.compile(
    r"[-–—.*/_?]+|none|nil|nat|missing|unknown|n\.?[ad]\.?|#[a-z/0]+[!?]|not available",
    re.IGNORECASE,
)
_DATE_LIKE = re.compile(
    r"(?!\d+ days?\b)(?:[a-z]{3,9},? )?"
    r"(?:\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{2,4}|\d{4}[-/.]\d\d?[-/.]\d|(?:19|20)\d\d-[01]\d$"
    r"|\d\d?[-/ ][a-z]{3,9}\.?[-/, ]+\d{2,4}|[a-z]{3,9}\.? \d\d?,? \d{4}|[a-z]{3,9}[- ]\d{4}$)",
    re.IGNORECASE,
)
# pandas guesses no format with a two-digit year, and misses some with AM or PM.
_UNGUESSED = ("%d/%m/%Y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y", "%d-%b-%y", "%d %b %y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_MOST_DATE_FORMATS = 4
_ENOUGH_VOTES = 200
# With day and month swapped, 60% of dates fail. A smaller share than this is strays, and moves no other row.
_FOREIGN_SHARE = 0.25
# So many dates seldom all fall on the first twelve days of a month, unless day and month are swapped.
_TELLING_DATES = 3
_BIRTH = re.compile(r"birth|born|dob|geb|naiss|nacim|naroz", re.IGNORECASE)
_DEADLINE = re.compile(r"expir|matur|due|until|deadline|(?<![a-z])end", re.IGNORECASE)
# The numbers that spell a date of 1973 to 2200, or from 1927 in a spreadsheet. No two ranges overlap.
_COUNTED_RANGES = {"spreadsheet days": (10_000, 109_575), "%Y%m%d": (1900_01_01, 2100_12_31)} | {
    form: (1200 * per_day, 84_006 * per_day) for form, (per_day, origin) in DAY_COUNTS.items() if not origin
}
# In days since 1970.
_YEAR_2000, _YEAR_2040, _YEAR_2200 = 10_957, 25_567, 84_006


def is_blank(text: object) -> bool:
    """Whether the text, among numbers or dates, only marks a gap."""
    return (plain := cell_text(text)) is None or BLANKS.fullmatch(plain) is not None


def is_number(text: str) -> bool:
    return not (math.isnan(parse_number(text, ".")) and math.isnan(parse_number(text, ",")))


def bare_number(text: str) -> str:
    """Without a bound before it or a unit after it."""
    text = BOUND.sub("", text.strip())
    return written[1] if (written := WITH_UNIT.fullmatch(text)) else text


def is_date(text: str) -> bool:
    return _DATE_LIKE.match(text) is not None


def decimal_votes(texts: Iterable[str]) -> tuple[int, int, str | None]:
    """How many texts need a decimal point, how many a comma, and one that reads both ways, like 1,234."""
    points, commas, doubtful = 0, 0, None
    for text in texts:
        if "." in text or "," in text:
            text = bare_number(text)
            by_point, by_comma = (not math.isnan(parse_number(text, mark)) for mark in ".,")
            points += by_point and not by_comma
            commas += by_comma and not by_point
            if by_point and by_comma:
                doubtful = doubtful or text
            if points + commas >= _ENOUGH_VOTES:
                break
    return points, commas, doubtful


def some_texts(column: pd.Series, most: int = 2000) -> list[str]:
    """Distinct cells from all over a column, of those that are text."""
    cells = distinct_cells(column.iloc[:: 1 + len(column) // (10 * most)])[1]
    return [
        text
        for cell in cells[:: 1 + len(cells) // most]
        if isinstance(cell, str) and (text := cell_text(cell))
    ]


def shown_mark(column: pd.Series) -> str | None:
    """The decimal mark that some cells of a column need, where none needs the other."""
    points, commas, _ = decimal_votes(some_texts(column)) if column.dtype.kind == "O" else (0, 0, None)
    return None if bool(points) == bool(commas) else "." if points else ","


def own_marks(columns: dict[str, pd.Series], forms: dict[str, str]) -> dict[str, str]:
    """The `forms` of columns of numbers, for rows that may show another decimal mark than the training table.

    One person wrote them all, so a column that shows a change also speaks for those that show nothing.
    """
    shown = {name: shown_mark(column) for name, column in columns.items()}
    changed = {mark for name, mark in shown.items() if mark and mark != decimal_mark(forms.get(name, ""))}
    usual = changed.pop() if len(changed) == 1 else None
    marks = {name: mark or usual for name, mark in shown.items()}
    return {name: mark + forms.get(name, "").lstrip(".,") for name, mark in marks.items() if mark}


@dataclass(frozen=True)
class DateForms:
    """The formats of some texts with the month first and with the day first, and how many each reads.

    `doubtful` is a text that reads differently in the two, and `either` counts those that one or both read.
    """

    forms: tuple[str, str]
    counts: tuple[int, int]
    doubtful: str | None
    either: int

    @property
    def day_first(self) -> bool | None:
        return None if self.counts[0] == self.counts[1] else self.counts[1] > self.counts[0]


def date_forms(texts: Sequence[str]) -> DateForms:
    (month_form, by_month), (day_form, by_day) = (_date_form(texts, order) for order in (False, True))
    counts = int(np.isfinite(by_month).sum()), int(np.isfinite(by_day).sum())
    differing = np.flatnonzero(np.abs(by_month - by_day) > 0)
    doubtful = texts[int(differing[0])] if len(differing) else None
    return DateForms(
        (month_form, day_form), counts, doubtful, int(np.isfinite(np.fmax(by_month, by_day)).sum())
    )


def both_orders(texts: Sequence[str], found: DateForms, day_first: bool) -> str:
    """The form of a column that mixes the two orders. Each layout gets the order that it shows more often."""
    column = pd.Series(texts, dtype=object)
    patterns = dict.fromkeys("|".join(found.forms[:: -1 if day_first else 1]).split("|"))
    read = {p: pd.to_datetime(column, format=p, errors="coerce", utc=True).count() for p in patterns if p}
    return "|".join(sorted(read, key=lambda pattern: (-read[pattern], not pattern.startswith("%d."))))


def with_century(name: str, texts: Sequence[str], form: str) -> str:
    """`form`, saying in which hundred years its two-digit years lie.

    They are taken to span as few years as they can, and to start in the past unless the name says otherwise.
    """
    short = "|".join(pattern for pattern in form.split("|") if "%y" in pattern)
    days = to_days(pd.Series(texts, dtype=object), short) if short else np.empty(0)
    if not len(days := days[np.isfinite(days)]):
        return form
    years = np.unique((days.astype("datetime64[D]").astype("datetime64[Y]").astype(int) + 1970) % 100)
    now = date.today().year
    gaps = np.diff(years, append=years[0] + 100)
    # Of equal gaps, that which follows the latest year of the past.
    widest = np.lexsort(((now - years) % 100, -gaps))[0]
    gap, last = int(gaps[widest]), 2100 + int(years[widest])
    birth, deadline = _BIRTH.search(name), _DEADLINE.search(name)
    while last > now + (0 if birth else 60 if deadline else 35) or (
        not deadline and last - 100 + gap > now + 1
    ):
        last -= 100
    until = last + gap // 2
    return f"{form}|until={max(last, min(until, now + 5)) if birth else until}"


def is_dotted(text: str) -> bool:
    """Nobody writes the month first with dots."""
    return "." in text[:3]


def _day_first(form: str) -> bool | None:
    known = re.search(r"(?:^|\|)%([dm])", form)
    return known[1] == "d" if known else None


def _counted_days(column: pd.Series) -> Floats | None:
    """Dates kept as numbers, each in the unit that its size shows, or None if they show none."""
    numbers = to_numbers(column)
    days = np.full(len(numbers), np.nan)
    for form, (low, high) in _COUNTED_RANGES.items():
        if (rows := (numbers >= low) & (numbers <= high)).any():
            days[rows] = to_days(pd.Series(numbers[rows]), form)
    return days if np.isfinite(days).sum() > 0.9 * np.count_nonzero(np.nan_to_num(numbers)) else None


def days_in_any_form(columns: dict[str, pd.Series], forms: dict[str, str]) -> dict[str, Floats]:
    """`to_days`, for rows that may write their dates otherwise than the training table did.

    A column's own evidence then decides whether the day comes first, then the others', and last `forms`.
    """
    first = {name: np.array(to_days(column, forms.get(name, ""))) for name, column in columns.items()}
    found = {name: _other_forms(columns[name], first[name], forms.get(name, "")) for name in columns}
    orders = {each.day_first for each, whole in found.values() if each and whole} - {None}
    shown = orders.pop() if len(orders) == 1 else None
    return {
        name: _reread(name, column, first[name], forms.get(name, ""), *found[name], shown)
        for name, column in columns.items()
    }


def _other_forms(column: pd.Series, days: Floats, form: str) -> tuple[DateForms | None, bool]:
    """The forms of the cells that `form` did not read, and whether they are those of the whole column."""
    unread = unread_cells(column, days)
    if not (strays := list(filter(is_date, some_texts(column[unread]))) if unread.any() else []):
        return None, False
    texts = list(dict.fromkeys([*strays[:100], *filter(is_date, some_texts(column))]))
    found = date_forms(texts)
    if unread.sum() > _FOREIGN_SHARE * (unread.sum() + np.isfinite(days).sum()):
        return found, True
    swapped = found.day_first not in (None, _day_first(form)) and max(found.counts) == found.either
    if swapped and (unread.sum() > 1 or len(texts) > _TELLING_DATES):
        return found, True
    return date_forms(strays), False


def _reread(
    name: str,
    column: pd.Series,
    days: Floats,
    form: str,
    found: DateForms | None,
    whole: bool,
    shown: bool | None,
) -> Floats:
    unread, known = unread_cells(column, days), _day_first(form)
    rows = np.ones(len(days), bool) if form in DAY_COUNTS else unread
    if rows.any() and column.dtype.kind != "M" and (counted := _counted_days(column[rows])) is not None:
        days[rows] = np.where(np.isnan(counted), days[rows], counted)
    if found is None and known is not None and shown == (not known) and not holds_numbers(column.dtype):
        found, whole = date_forms(some_texts(column)), True
    if found is None:
        return days
    day_first = found.day_first
    if day_first is None and found.doubtful:
        day_first = is_dotted(found.doubtful) or (known if shown is None else shown)
        if day_first is None and whole:
            raise ValueError(
                f"In column {name!r}, {found.doubtful!r} may start with the day or the month. "
                "Write the dates as the training table did, or as 2024-01-31."
            )
        if day_first is None:
            return days
    texts, until = some_texts(column), form_parts(form).get("until")
    own_form = (
        both_orders(texts, found, bool(day_first))
        if found.either > max(found.counts)
        else found.forms[bool(day_first)]
    )
    own = to_days(column, f"{own_form}|until={until}" if until else with_century(name, texts, own_form))
    return np.where(np.isfinite(own) & (whole | unread), own, days)


def unread_cells(column: pd.Series, values: Floats, form: str = "") -> Mask:
    """The cells that hold something, and yet have no value. `form` may list words that mark "gaps=a;b"."""
    unread = np.isnan(values)
    if unread.any():
        codes, cells = distinct_cells(column[unread])
        gaps = form_parts(form).get("gaps", "").split(";")
        strays = (not is_blank(cell) and str(cell_text(cell)).lower() not in gaps for cell in cells)
        unread[unread.copy()] = np.array([*strays, False])[codes]
    return unread


def _date_form(texts: Sequence[str], day_first: bool) -> tuple[str, Floats]:
    """The formats that read the most `texts` with day and month in the given order, and the days read."""
    column = pd.Series(texts, dtype="str")
    formats = ["ISO8601"]
    days = to_days(column)
    for _ in range(_MOST_DATE_FORMATS):
        unread = np.flatnonzero(np.isnan(days))
        guesses = (_guess_format(texts[row], day_first) for row in unread[:10].tolist())
        guess = next((guess for guess in guesses if guess and guess not in formats), None)
        if guess is None:
            break
        formats.append(guess)
        days[unread] = to_days(column.iloc[unread], guess)
    return "|".join(formats[1:]), days


def _guess_format(text: str, day_first: bool) -> str | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It warns when a date contradicts `dayfirst`, which we check below.
        guess: str | None = guess_datetime_format(text, dayfirst=day_first and not text[:4].isdigit())
    if guess is None:
        short = (day + time for day in _UNGUESSED for time in _TIMES)
        ordered = (form if day_first else re.sub(r"%d(.)%m", r"%m\1%d", form) for form in short)
        return next((f for f in ordered if pd.notna(pd.to_datetime(text, format=f, errors="coerce"))), None)
    contradicts = re.match(r"%m.+%d" if day_first else r"%d.+%m", guess)
    return None if contradicts else guess


def numeric_date_form(values: Floats, insist: bool = False) -> str | None:
    """How whole numbers would spell dates of this century. Insisting accepts any plausible date."""
    values = values[np.isfinite(values)]
    if not len(values) or not (insist or (values == np.floor(values)).all()):
        return None
    low, high = values.min(), values.max()
    if (
        low >= 1900_01_01
        and high <= 2100_12_31
        and (values % 100 <= 31).all()
        and (values % 1e4 < 1232).all()
    ):
        return "%Y%m%d"
    if insist and low >= 1000 and high < 2200:
        return "%Y"
    for form, (per_day, origin) in DAY_COUNTS.items():
        first, last = low / per_day + origin, high / per_day + origin
        if last <= _YEAR_2200 if insist else first >= _YEAR_2000 and last <= _YEAR_2040:
            return form
    return None
