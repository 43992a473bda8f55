"""Find the separator, the header and the decimal mark from the first rows of a file or a sheet."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from ipt_engine.messages.errors import InputError
from ipt_engine.messages.options import Message, Option
from ipt_engine.reading.cells import MISSING_MARKERS, cell_text, parse_number
from ipt_engine.reading.measures import BOUND
from ipt_engine.reading.notation import decimal_votes, is_blank, is_date, is_number
from ipt_engine.reading.options import EITHER_MARK, FileOptions, Limits, Reading

HEAD_ROWS = 200
# Wide tables show their layout in fewer rows, and in the columns at either end.
_HEAD_BYTES = 200_000
_FEWEST_HEAD_ROWS = 25
_COLUMNS_JUDGED = 60
# On a tie the earlier one wins: commas and spaces also occur inside cells.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_QUOTINGS = (('"', None), ('"', "\\"), ("'", "\\"))

Rows = list[list[str]]


class DoubtfulMark(InputError):
    """The first rows do not show whether a point marks thousands or decimals."""


def delimited_layout(text: bytes, reading: Reading, options: FileOptions, limits: Limits) -> Reading:
    lines = _head(text, options.skip_rows or 0)
    declared = re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.ASCII)
    separator = options.separator or (declared[1] if declared else None)
    start = options.skip_rows or int(bool(declared))
    best, rows = -1.0, [[""]]
    for quote, escape in _QUOTINGS:
        for candidate in [separator] if separator else _SEPARATORS:
            if candidate in (quote, escape):
                continue
            split = split_lines(lines, candidate, quote, escape)
            if (score := _regularity(split[start:])) > best:
                best, rows = score, split
                reading = replace(reading, separator=candidate, quote=quote, escape=escape)
        if best == 1 or not any("\\" in line or "'" in line for line in lines):
            break
    if best == 0 and not separator:
        reading, rows = replace(reading, separator=","), split_lines(lines, ",", '"', None)
    limits.check("columns", max(map(len, rows), default=0))
    reading = grid_layout(rows, reading, options, start)
    body = [row for row in rows[reading.skip_rows + reading.header + reading.units_rows :] if any(row)]
    if reading.header and body:
        width = len(rows[reading.skip_rows])
        # R leaves out the name of its row names. Rows that merely end in a separator are longer too.
        longer = all(len(row) == width + 1 for row in body[:-1] or body) and any(row[-1] for row in body)
        reading = replace(reading, row_names=longer and len({row[0] for row in body}) == len(body))
    return replace(reading, decimal=options.decimal or _decimal_mark(body, reading.separator))


def _head(text: bytes, skipped: int) -> list[str]:
    lines, size = [], 0
    for line in islice(io.BytesIO(text), skipped + HEAD_ROWS):
        lines.append(line.decode(errors="replace"))
        size += len(line)
        if size > _HEAD_BYTES and len(lines) >= skipped + _FEWEST_HEAD_ROWS:
            break
    return lines


def split_lines(lines: list[str], separator: str, quote: str, escape: str | None) -> Rows:
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    rows = []
    with suppress(csv.Error):  # A cell beyond the module's size limit ends the head early.
        for row in csv.reader(
            lines, delimiter=separator, quotechar=quote, escapechar=escape, skipinitialspace=True
        ):
            rows.append([cell.strip() for cell in row])
    return rows


def _usual_width(rows: Rows) -> tuple[int, int]:
    """The commonest number of fields above one, and how many rows have it."""
    widths = Counter(len(row) for row in reversed(rows) if len(row) > 1 and not row[0].startswith("# "))
    return widths.most_common(1)[0] if widths else (1, 0)


def _regularity(rows: Rows) -> float:
    rows = [row for row in rows if any(row) and not row[0].startswith("#")] or rows
    return _usual_width(rows)[1] / max(len(rows), 1)


def _decimal_mark(body: Rows, separator: str | None) -> str | None:
    cells = dict.fromkeys(cell for row in body for cell in _judged(row))
    points, commas, doubtful = decimal_votes(cells)
    if points or commas:
        return "," if commas > points else "."
    if separator == ";" and doubtful and "." in doubtful:
        doubt = "The point of {!r} may mark thousands or decimals. Say which with {}."
        raise DoubtfulMark(Message(doubt, doubtful, EITHER_MARK))
    return "." if separator == "," else None


def _judged(row: list[str]) -> list[str]:
    half = _COLUMNS_JUDGED // 2
    return row if len(row) <= _COLUMNS_JUDGED else row[:half] + row[-half:]


def grid_layout(rows: Rows, reading: Reading, options: FileOptions, start: int = 0) -> Reading:
    """Where the table starts among `rows`, and whether it has a header and a row of units."""
    filled = [number for number in range(options.skip_rows or start, len(rows)) if any(rows[number])]
    if not filled:
        below = Message(" below {}", Option("skip_rows", options.skip_rows)) if options.skip_rows else ""
        raise InputError(Message("The file has no rows{}.", below))
    if options.skip_rows is None:
        filled = filled[_title_rows([rows[number] for number in filled]) :]
    table = [rows[number] for number in filled]
    header = _is_header(table[0], table[1:]) is not False if options.header is None else options.header
    units = header and len(table) > 3 and _is_units(table[1], table[2:])
    return replace(
        reading, header=header, skip_rows=filled[0], units_rows=filled[1] - filled[0] if units else 0
    )


def _title_rows(rows: Rows) -> int:
    """How many rows of titles, notes and group names come before the table."""
    width = _usual_width(rows)[0]
    counts = [sum(map(bool, row)) for row in rows]
    fullest = max(count for count, row in zip(counts, rows, strict=True) if len(row) <= width + 1)
    first = 0
    for row, count in zip(rows[:-1], counts, strict=False):
        lone = count == 1 and (fullest > 2 or len(row) < width or (fullest == 2 and bool(row[0])))
        # NumPy writes its header as a comment.
        comment = row[0].startswith("#") and (
            len(row) != width or _is_header(rows[first + 1], rows[first + 2 :])
        )
        if not comment and not (lone and (len(row) < width or not _is_value(max(row)))):
            break
        first += 1
    # Details such as "Exported,2024-01-31", or the names of column groups, leave most fields blank.
    full = next(
        (n for n in range(first, len(rows)) if counts[n] > 0.75 * fullest and len(rows[n]) >= width - 1),
        first,
    )
    return full if full > first and _is_header(rows[full], rows[full + 1 :]) else first


def _is_value(cell: str) -> bool:
    return is_number(BOUND.sub("", cell)) or is_date(cell)


@dataclass(frozen=True)
class _Comparison:
    """A row's cells against the columns below them.

    Above columns of numbers or dates: `words`, `values` and `dashes`. Above other columns: how many cells are
    `familiar` from below, and how many are `strange` although that column repeats a few levels.
    """

    words: int
    values: list[str]
    dashes: int
    familiar: int
    strange: int


def _compare(row: list[str], body: Rows) -> _Comparison:
    width = _usual_width(body)[0]
    columns = zip(*(_judged(below) for below in body if len(below) == width and below != row), strict=True)
    words, values, dashes, familiar, strange = 0, [], 0, 0, 0
    for cell, column in zip(_judged(row), columns, strict=False):
        levels = set(map(str.lower, column)) - MISSING_MARKERS
        some = [level for level in sorted(levels)[:: len(levels) // 20 + 1] if not is_blank(level)]
        if not some or cell_text(cell) is None:
            continue
        if cell.lower() in levels and not _is_value(cell):
            familiar += 1
        elif sum(map(_is_value, some)) < 0.8 * len(some):
            strange += len(levels) <= len(column) / 2 and not is_blank(cell)
        elif _is_value(cell):
            values.append(cell)
        elif is_blank(cell):
            dashes += 1
        else:
            words += 1
    return _Comparison(words, values, dashes, familiar, strange)


def _is_header(row: list[str], body: Rows) -> bool | None:
    """Whether `row` names the columns below it, or None if nothing tells."""
    seen = _compare(row, body)
    if seen.words:
        return seen.words + seen.strange > seen.familiar
    numbers = [parse_number(cell) for cell in seen.values]
    if len(numbers) > 1 and not seen.familiar:
        # Names may be numbers: years or wavelengths beside a named label, or an array's 0, 1, 2.
        if seen.strange and all(a < b for a, b in pairwise(numbers)):
            return True
        if len(numbers) > 2 and numbers[:30] == list(range(len(numbers[:30]))):
            return True
    if seen.values or seen.familiar:
        return seen.strange > seen.familiar + len(seen.values)
    return True if seen.strange else None


def _is_units(row: list[str], body: Rows) -> bool:
    seen = _compare(row, body)
    # One odd word, such as "pending", beside ordinary cells is a row of data.
    ordinary = sum(bool(re.fullmatch(r"[^\W_][\w .-]*", cell)) for cell in _judged(row)) > seen.words
    if seen.values or seen.familiar or (ordinary and seen.words < 2):
        return False
    return seen.words > 0 or (seen.dashes > 0 and not seen.strange)
