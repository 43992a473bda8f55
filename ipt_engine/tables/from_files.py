"""Read a file into a table."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ipt_engine.messages.errors import InputError
from ipt_engine.messages.options import Message, Option
from ipt_engine.messages.phrases import counted, listed
from ipt_engine.reading.delimited import LAST_COLUMN, empty_rows
from ipt_engine.reading.footers import without_footer
from ipt_engine.reading.formats import Source, open_table, read_bytes, source_name
from ipt_engine.reading.names import clean_names, find_column
from ipt_engine.reading.options import Limits, Reading
from ipt_engine.reading.parsers import tidy_columns
from ipt_engine.tables.appearance import name_style
from ipt_engine.tables.assembly import assemble, with_appearance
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
    file = name or (Path(source).name if isinstance(source, str | Path) else "")
    options, limits, name = options or ReadOptions(), limits or Limits(), source_name(source, name)
    earlier = options.earlier.spelled if options.earlier else {}
    levels = [name for name, kind in options.kinds.items() if kind in (Kind.CATEGORICAL, Kind.IDENTIFIER)]
    codes = (
        LAST_COLUMN if target is None else target,
        options.group or target or "",
        *levels,
        *earlier.get("codes", ()),
    )
    opened = open_table(read_bytes(source, limits), name, options, limits, codes=codes)
    frame, reading = opened.frame, opened.reading
    if not reading.header:
        reading = replace(reading, spare_columns=_empty_last_columns(frame))
    style = name_style(given := frame.columns.tolist(), clean_names(given)) if reading.header else "plain"
    quirks = [*opened.quirks, "index"] if any(frame.index.names) else [*opened.quirks]
    frame, footer = tidy_columns(frame, reading.spare_columns), []
    notices = [*opened.notices, *_reading_notices(reading, options)]
    if reading.typed_by_people:
        if len(empty := empty_rows(frame)):
            frame = frame.drop(index=empty).reset_index(drop=True)
        whole, frame = frame, without_footer(frame)
        if len(frame) < len(whole):
            notices.append(footer_notice(len(whole) - len(frame)))
            footer = _left_out(whole.iloc[:, 0], frame.iloc[:, 0])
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
    table = replace(with_appearance(table, names=style, footer=footer, quirks=quirks), file=file)
    padded = [name for name in opened.padded if name not in options.kinds]
    if numbers := [name for name in padded if table.schema.kinds.get(name) is Kind.NUMERIC]:
        hint = "Read as numbers, but written with leading zeros: {}. If they are codes, use {}."
        notice = Message(hint, listed(numbers), Option("kinds", "categorical", numbers[0]))
        return replace(table, notices=(*table.notices, notice))
    return table


def _left_out(before: pd.Series, after: pd.Series) -> list[str]:
    """The first cells of the rows that went. An empty one stands for any that data could have too."""
    lost = before[~before.isin(after)]
    names = [cell if isinstance(cell, str) else "" for cell in lost]
    if len(lost) < len(before) - len(after):
        names.append("")
    return list(dict.fromkeys(names))


def footer_notice(rows: int) -> str:
    return f"Left out {counted(rows, 'row')} of totals, notes or repeated column names."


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


def labelled_rows(frame: pd.DataFrame, schema: Schema) -> tuple[pd.DataFrame, Any]:
    """The rows of a `read_like` frame that have a label, without the target, and their cleaned labels."""
    try:
        return split_labels(frame, schema.target, schema.target_decimal, schema.label_form)
    except ValueError as error:
        raise InputError(str(error)) from None
