"""What the reader did to a column's cells, shown on one of them."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ipt_engine.evidence.findings.figures import MONTHS, date, exact, quoted
from ipt_engine.evidence.findings.finding import Finding
from ipt_engine.evidence.findings.sample import SurveyedRows, sentences
from ipt_engine.messages.phrases import counted
from ipt_engine.reading.cells import distinct_cells, holds_numbers
from ipt_engine.tables.kinds import CATEGORIES, NUMBERS, Kind

_CELLS_READ = 200
_PLAIN = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")


def find(sample: SurveyedRows) -> Iterator[Finding]:
    dtypes = dict(zip(sample.table.raw.columns, sample.table.raw.dtypes, strict=True))
    for column in sample.whole.columns:
        name = column.name
        if name in (sample.schema.target, sample.schema.group, sample.schema.order_by) and not column.used:
            continue
        if not column.kind.usable:
            yield Finding((name,), "cleaning", cleaning(sample, name))
        written = column.used and (column.kind is Kind.DATE or not holds_numbers(dtypes[name]))
        if written and (text := _changes(sample, name)):
            yield Finding((name,), "cleaning", text)


def cleaning(sample: SurveyedRows, name: str) -> str:
    if name not in sample.kinds:
        reason = next(column.reason for column in sample.whole.columns if column.name == name)
        return f"Left out: {reason}."
    return _changes(sample, name) or "Read as it is written."


def _changes(sample: SurveyedRows, name: str) -> str:
    cells, kind = sample.table.raw[name], sample.kinds[name]
    if kind in NUMBERS and cells.dtype.kind not in "mM":
        return sentences(_notation(sample, name, cells), _unread(sample, name, cells))
    return (
        sentences(_spellings(sample, name, cells), _unread(sample, name, cells)) if kind in CATEGORIES else ""
    )


def _notation(sample: SurveyedRows, name: str, cells: pd.Series) -> str:
    values = sample.frame[name].to_numpy()
    rows = np.flatnonzero(np.isfinite(values))
    rows = rows[:: 1 + len(rows) // _CELLS_READ]
    read = list(zip(map(str, cells.iloc[rows].tolist()), values[rows].tolist(), strict=True))
    if sample.kinds[name] is Kind.NUMERIC:
        odd = [(cell, value) for cell, value in read if not _PLAIN.fullmatch(cell) or float(cell) != value]
        if not odd:
            return ""
        cell, value = max(odd, key=lambda pair: len(pair[0]))
        return f"read as numbers, so that {quoted(cell)} is {exact(value)}"
    odd = [(cell, value) for cell, value in read if not re.match(r"\s*\d{4}[-/]\d\d?\b", cell)]
    if not odd:
        return ""
    # A day that could be a month shows which of the two came first.
    cell, value = next((pair for pair in odd if _could_swap(date(pair[1]))), odd[0])
    year, month, day = date(value).rsplit("-", 2)
    return f"read as dates, so that {quoted(cell)} is {int(day)} {MONTHS[int(month) - 1]} {year}"


def _could_swap(day: str) -> bool:
    return int(day[-2:]) <= 12 and day[-2:] != day[-5:-3]


def _unread(sample: SurveyedRows, name: str, cells: pd.Series) -> str:
    lost = cells[sample.frame[name].isna().to_numpy()].dropna().astype(str).str.strip()
    lost = lost[lost != ""]
    # Among numbers even one such cell may be a typing error. Among words, a rare "n/a" is no news.
    if len(lost) <= (0 if sample.kinds[name] in NUMBERS else 0.01 * len(cells)):
        return ""
    counts = lost.value_counts()
    like = "text such as " if len(counts) > 1 else ""
    return f"{like}{quoted(counts.index[0])} is taken as missing, in {sample.part(len(lost), len(cells))}"


def _spellings(sample: SurveyedRows, name: str, cells: pd.Series) -> str:
    codes, levels = sample.levels(name)
    written, spellings = distinct_cells(cells)
    if len(spellings) <= len(levels):
        return ""
    level_of = np.full(len(spellings), -1)
    level_of[written[written >= 0]] = codes[written >= 0]
    counts = np.bincount(level_of[level_of >= 0], minlength=1)
    if counts.max() < 2:
        return ""
    first, second = (quoted(spellings[place]) for place in np.flatnonzero(level_of == counts.argmax())[:2])
    return (
        f"{sample.count(int(counts.sum()), 'spelling')} are read as {counted(len(levels), 'level')}, "
        f"so that {first} and {second} are the same"
    )
