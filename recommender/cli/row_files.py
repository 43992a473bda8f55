"""Rows written to a file, with no text that a spreadsheet would run as a formula."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from ipt_engine.messages.errors import InputError
from ipt_engine.writing.replacement import replacing

_SEPARATORS = {".csv": ",", ".txt": ",", "": ",", ".tsv": "\t"}
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
# A signed number and a lone sign are common labels, and no spreadsheet runs them.
_HARMLESS = re.compile(r"[+-](?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?)?")


def check_format(path: Path) -> None:
    if path.suffix.lower() not in (*_SEPARATORS, ".parquet"):
        raise InputError(f"Rows cannot be written as {path.suffix}. Use .csv, .tsv or .parquet.")


def save_rows(blocks: Iterable[pd.DataFrame], path: Path) -> None:
    """In the format that the name's ending says, one block of rows in memory at a time."""
    check_format(path)
    separator = _SEPARATORS.get(path.suffix.lower())
    tables = (_as_arrow(block, defusing=separator is not None) for block in blocks)
    first = next(tables)
    with replacing(path) as file:
        if separator is None:
            writer = parquet.ParquetWriter(file, first.schema)
        else:
            writer = csv.CSVWriter(file, first.schema, write_options=csv.WriteOptions(delimiter=separator))
        with writer:
            for table in chain([first], tables):
                writer.write_table(table)


def defused(cell: Any) -> Any:
    """Text that starts like a formula gets the apostrophe that marks it as text."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell):
        return f"'{cell}"
    return cell


def _as_arrow(block: pd.DataFrame, defusing: bool) -> Any:
    # Only the columns of text are touched, because there can be thousands of others.
    block = block.copy(deep=False)
    for name in [name for name, dtype in block.dtypes.items() if dtype.kind == "O"]:
        texts = block[name].map(defused, na_action="ignore") if defusing else block[name]
        block[name] = texts.astype("string") if texts.dtype.kind == "O" else texts
    return pa.Table.from_pandas(block.rename(columns=defused) if defusing else block, preserve_index=False)
