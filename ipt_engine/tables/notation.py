"""How numbers and dates are written in a column of text."""

import math
import re
import warnings
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ipt_engine.arrays import Floats
from ipt_engine.tables.typed import DAY_COUNTS, parse_number, to_days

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
# In days since 1970.
_YEAR_2000, _YEAR_2040, _YEAR_2200 = 10_957, 25_567, 84_006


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


def date_form(texts: Sequence[str], day_first: bool) -> tuple[str, Floats]:
    """The formats that read the most `texts` with day and month in the given order, and the days read."""
    column = pd.Series(texts, dtype="str")
    formats = ["ISO8601"]
    days = to_days(column)
    for _ in range(_MOST_DATE_FORMATS):
        unread = np.flatnonzero(np.isnan(days))
        guesses = (_guess_format(texts[row], day_first) for row in unread[:10])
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
