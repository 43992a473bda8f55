"""A small file must not take the memory of a large one."""

import bz2
import gzip
import io
import re
import tracemalloc
import zipfile

import openpyxl
import pytest

from ipt_engine.messages.errors import InputError
from ipt_engine.reading import formats
from ipt_engine.tables import Limits, ReadOptions, read_table
from tests.ipt_engine.reading.people import CSV


def workbook(change, rewrite=lambda xml: xml):
    book = openpyxl.Workbook()
    book.active.title = "data"
    for row in [["a", "b", "y"], *([n % 7 + 0.5, n % 5, "pq"[n % 2]] for n in range(200))]:
        book.active.append(row)
    change(book)
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(data := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, rewrite(old.read(name)) if "worksheets/" in name else old.read(name))
    return data.getvalue()


SPELLINGS = {
    "as saved": lambda xml: xml,
    "no dimension": lambda xml: re.sub(rb"<dimension[^>]*>", b"", xml),
    "false dimension": lambda xml: re.sub(rb"<dimension[^>]*>", b'<dimension ref="A1:C201"/>', xml),
    "prefixes": lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
    "single quotes": lambda xml: xml.replace(b'"', b"'"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_stray_value_far_from_the_table_is_named_before_the_sheet_is_loaded(spelling, monkeypatch):
    monkeypatch.delattr("pandas.read_excel")
    data = workbook(lambda book: book.active.cell(1048576, 95, "x"), SPELLINGS[spelling])
    with pytest.raises(
        InputError, match=r"'data' has only 604 values.* row 1,048,576 and column CQ\. Delete"
    ):
        read_table(data)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_far_cell_that_is_only_formatted_changes_nothing(spelling):
    def format_far_cell(book):
        book.active["XFD1048576"].number_format = "0.00"

    table = read_table(workbook(format_far_cell, SPELLINGS[spelling]))
    assert table.raw.equals(read_table(workbook(lambda book: None)).raw)
    assert len(table) == 200


def test_cells_without_addresses_are_counted_along_their_row():
    def unaddressed(xml):
        return re.sub(rb'<c r="\w+"', b"<c", xml).replace(
            b'<row r="1048576">', b'<row r="1048576">' + b"<c/>" * 94
        )

    assert len(read_table(workbook(lambda book: None, unaddressed))) == 200
    with pytest.raises(InputError, match="column CQ"):
        read_table(workbook(lambda book: book.active.cell(1048576, 1, "x"), unaddressed))


def test_a_stray_value_on_another_sheet_is_no_obstacle():
    data = workbook(lambda book: book.create_sheet("notes", 0).cell(1048576, 16384, "x"))
    assert len(read_table(data)) == len(read_table(data, options=ReadOptions(sheet="data"))) == 200
    with pytest.raises(InputError, match="'notes' has only 1 value,"):
        read_table(data, options=ReadOptions(sheet="notes"))


def test_an_open_document_sheet_with_a_stray_value_is_refused_too(monkeypatch):
    monkeypatch.delattr("pandas.read_excel")
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    rows = (
        f"<table:table-row>{cell}</table:table-row>"
        '<table:table-row table:number-rows-repeated="999998"><table:table-cell/></table:table-row>'
        f'<table:table-row><table:table-cell table:number-columns-repeated="10"/>{cell}</table:table-row>'
    )
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="data">{rows}</table:table>')
    with pytest.raises(InputError, match="row 1,000,000 and column K"):
        read_table(data.getvalue())


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress])
def test_a_bomb_is_refused_without_being_held(compress, monkeypatch):
    monkeypatch.setattr(formats, "_CHUNK_BYTES", 100_000)
    bomb = compress(b"1" * 1_000_000) * 31
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="more than 30,000,000 bytes"):
            read_table(bomb, limits=Limits(max_bytes=30_000_000))
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_a_table_that_compresses_as_well_as_a_bomb_is_read_whole(monkeypatch):
    monkeypatch.setattr(formats, "_CHUNK_BYTES", 1000)
    header, _, body = CSV.partition("\n")
    assert len(read_table(gzip.compress(f"{header}\n{body * 200}".encode()))) == 24 * 200
