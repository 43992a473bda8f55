"""Source code that reads a file as it was read here, for scripts that must run without this project."""

import ast
import inspect

from ipt_engine.tables import arff, labels, loading, typed
from ipt_engine.tables.options import Reading
from ipt_engine.tables.schema import Schema

_EMBEDDED = (typed, labels, loading, arff)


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
    return f"{_definitions_for(function)}\n\n\n{function}\n"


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


def _definitions_for(code: str) -> str:
    """The imports, constants and functions of the embedded modules that `code` needs, and no others."""
    imports: dict[str, str] = {}
    definitions: dict[str, str] = {}
    for module in _EMBEDDED:
        source = inspect.getsource(module)
        lines = source.splitlines()
        for node in ast.parse(source).body:
            text = "\n".join(lines[node.lineno - 1 : node.end_lineno])
            if isinstance(node, ast.Import | ast.ImportFrom) and "ipt_engine" not in text:
                imports |= {alias.asname or alias.name: text for alias in node.names}
            elif isinstance(node, ast.FunctionDef):
                definitions[node.name] = text
            elif isinstance(node, ast.Assign):
                definitions[ast.unparse(node.targets[0])] = text
    needed: set[str] = set()
    pending = [code]
    while pending:
        found = {
            node.id for node in ast.walk(ast.parse(pending.pop())) if isinstance(node, ast.Name)
        } - needed
        needed |= found
        pending += [definitions[name] for name in found & definitions.keys()]
    header = "\n".join(sorted({text for name, text in imports.items() if name in needed}))
    return "\n\n\n".join([header, *(text for name, text in definitions.items() if name in needed)])
