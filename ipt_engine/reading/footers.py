"""Tell totals, notes and repeated column names from rows of data."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.reading.cells import cell_text, holds_numbers, to_numbers

_SUMS = r"(?:grand |sub-? ?)?totals?|sum|gesamt|(?:zwischen)?summe|celkem|totale|totaal|итого|合计|合計"
_STATISTICS = r"average|avg|mean|median|min(?:imum)?|max(?:imum)?|count|std|stdev|all|overall"
SUMMARY_WORD = re.compile(rf"(?:({_SUMS})|{_STATISTICS})(?: ?\(.*\))? ?:?", re.IGNORECASE)
_SUM_PHRASE = re.compile(rf"(?:{_SUMS})\b.*|.*\b(?:{_SUMS}):?", re.IGNORECASE)
_NOTE = re.compile(r"^[#`(*]|: |^\d+ (?:rows|records)\b|(?:\S+ ){3}")
_MOST_FOOTER_ROWS = 10
_MOST_SUBTOTALS = 200
_COLUMNS_SUMMED = 40
_ROWS_GLANCED = 200
# With this many rows above it, a row equals their mean, or is their only gap, too seldom to be data.
_TELLING_ROWS = 12


def without_footer(frame: pd.DataFrame, levels: Collection[str] = ()) -> pd.DataFrame:
    """The table without totals and notes, and without the repeated headers of joined files.

    `levels` are words such as "average" that are known to be data.
    """
    if frame.shape[1] > 1 and all(dtype.kind == "O" for dtype in frame.dtypes):
        frame = _without_rows(frame, np.logical_and(*(frame[n].isin([n]) for n in frame.columns[-2:])))
    judged = frame.iloc[:, :_COLUMNS_SUMMED] if frame.shape[1] > _COLUMNS_SUMMED else frame
    if len(frame) < 2:
        return frame
    if any(map(_SUM_PHRASE.fullmatch, map(str, frame.iloc[-_MOST_FOOTER_ROWS:, 0].tolist()))):
        subtotals = _subtotals(judged, levels)
        frame, judged = _without_rows(frame, subtotals), _without_rows(judged, subtotals)
    first = max(len(frame) - _MOST_FOOTER_ROWS, 1)
    rows = [list(map(_filled, row)) for row in judged.iloc[first:].to_numpy(object)]
    numeric = [holds_numbers(dtype) for dtype in judged.dtypes]
    largest = np.fmax.reduce(
        np.abs(judged.iloc[: min(first, _ROWS_GLANCED)].loc[:, numeric].to_numpy(float, na_value=np.nan))
    )
    end = len(frame)
    for row in range(len(frame) - 1, first - 1, -1):
        cells = rows[row - first]
        head = next((cell for cell in cells if cell is not None), None)
        name = head if isinstance(head, str) else ""
        lone = sum(cell is not None for cell in cells) <= 1
        sizes = np.abs(np.array(cells, object)[numeric].astype(float))
        suspect = lone or cells[0] is None or SUMMARY_WORD.fullmatch(name) or _SUM_PHRASE.fullmatch(name)
        if name.lower() in levels or not (suspect or (sizes > largest).sum() > len(sizes) / 2):
            break
        # What lies between may itself be part of the footer, as a total above an average is.
        above = row
        while above > first and _is_named_summary(rows[above - 1 - first], levels):
            above -= 1
        if head is None or any(_is_footer(cells, judged.iloc[:stop]) for stop in {above, row}):
            end = row if head is not None else end
        elif not (lone or SUMMARY_WORD.fullmatch(name)) or above == row:
            break
    return frame.iloc[:end]


def _without_rows(frame: pd.DataFrame, unwanted: Any) -> pd.DataFrame:
    return frame[~np.asarray(unwanted)].reset_index(drop=True) if unwanted.any() else frame


def _filled(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell_text(cell)
    return None if pd.isna(cell) is True else cell


def _is_named_summary(cells: list[Any], levels: Collection[str]) -> bool:
    name = str(next((cell for cell in cells if cell is not None), "total"))
    return bool(SUMMARY_WORD.fullmatch(name) or _SUM_PHRASE.fullmatch(name)) and name.lower() not in levels


def _subtotals(frame: pd.DataFrame, levels: Collection[str]) -> Any:
    """Rows that are named as a total and add up the rows since the last such row."""
    names = [n for n in frame.iloc[:, 0].unique().tolist() if isinstance(n, str) and "otal" in n.lower()]
    names = [
        name for name in names if _SUM_PHRASE.fullmatch(name.strip()) and name.strip().lower() not in levels
    ]
    named, found = np.flatnonzero(frame.iloc[:, 0].isin(names)), np.zeros(len(frame), bool)
    if not 1 < len(named) <= _MOST_SUBTOTALS:
        return found
    values = np.stack([to_numbers(column) for _, column in frame.items()], axis=1)
    for start, row in zip([0, *named[:-1] + 1], named, strict=True):
        filled = np.isfinite(values[row])
        adds_up = _near(values[row], np.nansum(values[start:row], axis=0))
        found[row] = start < row and adds_up.sum() > filled.sum() / 2
    # One such row is a footer or chance.
    return found & (found.sum() > max(1, len(named) / 2))


def _near(values: Any, expected: Any) -> Any:
    """Equal but for rounding to the digits that `values` show."""
    digits = np.array([len(f"{value:.6f}".rstrip("0").partition(".")[2]) for value in values])
    return np.abs(values - expected) <= np.minimum(0.51 * 10.0**-digits, 0.05 * np.abs(expected)) + 1e-9


def _is_footer(cells: list[Any], above: pd.DataFrame) -> bool:
    """A word alone proves nothing, since "Average" may be a level. The other cells must bear it out."""
    place = next(place for place, cell in enumerate(cells) if cell is not None)
    glance = above.iloc[:_ROWS_GLANCED]
    texts = [text for cell in glance.iloc[:, place].dropna() if (text := cell_text(cell))]
    own = to_numbers(pd.Series(cells, dtype=object))
    name = cells[place] if isinstance(cells[place], str) and np.isnan(own[place]) else ""
    if name and (above.iloc[:, place] == name).any():
        return False
    # A word among numbers or dates.
    foreign = (
        bool(texts) and not name[:1].isdigit() and all(text.lstrip("-+$(")[:1].isdigit() for text in texts)
    )
    word, others = SUMMARY_WORD.fullmatch(name), [cell is not None for cell in cells[place + 1 :]]
    if name and not any(others) and not word and place == 0 and len(cells) > 2:
        spaced = " " in name and not any(" " in text for text in texts)
        unusual = _NOTE.search(name) and not any(map(_NOTE.search, texts))
        return bool(foreign or unusual or (spaced and len(texts) >= _TELLING_ROWS))
    named = bool(word or _SUM_PHRASE.fullmatch(name))
    if named and foreign:
        return True

    # The rest needs sums, which are worth their time only for cells that may be such.
    columns = [
        c for c in np.flatnonzero(np.isfinite(own)) if np.isfinite(to_numbers(glance.iloc[:, c])).any()
    ]
    numbers = pd.DataFrame({c: to_numbers(above.iloc[:, c]) for c in columns}, dtype=float)
    values, long = own[columns], len(above) >= _TELLING_ROWS
    with np.errstate(all="ignore"):
        sums, means = (_near(values, each.to_numpy()) for each in (numbers.sum(), numbers.mean()))
    telling = sums & ((numbers.abs() > 0).sum() > 1).to_numpy()
    fitting = (sums | means | (values == len(above))).sum() > len(values) / 2
    gaps = sum(cell is None and bool(glance.iloc[:, c].notna().all()) for c, cell in enumerate(cells))
    if word:
        # Names that never repeat are no levels, and no row of data lacks half of what all others have.
        if (long and len(set(texts)) == len(texts)) or (
            gaps >= max(2, len(others) / 2) and (long or word[1])
        ):
            return True
        if word[1]:
            return bool(fitting or (long and len(values) and (values > numbers.max()).all()))
        fractional = bool(((values % 1 > 0) & (numbers.fillna(0) % 1 == 0).all()).any())
        return bool(fitting and (long or gaps or fractional))
    if named:
        return bool(fitting and telling.any())
    if sum(cell is not None for cell in cells) > len(columns) + bool(name) or not fitting:
        return False
    if place and gaps:
        return bool((long and means.sum() > 1) or telling.sum() >= (1 if len(above) > 4 else 2))
    return bool(long and telling.sum() > 1)
