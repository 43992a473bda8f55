"""The functions that read a file which is saved as the training file was."""

import re
from collections.abc import Iterator

from ipt_engine.export.cleaning import appearance, conversion
from ipt_engine.export.draft import ScriptDraft
from ipt_engine.export.expressions import listing, pattern, quoted
from ipt_engine.export.layout import WIDTH, filled, indented
from ipt_engine.reading.cells import MISSING_MARKERS, form_parts
from ipt_engine.reading.options import Reading
from ipt_engine.tables import Kind, Schema
from ipt_engine.tables.kinds import NUMBERS
from ipt_engine.tables.target import Task

# The header is told from the titles above it by this many of its names.
_NAMES_SOUGHT = 2
# Among so few columns, a row in which all are gaps may well be data.
_FEW_COLUMNS = 3
_CASTS = {"whole": ".astype(int)", "truth": ".infer_objects()", "number": ".astype(float)", "text": ""}
_PLAIN_CSV = Reading("csv", encoding="utf-8", separator=",")
_CELL_OPTIONS = ("na_values", "dtype", "keep_default_na")
_UNQUOTED = """.replace('"', "")"""
_CONTENT = "Path(path).read_bytes()"


def row_reader(draft: ScriptDraft, schema: Schema) -> list[str]:
    """The script's `read_rows`. A table that did not come from a file is taken to be saved as plain CSV."""
    reading = schema.reading or _PLAIN_CSV
    loader = {"csv": _delimited, "excel": _sheet}.get(reading.format, _self_describing)
    lines = [*loader(draft, schema, reading), *_naming(schema, reading)]
    # Where the header was not looked for, a wrong separator or first line would pass unnoticed.
    if (
        reading.typed_by_people
        and reading.header
        and not (reading.skip_rows and _inner_name(schema, reading))
    ):
        lines.append(
            f'assert {quoted(_landmarks(schema)[0])} in rows, "This is not saved as the training file was."'
        )
    lines += _without_other_rows(schema, reading) if reading.typed_by_people else ()
    last = lines.pop() if lines[-1].startswith("rows = ") else "rows = rows"
    return ["def read_rows(path):", *indented([*lines, last.replace("rows = ", "return ", 1)])]


def labelled_reader(schema: Schema) -> list[str]:
    """The script's `read`, which gives X and y."""
    name = quoted(schema.target)
    *statements, values, cast = target_conversion(schema, f"rows[{name}]", from_file=True)
    if values == f"rows[{name}]":
        lines = [
            f"rows = read_rows(path).dropna(subset={name}, ignore_index=True)",
            f"return rows.drop(columns={name}), {values}{cast}",
        ]
    else:
        lines = ["rows = read_rows(path)", *statements, f"y = {values}"]
        lines.append(f"return rows.drop(columns={name})[y.notna()], y.dropna(){cast}")
    return ["def read(path):", *indented(lines)]


def target_conversion(schema: Schema, cells: str, from_file: bool) -> list[str]:
    """Any statements, the expression for `cells` as values and gaps, and what casts those that are left."""
    seen, name = appearance(schema), schema.target
    if schema.task is Task.REGRESSION:
        return [*(conversion(schema, name, Kind.NUMERIC, cells) or [cells]), _CASTS["number"]]
    if seen.has(name, "irregular"):
        return [f"tidy_labels({cells}, {quoted(schema.label_form)}, {from_file})", ".infer_objects()"]
    if seen.has(name, "spellings"):
        return [f"commonest_spellings({cells}.dropna()).reindex({cells}.index)", ""]
    return [cells, ".str.strip()" if seen.labels == "text" and from_file else _CASTS[seen.labels]]


def _landmarks(schema: Schema) -> list[str]:
    """Names that any header has, the shortest first."""
    return sorted(schema.kinds, key=len)[:_NAMES_SOUGHT] or [schema.target]


def _content(reading: Reading) -> str:
    return (
        f"decompressing({_CONTENT}, {quoted(reading.compression)}).read()"
        if reading.compression
        else _CONTENT
    )


def _delimited(draft: ScriptDraft, schema: Schema, reading: Reading) -> Iterator[str]:
    source, encoding = "path", quoted(reading.encoding or "utf-8")
    options: dict[str, str] = {}
    if not encoding.lower().startswith('"utf'):
        # Any bytes pass for such an encoding, so UTF-8 would be misread without an error.
        yield f"data = {_content(reading)}"
        yield 'is_utf8 = data.decode(errors="ignore").encode() == data'
        source = f'data.decode("utf-8" if is_utf8 else {encoding})'
    elif reading.compression or "nul" in appearance(schema).quirks:
        source = f"{_content(reading)}.decode({encoding})"
    if source == "path":
        if encoding != '"utf-8"':
            options["encoding"] = encoding
        text = f"Path(path).read_text({encoding})"
        if reading.skip_rows:
            yield f"text = {text}" + (_UNQUOTED if _inner_name(schema, reading) else "")
            text = "text"
        yield rf'assert "\0" not in {text}, "A NUL would cut a cell short."'
    else:
        yield f"text = {source}"
        yield r'file = io.StringIO(text.replace("\0", ""), newline=None)'
        source, text = "file", "file.getvalue()"
    if reading.skip_rows:
        yield from _titles(schema, reading, text)
    options |= _layout_options(schema, reading) | _cell_options(draft, schema, reading)
    yield from _call(f"rows = pd.read_csv({source}", options)
    if reading.row_names:
        yield 'rows = rows.rename_axis("row").reset_index()'


def _layout_options(schema: Schema, reading: Reading) -> dict[str, str]:
    """The arguments of `read_csv` that differ from its defaults."""
    separator = reading.separator or ","
    # Each with its value, and whether this file needs it.
    options = {
        "sep": (r'r"\s+"' if separator == " " else quoted(separator), separator != ","),
        "decimal": ('","', reading.decimal == ","),
        "quotechar": (quoted(reading.quote), reading.quote != '"'),
        "escapechar": (quoted(reading.escape or ""), reading.escape),
        "skipinitialspace": ("True", "spaces" in appearance(schema).quirks),
        "skiprows": ("titles", reading.skip_rows),
        "header": ("None", not reading.header),
        "index_col": ("False", not reading.row_names),
    }
    return {name: value for name, (value, needed) in options.items() if needed}


def _inner_name(schema: Schema, reading: Reading) -> str:
    """A name between two separators, which only the header has. Empty if the header is not so plain."""
    seen, separator = appearance(schema), reading.separator or " "
    if (
        not reading.header
        or seen.names != "plain"
        or "spaces" in seen.quirks
        or separator == " "
        or reading.quote != '"'
    ):
        return ""
    names = [name for name in schema.names[1:-1] if name in schema.kinds and re.fullmatch(r"[\w -]+", name)]
    return f"{separator}{names[0]}{separator}" if names else ""


def _titles(schema: Schema, reading: Reading, text: str) -> Iterator[str]:
    """Counts the lines above the table, which may be more or fewer than in the training file."""
    if inner := _inner_name(schema, reading):
        if text != "text":
            yield f"text = {text}{_UNQUOTED}"
        yield f'titles = text.count("\\n", 0, text.index({quoted(inner)}))'
        return
    separator = "" if reading.separator == " " else quoted(reading.separator or ",")
    yield f'top = [line.split({separator}) for line in {text}.split("\\n", 200)[:200]]'
    yield _titles_among_cells(schema, reading)


def _titles_among_cells(schema: Schema, reading: Reading) -> str:
    if reading.header:
        return f"titles = header_row(top, {listing(_landmarks(schema))}, {reading.skip_rows})"
    return f"titles = 0 if holds_values(top, 0) else {reading.skip_rows}"


def _sheet(draft: ScriptDraft, schema: Schema, reading: Reading) -> Iterator[str]:
    sheet, options = f'{_binary(reading)}, {quoted(reading.sheet or "")}, engine="calamine"', {}
    if reading.skip_rows:
        yield f"top = pd.read_excel({sheet}, header=None, nrows=200).to_numpy().tolist()"
        yield _titles_among_cells(schema, reading)
        options["skiprows"] = "titles"
    options |= _cell_options(draft, schema, reading) | ({} if reading.header else {"header": "None"})
    yield from _call(f"rows = pd.read_excel({sheet}", options)
    if not reading.header:
        yield 'rows = rows.dropna(axis=1, how="all")'


def _self_describing(draft: ScriptDraft, schema: Schema, reading: Reading) -> Iterator[str]:
    quirks, encoding = appearance(schema).quirks, reading.encoding or "utf-8"
    content = _content(reading)
    if encoding != "utf-8":
        content += f".decode({quoted(encoding)})"
    if reading.format == "parquet":
        yield f"rows = pd.read_parquet({_binary(reading)})"
        if "index" in quirks:
            yield "rows = rows.reset_index(drop=not any(rows.index.names))"
    elif "records" in quirks:
        yield f"rows = pd.json_normalize(json.loads({content}))"
    elif "lines" in quirks:
        yield f"lines = {content}.splitlines()"
        yield "rows = pd.json_normalize([json.loads(line) for line in lines if line.strip()])"
    else:
        yield f"rows = read_{reading.format}(plain_text({_content(reading)}, {quoted(encoding)}))"


def _binary(reading: Reading) -> str:
    return f"io.BytesIO({_content(reading)})" if reading.compression else "path"


def _call(opening: str, options: dict[str, str]) -> list[str]:
    """Where one line is too short, the options that say how the file is laid out get their own."""

    def call(arguments: dict[str, str], *more: str) -> str:
        return f"{', '.join([opening, *(f'{key}={value}' for key, value in arguments.items()), *more])})"

    cells = {key: value for key, value in options.items() if key in _CELL_OPTIONS}
    layout = [f"{quoted(key)}: {value}" for key, value in options.items() if key not in cells]
    if 4 + len(call(options)) <= WIDTH or len(layout) < 2:
        return [call(options)]
    return [filled("    layout = {", layout, "}").lstrip(), call(cells, "**layout")]


def _cell_options(draft: ScriptDraft, schema: Schema, reading: Reading) -> dict[str, str]:
    """Which cells are gaps, and which columns stay text although they look like numbers."""
    seen, forms = appearance(schema), dict(schema.forms)
    spelled_classes = schema.task is Task.CLASSIFICATION and seen.labels == "text" and schema.spelled_labels
    classes = [schema.target] if spelled_classes else []
    words = [name for name, kind in schema.features if kind in (Kind.CATEGORICAL, Kind.TEXT)]
    spelled = seen.having("numbered", [*schema.identifiers, *words, *classes])
    options = {"na_values": "GAPS"}
    if spelled and (not reading.header or seen.names != "plain"):
        options["dtype"] = "str"
    elif spelled:
        few = f"{{{', '.join(f'{quoted(name)}: str' for name in spelled)}}}"
        options["dtype"] = (
            few if len(spelled) < 3 else f"dict.fromkeys({draft.in_any_order(spelled, 'CODES', 50)}, str)"
        )
    # The markers that pandas adds by itself include these words.
    parts = {part for name in [*words, *classes] for part in form_parts(forms.get(name, ""))}
    levels = MISSING_MARKERS & (parts - {""})
    if levels or seen.having("none", [*words, schema.target]):
        gaps = f"[gap for gap in GAPS if gap not in {listing(sorted(levels))}]" if levels else "GAPS"
        options["na_values"] = f'[form(gap) for gap in {gaps} for form in (str, str.upper)] + ["NaN"]'
        options["keep_default_na"] = "False"
    return options


def _naming(schema: Schema, reading: Reading) -> Iterator[str]:
    if not reading.header:
        names, place = list(schema.names), schema.target_position or 0
        if reading.spare_columns:
            yield f"spare = rows.iloc[:, -{reading.spare_columns} :]"
            yield 'assert spare.isna().all(axis=None), "Rows should end in a separator."'
            yield f"rows = rows.iloc[:, : -{reading.spare_columns}]"
        yield f"places = [n for n in range({len(names) + 1}) if n != {place} or rows.shape[1] > {len(names)}]"
        yield "rows = rows.set_axis([str(place) for place in places], axis=1)"
    elif appearance(schema).names == "spaced":
        yield 'rows = rows.rename(columns=lambda name: " ".join(str(name).split()))'
    elif appearance(schema).names == "irregular":
        yield "rows = rows.set_axis(clean_names(rows.columns), axis=1)"


def _without_other_rows(schema: Schema, reading: Reading) -> Iterator[str]:
    """Units, totals and notes go where the training file had them, and rows of separators."""
    seen, first = appearance(schema), schema.target if schema.target_position == 0 else [*schema.names, ""][0]
    if reading.units_rows:
        yield f"units = 0 if holds_values(rows.head(1).to_numpy().tolist(), 0) else {reading.units_rows}"
        yield "rows = rows.iloc[units:]"
    if not all(re.search(r"[^\d\W]|`", cell) for cell in seen.footer):
        yield 'rows = rows.dropna(how="all", ignore_index=True)'
        yield f"rows = without_footer(rows, {listing(schema.summary_levels)})"
        return
    if seen.footer:
        # A count or a date in a note will be another next time.
        starts = (re.sub(r"\d+", r"\\d+", re.escape(cell).replace("\\ ", " ")) for cell in seen.footer)
        yield "first = rows.iloc[:, 0].astype(str)"
        yield f"rows = rows[~first.str.fullmatch({pattern('|'.join(dict.fromkeys(starts)))}, na=False)]"
    elif schema.reading and schema.kinds.get(first) not in NUMBERS and "total" not in schema.summary_levels:
        # Among numbers or dates, that word is an error anyway.
        yield 'assert str(rows.iloc[-1, 0]).lower() != "total", "The last row is no data."'
    if len(schema.names) > _FEW_COLUMNS or reading.format == "excel" or "empty rows" in seen.quirks:
        yield 'rows = rows.dropna(how="all", ignore_index=True)'
