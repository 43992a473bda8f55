"""The source of a function that reads a file as it was read here."""

import inspect

from ipt_engine.tables import loading
from ipt_engine.tables.options import Reading
from ipt_engine.tables.schema import Schema

# The script's namespace follows these, and embeds the ones that are used.
_IMPORTS = """
from ipt_engine.tables.arff import read_arff
from ipt_engine.tables.labels import split_labels
from ipt_engine.tables.loading import (
    cut_sheet, decompressing, empty_rows, plain_text, read_delimited, read_json, read_parquet, read_sheets,
    tidy_columns, without_footer,
)
"""


def reading_code(schema: Schema) -> str:
    """Python source that defines `read(path) -> (X, y)`: the labelled rows and their cleaned labels.

    A table that did not come from a file is taken to be saved as plain CSV.
    """
    reading = schema.reading or Reading("csv", encoding="utf-8", separator=",")
    lines = ["with open(path, 'rb') as file:", "    data = file.read()"]
    if reading.compression:
        lines.append(f"data = decompressing(data, {reading.compression!r}).read()")
    spare = f", {reading.spare_columns!r}" if reading.spare_columns else ""
    lines += [f"table = {_loading_call(reading)}", f"table = tidy_columns(table{spare})"]
    if reading.typed_by_people:
        lines.append("table = without_footer(table.drop(index=empty_rows(table)))")
    lines.append(f"return split_labels(table, {schema.target!r})")
    docstring = '"""The labelled rows of the file, and their labels."""'
    function = "\n    ".join(["def read(path):", docstring, *lines])
    return f"{_IMPORTS}\n\n\n{function}\n"


def _loading_call(reading: Reading) -> str:
    text = f"plain_text(data, {reading.encoding!r})"
    if reading.format == "csv":
        defaults = inspect.signature(loading.read_delimited).parameters
        given = [
            f"{key}={value!r}" for key, value in reading.delimited().items() if value != defaults[key].default
        ]
        return f"read_delimited({', '.join([text, *given])})"
    if reading.format == "excel":
        cells = f"read_sheets(data, {reading.sheet!r})[{reading.sheet!r}]"
        return f"cut_sheet({cells}, {reading.header!r}, {reading.skip_rows!r}, {reading.units_rows!r})"
    return {"parquet": "read_parquet(data)", "arff": f"read_arff({text})", "json": f"read_json({text})"}[
        reading.format
    ]
