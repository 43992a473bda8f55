"""Opening the file, transactions, and SQLite's errors in the user's terms.

The file uses SQLite's rollback journal and not its write-ahead log, which would need side files
next to a database that is installed in a read-only folder.
"""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ipt_engine.messages.errors import InputError

SHIPPED = Path(__file__).parents[1] / "shipped.sqlite"
SCHEMA_VERSION = 2
APPLICATION_ID = int.from_bytes(b"IPTR")

# The longest lock is the compaction at the end of a build, which takes about a second.
BUSY_SECONDS = 60.0

_RESUME = "then run the same command again: finished work is kept."


def _nulls(*columns: str) -> str:
    return ", ".join(f"NULL AS {column}" for column in columns)


_NEW_METRICS = ("r2", "neg_mean_squared_error", "neg_mean_absolute_error")
_NEW_EFFECTS = [f"{metric}_{part}" for metric in _NEW_METRICS for part in ("gain", "error")]
EVIDENCE_COLUMNS = tuple(f"evidence_{part}" for part in ("promise", "error", "changed", "made", "rivals"))
# The columns that schema 1 lacks. Whatever could be read in its time was read as classes.
ADDED_COLUMNS = {
    "datasets": "CASE WHEN rows IS NULL THEN '' ELSE 'classification' END AS task, "
    "'' AS group_by, '' AS order_by",
    "runs": _nulls(*_NEW_METRICS, *_NEW_EFFECTS, "skill", "skill_gain", "skill_error"),
    "probes": _nulls(*_NEW_EFFECTS, "skill_gain", "skill_error", *EVIDENCE_COLUMNS, "partner"),
}


class DamageError(Exception):
    """A cell does not hold what was written into it. `explained` adds the file's name and the remedy."""


def connect(path: Path, *, create: bool = False) -> sqlite3.Connection:
    # Readers ask for write access too. Without it they could not roll back the journal that a killed
    # writer leaves, and SQLite settles for read-only where the file allows no more.
    uri = f"{path.resolve().as_uri()}?mode={'rwc' if create else 'rw'}"
    return sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None)


@contextmanager
def transaction(db: sqlite3.Connection, *, write: bool = False) -> Iterator[None]:
    # A writer takes its lock at once: two that both began by reading would deadlock.
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with db:
        yield


@contextmanager
def snapshot(path: Path, tables: Collection[str] | None = None) -> Iterator[sqlite3.Connection]:
    """A checked, read-only view of the database that no writer can change.

    A reader that must be quick names the `tables` that it uses, and only their cells are checked.
    An older file appears in today's schema, and stays as it is.
    """
    if not path.is_file():
        raise InputError(f"There is no meta-database at {path}. Make one with `{build_command(path)}`.")
    with explained(path), closing(connect(path)) as db:
        db.execute("PRAGMA temp_store = MEMORY")
        with transaction(db):
            if is_blank(db):
                raise InputError(f"{path} is empty. Fill it with `{build_command(path)}`.")
            check_schema(db, path)
            check_cells(db, table_names(db) if tables is None else tables)
            if schema_version(db) < SCHEMA_VERSION:
                # SQLite looks for a name among the connection's temporary views first.
                for table, added in ADDED_COLUMNS.items():
                    db.execute(f"CREATE TEMP VIEW {table} AS SELECT *, {added} FROM main.{table}")
            db.execute("PRAGMA query_only = ON")
            yield db


def schema_version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def is_blank(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def check_schema(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{path} is another program's SQLite file. Name a file made by `ipt build`.")
    version = schema_version(db)
    if version > SCHEMA_VERSION:
        raise too_new(path, f"schema {version}", SCHEMA_VERSION)
    if version < 1:
        raise InputError(
            f"{path} has schema {version}, which this version no longer reads. "
            "Build a new file with `ipt build`."
        )


def table_names(db: sqlite3.Connection) -> list[str]:
    """In the order of their creation."""
    query = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY rowid"
    return [name for (name,) in db.execute(query)]


def check_cells(db: sqlite3.Connection, tables: Collection[str]) -> None:
    """SQLite lets a cell hold any type, and lets other programs delete a row that is referred to."""
    for table in tables:
        query = "SELECT name, lower(type) FROM pragma_table_info(?) WHERE lower(type) IN (?, ?, ?, ?)"
        columns = db.execute(query, [table, "integer", "real", "text", "blob"]).fetchall()
        faults = [
            f"WHEN typeof({_quoted(name)}) NOT IN ('{kind}', 'null') THEN {place}"
            for place, (name, kind) in enumerate(columns)
        ]
        query = f"SELECT min(CASE {' '.join(faults)} END) FROM {_quoted(table)}"
        if faults and (place := db.execute(query).fetchone()[0]) is not None:
            raise DamageError(f"a cell of {table}.{columns[place][0]} is not {columns[place][1]}")
        if broken := db.execute("SELECT parent FROM pragma_foreign_key_check(?)", [table]).fetchone():
            raise DamageError(f"{table} refers to a missing row of {broken[0]}")
    if db.execute("SELECT count(*) FROM state").fetchone()[0] != 1:
        raise DamageError("its state is missing")


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


@contextmanager
def decoding(what: str) -> Iterator[None]:
    """Around the unpacking of a blob or of JSON, whose libraries each fail in several ways."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise DamageError(f"{what} cannot be read") from error


def build_command(path: Path, *options: str) -> str:
    return " ".join(["ipt build CORPUS --db", str(path), *options])


def too_new(path: Path, found: str, supported: int) -> InputError:
    return InputError(
        f"{path} has {found} and this version reads up to {supported}. Upgrade ipt-recommender."
    )


def damaged(path: Path, detail: object) -> InputError:
    remedy = "Reinstall ipt-recommender" if path == SHIPPED else "Restore a backup, or build a new file"
    return InputError(f"{path} is corrupt or not a meta-database ({detail}). {remedy}.")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns the errors that a user can mend into an `InputError`."""
    try:
        yield
    except DamageError as error:
        raise damaged(path, error) from error
    except sqlite3.DatabaseError as error:
        # The low byte is the primary result code. Errors raised by Python's module have none.
        match getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF:
            case _ if isinstance(error, sqlite3.ProgrammingError):
                raise
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB | sqlite3.SQLITE_ERROR:
                raise damaged(path, error) from error
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                message = (
                    f"The disk that holds {path} is full or failing ({error}). Free some space, {_RESUME}"
                )
            case sqlite3.SQLITE_BUSY:
                message = f"Another program keeps {path} locked. Close it, {_RESUME}"
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                message = (
                    f"Cannot use {path} ({error}). Name a file in an existing folder that you can write to."
                )
            case _:
                raise
        raise InputError(message) from error
