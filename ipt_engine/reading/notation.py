"""Whether cells of text are numbers, dates or gaps, and which decimal mark they use."""

import math
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ipt_engine.numerics.arrays import Floats, Mask
from ipt_engine.reading.cells import (
    cell_text,
    distinct_cells,
    form_parts,
    parse_number,
)
from ipt_engine.reading.measures import BOUND, WITH_UNIT

# These mean "missing" among numbers or dates, but may be a level among words.
BLANKS = re.compile(
    r"[-–—.*/_?]+|none|nil|nat|missing|unknown|n\.?[ad]\.?|#[a-z/0]+[!?]|not available",
    re.IGNORECASE,
)
_DATE_LIKE = re.compile(
    r"(?!\d+ days?\b)(?:[a-z]{3,9},? )?"
    r"(?:\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{2,4}|\d{4}[-/.]\d\d?[-/.]\d|(?:19|20)\d\d-[01]\d$"
    r"|\d\d?[-/ ][a-z]{3,9}\.?[-/, ]+\d{2,4}|[a-z]{3,9}\.? \d\d?,? \d{4}|[a-z]{3,9}[- ]\d{4}$)",
    re.IGNORECASE,
)
_ENOUGH_VOTES = 200
_MOST_TEXTS = 2000


def is_blank(text: object) -> bool:
    """Whether the text, among numbers or dates, only marks a gap."""
    return (plain := cell_text(text)) is None or BLANKS.fullmatch(plain) is not None


def is_number(text: str) -> bool:
    return not (math.isnan(parse_number(text, ".")) and math.isnan(parse_number(text, ",")))


def bare_number(text: str) -> str:
    """Without a bound before it or a unit after it."""
    text = BOUND.sub("", text.strip())
    return written[1] if (written := WITH_UNIT.fullmatch(text)) else text


def is_date(text: str) -> bool:
    return _DATE_LIKE.match(text) is not None


def decimal_votes(texts: Iterable[str]) -> tuple[int, int, str | None]:
    """How many texts need a decimal point, how many a comma, and one that reads both ways, like 1,234."""
    points, commas, doubtful = 0, 0, None
    for text in texts:
        if "." in text or "," in text:
            text = bare_number(text)
            by_point, by_comma = (not math.isnan(parse_number(text, mark)) for mark in ".,")
            points += by_point and not by_comma
            commas += by_comma and not by_point
            if by_point and by_comma:
                doubtful = doubtful or text
            if points + commas >= _ENOUGH_VOTES:
                break
    return points, commas, doubtful


def some_texts(column: pd.Series) -> list[str]:
    """Distinct cells from all over a column, of those that are text."""
    cells = distinct_cells(column.iloc[:: 1 + len(column) // (10 * _MOST_TEXTS)])[1]
    return [
        text
        for cell in cells[:: 1 + len(cells) // _MOST_TEXTS]
        if isinstance(cell, str) and (text := cell_text(cell))
    ]


def shown_mark(column: pd.Series) -> str | None:
    """The decimal mark that some cells of a column need, where none needs the other."""
    points, commas, _ = decimal_votes(some_texts(column)) if column.dtype.kind == "O" else (0, 0, None)
    return None if bool(points) == bool(commas) else "." if points else ","


def unread_cells(column: pd.Series, values: Floats, form: str = "") -> Mask:
    """The cells that hold something, and yet have no value. `form` may list words that mark "gaps=a;b"."""
    unread = np.isnan(values)
    if unread.any():
        codes, cells = distinct_cells(column[unread])
        gaps = form_parts(form).get("gaps", "").split(";")
        strays = (not is_blank(cell) and str(cell_text(cell)).lower() not in gaps for cell in cells)
        unread[unread.copy()] = np.array([*strays, False])[codes]
    return unread
