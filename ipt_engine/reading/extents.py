"""How far a sheet's values reach. The parser fills in the whole rectangle up to the farthest one."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product
from string import ascii_uppercase, digits
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np

# Ten million cells take about ten seconds and half a gigabyte. Beyond that, one in a hundred must be filled.
_CELLS_ALWAYS_READ, _CELLS_PER_VALUE = 10_000_000, 100
_USUAL_CELL = re.compile(
    rb'<c r="([A-Z]{1,3}\d{1,9})"[^>]*+(?<!/)>(?:<f[^>]*+>(?:[^<]*+</f>)?)?<(?:v|is)>(?!</v)'
)
_END_OF_VALUE = re.compile(rb"</(?<!<v></)(?:\w+:)?(?:v|is)\s*>")


@dataclass(frozen=True)
class Extent:
    values: int
    rows: int
    columns: int

    @property
    def is_scattered(self) -> bool:
        return self.rows * self.columns > max(_CELLS_ALWAYS_READ, _CELLS_PER_VALUE * self.values)

    @property
    def last_column(self) -> str:
        return next((name for name, place in _columns().items() if place == self.columns), str(self.columns))


def sheet_extents(data: bytes, book: Any, names: list[str]) -> dict[str, Extent]:
    """Of the sheets `names`, but for charts. `book` is `data` as calamine opened it."""
    from python_calamine import SheetTypeEnum

    names = [
        each.name
        for each in book.sheets_metadata
        if each.name in names and each.typ == SheetTypeEnum.WorkSheet
    ]
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    if archive and "xl/workbook.xml" in archive.namelist():
        try:
            return {name: _measured(archive.read(part)) for name, part in _parts(archive) if name in names}
        except (KeyError, ElementTree.ParseError, expat.ExpatError) as error:
            raise ValueError(f"it is not a valid workbook ({error})") from error
    return {name: _loaded(book, name) for name in names}


def _parts(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    """Each sheet's name, and the member of the archive that holds it."""
    members = {name.lower(): name for name in archive.namelist()}
    links = ElementTree.fromstring(archive.read(members["xl/_rels/workbook.xml.rels"]))
    targets = {link.get("Id"): link.get("Target", "").lower() for link in links}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        target = targets[next((value for key, value in sheet.items() if key.endswith("}id")), None)]
        if part := members.get(f"xl/{target.lstrip('/').removeprefix('xl/')}"):
            yield sheet.get("name", ""), part


def _measured(xml: bytes) -> Extent:
    """From the cells themselves: the size that a sheet declares counts empty ones, and may be wrong."""
    # Parsing takes twice as long as reading the sheet, so it is kept for XML that is spelled unusually.
    addresses = np.array(_USUAL_CELL.findall(xml))
    if not 0 < len(addresses) == len(_END_OF_VALUE.findall(xml)):
        return _parsed(xml)
    letters = set(np.strings.rstrip(addresses, digits.encode()).tolist())
    rows = set(np.strings.lstrip(addresses, ascii_uppercase.encode()).tolist())
    return Extent(len(addresses), max(map(int, rows)), max(_columns()[each.decode()] for each in letters))


def _parsed(xml: bytes) -> Extent:
    values = rows = columns = row = column = 0
    places = _columns()

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal values, rows, columns, row, column
        tag = tag.rpartition(":")[2]
        # A row or a cell without an address follows the one before it.
        if tag == "c":
            if address := attributes.get("r"):
                letters = address.rstrip(digits)
                row, column = int(address[len(letters) :]), places[letters.upper()]
            else:
                column += 1
        elif tag in ("v", "is"):
            values, rows, columns = values + 1, max(rows, row), max(columns, column)
        elif tag == "row":
            row, column = int(attributes.get("r", row + 1)), 0

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.Parse(xml, True)
    return Extent(values, rows, columns)


def _loaded(book: Any, name: str) -> Extent:
    """For the other formats, through the parser's own grid, which is far cheaper than a frame of it."""
    with warnings.catch_warnings():
        # Older versions lack the argument that would silence this.
        warnings.filterwarnings("ignore", "The default load_merged_cells")
        sheet = book.get_sheet_by_name(name)
    if sheet.end is None:
        return Extent(0, 0, 0)
    values = sum(len(row) - row.count("") for row in sheet.iter_rows())
    return Extent(values, sheet.end[0] + 1, sheet.end[1] + 1)


@cache
def _columns() -> dict[str, int]:
    names = ("".join(letters) for size in (1, 2, 3) for letters in product(ascii_uppercase, repeat=size))
    return {name: place for place, name in enumerate(names, start=1)}
