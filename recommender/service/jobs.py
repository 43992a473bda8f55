"""The state of every search, in SQLite, with the uploads that are still needed in a folder beside it."""

import json
import math
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, TypedDict

from ipt_engine.messages.errors import InputError
from recommender.service.answers import Upload
from recommender.service.fields import QuestionFields
from recommender.service.problems import Refusal
from recommender.views.document_types import ProgressDocument, SearchDocument

# Of the table and the JSON in it. A release that changes either raises this and converts older files.
FORMAT_VERSION = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS jobs (
    id TEXT PRIMARY KEY,
    status TEXT NOT NULL DEFAULT 'queued',
    stopping INTEGER NOT NULL DEFAULT 0,
    seconds REAL NOT NULL,
    scoring TEXT NOT NULL,
    created REAL NOT NULL,
    started REAL,
    expires REAL,
    error TEXT,
    name TEXT,
    fields TEXT,
    trace TEXT NOT NULL DEFAULT '[]',
    progress TEXT,
    result TEXT,
    sequence TEXT,
    script TEXT,
    report TEXT
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_ACTIVE = "status IN ('queued', 'running')"
# The values of `stopping`, which is 0 until someone asks.
_BY_CLIENT, _BY_SERVICE = 1, 2

Status = Literal["queued", "running", "done", "failed", "cancelled"]
Download = Literal["sequence", "script", "report"]


class Point(TypedDict):
    """The best candidate's lead over the default, from this moment on."""

    seconds: float
    gain: float


class Job(TypedDict):
    id: str
    status: Status
    file: str | None
    service_stopped: bool
    seconds: float
    scoring: str
    waiting: int
    created_at: str
    expires_at: str | None
    error: str | None
    trace: list[Point]
    progress: ProgressDocument | None
    result: SearchDocument | None


@dataclass(frozen=True)
class SearchFiles:
    """What a search leaves, as text, so that a later release serves it without computing anything."""

    result: str
    sequence: str
    script: str
    report: str


@dataclass(frozen=True)
class Jobs:
    """Each call opens its own connection, so any thread or process may use one of these."""

    folder: Path
    keep_seconds: float

    def recover(self) -> None:
        """Make the store, or put right what a killed service left. Queued searches stay queued."""
        self._uploads.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with self._connect() as db:
                if (found := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
                    raise InputError(
                        f"The searches in {self.folder} have format {found} and this version reads up to "
                        f"{FORMAT_VERSION}. Upgrade ipt-recommender, or choose another --state."
                    )
                db.execute("PRAGMA journal_mode = WAL")
                db.executescript(_SCHEMA)
                active = dict(db.execute(f"SELECT id, status FROM jobs WHERE {_ACTIVE}").fetchall())
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"Cannot use the searches in {self.folder} ({error}). Choose another --state."
            ) from error
        for id, status in active.items():
            if status == "running" or not (self._uploads / id).exists():
                self.end(id, "failed", error="The service stopped during this search. Start it again.")
        # Only names that are ids, in case --state is a folder that has other uses.
        for path in self._uploads.glob("[0-9a-f]" * 32):
            if active.get(path.name) != "queued":
                path.unlink()

    def check_room(self, most: int) -> None:
        with self._connect() as db:
            _check_room(db, most)

    def add(self, upload: Upload[QuestionFields], metric: str, most: int) -> str:
        """Queue a search, unless `most` are queued or running already."""
        id, asked = secrets.token_hex(16), upload.fields
        try:
            (self._uploads / id).write_bytes(upload.content)
            with self._connect() as db, db:
                db.execute("BEGIN IMMEDIATE")
                _check_room(db, most)
                db.execute(
                    "INSERT INTO jobs (id, seconds, scoring, created, name, fields) "
                    "VALUES (?, ?, ?, ?, ?, ?)",
                    [
                        id,
                        asked.search_seconds,
                        asked.scoring or metric,
                        time.time(),
                        upload.name,
                        asked.model_dump_json(),
                    ],
                )
        except BaseException:
            (self._uploads / id).unlink(missing_ok=True)
            raise
        return id

    def claim(self) -> tuple[str, float] | None:
        """Mark the oldest queued search as running. Returns its id and its seconds."""
        with self._connect() as db:
            claimed = db.execute(
                "UPDATE jobs SET status = 'running', started = ? WHERE rowid = "
                "(SELECT min(rowid) FROM jobs WHERE status = 'queued') RETURNING id, seconds",
                [time.time()],
            ).fetchall()
        return (claimed[0]["id"], float(claimed[0]["seconds"])) if claimed else None

    def upload(self, id: str) -> Upload[QuestionFields]:
        row = self._row(id, "name, fields")
        fields = QuestionFields.model_validate_json(row["fields"])
        return Upload(fields, row["name"], (self._uploads / id).read_bytes())

    def record(self, id: str, progress: ProgressDocument, trace: list[Point]) -> bool:
        """Whether the search should go on."""
        with self._connect() as db:
            going = db.execute(
                "UPDATE jobs SET progress = ?, trace = ? "
                "WHERE id = ? AND status = 'running' AND NOT stopping",
                [json.dumps(progress), json.dumps(trace), id],
            )
            return bool(going.rowcount)

    def cancel(self, id: str, by_service: bool = False) -> None:
        """A queued search ends now. A running one is asked to stop."""
        self._row(id, "id")
        with self._connect() as db:
            db.execute(
                f"UPDATE jobs SET stopping = ? WHERE id = ? AND {_ACTIVE} AND NOT stopping",
                [_BY_SERVICE if by_service else _BY_CLIENT, id],
            )
            # Claim it first, or a worker could do so while it is being ended.
            taken = db.execute("UPDATE jobs SET status = 'running' WHERE id = ? AND status = 'queued'", [id])
        if taken.rowcount:
            self.end(id, "cancelled")

    def signs(self, id: str) -> tuple[bool, bool]:
        """Whether it has been asked to stop, and whether it has reported any progress."""
        stopping, begun = self._row(id, "stopping, progress IS NOT NULL")
        return bool(stopping), bool(begun)

    def end(
        self, id: str, status: Status, files: SearchFiles | None = None, error: str | None = None
    ) -> None:
        (self._uploads / id).unlink(missing_ok=True)
        values = {"status": status, "expires": time.time() + self.keep_seconds, "error": error}
        values |= {"fields": None, **(asdict(files) if files else {})}
        with self._connect() as db:
            changes = ", ".join(f"{name} = :{name}" for name in values)
            db.execute(f"UPDATE jobs SET {changes} WHERE id = :id AND {_ACTIVE}", {**values, "id": id})

    def job(self, id: str) -> Job:
        ahead = (
            "SELECT count(*) FROM jobs AS other WHERE other.rowid < jobs.rowid AND other.status = 'queued'"
        )
        columns = "status, name, stopping, seconds, scoring, created, expires, error, trace, progress, result"
        row = self._row(id, f"{columns}, ({ahead}) AS ahead")
        return {
            "id": id,
            "status": row["status"],
            "file": row["name"],
            "service_stopped": row["stopping"] == _BY_SERVICE and row["status"] == "cancelled",
            "seconds": row["seconds"],
            "scoring": row["scoring"],
            "waiting": row["ahead"] if row["status"] == "queued" else 0,
            "created_at": _iso(row["created"]),
            "expires_at": row["expires"] and _iso(row["expires"]),
            "error": row["error"],
            "trace": json.loads(row["trace"]),
            "progress": json.loads(row["progress"] or "null"),
            "result": _completed(row["result"]) if row["result"] else None,
        }

    def download(self, id: str, what: Download) -> str:
        row = self._row(id, "status, sequence, script, report")
        if row[what] is None:
            raise Refusal(409, f"The search has no result. Its status is {row['status']}.")
        return str(row[what])

    def expire(self) -> None:
        with self._connect() as db:
            db.execute("DELETE FROM jobs WHERE expires <= ?", [time.time()])

    @property
    def _uploads(self) -> Path:
        return self.folder / "uploads"

    def _row(self, id: str, columns: str) -> Any:
        with self._connect() as db:
            query = f"SELECT {columns} FROM jobs WHERE id = ? AND (expires IS NULL OR expires > ?)"
            row = db.execute(query, [id, time.time()]).fetchone()
        if row is None:
            raise Refusal(404, "There is no such search. It may have expired.")
        return row

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.folder / "jobs.sqlite", timeout=60, isolation_level=None)) as db:
            db.row_factory = sqlite3.Row
            # Results hold column names, which should not linger in free pages once they expire.
            db.execute("PRAGMA secure_delete = ON")
            yield db


def _completed(stored: str) -> Any:
    """A result with the fields that version 0.1.0, which only classified, did not store."""
    result = json.loads(stored)
    result.setdefault("task", "classification")
    result.setdefault("findings", [])
    for group in result.get("groups", ()):
        group.setdefault("left_out", any(step["method"] == "drop" for step in group["steps"]))
    return result


def _check_room(db: sqlite3.Connection, most: int) -> None:
    count, soonest = db.execute(
        f"SELECT count(*), min(started + seconds) FROM jobs WHERE {_ACTIVE}"
    ).fetchone()
    if count >= most:
        wait = max(math.ceil((soonest or 0) - time.time()), 1)
        raise Refusal(429, f"The queue of searches is full. Try again in {wait} s.", wait)


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")
