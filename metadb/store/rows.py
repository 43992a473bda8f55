"""Finding and adding single rows of a table, by the values of their columns."""

import sqlite3
from typing import Any


def find(db: sqlite3.Connection, table: str, /, **values: Any) -> int | None:
    matches = " AND ".join(f"{column} IS :{column}" for column in values)
    row = db.execute(f"SELECT id FROM {table} WHERE {matches} LIMIT 1", values).fetchone()
    return None if row is None else int(row[0])


def insert(db: sqlite3.Connection, table: str, /, **values: Any) -> int:
    query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
    return db.execute(query, [*values.values()]).lastrowid or 0


def find_or_insert(db: sqlite3.Connection, table: str, /, **values: Any) -> int:
    return find(db, table, **values) or insert(db, table, **values)
