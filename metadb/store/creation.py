"""Making a database: blank, as a copy, or from an older schema. Call inside a write transaction."""

import re
import sqlite3
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from metadb.store.connection import ADDED_COLUMNS, APPLICATION_ID, SCHEMA_VERSION, snapshot

_SCRIPT = Path(__file__).with_name("schema.sql")


def create(db: sqlite3.Connection, base: Path | None) -> None:
    """Copying the file instead would race with a second writer."""
    _define(db)
    if base is None:
        db.execute("INSERT INTO state (id, revision) VALUES (1, 0)")
        return
    with snapshot(base) as source:
        copies = {table: source.execute(f"SELECT * FROM {table}").fetchall() for table in _tables()}
    _fill(db, copies)


def migrate(db: sqlite3.Connection) -> None:
    """From schema 1. The tables are made anew, because SQLite cannot take a constraint off one."""
    columns = dict.fromkeys(_tables(), "*") | {table: f"*, {more}" for table, more in ADDED_COLUMNS.items()}
    copies = {table: db.execute(f"SELECT {its} FROM {table}").fetchall() for table, its in columns.items()}
    db.execute("DROP VIEW IF EXISTS effects")
    for table in reversed(copies):
        db.execute(f"DROP TABLE {table}")
    _define(db)
    _fill(db, copies)


def _tables() -> list[str]:
    """In this order, every reference is to an earlier table."""
    return re.findall(r"CREATE TABLE (\w+)", _SCRIPT.read_text(encoding="utf-8"))


def _define(db: sqlite3.Connection) -> None:
    for statement in _statements(_SCRIPT.read_text(encoding="utf-8")):
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")


def _fill(db: sqlite3.Connection, copies: Mapping[str, list[Any]]) -> None:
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
