"""Files and data in memory to typed tables: one reader for the library, the command line and the service."""

from ipt_engine.reading.formats import Source
from ipt_engine.reading.options import Limits, Reading
from ipt_engine.tables.assembly import make_table
from ipt_engine.tables.from_files import labelled_rows, read_like, read_table
from ipt_engine.tables.kinds import Column, Kind
from ipt_engine.tables.options import ReadOptions
from ipt_engine.tables.schema import Schema
from ipt_engine.tables.table import Table
from ipt_engine.tables.typed_columns import TypedColumns

__all__ = [
    "Column",
    "Kind",
    "Limits",
    "ReadOptions",
    "Reading",
    "Schema",
    "Source",
    "Table",
    "TypedColumns",
    "labelled_rows",
    "make_table",
    "read_like",
    "read_table",
]
