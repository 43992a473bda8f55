"""Files and data in memory to typed tables: one reader for the library, the command line and the service."""

from ipt_engine.reading.options import Limits
from ipt_engine.tables.assembly import make_table
from ipt_engine.tables.from_files import read_table
from ipt_engine.tables.kinds import Kind
from ipt_engine.tables.options import ReadOptions
from ipt_engine.tables.schema import Schema
from ipt_engine.tables.second_file import read_like
from ipt_engine.tables.table import Table

__all__ = ["Kind", "Limits", "ReadOptions", "Schema", "Table", "make_table", "read_like", "read_table"]
