"""Decide a column that holds neither numbers nor dates: levels, yes or no, sentences or identifiers."""

import math

import numpy as np
import pandas as pd

from ipt_engine.messages.phrases import counted
from ipt_engine.numerics.sampling import some_rows
from ipt_engine.reading.cells import (
    MISSING_MARKERS,
    TRUTH_VALUES,
    cell_text,
    distinct_cells,
    form_parts,
    level_names,
    plain_spelling,
)
from ipt_engine.reading.spellings import level_form
from ipt_engine.tables.inference.decisions import SAMPLE_ROWS, column_of
from ipt_engine.tables.inference.identifiers import FEWEST_ROWS, needed_share
from ipt_engine.tables.kinds import Column, Kind

# Free text has this many words a cell and seldom repeats. Longer text may repeat more, but a few long
# answers, as in a questionnaire, are still levels.
_TEXT_WORDS = 3
_LONG_TEXT_WORDS = 6
_MOST_LONG_LEVELS = 100


def as_words(name: str, cells: pd.Series, counts: dict[str, int], keep: bool, kind: Kind | None) -> Column:
    """`counts` are the texts of a sample with their frequencies, and `kind` is the user's override."""
    seen = sum(counts.values())
    repetitive = len(counts) < 0.9 * seen
    declared = isinstance(cells.dtype, pd.CategoricalDtype)
    # Namibia, or the 1.10 beside 1.1, may be too rare for the sample.
    if kind in (None, Kind.CATEGORICAL) and (repetitive or len(cells) <= SAMPLE_ROWS):
        distinct = cells.unique().dropna().tolist() if cells.dtype == "str" else distinct_cells(cells)[1]
        form = level_form(set(map(plain_spelling, distinct)), declared)
        gaps = [cell for cell, level in zip(distinct, level_names(distinct, form), strict=True) if not level]
        missing = int(len(cells) - cells.count() + (cells.isin(gaps).sum() if gaps else 0))
        counts = counts | dict.fromkeys(form_parts(form).keys() & MISSING_MARKERS - {""}, 0)
    else:
        form, missing = level_form(counts), _count_missing(cells)
    present = len(cells) - missing
    if kind is not None:
        return column_of(name, kind, missing, form=form if kind is Kind.CATEGORICAL else "")
    if not present:
        return column_of(name, Kind.EMPTY, missing)
    levels = {level or "" for level in level_names(list(counts), form)}
    if len(levels) == 1 and not missing and not keep:
        levels = {level or "" for level in level_names(distinct_cells(cells)[1], form)}
        if len(levels) == 1:
            return column_of(name, Kind.CONSTANT, 0)
    if not declared and _yes_or_no(levels):
        return column_of(name, Kind.BOOLEAN, missing, "yes or no")
    words = sum(text.count(" ") + 1 for text in counts) / max(len(counts), 1)
    unrepeated = len(levels) >= max(FEWEST_ROWS, seen / 2)
    long = words >= _LONG_TEXT_WORDS and len(levels) > _MOST_LONG_LEVELS
    if not declared and words >= _TEXT_WORDS and (unrepeated or long):
        return column_of(name, Kind.TEXT, missing, f"free text of about {words:.0f} words")
    share = needed_share(name)
    if (
        not keep
        and len(levels) >= share * seen
        and present >= max(FEWEST_ROWS, len(cells) / 2)
        and (len(cells) <= SAMPLE_ROWS or _nearly_distinct(cells, share))
    ):
        return column_of(name, Kind.IDENTIFIER, missing, "nearly every row has its own value")
    count = f"{counted(len(levels), 'level')}{'' if len(cells) <= SAMPLE_ROWS else ' in a sample'}"
    return column_of(name, Kind.CATEGORICAL, missing, f"declared, with {count}" if declared else count, form)


def _yes_or_no(levels: set[str]) -> bool:
    if not levels or not levels <= TRUTH_VALUES.keys():
        return False
    if max(map(len, levels)) > 1:
        return True
    # Other sets of letters, such as f and n, are more likely codes than two ways to say no.
    return levels in ({"t", "f"}, {"y", "n"})


def _nearly_distinct(cells: pd.Series, share: float) -> bool:
    """Whether this `share` of the present cells differ."""
    cells = cells.dropna()
    # Were 5% of the rows repeats, this many random rows would hold 45 of them. None settles it.
    size = min(len(cells), 30 * math.isqrt(len(cells)))
    some = cells.take(some_rows(len(cells), size))
    return len(distinct_cells(some)[1]) == size or len(distinct_cells(cells)[1]) >= share * len(cells)


def _count_missing(cells: pd.Series) -> int:
    absent = int(cells.isna().sum())
    if cells.dtype == "str":
        # Only short cells can be markers, which spares hashing all the others.
        cells = cells[cells.str.strip().str.len() <= max(map(len, MISSING_MARKERS))]
        spellings = pd.Index(cells.unique())
        found = spellings[spellings.str.strip().str.lower().isin(MISSING_MARKERS)]
        return absent + (int(cells.isin(found).sum()) if len(found) else 0)
    codes, distinct = distinct_cells(cells)
    markers = [code for code, cell in enumerate(distinct) if cell_text(cell) is None]
    return absent + int(np.isin(codes, markers).sum())
