import sqlite3
from contextlib import closing

import pytest

from ipt_engine.messages.errors import InputError
from recommender.service.answers import Upload
from recommender.service.fields import QuestionFields
from recommender.service.jobs import FORMAT_VERSION, Jobs, SearchFiles
from recommender.service.problems import Refusal

UPLOAD = Upload(QuestionFields(search_seconds=5, target="private"), "table.csv", b"a,private\n1,2\n")
PRODUCTS = SearchFiles('{"target": "private"}', "{}", "pass", "<p>private</p>")

# As the first release wrote it. Every later one must still read this.
FORMAT_1 = """
CREATE TABLE jobs (
    id TEXT PRIMARY KEY, status TEXT NOT NULL DEFAULT 'queued', stopping INTEGER NOT NULL DEFAULT 0,
    seconds REAL NOT NULL, scoring TEXT NOT NULL, created REAL NOT NULL, started REAL, expires REAL,
    error TEXT, name TEXT, fields TEXT, trace TEXT NOT NULL DEFAULT '[]', progress TEXT, result TEXT,
    sequence TEXT, script TEXT, report TEXT
);
INSERT INTO jobs (id, status, seconds, scoring, created, expires, result, script)
VALUES ('old', 'done', 10, 'accuracy', 0, 1e10, '{"score": 0.75}', 'pass');
PRAGMA user_version = 1;
"""


def opened(folder, keep_seconds=3600):
    jobs = Jobs(folder, keep_seconds)
    jobs.recover()
    return jobs


def written(folder, script):
    with closing(sqlite3.connect(folder / "jobs.sqlite")) as db:
        db.executescript(script)
    return folder


def test_searches_are_claimed_once_and_in_order(tmp_path):
    jobs = opened(tmp_path)
    ids = [jobs.add(UPLOAD, "accuracy", 3) for _ in range(3)]
    assert [jobs.job(id)["waiting"] for id in ids] == [0, 1, 2]
    with pytest.raises(Refusal, match="full"):
        jobs.add(UPLOAD, "accuracy", 3)
    assert {path.name for path in (tmp_path / "uploads").iterdir()} == set(ids)
    jobs.cancel(ids[1])
    assert [jobs.claim() for _ in range(3)] == [(ids[0], 5), (ids[2], 5), None]
    assert jobs.upload(ids[0]) == UPLOAD


def test_an_ended_search_stays_as_it_ended(tmp_path):
    jobs = opened(tmp_path)
    id = jobs.add(UPLOAD, "accuracy", 1)
    jobs.end(id, "done", PRODUCTS)
    jobs.end(id, "failed", error="late")
    assert not jobs.record(id, {}, [])
    assert (jobs.job(id)["status"], jobs.job(id)["error"]) == ("done", None)


def test_an_expired_result_is_gone_from_the_disk(tmp_path):
    jobs = opened(tmp_path, keep_seconds=-1)
    id = jobs.add(UPLOAD, "accuracy", 1)
    jobs.end(id, "done", PRODUCTS)
    with pytest.raises(Refusal, match="expired"):
        jobs.download(id, "report")
    jobs.expire()
    assert not any(b"private" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_recovery_clears_stray_uploads_and_searches_that_lost_theirs(tmp_path):
    id = opened(tmp_path).add(UPLOAD, "accuracy", 1)
    (tmp_path / "uploads" / id).rename(tmp_path / "uploads" / ("0" * 32))
    assert opened(tmp_path).job(id)["status"] == "failed"
    assert list((tmp_path / "uploads").iterdir()) == []


def test_recovery_deletes_no_file_that_is_not_its_own(tmp_path):
    (tmp_path / "uploads").mkdir()
    (tmp_path / "uploads" / "thesis.csv").touch()
    opened(tmp_path)
    assert (tmp_path / "uploads" / "thesis.csv").exists()


def test_the_first_format_still_opens(tmp_path):
    jobs = opened(written(tmp_path, FORMAT_1))
    result = {"score": 0.75, "task": "classification", "findings": []}
    assert (jobs.job("old")["result"], jobs.download("old", "script")) == (result, "pass")
    assert jobs.job(jobs.add(UPLOAD, "accuracy", 1))["status"] == "queued"


def test_a_newer_or_damaged_store_is_explained(tmp_path):
    with pytest.raises(InputError, match="Upgrade"):
        opened(written(tmp_path, f"PRAGMA user_version = {FORMAT_VERSION + 1}"))
    (tmp_path / "jobs.sqlite").write_text("not a database " * 100)
    with pytest.raises(InputError, match="--state"):
        opened(tmp_path)
