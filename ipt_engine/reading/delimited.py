"""Delimited text to a DataFrame, without the parser's habit of turning codes into numbers or gaps."""

import io
import re
import warnings
from collections.abc import Iterable
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.reading.cells import MISSING_MARKERS
from ipt_engine.reading.layout import split_lines
from ipt_engine.reading.names import clean_names, name_key
from ipt_engine.reading.spellings import LONG_NUMBER, digits_matter, is_code_like

# In `codes`, the column that is the target unless another is named. No column has this name.
LAST_COLUMN = ""
_MARKERS = sorted({"NaN", *MISSING_MARKERS, *map(str.upper, MISSING_MARKERS)})
_MARKERS_BUT_NA = [marker for marker in _MARKERS if marker.lower() != "na"]
_WORD = re.compile(r"(?!(?:true|false|inf|infinity)$)[^\W\d].*", re.IGNORECASE)
_WIDE = 200
_DIGITS = range(-1, 10)
_FIRST_ROWS, _FIRST_BYTES = 200, 50_000
# More distinct fractions than this are measurements, whose last zeros say nothing.
_MOST_SPELLED_FRACTIONS = 30


def read_delimited(
    text: bytes,
    separator: str = ",",
    quote: str = '"',
    escape: str | None = None,
    decimal: str | None = None,
    header: bool = True,
    skip_rows: int = 0,
    units_rows: int = 0,
    row_names: bool = False,
    verbatim: Iterable[str] = (),
    codes: Iterable[str] = (),
    most_rows: int | None = None,
) -> pd.DataFrame:
    """Columns in `verbatim` stay text, and those in `codes` do where numbers would lose their spelling.

    With `row_names` the header has no field for the first column. A line of only separators is no row.
    """
    # The first rows say which columns need care. pandas would take long over them in a wide table.
    count = min(max(text.count(b"\n", 0, _FIRST_BYTES), 5), _FIRST_ROWS)
    lines = islice(io.BytesIO(text), skip_rows + header + units_rows + count)
    decoded = [line.decode(errors="replace") for line in lines]
    rows = split_lines(decoded, separator, quote, escape)[skip_rows:]
    titles = rows[0] if header and rows else []
    if header and rows and row_names:
        titles = ["row", *titles]
    columns = list(zip_longest(titles, *rows[header + units_rows :], fillvalue=""))
    seen = [{cell for cell in set(cells[1:]) if cell.lower() not in MISSING_MARKERS} for cells in columns]
    names = clean_names(cells[0] or (f"Unnamed: {c}" if header else c) for c, cells in enumerate(columns))
    # The sets below hold the places of columns: those that may be codes, those kept as text, those parsed as
    # text because their spelling matters (`spelled`), and those in which NA may be a value (`with_na`).
    coded = _places(codes, names, seen) | {c for c, cells in enumerate(seen) if _may_be_versions(cells)}
    as_text = _places(verbatim, names, seen)
    # Words, and the classes 0 to 9, have no spelling to lose, and the parser is faster when left to itself.
    words = {c for c in coded - as_text if any(map(_WORD.fullmatch, seen[c]))}
    digits = {c for c in coded - as_text if seen[c] and seen[c] <= set(map(str, _DIGITS))}
    spelled = {c for c in coded - as_text - words - digits if not _measured(seen[c])}
    with_na = as_text | {
        c for c, cells in enumerate(seen) if _may_be_coded(cells) or (c in coded and not cells)
    }

    # A writer that quotes words and not numbers, as R does, leaves only its gaps bare.
    start, quoting = text[:_FIRST_BYTES], quote.encode() in text
    selective = quoting and bool(re.search(rf"(?m)(^|{re.escape(separator)})-?\d".encode(), start))
    if selective:
        with_na -= {c for c in with_na if any(f'"{w}"'.encode() in start for w in seen[c] if w.isalpha())}
    if quoted_na := selective and b'"NA"' in text:
        text = re.sub(rb'"NA"(?<!""NA")(?!")', b'"NA "', text)

    def parse(text: bytes) -> pd.DataFrame:
        # A separator at the end of each row makes one more column.
        gaps = {c: _MARKERS_BUT_NA if c in with_na else _MARKERS for c in range(len(seen) + 1)}
        # Naming any dtype slows pandas on each column of a wide table, and a converter on each row.
        narrow = spelled if len(seen) < _WIDE else set()
        with warnings.catch_warnings():
            # Columns of mixed types are sorted out later, whereas a row that is too long would lose cells.
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            frame = pd.read_csv(
                io.BytesIO(text),
                sep=r"\s+" if separator == " " else separator,
                quotechar=quote,
                escapechar=escape,
                decimal=decimal or ".",
                header=0 if header else None,
                skiprows=[*range(skip_rows), *range(skip_rows + 1, skip_rows + 1 + units_rows)] or None,
                index_col=None if row_names else False,
                # Skipping spaces slows the parser by two fifths. A stray one matters only before a quote,
                # as cells are stripped later.
                skipinitialspace=quoting or f"{separator} ".encode() in text[:100_000],
                keep_default_na=False,
                na_values=gaps if with_na else _MARKERS,
                dtype=dict.fromkeys(as_text, str) | dict.fromkeys(narrow, object) or None,
                converters=dict.fromkeys(spelled - narrow, lambda cell: cell) or None,
                nrows=most_rows,
            )
        frame = frame.rename_axis("row").reset_index(allow_duplicates=True) if row_names else frame
        for c in spelled.intersection(range(frame.shape[1])):
            frame.isetitem(c, _numbers_if_plain(frame.iloc[:, c], gaps[c], decimal or "."))
        return frame

    frame = parse(text)
    kinds = dict(zip(range(len(seen)), (dtype.kind for dtype in frame.dtypes), strict=False))
    # Later rows may belie the first ones, and one gap turns long whole numbers into rounded floats.
    late = {c for c, kind in kinds.items() if kind == "O" and not seen[c] and c not in with_na}
    late = {c for c in late if _may_be_coded(frame.iloc[:, c].dropna().head(_FIRST_ROWS).astype(str))}
    lost = {c for c, kind in kinds.items() if kind == "f" and any(map(LONG_NUMBER.fullmatch, seen[c]))}
    lost |= {c for c in digits & kinds.keys() if not set(frame.iloc[:, c].dropna().unique()) <= set(_DIGITS)}
    lost |= {c for c in words & kinds.keys() if pd.api.types.infer_dtype(frame.iloc[:, c]) != "string"}
    with_na, spelled, again = with_na | late, spelled | (lost - as_text), bool(late or lost)
    if len(empty := empty_rows(frame)):
        blank = r'(?:""| )*+'
        text, count = re.subn(rf"\n{blank}(?:{re.escape(separator)}{blank})++(?=\n|\Z)".encode(), b"\n", text)
        if count >= len(empty):
            frame = frame.drop(index=empty).reset_index(drop=True)
        # Otherwise some are rows of data, in which every value is marked as missing.
        again |= 0 < count < len(empty)
    frame = parse(text) if again else frame
    for c in (c for c, kind in kinds.items() if quoted_na and kind == "O"):
        frame.isetitem(c, _with_quoted_na(frame.iloc[:, c], seen[c]))
    return frame


def _places(wanted: Iterable[str], names: list[str], seen: list[set[str]]) -> set[int]:
    """Where the `wanted` columns are among `names`, whatever their case."""
    folded = {name_key(name) for name in wanted}
    places = {place for place, name in enumerate(names) if name_key(name) in folded}
    if LAST_COLUMN in folded and seen:
        places.add(max((place for place, cells in enumerate(seen) if cells), default=0))
        places.add(len(seen) - 1)
    return places


def _with_quoted_na(column: pd.Series, seen: set[str]) -> pd.Series:
    """Among words a quoted NA declares itself a level, which a Categorical passes on."""
    if not (found := column == "NA ").any():
        return column
    column = column.mask(found, "NA")
    words = not any(re.match(r"\W{0,3}\d", cell) for cell in seen)
    return column.astype("category") if words and column.nunique() <= len(column) / 2 else column


def _measured(cells: set[str]) -> bool:
    """Whether most of the first rows have a number of their own, as those of a quantity do."""
    plain = re.compile(r"-?(0|[1-9]\d{0,14})([.,]\d+)?(e-\d+)?")
    return len(cells) > 0.75 * _FIRST_ROWS and all(map(plain.fullmatch, cells)) and not digits_matter(cells)


def _may_be_versions(cells: set[str]) -> bool:
    """Whether the cells may be versions, with 1.10 beside 1.9."""
    return any(cell.endswith(".10") for cell in cells) and any(cell[-2:-1] == "." for cell in cells)


def _may_be_coded(cells: Iterable[str]) -> bool:
    return any(
        is_code_like(cell, "NA") or is_code_like(cell, "na") for cell in cells if not cell[-1:].isdigit()
    )


def _numbers_if_plain(column: pd.Series, markers: list[str], decimal: str) -> pd.Series:
    """Numbers, as the parser would have given, unless that loses a spelling such as 001, 1.10 or 1E5."""
    column = column.astype(object).mask(column.isin(markers))
    positions, cells = pd.factorize(column.to_numpy())
    texts = [cell.strip() for cell in cells]
    if texts and {text.lower() for text in texts} <= {"true", "false"}:
        return column.map({cell: "t" in cell.lower() for cell in cells})
    whole = r"[-+]?(?:0|[1-9]\d{0,14})"
    if decimal == "," or (
        len(texts) > _MOST_SPELLED_FRACTIONS and not (len(texts) < 2000 and digits_matter(texts))
    ):
        plain = re.compile(rf"{whole}(?:[{decimal}]\d+)?(?:e-\d+)?", re.ASCII)
    else:
        plain = re.compile(rf"{whole}(?:\.0+|\.\d*[1-9])?", re.ASCII)
    if not all(map(plain.fullmatch, texts)) or (len(texts) < 2000 and digits_matter(texts)):
        return column.infer_objects()
    numbers = pd.to_numeric(np.array([text.replace(",", ".") for text in texts], object))
    return pd.Series(pd.api.extensions.take(numbers, positions, allow_fill=True), column.index)


def empty_rows(frame: pd.DataFrame) -> Any:
    """Positions of the rows without any value."""
    rows = np.arange(len(frame))
    for position in range(frame.shape[1]):
        if not len(rows):
            break
        rows = rows[frame.iloc[:, position].isna().to_numpy()[rows]]
    return rows
