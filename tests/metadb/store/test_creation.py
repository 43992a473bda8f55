"""Files of schema 1: read as they are, and migrated when written to."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from ipt_engine.messages.errors import InputError
from metadb.builder import BuildSettings, Procedures, build, open_workers
from metadb.metafeatures.measures import DATASET_FEATURES
from metadb.sources import read_folder
from metadb.store import SHIPPED, creation, credits, read_experience, read_learned, summary
from metadb.store.provenance import Versions
from metadb.store.writing import open_writer
from tests.metadb.stand_ins import contents, make_frame, study
from tests.promises.release import unpacked


@pytest.fixture
def db(tmp_path):
    (tmp_path / "mine.sqlite").write_bytes(unpacked("metadb.sqlite"))
    return tmp_path / "mine.sqlite"


def query(path, sql, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(sql, values)]


def write(path, base=None):
    with open_writer(path, Versions.current(), base):
        pass


def test_a_released_file_is_read_without_write_access_and_stays_as_it_is(db):
    before = db.read_bytes()
    db.chmod(0o444)
    assert {(t.task, t.group_by, t.order_by) for t in read_experience(db)} == {("classification", "", "")}
    assert summary(db).schema_version == 1
    assert credits(db)
    with pytest.raises(InputError, match="--relearn"):
        read_learned(db)
    assert (db.read_bytes(), list(db.parent.iterdir())) == (before, [db])


def test_migrating_keeps_every_cell_and_the_view_and_gives_the_schema_of_a_new_file(db, tmp_path):
    old, new = shutil.copy(db, tmp_path / "old.sqlite"), tmp_path / "new.sqlite"
    write(db)
    write(new, base=old)
    assert summary(db).schema_version == 2
    for table in query(old, "SELECT name FROM sqlite_master WHERE type = 'table'"):
        then, now, copied = (query(path, f"SELECT * FROM {table['name']}") for path in (old, db, new))
        assert all(before.items() <= after.items() for before, after in zip(then, now, strict=True))
        assert now == copied
    view = "SELECT * FROM effects ORDER BY dataset, label, model, kind, name, attribute, parameters"
    assert [list(row.items()) for row in query(db, view)] == [list(row.items()) for row in query(old, view)]
    assert repr(contents(db, None)) == repr(contents(old, None))
    definitions = "SELECT sql FROM sqlite_master ORDER BY name"
    assert query(db, definitions) == query(new, definitions)


def test_a_migration_that_fails_leaves_the_released_file(db, monkeypatch):
    def fail(*_):
        raise sqlite3.DatabaseError("no luck")

    before = db.read_bytes()
    monkeypatch.setattr(creation, "_fill", fail)
    with pytest.raises(InputError, match="no luck"):
        write(db)
    assert db.read_bytes() == before


def test_a_new_file_has_the_shipped_rules_and_runs(tmp_path):
    write(db := tmp_path / "new.sqlite", base=SHIPPED)
    assert query(db, "SELECT * FROM learned") == query(SHIPPED, "SELECT * FROM learned")
    assert (summary(db).runs, summary(db).probes) == (summary(SHIPPED).runs, summary(SHIPPED).probes)


def test_numbered_classes_that_the_release_read_are_extended_as_classes(db, tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    make_frame(rows=160).assign(label=np.arange(160) % 40).to_csv(corpus / "forty.csv", index=False)
    datasets = read_folder(corpus)
    row = "INSERT INTO datasets VALUES (NULL, 'forty', 'forty', ?, '', '', '', 160)"
    query(db, row, datasets.sources[0].dataset.sha256)
    procedures = replace(Procedures.standard(), study=study)
    with open_workers(1) as workers:
        build(db, datasets, BuildSettings(("linear",), copies=2, learn=False), workers, procedures=procedures)
    place = DATASET_FEATURES.index("classes")
    tables = [table for table in read_experience(db) if table.family == "forty"]
    found = [(table.task, table.runs[0].model, table.features.dataset[place]) for table in tables]
    assert found == [("classification", "logistic", 40)] * 3
