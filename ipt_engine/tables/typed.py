"""Raw cells to typed columns: the first step of every pipeline.

Exported scripts embed this module, so it imports nothing from the project.
"""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

# "None" and "-" are absent on purpose: they are ordinary levels of a category.
MISSING_MARKERS = frozenset({"", "?", "na", "n/a", "nan", "null", "<null>", "<na>", "#n/a", "\\n"})
TRUTH_VALUES = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), "true"),
    **dict.fromkeys(("false", "f", "no", "n", "0"), "false"),
}
# Trees work in float32, whose range ends near 3e38.
LARGEST_MAGNITUDE = 1e30
# Dates kept as numbers: the units in a day, and the day of their zero counted from 1970.
DAY_COUNTS = {
    "spreadsheet days": (1, -25_569),
    "Unix seconds": (86_400, 0),
    "Unix milliseconds": (86_400_000, 0),
}
_PLAIN_NUMBER = re.compile(r"(-?)0*([0-9]+?)(?:\.0*|(\.[0-9]*[1-9])0*)?")


def plain_spelling(value: Any) -> str:
    """Text without stray spaces, and with accents composed whichever system wrote them."""
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return unicodedata.normalize("NFC", " ".join(text.replace("\0", "").split()))


def clean_names(labels: Iterable[Any]) -> list[str]:
    """Distinct strings without stray spaces. A second `a` becomes `a.1`, and a blank its position."""
    names = [plain_spelling(label) or str(position) for position, label in enumerate(labels)]
    taken = set(names)
    if len(taken) < len(names):
        repeats: dict[str, int] = {}
        for position, name in enumerate(list(names)):
            while name in repeats and names[position] in taken:
                repeats[name] += 1
                names[position] = f"{name}.{repeats[name]}"
            repeats.setdefault(name, 0)
            taken.add(names[position])
    return names


def as_frame(table: Any) -> pd.DataFrame:
    """Any table as a DataFrame, sharing its memory where possible."""
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    elif hasattr(table, "toarray"):
        table = table.toarray()
    if isinstance(table, pd.DataFrame):
        return table
    if not isinstance(table, pd.Series | dict | list | tuple):
        table = np.asarray(table)
    return pd.DataFrame(table, copy=False)


def distinct_cells(column: pd.Series) -> tuple[Any, list[Any]]:
    """Each row's position among the distinct cells (-1 if missing), and those cells."""
    try:
        codes, cells = pd.factorize(column)
    except (TypeError, NotImplementedError):  # lists and dictionaries cannot be hashed
        codes, cells = pd.factorize(column.astype(object).map(str, na_action="ignore"))
    # Widening 0.1 from float32 would spell it 0.10000000149.
    return codes, list(cells.to_numpy()) if cells.dtype == np.float32 else cells.tolist()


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


def to_levels(column: pd.Series, form: str = "") -> Any:
    """An object array of level names and NaN. `form` is "cased", "boolean" or empty."""
    codes, cells = distinct_cells(column)
    names = [level_name(cell, form == "cased") for cell in cells]
    if form == "boolean":
        names = [name and TRUTH_VALUES.get(name, name) for name in names]
    return np.array([*(name or np.nan for name in names), np.nan], dtype=object)[codes]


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
    if not isinstance(cell, str) or (decimal == "." and "_" not in cell):
        try:
            return float(cell)
        except (TypeError, ValueError, OverflowError):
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


def to_numbers(column: pd.Series, decimal: str = ".") -> Any:
    """A float64 array, NaN where a cell is no number. Durations are in seconds.

    `decimal` decides cells that read both ways, such as 1,234.
    """
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if holds_numbers(column.dtype):
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    codes, cells = distinct_cells(column)
    values = np.array([*(parse_number(cell, decimal) for cell in cells), np.nan])
    for position in np.flatnonzero(np.isnan(values[:-1])):
        values[position] = parse_number(cells[position], "," if decimal == "." else ".")
    return values[codes]


def _days(moments: Any, pattern: str | None = None) -> Any:
    parsed = pd.DatetimeIndex(pd.to_datetime(moments, format=pattern, errors="coerce", utc=True, cache=False))
    return (parsed.tz_convert(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def to_days(column: pd.Series, form: str = "") -> Any:
    """Days since 1970 in UTC. `form` is in DAY_COUNTS, or lists strptime formats separated by "|"."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "M":
        return _days(column)
    if form in DAY_COUNTS:
        counted = to_numbers(column) / DAY_COUNTS[form][0] + DAY_COUNTS[form][1]
        return np.where(np.isfinite(counted), counted, to_days(column.mask(~np.isnan(counted))))
    if column.dtype == "str" and not form:
        with suppress(
            ValueError, ImportError
        ):  # Arrow reads clean ISO dates ten times faster, or refuses all.
            return _days(
                column.astype("timestamp[us][pyarrow]").to_numpy(
                    "datetime64[us]", na_value=np.datetime64("NaT", "us")
                )
            )
    codes, cells = distinct_cells(column)
    texts = np.array([*cells, None], dtype=object) if column.dtype == "str" else np.full(len(cells) + 1, None)
    values = np.full(len(texts), np.nan)
    # Cleaning is slow, so only the cells that fail as they stand get it.
    for cleaned in (False, True):
        if cleaned:
            for position in np.flatnonzero(np.isnan(values[:-1])):
                texts[position] = level_name(cells[position], keep_case=True)
        for pattern in [*filter(None, form.split("|")), "ISO8601"]:
            if (left := np.isnan(values) & pd.notna(texts)).any():
                values[left] = _days(texts[left], pattern)
    return values[codes]


def locate(labels: list[Any], wanted: list[str], names: list[str]) -> list[int]:
    """Where the `wanted` columns are among `labels`, whatever their case. `names` are all known columns."""
    if labels == wanted:
        return list(range(len(wanted)))
    exact = {label: position for position, label in enumerate(clean_names(labels))}
    folded = {label.casefold(): exact[label] for label in sorted(exact.keys() - set(names))}
    positions = [exact.get(name, folded.get(name.casefold(), -1)) for name in wanted]
    if absent := [name for name, position in zip(wanted, positions, strict=True) if position < 0]:
        more = f" and {len(absent) - 5} more" if len(absent) > 5 else ""
        raise ValueError(f"The table lacks the column {', '.join(map(repr, absent[:5]))}{more}.")
    return positions


class TableTransformer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Hands the next step a pandas table, whatever output is asked of the pipeline."""

    def set_output(self, *, transform: str | None = None) -> Any:
        return self


class TypedColumns(TableTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Pick the used columns of a raw table and give each the type of its kind. It learns nothing.

    `kinds` maps each used column to "numeric", "date", "categorical", "boolean" or "text". `forms` holds
    a column's decimal mark, its date format, or "cased" where letter case tells levels apart. `names`
    lists all columns of the training table, for input that has no names.

    >>> TypedColumns({"price": "numeric"}, {"price": ","}).fit_transform([["1.234,5"]])
        price
    0  1234.5
    """

    def __init__(
        self, kinds: dict[str, str], forms: dict[str, str] | None = None, names: list[str] | None = None
    ) -> None:
        self.kinds = kinds
        self.forms = forms
        self.names = names

    def fit(self, X: Any, y: Any = None) -> "TypedColumns":
        self.n_features_in_ = len(self.names or self.kinds)
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        frame = as_frame(X)
        positions = locate(self._labels(frame, X), list(self.kinds), list(self.names or self.kinds))
        dtypes = frame.dtypes.tolist()
        block, others = {}, {}
        for (name, kind), position in zip(self.kinds.items(), positions, strict=True):
            if kind == "numeric" and holds_numbers(dtypes[position]):
                block[name] = position
            else:
                others[name] = self._convert(frame.iloc[:, position], kind, (self.forms or {}).get(name, ""))
        parts = [pd.DataFrame(index=range(len(frame)))] if not self.kinds else []
        if block:
            chosen = list(block.values())
            numbers = frame if chosen == list(range(len(dtypes))) else frame.take(chosen, axis=1)
            values = self._bounded(numbers.to_numpy(dtype=np.float64, na_value=np.nan))
            parts.append(pd.DataFrame(values, columns=list(block), copy=False))
        # Stating the dtype stops pandas from making Arrow strings, which every encoder would convert back.
        for dtype in (np.float64, object):
            if group := {name: values for name, values in others.items() if values.dtype == dtype}:
                parts.append(
                    pd.DataFrame(np.stack(list(group.values())).T, None, list(group), dtype, copy=False)
                )
        typed = parts[0] if len(parts) == 1 else pd.concat(parts, axis=1)[list(self.kinds)]
        typed.index = frame.index
        return typed

    def _labels(self, frame: pd.DataFrame, X: Any) -> list[Any]:
        """Columns without names are those of the training table, or just the used ones, in order."""
        labels, names = frame.columns.tolist(), list(self.names or self.kinds)
        numbered = isinstance(X, pd.DataFrame) and set(names) <= set(map(str, labels))
        if numbered or labels != list(range(len(labels))):
            return list(labels)
        if len(labels) not in (len(names), len(self.kinds)):
            raise ValueError(f"The table has {len(labels)} unnamed columns, but {len(names)} are expected.")
        return names if len(labels) == len(names) else list(self.kinds)

    def _convert(self, column: pd.Series, kind: str, form: str) -> Any:
        if kind == "numeric":
            return self._bounded(to_numbers(column, form or "."))
        if kind == "date":
            return to_days(column, form)
        return to_texts(column) if kind == "text" else to_levels(column, kind if kind == "boolean" else form)

    @staticmethod
    def _bounded(values: Any) -> Any:
        bounded = np.clip(values, -LARGEST_MAGNITUDE, LARGEST_MAGNITUDE)
        bounded[np.isinf(values)] = np.nan
        return bounded

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.array(list(self.kinds), dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags
