"""Making a new database, blank or as a copy of another, in one transaction."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from metadb.store.connection import APPLICATION_ID, SCHEMA_VERSION, snapshot, table_names


def create(db: sqlite3.Connection, base: Path | None) -> None:
    """Call inside a write transaction. Copying the file instead would race with a second writer."""
    for statement in _statements(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")):
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
    if base is None:
        db.execute("INSERT INTO state (id, revision) VALUES (1, 0)")
        return
    # In the order of their creation, every reference is to a row already copied.
    tables = table_names(db)
    with snapshot(base) as source:
        copies = {table: source.execute(f"SELECT * FROM {table}").fetchall() for table in tables}
    for table, rows in copies.items():
        if rows:
            db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit the transaction first."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
