"""How numbers and dates are written in a column of text."""

import math
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ipt_engine.numerics.arrays import Floats, Mask
from ipt_engine.reading.cells import DAY_COUNTS, cell_text, distinct_cells, parse_number, to_days, to_numbers

# These mean "missing" among numbers or dates, but may be a level among words.
BLANKS = re.compile(
    r"[-–—.*/_?]+|none|nil|nat|missing|unknown|n\.?[ad]\.?|#[a-z/0]+[!?]|not available",
    re.IGNORECASE,
)
_DATE_LIKE = re.compile(
    r"(?:[a-z]{3,9},? )?"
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
# In days since 1970.
_YEAR_2000, _YEAR_2040, _YEAR_2200 = 10_957, 25_567, 84_006


def is_blank(text: object) -> bool:
    """Whether the text, among numbers or dates, only marks a gap."""
    return (plain := cell_text(text)) is None or BLANKS.fullmatch(plain) is not None


def is_number(text: str) -> bool:
    return not (math.isnan(parse_number(text, ".")) and math.isnan(parse_number(text, ",")))


def is_date(text: str) -> bool:
    return _DATE_LIKE.match(text) is not None


def decimal_votes(texts: Iterable[str]) -> tuple[int, int, str | None]:
    """How many texts need a decimal point, how many a comma, and one that reads both ways, like 1,234."""
    points, commas, doubtful = 0, 0, None
    for text in texts:
        if "." in text or "," in text:
            by_point, by_comma = (not math.isnan(parse_number(text, mark)) for mark in ".,")
            points += by_point and not by_comma
            commas += by_comma and not by_point
            if by_point and by_comma:
                doubtful = doubtful or text
            if points + commas >= _ENOUGH_VOTES:
                break
    return points, commas, doubtful


@dataclass(frozen=True)
class DateForms:
    """The formats of some texts with the month first and with the day first, and how many each reads.

    `doubtful` is a text that reads differently in the two, where both read as many.
    """

    forms: tuple[str, str]
    counts: tuple[int, int]
    doubtful: str | None

    @property
    def day_first(self) -> bool | None:
        return None if self.counts[0] == self.counts[1] else self.counts[1] > self.counts[0]


def date_forms(texts: Sequence[str]) -> DateForms:
    (month_form, by_month), (day_form, by_day) = (_date_form(texts, order) for order in (False, True))
    counts = int(np.isfinite(by_month).sum()), int(np.isfinite(by_day).sum())
    differing = np.flatnonzero((np.abs(by_month - by_day) > 0) & (counts[0] == counts[1]))
    return DateForms((month_form, day_form), counts, texts[int(differing[0])] if len(differing) else None)


def is_dotted(text: str) -> bool:
    """Nobody writes the month first with dots."""
    return "." in text[:3]


def days_in_any_form(name: str, column: pd.Series, form: str) -> Floats:
    """`to_days`, for rows that may write their dates otherwise than the training table did.

    Their own evidence then decides whether the day comes first, and failing that `form`.
    """
    days = np.array(to_days(column, form))
    if not (unread := unread_cells(column, days)).any():
        return days
    foreign = unread.sum() > _FOREIGN_SHARE * (unread.sum() + np.isfinite(days).sum())
    cells = distinct_cells(column if foreign else column[unread])[1]
    texts = [text for cell in cells[:: 1 + len(cells) // 2000] if is_date(text := cell_text(cell) or "")]
    if counted := numeric_date_form(to_numbers(column[unread])):
        days[unread] = to_days(column[unread], counted)
    elif texts:
        found, known = date_forms(texts), re.search(r"(?:^|\|)%([dm])", form)
        day_first = found.day_first
        if found.doubtful and (known or is_dotted(found.doubtful)):
            day_first = is_dotted(found.doubtful) or bool(known and known[1] == "d")
        elif found.doubtful and foreign:
            raise ValueError(
                f"In column {name!r}, {found.doubtful!r} may start with the day or the month. "
                "Write the dates as the training table did, or as 2024-01-31."
            )
        elif found.doubtful:
            return days
        own = to_days(column, found.forms[bool(day_first)])
        whole = foreign and np.isfinite(own).sum() > np.isfinite(days).sum()
        return np.where(np.isfinite(own) & (whole | unread), own, days)
    return days


def unread_cells(column: pd.Series, values: Floats) -> Mask:
    """The cells that hold something, and yet have no value."""
    unread = np.isnan(values)
    if unread.any():
        codes, cells = distinct_cells(column[unread])
        unread[unread.copy()] = np.array([*(not is_blank(cell) for cell in cells), False])[codes]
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
        short = (date + time for date in _UNGUESSED for time in _TIMES)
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
