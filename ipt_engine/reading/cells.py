"""Raw cells as levels, texts, numbers or days, however they are written."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.reading.measures import BOUND, RANGE, WITH_UNIT, duration_seconds, unit_factor

# "None" and "-" are absent on purpose: they are ordinary levels of a category.
MISSING_MARKERS = frozenset({"", "?", "na", "n/a", "nan", "null", "<null>", "<na>", "#n/a", "\\n"})
TRUTH_VALUES = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), "true"),
    **dict.fromkeys(("false", "f", "no", "n", "0"), "false"),
}
# Dates kept as numbers: the units in a day, and the day of their zero counted from 1970.
DAY_COUNTS = {
    "spreadsheet days": (1, -25_569),
    "Unix seconds": (86_400, 0),
    "Unix milliseconds": (86_400_000, 0),
    "Unix microseconds": (86_400_000_000, 0),
    "Unix nanoseconds": (86_400_000_000_000, 0),
}
_DISTANT_YEAR = re.compile(r"(?<![\d+])(0\d|1[0-6]|2[2-9]|[3-9]\d)\d\d(?!\d)")
_PLAIN_NUMBER = re.compile(r"(-?)0*([0-9]+?)(?:\.0*|(\.[0-9]*[1-9])0*)?")


def plain_spelling(value: Any) -> str:
    """Text without stray spaces, and with accents composed whichever system wrote them."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return unicodedata.normalize("NFC", " ".join(text.replace("\0", "").split()))


def distinct_cells(column: pd.Series) -> tuple[Any, list[Any]]:
    """Each row's position among the distinct cells (-1 if missing), and those cells."""
    try:
        codes, cells = column.array.factorize()
    except TypeError, NotImplementedError:  # lists and dictionaries cannot be hashed
        codes, cells = pd.factorize(column.astype(object).map(str, na_action="ignore"))
    # Widening 0.1 from float32 would spell it 0.10000000149.
    return codes, list(np.asarray(cells)) if str(cells.dtype) == "float32" else cells.tolist()


def cell_text(cell: Any) -> str | None:
    """A cell as text without stray spaces, or None if it marks a missing value."""
    text = plain_spelling(cell)
    return None if text.lower() in MISSING_MARKERS else text


def level_name(cell: Any, keep_case: bool = False) -> str | None:
    """One spelling for each level, whichever type a reader gave it: 1, 1.0 and "01" are all "1"."""
    text = cell_text(cell)
    if text is None:
        return None
    if number := _PLAIN_NUMBER.fullmatch(text):
        return "".join(number.groups(""))
    return text if keep_case else text.lower()


def form_parts(form: str) -> dict[str, str]:
    """A column's form says how its cells are written, in parts such as ",|unit=kg"."""
    return {name: value for name, _, value in (part.partition("=") for part in form.split("|"))}


def level_names(cells: list[Any], form: str) -> list[str | None]:
    """`level_name`, as the parts of `form` amend it.

    "cased" keeps letter case, "spelled" tells 1.1 from 1.10, "digits=5" restores leading zeros, "na" makes
    that marker a level, and "boolean" gives "true" and "false".
    """
    parts = form_parts(form)
    cased = "cased" in parts
    names = [level_name(cell, cased) for cell in cells]
    if parts.keys() <= {"", "cased"}:
        return names
    for position, (cell, name) in enumerate(zip(cells, names, strict=True)):
        text = plain_spelling(cell)
        if name is None:
            names[position] = (text if cased else text.lower()) if text and text.lower() in parts else None
        elif "boolean" in parts:
            names[position] = TRUTH_VALUES.get(name, name)
        elif "spelled" in parts and _PLAIN_NUMBER.fullmatch(text):
            names[position] = text.removesuffix(".0")
        elif name.isdecimal() and re.fullmatch(r"\d\d?", parts.get("digits", "")):
            names[position] = name.zfill(int(parts["digits"]))
    return names


def to_levels(column: pd.Series, form: str = "") -> Any:
    """An object array of level names and NaN."""
    codes, cells = distinct_cells(column)
    return np.array([*(name or np.nan for name in level_names(cells, form)), np.nan], dtype=object)[codes]


def to_texts(column: pd.Series) -> Any:
    """An object array of strings, empty where missing."""
    codes, cells = distinct_cells(column)
    return np.array([*(cell_text(cell) or "" for cell in cells), ""], dtype=object)[codes]


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    currency = r"(?:[$€£¥₹]|USD|EUR|GBP|CHF|Kč)?\s*"
    whole = rf"[1-9][0-9]{{0,2}}(?:[{thousands}'’\s][0-9]{{2,3}}(?=[{thousands}]))*"
    whole += rf"(?:[{thousands}'’\s][0-9]{{3}})+|[0-9]*"
    return re.compile(
        rf"(?P<before>[-+−–(]?\s*{currency}[-−(]?)(?P<whole>{whole})(?:[{decimal}](?P<fraction>[0-9]*))?"
        rf"(?P<exponent>[eE][-+]?[0-9]+)?\s*(?P<percent>%?){currency}(?P<after>[-)]?)"
    )


_NUMBER_PATTERNS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def parse_number(cell: Any, decimal: str = ".") -> float:
    """A number as people write it ("1,234.5", "$3", "(7)", "12%"), or NaN."""
    if isinstance(cell, timedelta | np.timedelta64):
        return float(pd.Timedelta(cell).total_seconds())
    if not isinstance(cell, str) or (decimal == "." and "_" not in cell):
        try:
            return float(cell)
        except TypeError, ValueError, OverflowError:
            cell = str(cell)
    parts = _NUMBER_PATTERNS[decimal].fullmatch(unicodedata.normalize("NFKC", cell).strip())
    if not parts or not (parts["whole"] or parts["fraction"]):
        return np.nan
    whole = re.sub(r"\D", "", parts["whole"])
    value = float(f"{whole}.{parts['fraction'] or 0}{parts['exponent'] or ''}")
    negative = parts["after"] or re.search("[-−–]", parts["before"])
    return (-value if negative else value) / (100 if parts["percent"] else 1)


def holds_numbers(dtype: Any) -> bool:
    return dtype.kind in "fiub"


def decimal_mark(form: str) -> str:
    return "," if form.startswith(",") else "."


def _measure(cell: Any, mark: str, parts: dict[str, str]) -> float:
    """A cell that is no plain number with the usual `mark`."""
    text, factor = plain_spelling(cell), 1.0
    if "duration" in parts and not np.isnan(seconds := duration_seconds(text)):
        return seconds
    if "ranges" in parts and (ends := RANGE.match(text)):
        return (float(ends[1]) + float(ends[2])) / 2
    if "bounds" in parts:
        text = BOUND.sub("", text)
    if {"unit", "duration"} & parts.keys() and (written := WITH_UNIT.fullmatch(text)):
        text, factor = written[1], unit_factor(written[3], parts.get("unit", "s"))
    value = parse_number(text, mark)
    return factor * (parse_number(text, "," if mark == "." else ".") if np.isnan(value) else value)


def to_numbers(column: pd.Series, form: str = ".") -> Any:
    """A float64 array, NaN where a cell is no number. Durations are in seconds.

    `form` starts with the decimal mark that decides cells such as 1,234. Its other parts allow a "unit=kg",
    "bounds" such as <0.5, "ranges" such as 10-20 for their middles, or a "duration" written as text.
    """
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if holds_numbers(column.dtype):
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    codes, cells = distinct_cells(column)
    mark, parts = decimal_mark(form), form_parts(form)
    values = np.array([*(parse_number(cell, mark) for cell in cells), np.nan])
    for position in np.flatnonzero(np.isnan(values[:-1])):
        values[position] = _measure(cells[position], mark, parts)
    return values[codes]


def _days(moments: Any, pattern: str | None = None) -> Any:
    parsed = pd.DatetimeIndex(pd.to_datetime(moments, format=pattern, errors="coerce", utc=True, cache=False))
    days = (parsed.tz_convert(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    if pattern and parsed.unit == "ns":  # Nanoseconds reach only from 1677 to 2262.
        for row in np.flatnonzero(np.isnan(days)):
            if _DISTANT_YEAR.search(text := str(moments[row])):
                with suppress(ValueError):
                    day = datetime.strptime(text, pattern) if "%" in pattern else datetime.fromisoformat(text)
                    days[row] = day.replace(tzinfo=day.tzinfo or UTC).timestamp() / 86_400
    return days


def to_days(column: pd.Series, form: str = "") -> Any:
    """Days since 1970 in UTC. `form` is in DAY_COUNTS, or lists strptime formats.

    With "until=2030" among them, a year of two digits is 2030 at the latest. With that alone, so are
    timestamps, whose century a file's parser has only guessed.
    """
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "M":
        guessed = form.startswith("|until=")
        return _within_century(_days(column), int(form_parts(form)["until"])) if guessed else _days(column)
    if form in DAY_COUNTS:
        counted = to_numbers(column) / DAY_COUNTS[form][0] + DAY_COUNTS[form][1]
        return np.where(np.isfinite(counted), counted, to_days(column.mask(~np.isnan(counted))))
    if column.dtype == "str" and not form:
        # Arrow reads clean ISO dates ten times faster, or refuses all.
        with suppress(ValueError, ImportError):
            stamps = column.astype("timestamp[us][pyarrow]")
            return _days(stamps.to_numpy("datetime64[us]", na_value=np.datetime64("NaT", "us")))
    codes, cells = distinct_cells(column)
    texts = np.array([*cells, None], dtype=object) if column.dtype == "str" else np.full(len(cells) + 1, None)
    values, until = np.full(len(texts), np.nan), form_parts(form).get("until")
    # Cleaning is slow, so only the cells that fail as they stand get it.
    for cleaned in (False, True):
        if cleaned:
            for position in np.flatnonzero(np.isnan(values[:-1])):
                texts[position] = level_name(cells[position], keep_case=True)
        for pattern in [*(part for part in form.split("|") if "%" in part), "ISO8601"]:
            if (left := np.isnan(values) & pd.notna(texts)).any():
                values[left] = _days(texts[left], pattern)
                if until and "%y" in pattern:
                    values[left] = _within_century(values[left], int(until))
    return values[codes]


def _within_century(days: Any, last_year: int) -> Any:
    """Dates that were written with two digits for the year, moved into the hundred years to `last_year`."""
    first, end = (np.datetime64(str(year), "D").astype(int) for year in (last_year - 99, last_year + 1))
    # 1900 had no leap day, and 2000 had.
    return days + 36_525 * (days < first) - (36_525 - (days < 11_016)) * (days >= end)
