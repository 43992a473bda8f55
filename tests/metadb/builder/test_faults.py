"""Builds in real processes that are killed, run out of disk, race each other or use a cluster."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from threading import Barrier
from types import SimpleNamespace

import psutil
import pytest

from ipt_engine.messages.errors import InputError
from metadb.builder import BuildSettings, Workers, build, open_workers
from metadb.sources import read_folder
from metadb.store import read_learned, summary, writing
from metadb.store.records import Effort
from metadb.store.writing import open_writer
from tests.metadb.stand_ins import PROCEDURES, VERSIONS, contents, make_frame, write_corpus

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

SETTINGS = BuildSettings(
    models=("logistic", "tree"), effort=Effort(rows=150), copies=2, full_share=1, fresh=True
)
SCRIPT = f"""
import sys
from metadb.builder import BuildSettings, build, open_workers
from metadb.store.records import Effort
from metadb.sources import read_folder
from tests.metadb.stand_ins import PROCEDURES

with open_workers(1) as workers:
    build(sys.argv[1], read_folder(sys.argv[2]), {SETTINGS!r}, workers, procedures=PROCEDURES)
"""


@pytest.fixture(scope="module")
def workers():
    with open_workers(1) as started:
        yield started


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "corpus", one=100, two=200, three=300)


def run(path, corpus, workers, settings=SETTINGS, **options):
    return build(path, read_folder(corpus), settings, workers, procedures=PROCEDURES, **options)


def assert_complete(path, corpus, workers):
    """The same as an undisturbed local build, with no row left over."""
    reference = path.with_name("reference.sqlite")
    held = run(reference, corpus, workers).database
    assert contents(path) == contents(reference)
    assert (summary(path).runs, summary(path).probes) == (held.runs, held.probes)
    assert read_learned(path, VERSIONS)["runs"] == held.runs
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("Gave up waiting.")


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("stop", ["kill -9", "Ctrl-C"])
def test_a_stopped_build_leaves_no_process_and_resumes_with_nothing_lost_or_doubled(
    corpus, tmp_path, workers, stop
):
    db, gate = tmp_path / "meta.sqlite", tmp_path / "gate"
    make_frame(extra="waits", labels=(str(gate), "yes")).to_csv(corpus / "slow.csv", index=False)
    root = Path(__file__).parents[3]
    command = [sys.executable, "-c", SCRIPT, db, corpus]
    with subprocess.Popen(command, cwd=root, stderr=subprocess.DEVNULL, start_new_session=True) as builder:
        try:
            wait_until(lambda: any(tmp_path.glob("*.pid")) and summary(db).runs)
            children = psutil.Process(builder.pid).children(recursive=True)
            if stop == "Ctrl-C":
                os.killpg(builder.pid, signal.SIGINT)
                builder.wait(60)
        finally:
            builder.kill()
    assert int(next(tmp_path.glob("*.pid")).stem) in [child.pid for child in children]
    wait_until(lambda: not any(map(alive, children)))

    kept = summary(db).runs
    gate.touch()
    report = run(db, corpus, workers)
    assert 0 < kept < 28
    assert (report.characterised, report.runs, report.failures) == (0, 28 - kept, ())
    assert_complete(db, corpus, workers)


def test_a_build_resumes_after_the_disk_fills_at_any_point(corpus, tmp_path, workers, monkeypatch):
    db, connect, kept = tmp_path / "meta.sqlite", writing.connect, []

    def limited(path, **options):
        connection = connect(path, **options)
        connection.execute(f"PRAGMA max_page_count = {pages}")
        return connection

    with open_writer(blank := tmp_path / "blank.sqlite", VERSIONS):
        schema = blank.stat().st_size // 4096
    with monkeypatch.context() as patch:
        patch.setattr(writing, "connect", limited)
        for pages in (schema - 1, schema, schema + 2, schema + 4):
            with pytest.raises(InputError, match=r"disk .* is full.* run the same command again"):
                run(db, corpus, workers)
            kept.append(summary(db).runs if pages >= schema else 0)
    assert kept == sorted(kept)
    assert 0 < kept[-1] < 22
    assert run(db, corpus, workers).runs == 22 - kept[-1]
    assert_complete(db, corpus, workers)


def test_two_writers_of_one_new_file_store_each_run_once(corpus, tmp_path, workers):
    db, together = tmp_path / "meta.sqlite", Barrier(2)

    def keep_in_step(stage, done, total):
        if (stage, done) == ("Studying", 0):
            together.wait(60)

    with ThreadPoolExecutor(2) as threads:
        builds = [threads.submit(run, db, corpus, workers, on_progress=keep_in_step) for _ in range(2)]
        assert sum(each.result().runs for each in builds) == 22
    assert_complete(db, corpus, workers)


@pytest.mark.parametrize("when", ["Reading", "Studying"])
@pytest.mark.parametrize(
    ("harm", "reason"),
    [(Path.unlink, "No such file"), (lambda path: path.write_text("a,b"), "changed during the build")],
)
def test_a_file_that_vanishes_or_changes_is_skipped_until_the_next_build(
    corpus, tmp_path, workers, when, harm, reason
):
    def edit(stage, done, total):
        reached[stage] = done == total
        if (stage, done) == (when, 0):
            harm(corpus / "two.csv")

    db, reached = tmp_path / "meta.sqlite", {}
    report = run(db, corpus, workers, on_progress=edit)
    assert [(name, reason in said) for name, said in report.skipped] == [("two", True)]
    assert (report.database.datasets, report.learned, report.failures) == (2, True, ())
    assert all(reached.values())
    run(db, write_corpus(corpus, two=200), workers)
    assert_complete(db, corpus, workers)


def test_a_finished_result_is_handed_out_though_the_next_file_cannot_be_read():
    def tasks():
        yield SimpleNamespace(key=("one", "original", ""))
        yield SimpleNamespace(key=("two", "original", ""))
        raise InputError("Cannot read three.")

    with ThreadPoolExecutor(1) as threads:
        outcomes = Workers(lambda work, task, timeout: threads.submit(work, task), lambda: 1).run(
            str, tasks(), 1
        )
        assert next(outcomes)[0].key[0] == "one"
        with pytest.raises(InputError, match="three"):
            next(outcomes)


def test_a_dask_build_stores_the_same_as_a_local_one_and_survives_a_crash(corpus, tmp_path, workers):
    distributed = pytest.importorskip("distributed")
    db, loopback = tmp_path / "meta.sqlite", "127.0.0.1:0"
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=loopback,
        worker_dashboard_address=loopback,
        local_directory=tmp_path,
    ) as cluster:
        machines = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]
        with open_workers(scheduler=cluster.scheduler_address) as remote:
            assert run(db, corpus, remote).runs == 22
            children = [child for machine in machines for child in machine.children()]
            assert all(machine.children() for machine in machines)

            (bad := tmp_path / "bad").mkdir()
            make_frame(extra="crashes").to_csv(bad / "crashes.csv", index=False)
            report = run(bad / "meta.sqlite", bad, remote, replace(SETTINGS, copies=0))
            assert (report.runs, [failure.model for failure in report.failures]) == (1, ["tree"])
        assert all(map(alive, machines))
    wait_until(lambda: not any(map(alive, children)))
    assert_complete(db, corpus, workers)


def test_a_scheduler_that_is_not_there_is_explained():
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="No Dask scheduler answers"), open_workers(scheduler="nonsense://"):
        pass
