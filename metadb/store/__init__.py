"""The meta-database: one SQLite file of runs, meta-features and what was learned from them."""

from metadb.store.connection import SHIPPED
from metadb.store.contents import credits, summary
from metadb.store.reading import read_experience, read_learned

__all__ = ["SHIPPED", "credits", "read_experience", "read_learned", "summary"]
