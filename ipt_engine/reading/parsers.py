"""Bytes to a DataFrame, once it is known how they are laid out. Nothing here guesses."""

import bz2
import gzip
import io
import json
import lzma
import re
import warnings
import zipfile
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.reading.cells import MISSING_MARKERS, plain_spelling
from ipt_engine.reading.names import clean_names

_MARKER_SPELLINGS = sorted({"NaN", *MISSING_MARKERS, *map(str.upper, MISSING_MARKERS)})
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|average|mean|gesamt|summe|celkem):?", re.IGNORECASE)
_MOST_FOOTER_ROWS = 10


def archive_members(archive: zipfile.ZipFile) -> list[str]:
    """The files of an archive, without folders and the hidden ones that macOS adds."""
    return [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]


def decompressing(data: bytes, compression: str) -> Any:
    """A stream of the content."""
    if compression == "zip":
        archive = zipfile.ZipFile(io.BytesIO(data))
        return archive.open(archive_members(archive)[0])
    return {"gzip": gzip, "bz2": bz2, "xz": lzma}[compression].open(io.BytesIO(data))


def plain_text(data: bytes, encoding: str) -> bytes:
    """UTF-8 with Unix line ends, and without a byte-order mark or NULs."""
    if encoding != "utf-8":
        data = data.decode(encoding).encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removeprefix(b"\xef\xbb\xbf").replace(b"\0", b"")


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
    most_rows: int | None = None,
) -> pd.DataFrame:
    """Columns in `verbatim` stay text. With `row_names` the header has no field for the first column."""
    # Skipping spaces slows the parser by two fifths. A stray one matters only before a quote, as cells are
    # stripped later.
    spaced = quote.encode() in text or f"{separator} ".encode() in text[:100_000]
    with warnings.catch_warnings():
        # Columns of mixed types are sorted out later, whereas a row that is too long would lose cells.
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        warnings.simplefilter("error", pd.errors.ParserWarning)
        return pd.read_csv(
            io.BytesIO(text),
            sep=r"\s+" if separator == " " else separator,
            quotechar=quote,
            escapechar=escape,
            decimal=decimal or ".",
            header=0 if header else None,
            skiprows=[*range(skip_rows), *range(skip_rows + 1, skip_rows + 1 + units_rows)] or None,
            index_col=None if row_names else False,
            skipinitialspace=spaced,
            keep_default_na=False,
            na_values=_MARKER_SPELLINGS,
            dtype=dict.fromkeys(verbatim, str) or None,
            nrows=most_rows,
        ).rename_axis("row" if row_names else None)


def header_row(rows: list[Any], names: list[str], usual: int) -> int:
    """The first row of cells that holds most of `names`, unless the `usual` one holds as many."""
    wanted = {name.casefold() for name in names}
    counts = [len(wanted & {plain_spelling(cell).strip("\"'").casefold() for cell in row}) for row in rows]
    return usual if counts[usual : usual + 1] == [max(counts)] else counts.index(max(counts))


def read_sheets(data: bytes, sheet: str | None = None) -> dict[str, pd.DataFrame]:
    """The cells of one sheet, or of all, by sheet name."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The default load_merged_cells")  # between pandas and calamine
        sheets: dict[str, pd.DataFrame] = pd.read_excel(
            io.BytesIO(data),
            None if sheet is None else [sheet],
            header=None,
            dtype=object,
            keep_default_na=False,
            na_values=[""],
            engine="calamine",
        )
    return sheets


def cut_sheet(
    cells: pd.DataFrame, header: bool = True, skip_rows: int = 0, units_rows: int = 0
) -> pd.DataFrame:
    """The table among the cells of a sheet."""
    cells = cells.iloc[skip_rows:].dropna(axis=1, how="all")
    names: Any = range(cells.shape[1])
    if header and len(cells):
        names = [f"Unnamed: {place}" if pd.isna(cell) else cell for place, cell in enumerate(cells.iloc[0])]
    return cells.iloc[header + units_rows :].set_axis(names, axis=1).reset_index(drop=True).infer_objects()


def read_json(text: bytes) -> pd.DataFrame:
    """Records, as an array or one on each line. Also the column and "split" layouts that pandas writes."""
    source, decoder, space = text.decode(), json.JSONDecoder(), re.compile(r"\s*")
    values, position = [], len(source) - len(source.lstrip())
    while position < len(source):
        value, position = decoder.raw_decode(source, position)
        values.append(value)
        position = space.match(source, position).end()  # type: ignore[union-attr]
    rows = values[0] if len(values) == 1 else values
    names = None
    if isinstance(rows, dict) and "data" in rows and isinstance(rows.get("columns"), list):
        rows, names = rows["data"], rows["columns"]
    elif isinstance(rows, dict):
        wrapped = [
            item for item in rows.values() if isinstance(item, list) and item and isinstance(item[0], dict)
        ]
        if not wrapped and all(isinstance(item, list | dict) for item in rows.values()):
            return pd.DataFrame(rows).reset_index(drop=True)
        rows = max(wrapped, key=len, default=[rows])
    if not isinstance(rows, list) or {type(row) for row in rows} not in ({dict}, {list}):
        raise ValueError("it holds no list of records")
    if isinstance(rows[0], list) and len({len(row) for row in rows}) > 1:
        raise ValueError("its rows differ in length")
    nested = isinstance(rows[0], dict) and any(
        isinstance(v, dict) for row in rows[:100] for v in row.values()
    )
    return pd.json_normalize(rows) if nested else pd.DataFrame(rows, columns=names)


def read_parquet(data: bytes) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(data))


def tidy_columns(frame: pd.DataFrame, spare_columns: int = 0) -> pd.DataFrame:
    """Clean names, with a named index as columns, and without the columns that stray separators make.

    Those have neither name nor values. In a file with no header they are the last `spare_columns`.
    """
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    frame = frame.set_axis(clean_names(frame.columns), axis=1)
    names = frame.columns.tolist()
    unnamed = [name for name in names if name.startswith("Unnamed: ")] + names[len(names) - spare_columns :]
    return frame.drop(columns=[name for name in unnamed if frame[name].isna().all()])


def empty_rows(frame: pd.DataFrame) -> Any:
    """Positions of the rows without any value."""
    rows = np.arange(len(frame))
    for position in range(frame.shape[1]):
        if not len(rows):
            break
        rows = rows[frame.iloc[:, position].isna().to_numpy()[rows]]
    return rows


def without_footer(frame: pd.DataFrame) -> pd.DataFrame:
    """The table without totals or notes below it, and without the repeated headers of joined files."""
    end = len(frame)
    for row in range(end - 1, max(end - _MOST_FOOTER_ROWS, 0), -1):
        cells = frame.iloc[row].dropna()
        if cells.empty:
            continue
        first = str(cells.iloc[0]).strip()
        column = frame[cells.index[0]]
        note = len(cells) == 1 and frame.shape[1] > 2 and column.name == frame.columns[0]
        note = note and re.search(r"^[#`(*]|: ", first)
        if not (note or _TOTAL.fullmatch(first)) or (column.iloc[:row] == cells.iloc[0]).any():
            break
        end = row
    frame = frame.iloc[:end]
    if frame.shape[1] > 1 and all(dtype.kind == "O" for dtype in frame.dtypes):
        repeated = np.logical_and(*(frame[name].isin([name]) for name in frame.columns[-2:]))
        frame = frame[~repeated].reset_index(drop=True) if repeated.any() else frame
    return frame


def is_utf8(data: bytes) -> bool:
    # UTF-16 without its mark would pass for ASCII, but for the NUL beside every letter.
    if data[:64].count(0) > len(data[:64]) / 4:
        return False
    return data.isascii() or len(data.decode(errors="ignore").encode()) == len(data)
