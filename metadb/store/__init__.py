"""The meta-database: one SQLite file of runs, meta-features and what was learned from them."""

from metadb.store.connection import SCHEMA_VERSION, SHIPPED
from metadb.store.contents import Credit, Summary, credits, summary
from metadb.store.provenance import Dataset, Failure, Provenance, Variant, Versions
from metadb.store.reading import read_experience, read_learned
from metadb.store.writing import Writer, open_writer

__all__ = [
    "SCHEMA_VERSION",
    "SHIPPED",
    "Credit",
    "Dataset",
    "Failure",
    "Provenance",
    "Summary",
    "Variant",
    "Versions",
    "Writer",
    "credits",
    "open_writer",
    "read_experience",
    "read_learned",
    "summary",
]
