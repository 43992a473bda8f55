"""Weka's ARFF, dense or sparse, and KEEL's dialect of it. No library reads all of the published files."""

import re
from typing import Any

import numpy as np
import pandas as pd

# Under this key a frame's `attrs` list the dates whose century the file does not say.
SHORT_YEARS = "two-digit years"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s*({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_COMMA_FIELD = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]+")
# A line up to its comment. An apostrophe inside a word opens no quote.
_UNCOMMENTED = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%])*")
# Writers other than Weka leave levels such as 5% unquoted.
_UNCOMMENTED_LOOSELY = re.compile(rf"(?:(?<![^\s,{{])(?:{_QUOTED})|[^%]|(?<=\S)%)*")
_WEIGHT = re.compile(r"(?<=[^\s,])[\s,]*\{\s*[-+]?[\d.]+(?:[eE][-+]?\d+)?\s*\}$")
# By the letter of Java's field, and for some by how often it is repeated.
_JAVA_DATE_FIELDS = {
    "y": "%Y",
    "yy": "%y",
    "M": "%m",
    "MMM": "%b",
    "MMMM": "%B",
    "d": "%d",
    "D": "%j",
    "E": "%a",
    "EEEE": "%A",
    "H": "%H",
    "h": "%I",
    "a": "%p",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "X": "%z",
    "Z": "%z",
    "z": "%Z",
}


def _unquote(token: str) -> str:
    token = token.strip()
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: " " if match[1] in "nrt" else match[1], token[1:-1])
    return token


def _uncommented(line: str, loosely: bool = False) -> str:
    kept = (_UNCOMMENTED_LOOSELY if loosely else _UNCOMMENTED).match(line) if "%" in line else None
    return kept[0].rstrip() if kept else line


def _attribute(line: str) -> tuple[str, str] | None:
    """Its name and its type."""
    for loosely in (False, True):
        match = _ATTRIBUTE.match(_uncommented(line, loosely))
        if match and re.match(r"\{.*\}|[a-zA-Z]{3}", match[2]):
            return _unquote(match[1]), match[2]
    return None


def _omitted(declared: str) -> str:
    """A sparse row omits zeros. A nominal attribute's zero is its first level, and a date's is in 1970."""
    if declared.startswith("{"):
        levels = declared[1:].rpartition("}")[0]
        return str([*(_COMMA_FIELD if "," in levels else _WORD).findall(levels), ""][0])
    if declared.lower().startswith("date"):
        form = _date_format(declared)
        return "1970-01-01" if form == "ISO8601" else pd.Timestamp(0, tz="UTC").strftime(form)
    return "0"


def _row(line: str, omitted: list[str], loosely: bool) -> list[str]:
    line = _uncommented(line, loosely)
    line = _WEIGHT.sub("", line) if line.endswith("}") else line
    return _sparse_row(line, omitted) if line.startswith("{") else _dense_row(line, len(omitted))


def _dense_row(line: str, width: int) -> list[str]:
    # In Weka spaces separate too. KEEL leaves values with spaces unquoted, so commas alone get the first try.
    cells = _COMMA_FIELD.findall(line) if "'" in line or '"' in line else line.split(",")
    return cells if len(cells) == width else _WORD.findall(line)


def _sparse_row(line: str, omitted: list[str]) -> list[str]:
    words, cells = _WORD.findall(line[1:].removesuffix("}")), omitted.copy()
    if len(words) % 2 or not all(index.isdecimal() and int(index) < len(cells) for index in words[::2]):
        return []
    for index, value in zip(words[::2], words[1::2], strict=True):
        cells[int(index)] = value
    return cells


def _date_format(declared: str) -> str:
    """Java's pattern as Python's. A field that Python lacks stays as it is, and so matches no cell."""

    def translated(part: re.Match[str]) -> str:
        if part[1]:
            return _JAVA_DATE_FIELDS.get(part[0]) or _JAVA_DATE_FIELDS.get(part[1], part[0])
        return part[0].strip("'").replace("%", "%%") or "'"

    return re.sub(r"([a-zA-Z])\1*|'[^']*'|%", translated, _unquote(declared[4:])) or "ISO8601"


def _dates(texts: pd.Series, declared: str) -> Any:
    try:
        return pd.to_datetime(texts, format=_date_format(declared), errors="coerce", utc=True)
    except ValueError, re.error:
        return texts


def _arff_column(cells: Any, declared: str) -> Any:
    codes, distinct = pd.factorize(cells)
    texts = pd.Series([_unquote(cell) for cell in distinct], dtype=str)
    texts = texts.mask(texts.isin(["?", "<null>", ""]))
    values: Any = texts.array
    if declared.startswith("{"):
        values = pd.Categorical(values)
    elif not declared.lower().startswith("string"):
        if declared.lower().startswith("date"):
            parsed = _dates(texts, declared)
        else:
            parsed = pd.to_numeric(texts, errors="coerce")
        # A column that defies its declaration stays text, to be judged like one from any other file.
        values = parsed.array if parsed.count() == texts.count() else values
    return values[codes]


def read_arff(text: bytes, most_cells: float = np.inf) -> pd.DataFrame:
    """Nominal attributes become categoricals."""
    numbered = enumerate(map(str.strip, text.decode().split("\n")), start=1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    names, types = [], []
    for number, line in lines:
        keyword = re.split(r"[\s%]", line)[0].lower()
        if keyword == "@data":
            break
        if keyword.startswith("@attribute"):
            if not (attribute := _attribute(line)) or attribute[1].lower().startswith("relational"):
                raise ValueError(f"line {number} declares no numeric, nominal, string or date attribute")
            names.append(attribute[0])
            types.append(attribute[1])
    else:
        raise ValueError("it has no @data line")
    omitted, loosely = list(map(_omitted, types)), any(_uncommented(kind) != kind for kind in types)
    rows = []
    for number, line in lines:
        row = _row(line, omitted, loosely)
        rows.append(row if len(row) == len(names) else _row(line, omitted, loosely=True))
        if len(rows[-1]) != len(names):
            raise ValueError(f"line {number} does not hold one value for each of the {len(names)} attributes")
        if len(rows) * len(names) > most_cells:
            raise MemoryError
    cells = np.array(rows, dtype=object).reshape(len(rows), len(names))
    frame = pd.DataFrame({place: _arff_column(cells[:, place], kind) for place, kind in enumerate(types)})
    frame = frame.set_axis(names, axis=1)
    dated = [(name, kind) for name, kind in zip(names, types, strict=True) if kind.lower().startswith("date")]
    if short := [name.strip() for name, kind in dated if "%y" in _date_format(kind)]:
        frame.attrs[SHORT_YEARS] = short
    return frame


def output_attribute(text: bytes) -> str | None:
    """The target, as KEEL declares it."""
    line = re.search(rb"(?im)^[ \t]*@(?:data\b|outputs?[ \t](.*))", text)
    outputs = _WORD.findall(_uncommented(line[1].decode(), loosely=True)) if line and line[1] else []
    return _unquote(outputs[-1]) if outputs else None
