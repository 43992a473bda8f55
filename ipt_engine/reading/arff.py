"""Weka's ARFF, dense or sparse, and KEEL's dialect of it. No library reads all of the published files."""

import re
from typing import Any

import numpy as np
import pandas as pd

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s*({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_COMMA_FIELD = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)")
_WORD = re.compile(rf"{_QUOTED}|%.*|[^\s,]+")
_JAVA_DATE_FIELDS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMM": "%b",
    "MM": "%m",
    "dd": "%d",
    "HH": "%H",
    "mm": "%M",
    "ss": "%S",
}


def _unquote(token: str) -> str:
    token = token.strip()
    if len(token) > 1 and token[0] == token[-1] and token[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: " " if match[1] in "nrt" else match[1], token[1:-1])
    return token


def _words(line: str) -> list[str]:
    """Weka's own rule: commas and spaces both separate, and % starts a comment."""
    return [word for word in _WORD.findall(line) if not word.startswith("%")]


def _dense_row(line: str, width: int) -> list[str]:
    line = re.sub(r",\s*\{[\d.]+\}$", "", line) if line.endswith("}") else line  # a row's weight
    # KEEL leaves values with spaces unquoted, so commas alone get the first try.
    cells = _COMMA_FIELD.findall(line) if "'" in line or '"' in line else line.split(",")
    return cells if len(cells) == width and not re.search(r"\s%", cells[-1]) else _words(line)


def _sparse_row(line: str, omitted: list[str]) -> list[str]:
    words, cells = _words(re.sub(r"\}\s*(,\s*\{[\d.]+\})?\s*(%.*)?$", "", line[1:])), omitted.copy()
    if len(words) % 2 or not all(index.isdecimal() and int(index) < len(cells) for index in words[::2]):
        return []
    for index, value in zip(words[::2], words[1::2], strict=True):
        cells[int(index)] = value
    return cells


def _arff_column(cells: Any, declared: str) -> Any:
    codes, distinct = pd.factorize(cells)
    texts = pd.Series([_unquote(cell) for cell in distinct], dtype=str)
    texts = texts.mask(texts.isin(["?", "<null>", ""]))
    values: Any = texts.array
    if declared.startswith("{"):
        values = pd.Categorical(values)
    elif not declared.lower().startswith("string"):
        if declared.lower().startswith("date"):
            java = _unquote(declared[4:]).replace("'", "")
            form = re.sub("|".join(_JAVA_DATE_FIELDS), lambda field: _JAVA_DATE_FIELDS[field[0]], java)
            parsed = pd.to_datetime(texts, format=form or "ISO8601", errors="coerce", utc=True)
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
        keyword = line.split()[0].lower()
        if keyword == "@data":
            break
        if keyword.startswith("@attribute"):
            if not (match := _ATTRIBUTE.match(line)) or match[2].lower().startswith("relational"):
                raise ValueError(f"line {number} declares no numeric, nominal, string or date attribute")
            names.append(_unquote(match[1]))
            types.append(match[2])
    else:
        raise ValueError("it has no @data line")
    # A sparse row omits zeros, and a nominal attribute's zero is its first level.
    omitted = [
        _COMMA_FIELD.findall(kind[1:].rpartition("}")[0])[0] if kind[0] == "{" else "0" for kind in types
    ]
    rows = []
    for number, line in lines:
        rows.append(_sparse_row(line, omitted) if line[0] == "{" else _dense_row(line, len(names)))
        if len(rows[-1]) != len(names):
            raise ValueError(f"line {number} does not hold one value for each of the {len(names)} attributes")
        if len(rows) * len(names) > most_cells:
            raise MemoryError
    cells = np.array(rows, dtype=object).reshape(len(rows), len(names))
    frame = pd.DataFrame({place: _arff_column(cells[:, place], kind) for place, kind in enumerate(types)})
    return frame.set_axis(names, axis=1)


def output_attribute(text: bytes) -> str | None:
    """The target, as KEEL declares it."""
    line = re.search(rb"(?im)^[ \t]*@(?:data\b|outputs?[ \t](.*))", text)
    outputs = _words(line[1].decode()) if line and line[1] else []
    return _unquote(outputs[-1]) if outputs else None
