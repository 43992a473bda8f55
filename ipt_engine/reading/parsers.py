"""Bytes to a DataFrame, once it is known how they are laid out. Nothing here guesses."""

import bz2
import gzip
import io
import json
import lzma
import re
import warnings
import zipfile
from typing import Any

import pandas as pd

from ipt_engine.reading.cells import plain_spelling
from ipt_engine.reading.names import clean_names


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


def header_row(rows: list[Any], names: list[str], usual: int) -> int:
    """The first row of cells that holds most of `names`, unless the `usual` one holds as many."""
    wanted = {name.casefold() for name in names}
    counts = [len(wanted & {plain_spelling(cell).strip("\"'").casefold() for cell in row}) for row in rows]
    return usual if counts[usual : usual + 1] == [max(counts)] else counts.index(max(counts))


def holds_values(rows: list[Any], row: int) -> bool:
    """Whether a row of cells has a number or a date, and so is no row of units."""
    return any(
        re.fullmatch(r"[-+\"'$ ]*\d[\d\W]*", str(cell)) for cells in rows[row : row + 1] for cell in cells
    )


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
            return _json_frame(rows).reset_index(drop=True)
        rows = max(wrapped, key=len, default=[rows])
    if not isinstance(rows, list) or {type(row) for row in rows} not in ({dict}, {list}):
        raise ValueError("it holds no list of records")
    if isinstance(rows[0], list) and len({len(row) for row in rows}) > 1:
        raise ValueError("its rows differ in length")
    nested = isinstance(rows[0], dict) and any(
        isinstance(v, dict) for row in rows[:100] for v in row.values()
    )
    if not nested:
        return _json_frame(rows, names)
    return pd.json_normalize(rows)


def _json_frame(rows: Any, names: list[str] | None = None) -> pd.DataFrame:
    frame = pd.DataFrame(rows, columns=names)
    if rounded := _rounded(frame):
        frame[rounded] = pd.DataFrame(rows, columns=names, dtype=object)[rounded]
    return frame


def _rounded(frame: pd.DataFrame) -> list[Any]:
    """Columns that may hold long whole numbers, which a gap has turned into floats."""
    floats = frame.head(200).select_dtypes(float)
    return list(floats.columns[(floats.abs() > 2**53).any()]) if frame.columns.is_unique else []


def read_parquet(data: bytes) -> pd.DataFrame:
    frame = pd.read_parquet(io.BytesIO(data))
    if rounded := _rounded(frame):
        exact = pd.read_parquet(io.BytesIO(data), dtype_backend="numpy_nullable")
        for name in rounded:
            frame[name] = exact[name].array
    return frame


def tidy_columns(frame: pd.DataFrame, spare_columns: int = 0) -> pd.DataFrame:
    """Clean names, with a named index as columns, and without the columns that stray separators make.

    Those have neither name nor values. In a file with no header they are the last `spare_columns`.
    """
    # Each step that is spared counts, since pandas takes it column by column.
    if any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame))):
        frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    if (names := clean_names(frame.columns.tolist())) != frame.columns.tolist():
        frame = frame.set_axis(names, axis=1)
    unnamed = [name for name in names if name.startswith("Unnamed: ")] + names[len(names) - spare_columns :]
    empty = [name for name in unnamed if frame[name].isna().all()]
    return frame.drop(columns=empty) if empty else frame


def is_utf8(data: bytes) -> bool:
    # UTF-16 without its mark would pass for ASCII, but for the NUL beside every letter.
    if data[:64].count(0) > len(data[:64]) / 4:
        return False
    return data.isascii() or len(data.decode(errors="ignore").encode()) == len(data)
