"""Files and data in memory to typed tables: one reader for the library, the command line and the service."""

from ipt_engine.tables.assembly import make_table
from ipt_engine.tables.files import labelled_rows, read_like, read_table
from ipt_engine.tables.kinds import Column, Kind
from ipt_engine.tables.opening import Source
from ipt_engine.tables.options import Limits, Reading, ReadOptions
from ipt_engine.tables.schema import Schema
from ipt_engine.tables.table import Table
from ipt_engine.tables.typed import TypedColumns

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
