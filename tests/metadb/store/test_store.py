import math
import sqlite3
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from ipt_engine.messages.errors import InputError
from ipt_engine.methods.step import Step
from metadb.metafeatures.measures import MetaFeatures
from metadb.store import connection, credits, read_experience, read_learned, summary
from metadb.store.connection import SCHEMA_VERSION
from metadb.store.encoding import pack_array, pack_features
from metadb.store.provenance import Dataset, Provenance, Variant
from metadb.store.records import SKILL, SQUARED_ERROR, Effect, Effort, Evidence, Probe, Run
from metadb.store.writing import open_writer
from tests.metadb.stand_ins import VERSIONS, effects, learn

ORIGINAL = Variant("original", 2000, 0)
MADE = Provenance("0.1.0", "1.9.1", Effort(), 1.5)
FEATURES = MetaFeatures(np.array([150.0, np.nan]), ("âge", "a\nb"), np.array([[0.1, -2e9], [np.nan, 1e300]]))
EVIDENCE = Evidence(0.03127, 0.00004, 2, 0, 91)
RUN = Run(
    model="logistic",
    rows=150,
    evaluations=30,
    baseline={"accuracy": 0.8125, "neg_log_loss": -7.5},
    best={"accuracy": Effect(0.0312, 0.01)},
    probes=(
        Probe("step", "splines", "âge", Step.of("splines", pieces=4), {"accuracy": Effect(-0.002, 0.0)}),
        Probe("recipe", "ranks", None, None, {"roc_auc": Effect(0.0, 0.001)}),
        Probe("contribution", "log", "a\nb", replace(Step.of("log"), enabled=False), {}),
        Probe("screened", "ratio", "âge", None, {SKILL: Effect(0.02, 0.0031)}, EVIDENCE, "a\nb"),
    ),
)


def add(writer, name, *runs, features=FEATURES):
    writer.add_datasets([Dataset(name, "family", f"hash of {name}")])
    writer.add_features(name, ORIGINAL, features, modification="", dataset_rows=150, task="classification")
    return [writer.add_run(name, ORIGINAL, run, MADE) for run in runs]


def execute(path, sql, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(sql, values).fetchall()


def read_arrays(path, versions=VERSIONS):
    return dict(read_learned(path, versions))


def read_tables(path, versions=VERSIONS):
    return read_experience(path, versions)


def write(path, versions=VERSIONS):
    with open_writer(path, versions):
        pass


@pytest.fixture
def db(tmp_path):
    path = tmp_path / "my #1 100%?.sqlite"
    with open_writer(path, VERSIONS) as writer:
        add(writer, "iris", RUN)
        writer.relearn(learn)
    return path


def test_runs_come_back_exactly_and_meta_features_in_32_bits(db):
    (table,) = read_tables(db)
    assert (table.name, table.family, table.runs) == ("iris", "family", (RUN,))
    assert table.features.columns == FEATURES.columns
    np.testing.assert_array_equal(table.features.dataset, [150, np.nan])
    np.testing.assert_allclose(table.features.attributes, [[0.1, -2e9], [np.nan, 3.4028235e38]], rtol=1e-7)


def test_effects_are_rounded_and_undefined_ones_left_out(db):
    best = {"accuracy": Effect(0.01236, math.nan), "roc_auc": Effect(math.nan, 0.1)}
    with open_writer(db, VERSIONS) as writer:
        add(writer, "wine", replace(RUN, best=best))
    ((metric, effect),) = read_tables(db)[1].runs[0].best.items()
    assert (metric, effect.gain, math.isnan(effect.error)) == ("accuracy", 0.0124, True)


@pytest.mark.parametrize("size", [3e-12, 7e21])
def test_errors_in_the_targets_units_come_back_at_any_size(db, size):
    measured = {SQUARED_ERROR: Effect(size, size / 3), "neg_mean_absolute_error": Effect(-size, 0.0)}
    probe = Probe("step", "log_target", None, Step.of("log_target"), measured)
    run = Run("ridge", 150, 3, {"r2": -2.5, SQUARED_ERROR: -size}, measured, (probe,))
    with open_writer(db, VERSIONS) as writer:
        add(writer, "prices", run)
    assert read_tables(db)[1].runs == (run,)


def test_learned_arrays_keep_their_types_and_are_never_pickled(db):
    arrays = {"map": np.eye(3, dtype="f2"), "text": np.array(["é", "log"]), "none": np.zeros((0, 2), "i1")}
    with open_writer(db, VERSIONS) as writer:
        writer.relearn(lambda _: arrays)
        with pytest.raises(ValueError, match="allow_pickle"):
            writer.relearn(lambda _: {"objects": np.array([{}])})
    assert read_arrays(db).keys() == arrays.keys()
    for name, array in read_arrays(db).items():
        np.testing.assert_array_equal(array, arrays[name], strict=True)


def test_attribute_rows_can_be_queried(db):
    sql = "SELECT dataset, model, attribute, json_extract(parameters, '$.pieces'), accuracy_gain FROM effects"
    assert execute(db, f"{sql} WHERE method = 'splines'") == [("iris", "logistic", "âge", 4, -0.002)]


def test_evidence_can_be_queried_beside_what_came_of_it(db):
    sql = "SELECT attribute, partner, evidence_promise, evidence_rivals, skill_gain FROM all_effects"
    assert execute(db, f"{sql} WHERE kind = 'screened'") == [("âge", "a\nb", 0.03127, 91, 0.02)]


def test_the_summary_counts_what_is_stored(db):
    with open_writer(db, VERSIONS) as writer:
        assert add(writer, "iris", RUN, replace(RUN, model="tree")) == [False, True]
        add(writer, "no runs yet")
    held = summary(db)
    assert (held.datasets, held.families, held.tables, held.runs, held.probes) == (1, 1, 1, 2, 8)
    assert (held.models, held.cpu_seconds, held.ipt_versions) == (("logistic", "tree"), 3.0, ("0.1.0",))
    assert held.built_at.endswith("+00:00")
    assert [credit.dataset for credit in credits(db)] == ["iris"]


@pytest.mark.parametrize(("every_metric", "size"), [(False, 52), (True, 82)])
def test_a_probe_with_its_evidence_takes_50_to_80_bytes(db, every_metric, size):
    rng, blank = np.random.default_rng(0), db.stat().st_size
    with open_writer(db, VERSIONS) as writer:
        measured = [effects(rng) | {SQUARED_ERROR: Effect(*rng.random(2))} for _ in range(5000)]
        measured = [(its if every_metric else {}) | {SKILL: its["accuracy"]} for its in measured]
        probes = [
            Probe("screened", "log", f"x{n % 300}", Step.of("log"), its, EVIDENCE)
            for n, its in enumerate(measured)
        ]
        add(writer, "wide", replace(RUN, probes=tuple(probes)))
        writer.compact()
    assert (db.stat().st_size - blank) / len(probes) < size


def test_reading_needs_no_write_access_and_leaves_no_trace(db):
    before = db.read_bytes(), db.parent.stat().st_mtime_ns
    db.chmod(0o444)
    db.parent.chmod(0o555)
    try:
        assert read_arrays(db)["runs"] == len(read_tables(db)) == summary(db).runs == 1
    finally:
        db.parent.chmod(0o755)
    assert (db.read_bytes(), db.parent.stat().st_mtime_ns) == before


def test_readers_never_see_half_a_rebuild(db):
    def generation(number):
        return lambda _: {f"part {part} of {number}": np.full(1000, number) for part in range(20)}

    def rebuild():
        with open_writer(db, VERSIONS) as writer:
            for number in range(1, 25):
                writer.relearn(generation(number))
                add(writer, f"set {number}", RUN)

    def check():
        arrays = read_arrays(db)
        (number,) = {int(value) for array in arrays.values() for value in np.unique(array)}
        assert len(arrays) == 20
        assert all(table.runs == (RUN,) for table in read_tables(db))
        return number

    with open_writer(db, VERSIONS) as writer:
        writer.relearn(generation(0))
        # While the learning runs, a reader gets the old arrays without waiting.
        writer.relearn(lambda experience: generation(check())(experience))
    with ThreadPoolExecutor(1) as thread:
        rebuilding = thread.submit(rebuild)
        while not rebuilding.done():
            check()
        rebuilding.result()
    assert check() == 24


def test_a_slow_learner_does_not_overwrite_what_was_learned_from_more(db):
    def slow(experience):
        with open_writer(db, VERSIONS) as second:
            add(second, "wine", RUN)
            second.relearn(learn)
        return learn(experience)

    with open_writer(db, VERSIONS) as first:
        first.relearn(slow)
    assert list(read_arrays(db)["names"]) == ["iris", "wine"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_writer_killed_with_pages_half_written_leaves_the_old_state(db):
    script = (
        "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('PRAGMA cache_size = 1');"
        "db.execute('UPDATE learned SET array = zeroblob(500000)'); os.kill(os.getpid(), 9)"
    )
    before = db.read_bytes()
    subprocess.run([sys.executable, "-c", script, db], check=False)
    assert db.read_bytes() != before
    assert list(read_arrays(db)["names"]) == ["iris"]
    assert list(db.parent.iterdir()) == [db]


@pytest.mark.parametrize("use", [read_arrays, read_tables, summary, credits, write])
@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda db: db.write_text("a,b\n1,2\n" * 50), "corrupt .* Restore a backup"),
        (lambda db: db.write_bytes(db.read_bytes()[:9000]), "corrupt .* Restore a backup"),
        (lambda db: execute(db, "PRAGMA application_id = 5"), "another program's .* `ipt build`"),
        (lambda db: execute(db, f"PRAGMA user_version = {SCHEMA_VERSION + 1}"), "schema .* Upgrade"),
        (lambda db: execute(db, "PRAGMA user_version = 0"), "schema 0.* Build a new file"),
    ],
)
def test_an_unusable_file_is_explained_and_left_as_it_is(db, use, harm, message):
    harm(db)
    before = db.read_bytes()
    with pytest.raises(InputError, match=message) as raised:
        use(db)
    assert "\n" not in str(raised.value)
    assert db.read_bytes() == before


def test_damaged_numbers_are_noticed(db):
    execute(db, "UPDATE learned SET array = substr(array, 1, 30)")
    execute(db, "UPDATE variants SET features = substr(features, 1, 30)")
    for use in (read_arrays, read_tables):
        with pytest.raises(InputError, match="corrupt"):
            use(db)


JUNK = ["text", 7, b"", b"bytes", zlib.compress(b""), zlib.compress(b"junk"), zlib.compress(b"PK\x03\x04")]


@pytest.mark.parametrize(
    ("cells", "values", "uses"),
    [
        ("learned SET array", [*JUNK, pack_array(np.zeros(3))], [read_arrays]),
        (
            "variants SET features",
            [*JUNK, zlib.compress(b"[5, 2, 2]\n"), pack_features(replace(FEATURES, dataset=np.zeros(5)))],
            [read_tables, write],
        ),
        ("changes SET parameters", [None, "", "{", "[1]", "7", b"\xff"], [read_tables, write]),
        ("state SET learned_methods", [None, "{", "7", "[[1]]", b"[]"], [read_arrays]),
        ("state SET learned_version", [None, "new"], [read_arrays]),
        ("runs SET finished_at", [2**62, "today"], [summary]),
        ("probes SET change", [99], [read_tables, write]),
        ("datasets SET rows", [None], [write]),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_a_cell_that_holds_something_else_is_called_corrupt(db, cells, values, uses):
    for value in values:
        execute(db, f"UPDATE {cells} = ?", value)
        for use in uses:
            with pytest.raises(InputError, match=r"corrupt .* Restore a backup"):
                use(db)


def test_a_cell_of_the_wrong_type_is_named_in_any_column(db):
    whole, checked = db.read_bytes(), 0
    query = "SELECT m.name, c.name, c.type FROM sqlite_master m, pragma_table_info(m.name) c"
    for table, column, kind in execute(db, f"{query} WHERE m.type = 'table' AND NOT c.pk"):
        db.write_bytes(whole)
        execute(db, f"UPDATE OR IGNORE {table} SET {column} = ?", "x" if kind == "BLOB" else b"x")
        if db.read_bytes() != whole:
            checked += 1
            with pytest.raises(InputError, match=rf"corrupt .*{table}\.{column} is not"):
                read_tables(db)
    assert checked > 50


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM learned WHERE name = 'runs'",
        "UPDATE learned SET array = (SELECT array FROM learned WHERE name = 'names') WHERE name = 'runs'",
    ],
)
def test_a_lost_or_exchanged_array_is_noticed_at_once_and_mended_by_relearning(db, change):
    execute(db, change)
    with pytest.raises(InputError, match="corrupt"):
        read_learned(db, VERSIONS)
    with open_writer(db, VERSIONS) as writer:
        writer.relearn(learn)
    assert read_arrays(db)["runs"] == 1


def test_arrays_without_a_checksum_are_read_and_their_damage_is_explained_on_use(db):
    execute(db, "DELETE FROM learned WHERE name IN ('checksum', 'names')")
    assert read_arrays(db) == {"runs": 1}
    execute(db, "UPDATE learned SET array = ?", zlib.compress(b"junk"))
    for name in ("runs", "names"):
        with pytest.raises(InputError, match="corrupt"):
            read_learned(db, VERSIONS)[name]


@pytest.mark.parametrize("use", [read_arrays, read_tables, summary, write])
def test_a_lost_state_is_called_corrupt(db, use):
    execute(db, "DELETE FROM state")
    with pytest.raises(InputError, match="corrupt"):
        use(db)


@pytest.mark.parametrize("use", [read_arrays, read_tables, write])
def test_an_unknown_method_is_named(db, use):
    execute(db, "UPDATE changes SET method = 'wavelets' WHERE method = 'log'")
    execute(db, "UPDATE state SET learned_methods = replace(learned_methods, 'log', 'wavelets')")
    with pytest.raises(InputError, match=r"unknown method 'wavelets'\. Register"):
        use(db)


@pytest.mark.parametrize("use", [read_arrays, read_tables])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"features": 2}, "meta-features .* outdated.* `ipt build CORPUS --db .* --relearn`"),
        ({"attribute_features": ("distinct", "missing")}, "meta-features .* outdated"),
        ({"features": 0}, "meta-features of version 1 .* Upgrade"),
    ],
)
def test_other_meta_features_are_refused(db, use, change, message):
    with pytest.raises(InputError, match=message):
        use(db, replace(VERSIONS, **change))


@pytest.mark.parametrize(("version", "message"), [(2, "outdated .* --relearn"), (0, "Upgrade")])
def test_other_rules_are_refused(db, version, message):
    with pytest.raises(InputError, match=message):
        read_arrays(db, replace(VERSIONS, knowledge=version))


def test_a_missing_file_a_missing_folder_and_a_lock_are_explained(db, monkeypatch):
    with pytest.raises(InputError, match="There is no meta-database"):
        read_arrays(db.with_name("absent"))
    with pytest.raises(InputError, match="existing folder"):
        write(db.parent / "absent" / "new.sqlite")
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0.01)
    with closing(sqlite3.connect(db)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(InputError, match="locked"):
            read_arrays(db)
