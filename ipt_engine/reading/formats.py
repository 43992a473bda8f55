"""A path or an upload to a DataFrame: recognise the format, keep to the limits, and explain any failure."""

import io
import json
import lzma
import re
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import pandas as pd

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.messages.options import Message, Option
from ipt_engine.messages.phrases import counted
from ipt_engine.reading import other_files, parsers
from ipt_engine.reading.arff import output_attribute, read_arff
from ipt_engine.reading.delimited import read_delimited
from ipt_engine.reading.extents import sheet_extents
from ipt_engine.reading.layout import HEAD_ROWS, delimited_layout, grid_layout
from ipt_engine.reading.options import FileOptions, Limits, Reading
from ipt_engine.reading.other_files import not_a_table
from ipt_engine.reading.parser_notices import padded_columns, repair_notices
from ipt_engine.reading.parsers import is_utf8
from ipt_engine.reading.quirks import delimited_quirks, json_layout

type Source = str | Path | bytes | IO[bytes]

_COMPRESSIONS = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh\d1AY", "xz": rb"\xfd7zXZ", "zip": rb"PK\x03\x04"}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_CHUNK_BYTES = 1 << 24
# Tables seldom shrink to less than a twentieth.
_USUAL_SHRINKING = 20
# What the decompressors and parsers raise on damaged input.
_DAMAGE = (
    ValueError,
    OSError,
    EOFError,
    RuntimeError,
    OverflowError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


@dataclass(frozen=True, eq=False)
class Opened:
    """A file's cells, the `target` that it declares, and the numbers that were `padded` with zeros.

    `quirks` are what a plainer reader would have to be told.
    """

    frame: pd.DataFrame
    reading: Reading
    target: str | None = None
    notices: tuple[str, ...] = ()
    padded: tuple[str, ...] = ()
    quirks: tuple[str, ...] = ()


def source_name(source: Source, name: str | None) -> str:
    return name or (str(source) if isinstance(source, str | Path) else "the file")


def read_bytes(source: Source, limits: Limits) -> bytes:
    if isinstance(source, bytes | bytearray):
        limits.check("bytes", len(source))
        return bytes(source)
    if not isinstance(source, str | Path):
        return _read_within(source, limits)
    try:
        path = Path(source).expanduser()
        limits.check("bytes", path.stat().st_size)
        with path.open("rb") as stream:
            return stream.read() if path.is_file() else _read_within(stream, limits)
    except OSError as error:
        raise InputError(f"Cannot read {str(source)!r}: {error.strerror}.") from error


def _read_within(stream: IO[bytes], limits: Limits) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(min(_CHUNK_BYTES, limits.max_bytes + 1)):
        content.write(chunk)
        limits.check("bytes", content.tell())
    return content.getvalue()


def _decompressed(data: bytes, compression: str, limits: Limits) -> bytes:
    """What swells beyond the usual is only counted at first, so that a bomb is refused without being held."""
    stream, content, size = parsers.decompressing(data, compression), io.BytesIO(), 0
    while chunk := stream.read(min(_CHUNK_BYTES, limits.max_bytes + 1)):
        size += len(chunk)
        limits.check("bytes", size)
        if size <= max(_CHUNK_BYTES, _USUAL_SHRINKING * len(data)):
            content.write(chunk)
    if content.tell() < size:
        return _read_within(parsers.decompressing(data, compression), limits)
    return content.getvalue()


def open_table(
    data: bytes,
    name: str,
    options: FileOptions,
    limits: Limits,
    verbatim: tuple[str, ...] = (),
    codes: tuple[str, ...] = (),
) -> Opened:
    """The content decides the format, and `name` only helps."""
    try:
        compression = next((kind for kind, magic in _COMPRESSIONS.items() if re.match(magic, data)), None)
        if compression == "zip" and _is_workbook(data, name, limits):
            compression = None
        if compression:
            data = _decompressed(data, compression, limits)
        if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:100]):
            opened = Opened(_open_parquet(data, limits), Reading("parquet"))
        elif data.startswith(_OLD_EXCEL) or (
            data.startswith(b"PK\x03\x04") and _is_workbook(data, name, limits)
        ):
            opened = _open_workbook(data, name, options, limits)
        else:
            opened = _open_text(data, name, options, limits, verbatim, codes)
        limits.check("rows", len(opened.frame))
        limits.check("columns", opened.frame.shape[1])
        return replace(opened, reading=replace(opened.reading, compression=compression))
    except InputError:
        raise
    except MemoryError:
        excess = "The cells of {} take too much memory. {} sets the limit."
        raise InputError(Message(excess, name, Option("max_bytes"))) from None
    except (*_DAMAGE, pd.errors.ParserWarning) as error:
        raise InputError(Message("Cannot read {}: {}", name, _cause(error))) from error


def _cause(error: Exception) -> str:
    message = " ".join(str(error).split())[:200].rstrip(".")
    if isinstance(error, UnicodeError):
        return Message(
            "its bytes are not text in that encoding. Name the right one with {}.", Option("encoding")
        )
    if isinstance(error, json.JSONDecodeError):
        return f"it is not valid JSON ({error.msg}: line {error.lineno}, column {error.colno})."
    remedy = Message(
        "Quote cells that hold the separator, or set {} or {}.", Option("separator"), Option("skip_rows")
    )
    if fields := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", message):
        return Message("line {1} has {2} fields where the table has {0}. {3}", *fields.groups(), remedy)
    if isinstance(error, pd.errors.ParserWarning):
        return Message("a row has more fields than the header. {}", remedy)
    if quote := re.search(r"EOF inside string starting at row (\d+)", message):
        return f"the quote that opens in line {int(quote[1]) + 1} is never closed."
    return f"{message or 'it is damaged'}."


def _is_workbook(data: bytes, name: str, limits: Limits) -> bool:
    """Tell a workbook from a zipped table, and refuse either if it would unpack to too much."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check("bytes", sum(member.file_size for member in archive.infolist()))
    if what := other_files.zipped_document(archive):
        raise not_a_table(name, what)
    members = parsers.archive_members(archive)
    if "content.xml" in members or any(member.startswith("xl/workbook.") for member in members):
        return True
    if len(members) != 1:
        raise InputError(f"The archive {name} holds {len(members)} files. Unpack it and name the table.")
    return False


def _open_parquet(data: bytes, limits: Limits) -> pd.DataFrame:
    import pyarrow
    import pyarrow.parquet

    try:
        footer = pyarrow.parquet.read_metadata(io.BytesIO(data))
        limits.check("rows", footer.num_rows)
        limits.check("columns", footer.num_columns)
        unpacked = sum(footer.row_group(group).total_byte_size for group in range(footer.num_row_groups))
        limits.check("bytes", max(unpacked, footer.num_rows * footer.num_columns))
        return parsers.read_parquet(data)
    except (pyarrow.ArrowException, KeyError, TypeError) as error:
        raise ValueError(f"it is not valid Parquet ({error})") from error


def _open_workbook(data: bytes, name: str, options: FileOptions, limits: Limits) -> Opened:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        if options.sheet is not None and options.sheet not in names:
            raise unknown("sheet", options.sheet, names)
        extents = sheet_extents(data, book, names if options.sheet is None else [options.sheet])
        if not extents:
            raise ValueError("it has no sheet of cells")
        sheet, extent = max(extents.items(), key=lambda each: each[1].values)
        if extent.is_scattered:
            raise InputError(
                f"Cannot read {name}: the sheet {sheet!r} has only {counted(extent.values, 'value')}, spread "
                f"as far as row {extent.rows:,} and column {extent.last_column}. Delete the stray cells."
            )
        limits.check("bytes", extent.rows * extent.columns)
        cells = parsers.read_sheets(data, sheet)[sheet]
    except CalamineError as error:
        if what := other_files.old_office_document(data):
            raise not_a_table(name, what) from error
        raise ValueError(f"it is not a valid workbook, or it has a password ({error})") from error
    head = cells.iloc[: (options.skip_rows or 0) + HEAD_ROWS].dropna(axis=1, how="all")
    rows = [["" if pd.isna(cell) else str(cell).strip() for cell in row] for row in head.to_numpy()]
    reading = Reading("excel", decimal=options.decimal, sheet=sheet, sheets=len(names))
    reading = grid_layout(rows, reading, options)
    frame = parsers.cut_sheet(cells, reading.header, reading.skip_rows, reading.units_rows)
    return Opened(frame, reading)


def _open_text(
    data: bytes,
    name: str,
    options: FileOptions,
    limits: Limits,
    verbatim: tuple[str, ...],
    codes: tuple[str, ...],
) -> Opened:
    if what := other_files.by_signature(data):
        raise not_a_table(name, what)
    encoding = options.encoding or _encoding(data, name)
    text = parsers.plain_text(data, encoding)
    if not text or text.isspace():
        raise InputError(f"Cannot read {name}: it is empty.")
    reading = Reading("csv", encoding=encoding, decimal=options.decimal)
    if re.match(rb"(?i)(?:\s++|%[^\n]*+)*+@(?:relation|attribute)\s", text):
        # Each cell of a sparse file takes eight bytes once it is written out.
        frame = read_arff(text, limits.max_bytes / 8)
        return Opened(frame, replace(reading, format="arff"), output_attribute(text))
    if re.match(rb'\s*(\[\s*[\[{\]]|\{\s*["}])', text) or re.search(r"(?i)\.(nd)?jsonl?(\.\w+)?$", name):
        frame = parsers.read_json(text)
        header = not isinstance(frame.columns, pd.RangeIndex)
        return Opened(frame, replace(reading, format="json", header=header), quirks=json_layout(text))
    if options.separator is None and options.skip_rows is None and (what := other_files.by_text(text)):
        raise not_a_table(name, what)
    reading = delimited_layout(text, reading, options, limits)
    frame = read_delimited(
        text, **reading.delimited(), verbatim=verbatim, codes=codes, most_rows=limits.max_rows + 1
    )
    notices, padded = repair_notices(text, reading, frame), padded_columns(text, reading, frame)
    nul = ("nul",) if b"\0" in data and encoding in ("utf-8", "cp1252") else ()
    return Opened(frame, reading, None, tuple(notices), tuple(padded), delimited_quirks(text, reading) + nul)


def _encoding(data: bytes, name: str) -> str:
    if is_utf8(data):
        return "utf-8"
    from charset_normalizer import from_bytes

    # Left to choose among all code pages, it misreads short Western text about half of the time.
    match = from_bytes(data, cp_isolation=["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]).best()
    if match is None or (match.encoding.startswith("utf") and b"\0" not in data):
        if other_files.is_binary(data):
            raise not_a_table(name, "binary data")
        refusal = "Cannot read {}: it is not text in a usual encoding. Name one with {}."
        raise InputError(Message(refusal, name, Option("encoding")))
    return match.encoding
