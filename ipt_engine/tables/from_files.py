"""Read a file into a table, and a second file in the same way."""

from dataclasses import replace
from typing import Any

import pandas as pd

from ipt_engine.messages.errors import InputError
from ipt_engine.messages.options import Message, Option
from ipt_engine.messages.phrases import counted, listed
from ipt_engine.reading.formats import Source, open_table, read_bytes, source_name
from ipt_engine.reading.names import find_column, locate
from ipt_engine.reading.options import Limits, Reading
from ipt_engine.reading.parsers import empty_rows, is_utf8, tidy_columns, without_footer
from ipt_engine.tables.assembly import assemble
from ipt_engine.tables.kinds import Kind
from ipt_engine.tables.labels import split_labels
from ipt_engine.tables.options import ReadOptions
from ipt_engine.tables.schema import Schema
from ipt_engine.tables.table import Table

_TAKE_HEADER = Message("{} takes the first row as one.", Option("header", True))


def read_table(
    source: Source,
    target: str | None = None,
    options: ReadOptions | None = None,
    limits: Limits | None = None,
    name: str | None = None,
    *,
    any_target: bool = False,
) -> Table:
    """A table from a path, bytes or a binary file. `name` is an upload's file name.

    Without a `target` it is the last column. `any_target` lifts the checks on the target.
    """
    options, limits, name = options or ReadOptions(), limits or Limits(), source_name(source, name)
    opened = open_table(read_bytes(source, limits), name, options, limits)
    frame, reading = opened.frame, opened.reading
    if not reading.header:
        reading = replace(reading, spare_columns=_empty_last_columns(frame))
    frame = tidy_columns(frame, reading.spare_columns)
    notices = [*opened.notices, *_reading_notices(reading, options)]
    if reading.typed_by_people:
        if len(empty := empty_rows(frame)):
            frame = frame.drop(index=empty).reset_index(drop=True)
        rows, frame = len(frame), without_footer(frame)
        if len(frame) < rows:
            notices.append(
                f"Left out {counted(rows - len(frame), 'row')} of totals, notes or repeated column names."
            )
    if not len(frame):
        raise InputError(f"There are no rows of data in {name}.")
    names = frame.columns.tolist()
    if len(names) < 2:
        remedy = Message(" If it has more, name their {}.", Option("separator")) if reading.separator else ""
        raise InputError(
            Message("There are fewer than two columns in {}: a target and a feature.{}", name, remedy)
        )
    if target is None:
        declared = opened.target in names
        target = opened.target if declared else names[-1]
        which = "the file's output column" if declared else "the last column"
        notices.insert(
            0, Message("The target is {}, {!r}. Choose another with {}.", which, target, Option("target"))
        )
    try:
        target = find_column(target, names, "target column")
    except InputError as error:
        if reading.header or options.header is not None:
            raise
        raise InputError(Message("{} The file seems to have no header; {}", error, _TAKE_HEADER)) from None
    labels = frame.pop(target)
    table = assemble(frame, labels, options, limits, any_target, reading, names.index(target), notices)
    padded = [name for name in opened.padded if name not in options.kinds]
    if codes := [name for name in padded if table.schema.kinds.get(name) is Kind.NUMERIC]:
        hint = "Read as numbers, but written with leading zeros: {}. If they are codes, use {}."
        notice = Message(hint, listed(codes), Option("kinds", "categorical", codes[0]))
        return replace(table, notices=(*table.notices, notice))
    return table


def _empty_last_columns(frame: pd.DataFrame) -> int:
    width = frame.shape[1]
    return next((count for count in range(width) if frame.iloc[:, width - 1 - count].notna().any()), 0)


def _reading_notices(reading: Reading, options: ReadOptions) -> list[str]:
    """The guesses that the user could not tell from the columns alone."""
    notices: list[str] = []
    if reading.sheets > 1 and options.sheet is None:
        chosen = f"Read the largest of {reading.sheets} sheets, {reading.sheet!r}."
        notices.append(Message("{} {} chooses another.", chosen, Option("sheet")))
    if reading.encoding == "cp1252" and options.encoding is None:
        chosen = "The file is not UTF-8 and was read as Windows-1252."
        notices.append(Message("{} {} chooses another.", chosen, Option("encoding")))
    if reading.skip_rows and options.skip_rows is None:
        lines = counted(reading.skip_rows, "line")
        notices.append(Message("Skipped {} above the table. {} sets the number.", lines, Option("skip_rows")))
    if not reading.header and options.header is None:
        notices.append(Message("The file has no header, so columns are named 0, 1, ... {}", _TAKE_HEADER))
    if reading.units_rows:
        notices.append("Skipped the row below the header, which holds units or notes and no values.")
    return notices


def read_like(
    source: Source, schema: Schema, name: str | None = None, limits: Limits | None = None
) -> pd.DataFrame:
    """Every row of a second file, in order, with the columns named as in `schema`.

    The target may be absent. The file may have another format or layout: the first file settles only what
    this one leaves open. Identifiers keep their spelling, such as leading zeros.
    """
    limits, name = limits or Limits(), source_name(source, name)
    data = read_bytes(source, limits)
    failures = []
    for options in dict.fromkeys(_ways_to_read(data, schema)):
        try:
            opened = open_table(data, name, options, limits, schema.identifiers)
            if schema.reading and schema.reading.decimal == "," and opened.reading.decimal is None:
                opened = open_table(data, name, replace(options, decimal=","), limits, schema.identifiers)
            frame = tidy_columns(opened.frame, schema.reading.spare_columns if schema.reading else 0)
            frame = _named_like(frame, schema, opened.reading.header)
            return without_footer(frame) if opened.reading.typed_by_people else frame
        except InputError as error:
            failures.append(error)
    raise failures[0]


def _ways_to_read(data: bytes, schema: Schema) -> list[ReadOptions]:
    """First by the file's own evidence, then with more and more of the saved reading imposed."""
    saved = schema.reading or Reading("csv", header=not all(map(str.isdecimal, schema.names)))
    legacy = saved.encoding and not saved.encoding.startswith("utf") and b"\0" not in data[:64]
    encoding = saved.encoding if legacy and not saved.compression and not is_utf8(data) else None
    own = ReadOptions(encoding=encoding, header=saved.header, sheet=saved.sheet)
    marked = replace(own, decimal=saved.decimal, separator=saved.separator)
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
    absent = {name.casefold(): name for name in known.difference(frame.columns)}
    renamed = [name if name in known else absent.pop(name.casefold(), name) for name in frame.columns]
    try:
        locate(renamed, list(schema.kinds), names)
    except ValueError as error:
        raise InputError(str(error)) from None
    return frame.set_axis(renamed, axis=1)


def labelled_rows(frame: pd.DataFrame, schema: Schema) -> tuple[pd.DataFrame, Any]:
    """The rows of a `read_like` frame that have a label, without the target, and their cleaned labels."""
    try:
        return split_labels(frame, schema.target, schema.target_decimal)
    except ValueError as error:
        raise InputError(str(error)) from None
