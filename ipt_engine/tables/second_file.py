"""Read a second file by its own evidence, and as the first one was where that leaves a doubt."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.messages.errors import InputError
from ipt_engine.messages.options import without_remedies
from ipt_engine.reading.cells import to_numbers
from ipt_engine.reading.delimited import empty_rows
from ipt_engine.reading.footers import without_footer
from ipt_engine.reading.formats import Opened, Source, open_table, read_bytes, source_name
from ipt_engine.reading.layout import HEAD_ROWS, DoubtfulMark
from ipt_engine.reading.names import locate, name_key
from ipt_engine.reading.notation import (
    bare_number,
    decimal_votes,
    is_blank,
    is_number,
    shown_mark,
    some_texts,
)
from ipt_engine.reading.options import Limits, Reading
from ipt_engine.reading.parsers import is_utf8, tidy_columns
from ipt_engine.tables.from_files import footer_notice
from ipt_engine.tables.kinds import Kind
from ipt_engine.tables.labels import unspelled_labels
from ipt_engine.tables.options import ReadOptions
from ipt_engine.tables.schema import Schema


def read_like(
    source: Source, schema: Schema, name: str | None = None, limits: Limits | None = None
) -> pd.DataFrame:
    """Every row of a second file, in order, with the columns named as in `schema`.

    The target may be absent. The file may have another format or layout: the first file settles only what
    this one leaves open. Identifiers keep their spelling, such as leading zeros.
    """
    return open_like(source, schema, name, limits).frame


def open_like(
    source: Source,
    schema: Schema,
    name: str | None = None,
    limits: Limits | None = None,
    training: pd.DataFrame | None = None,
) -> Opened:
    """`read_like` with its notices. The sizes of the `training` rows settle numbers such as 1.234."""
    limits, name = limits or Limits(), source_name(source, name)
    data, spelled = read_bytes(source, limits), schema.spelled
    if schema.reading and not schema.reading.header:
        # Without the target, the columns after it are one place further left.
        spelled = {k: (*v, *(str(int(n) - 1) for n in v if n.isdecimal())) for k, v in spelled.items()}
    failures = []
    for options in dict.fromkeys(_ways_to_read(data, schema)):

        def opened_with(mark: str | None, options: ReadOptions = options) -> Opened:
            return open_table(data, name, replace(options, decimal=mark), limits, **spelled)

        try:
            return _by_own_mark(opened_with, schema, training)
        except InputError as error:
            failures.append(error)
    raise InputError(without_remedies(failures[0])) if isinstance(failures[0], DoubtfulMark) else failures[0]


def _by_own_mark(
    opened_with: Callable[[str | None], Opened], schema: Schema, training: pd.DataFrame | None
) -> Opened:
    """The first rows may leave the decimal mark open. Later ones then settle it, or else the first file."""
    saved, doubt = schema.reading or Reading("csv"), None
    try:
        opened = opened_with(None)
    except DoubtfulMark as error:
        opened, doubt = opened_with("."), error
    own = opened.reading
    floats = [place for place, dtype in enumerate(opened.frame.dtypes) if dtype.kind == "f"]
    fractions = any((opened.frame.iloc[:HEAD_ROWS, place] % 1).any() for place in floats)
    # Between commas a point is only assumed, until a fraction shows it.
    assumed = own.separator == saved.separator == "," and own.decimal == "." and not fractions
    if own.format != "csv" or (own.decimal and not doubt and not assumed):
        return _tidied_like(opened, schema)

    def read_with(mark: str) -> Opened:
        return _tidied_like(opened if mark == (own.decimal or ".") else opened_with(mark), schema, mark)

    if len(shown := {shown_mark(cells) for _, cells in opened.frame.items()} - {None}) == 1:
        return read_with(str(shown.pop()))
    usual = saved.decimal or "."
    texts = (
        text
        for _, cells in opened.frame.select_dtypes(exclude="number").items()
        for text in some_texts(cells)
    )
    if training is not None and (fractions or decimal_votes(texts)[2]):
        readings = [read_with(mark) for mark in (usual, "." if usual == "," else ",")]
        return min(readings, key=lambda each: _thousands_apart(each.frame, training, schema))
    if doubt and saved.separator != own.separator and usual == ".":
        raise doubt
    return read_with(usual)


def _thousands_apart(frame: pd.DataFrame, training: pd.DataFrame, schema: Schema) -> int:
    """How many columns differ in size between the two by nearer a thousand times than once."""
    forms, count = dict(schema.forms), 0
    for name in (name for name, kind in schema.features if kind is Kind.NUMERIC):
        new, old = (
            np.abs(to_numbers(each[name].iloc[:: 1 + len(each) // 2000], forms.get(name, "")))
            for each in (frame, training)
        )
        if (new > 0).any() and (old > 0).any():
            count += abs(np.log10(new[new > 0].max() / old[old > 0].max())) > 1.5
    return count


def _tidied_like(opened: Opened, schema: Schema, mark: str | None = None) -> Opened:
    reading, notices = opened.reading, list(opened.notices)
    frame = tidy_columns(opened.frame, schema.reading.spare_columns if schema.reading else 0)
    if reading.format == "excel":
        frame = frame.drop(index=empty_rows(frame)).reset_index(drop=True)
    rows = len(frame) + bool(reading.units_rows)
    if reading.typed_by_people:
        frame = without_footer(frame, schema.summary_levels)
    frame = _named_like(frame, schema, reading.header)
    if not reading.header and _starts_with_names(frame, schema):
        frame = frame.iloc[1:].reset_index(drop=True)
    if len(frame) < rows:
        notices.append(footer_notice(rows - len(frame)))
    if (mark := mark or reading.decimal) and mark != ((schema.reading and schema.reading.decimal) or "."):
        quantities = [name for name, kind in schema.features if kind is Kind.NUMERIC]
        if schema.target_decimal and schema.target in frame:
            quantities.append(schema.target)
        for name in quantities:
            frame[name] = _settled(frame[name], mark)
    frame = frame if schema.spelled_labels else unspelled_labels(frame, schema.target)
    return replace(opened, frame=frame, notices=tuple(notices))


def _starts_with_names(frame: pd.DataFrame, schema: Schema) -> bool:
    """Whether a file has a header, although the first one had none."""
    if len(frame) < 2:
        return False
    numbers = frame[[name for name, kind in schema.features if kind is Kind.NUMERIC]]
    worded = [not is_blank(cell) and not is_number(bare_number(str(cell))) for cell in numbers.iloc[0]]
    counting = to_numbers(frame.iloc[0]).tolist() == list(range(max(frame.shape[1], 3)))
    return counting or (len(worded) > 1 and all(worded))


def _settled(column: pd.Series, mark: str) -> pd.Series:
    """Cells such as 1.234 rewritten so that they read one way, since a pipeline cannot see the file."""
    if column.dtype.kind != "O" or not decimal_votes(some_texts(column))[2]:
        return column
    mark = shown_mark(column) or mark

    def rewritten(cell: Any) -> Any:
        if not isinstance(cell, str) or not (doubtful := decimal_votes([cell])[2]):
            return cell
        return cell.replace(
            doubtful, re.sub(r"[.,]\d{3}", lambda m: m[0] + "0" if m[0][0] == mark else m[0][1:], doubtful)
        )

    return column.astype(object).map({cell: rewritten(cell) for cell in column.dropna().unique()})


def _ways_to_read(data: bytes, schema: Schema) -> list[ReadOptions]:
    """First by the file's own evidence, then with more and more of the saved reading imposed."""
    saved = schema.reading or Reading("csv", header=not all(map(str.isdecimal, schema.names)))
    legacy = saved.encoding and not saved.encoding.startswith("utf") and b"\0" not in data[:64]
    encoding = saved.encoding if legacy and not saved.compression and not is_utf8(data) else None
    own = ReadOptions(encoding=encoding, header=saved.header, sheet=saved.sheet)
    marked = replace(own, separator=saved.separator)
    whole = replace(marked, encoding=saved.encoding, skip_rows=saved.skip_rows)
    if saved.compression and legacy:
        own = replace(own, encoding=saved.encoding)
    return [own, replace(own, sheet=None), marked, whole]


def _named_like(frame: pd.DataFrame, schema: Schema, header: bool) -> pd.DataFrame:
    names = list(schema.names or schema.kinds)
    if not header:
        if frame.shape[1] == len(names) + 1:
            names.insert(
                len(names) if schema.target_position is None else schema.target_position, schema.target
            )
        if frame.shape[1] != len(names):
            raise InputError(
                f"The file has {frame.shape[1]} columns and no header, so it needs the first file's "
                f"{len(names) + 1}, or those without the target."
            )
        return frame.set_axis(names, axis=1)
    known = {*names, schema.target}
    absent = {name_key(name): name for name in known.difference(frame.columns)}
    renamed = [name if name in known else absent.pop(name_key(name), name) for name in frame.columns]
    try:
        locate(renamed, list(schema.kinds), names)
    except ValueError as error:
        raise InputError(str(error)) from None
    return frame.set_axis(renamed, axis=1)
