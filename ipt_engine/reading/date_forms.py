"""Finding the formats in which a column writes its dates."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ipt_engine.numerics.arrays import Floats
from ipt_engine.reading.cells import (
    DAY_COUNTS,
    to_days,
)

# pandas guesses no format with a two-digit year, and misses some with AM or PM.
_UNGUESSED = ("%d/%m/%Y", "%d/%m/%y", "%d.%m.%y", "%d-%m-%y", "%d-%b-%y", "%d %b %y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_MOST_DATE_FORMATS = 4
_BIRTH = re.compile(r"birth|born|dob|geb|naiss|nacim|naroz", re.IGNORECASE)
_DEADLINE = re.compile(r"expir|matur|due|until|deadline|(?<![a-z])end", re.IGNORECASE)
# In days since 1970.
_YEAR_2000, _YEAR_2040, _YEAR_2200 = 10_957, 25_567, 84_006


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
    latest = now + (0 if birth else 60 if deadline else 35)
    while last > latest or (not deadline and last - 100 + gap > now + 1):
        last -= 100
    until = last + gap // 2
    return f"{form}|until={max(last, min(until, now + 5)) if birth else until}"


def is_dotted(text: str) -> bool:
    """Nobody writes the month first with dots."""
    return "." in text[:3]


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
