"""The source of functions that read a file as it was read here."""

import inspect

from ipt_engine.reading.delimited import read_delimited
from ipt_engine.reading.options import Reading
from ipt_engine.tables.schema import Schema

# The script's namespace follows these, and embeds the ones that are used.
_IMPORTS = """
from ipt_engine.reading.arff import read_arff
from ipt_engine.reading.delimited import read_delimited
from ipt_engine.reading.footers import without_footer
from ipt_engine.tables.labels import split_labels, unspelled_labels
from ipt_engine.reading.parsers import (
    cut_sheet, decompressing, header_row, holds_values, is_utf8, plain_text, read_json, read_parquet,
    read_sheets, tidy_columns,
)
"""
_READ = '''def read(path):
    """The rows of the file that have a target, and their targets."""
    return split_labels(read_rows(path), {!r}, {!r}, {!r})
'''
# So many names are enough to tell the header from the titles above it.
_NAMES_SOUGHT = 8


def reading_code(schema: Schema) -> str:
    """Python source that defines `read_rows(path)`, for every row, and `read(path) -> (X, y)`.

    A table that did not come from a file is taken to be saved as plain CSV.
    """
    reading = schema.reading or Reading("csv", encoding="utf-8", separator=",")
    lines = ["with open(path, 'rb') as file:", "    data = file.read()"]
    if reading.compression:
        lines.append(f"data = decompressing(data, {reading.compression!r}).read()")
    spare = f", {reading.spare_columns!r}" if reading.spare_columns else ""
    lines += [*_loading_lines(reading, schema), f"table = tidy_columns(table{spare})"]
    if not reading.header and schema.names:
        lines += [f"names = {list(schema.names)!r}", "if table.shape[1] == len(names):  # no target"]
        lines.append("    table.columns = names")
    if reading.format == "excel":
        lines.append("table = table.dropna(how='all').reset_index(drop=True)")
    if reading.typed_by_people:
        levels = f", {list(schema.summary_levels)!r}" if schema.summary_levels else ""
        lines.append(f"table = without_footer(table{levels})")
    lines.append(
        "return table" if schema.spelled_labels else f"return unspelled_labels(table, {schema.target!r})"
    )
    docstring = '"""Every row of a file like the original, in order. It need not have the target."""'
    rows = "\n    ".join(["def read_rows(path):", docstring, *lines])
    return "\n\n\n".join(
        [_IMPORTS, rows, _READ.format(schema.target, schema.target_decimal, schema.label_form)]
    )


def _loading_lines(reading: Reading, schema: Schema) -> list[str]:
    if reading.format == "parquet":
        return ["table = read_parquet(data)"]
    if reading.format == "excel":
        skipped, units = _skipped(reading, schema, "cells[:200].to_numpy().tolist()")
        return [
            f"cells = read_sheets(data, {reading.sheet!r})[{reading.sheet!r}]",
            f"table = cut_sheet(cells, {reading.header!r}, {skipped}, {units})",
        ]
    encoding = repr(reading.encoding)
    if reading.encoding != "utf-8":
        encoding = f"'utf-8' if is_utf8(data) else {encoding}"
    text = f"text = plain_text(data, {encoding})"
    if reading.format != "csv":
        return [text, f"table = read_{reading.format}(text)"]
    defaults = inspect.signature(read_delimited).parameters
    given = {key: repr(value) for key, value in reading.delimited().items() if value != defaults[key].default}
    given |= {key: repr(list(names)) for key, names in schema.spelled.items() if names}
    if reading.skip_rows or reading.units_rows:
        separator = None if reading.separator == " " else reading.separator
        rows = f"[line.split({separator!r}) for line in text[:100_000].decode(errors='ignore').split('\\n')]"
        given["skip_rows"], given["units_rows"] = _skipped(reading, schema, rows)
    arguments = "".join(f", {key}={value}" for key, value in given.items())
    return [text, f"table = read_delimited(text{arguments})"]


def _skipped(reading: Reading, schema: Schema, rows: str) -> tuple[str, str]:
    """Where the original had titles or a row of units, the next file may have more titles, or neither."""
    titles = repr(reading.skip_rows)
    if reading.skip_rows and reading.header:
        titles = f"header_row({rows}, {list(schema.kinds)[:_NAMES_SOUGHT]!r}, {titles})"
    elif reading.skip_rows:
        titles = f"0 if holds_values({rows}, 0) else {titles}"
    units = f"0 if holds_values({rows}, {titles} + {reading.units_rows}) else {reading.units_rows}"
    return titles, units if reading.units_rows else "0"
