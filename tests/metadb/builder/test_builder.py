import sqlite3
from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
import sklearn
from threadpoolctl import threadpool_info

from ipt_engine.messages.errors import InputError
from ipt_engine.tables import make_table
from metadb.builder import BuildSettings, build, open_workers, planning, remember
from metadb.builder.workers import Workers
from metadb.sources import Corpus, read_folder
from metadb.sources.isolation import IsolatedCalls
from metadb.store import credits, read_experience, read_learned, summary
from metadb.store.contents import Credit
from metadb.store.records import Effort
from tests.metadb.stand_ins import (
    PROCEDURES,
    UPGRADED,
    VERSIONS,
    contents,
    make_frame,
    make_sales,
    study,
    write_corpus,
)

SETTINGS = BuildSettings(models=("logistic", "tree"), effort=Effort(rows=150), fresh=True)


@pytest.fixture(scope="module")
def workers():
    with open_workers(1) as started:
        yield started


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "corpus", small=100, large=400)


@pytest.fixture
def db(tmp_path):
    return tmp_path / "meta.sqlite"


@pytest.fixture
def run(workers, corpus, db, tmp_path):
    def run(folder=corpus, path=db, procedures=PROCEDURES, **changes):
        datasets = read_folder(folder) if folder else Corpus()
        settings = replace(SETTINGS, **changes)
        return build(path, datasets, settings, workers, procedures=procedures, base=tmp_path / "base.sqlite")

    return run


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def test_a_build_studies_the_very_table_it_characterised_and_learns(run, db):
    report = run(copies=2, full_share=1)
    tables = read_experience(db, VERSIONS)
    assert [table.name for table in tables] == [
        *("large", "large~copy-1", "large~copy-2", "large~full", "small", "small~copy-1", "small~copy-2")
    ]
    assert [table.family for table in tables] == ["large"] * 4 + ["small"] * 3
    assert [tables[index].runs[0].rows for index in (0, 3, 4)] == [150, 400, 100]
    for table in tables:
        assert [round(r.baseline["accuracy"] * 10_000) for r in table.runs] == [table.features.dataset[1]] * 2
    assert (report.characterised, report.runs, report.learned, report.failures) == (7, 14, True, ())
    assert read_learned(db, VERSIONS)["runs"] == 14


def test_originals_come_first_then_rounds_of_copies_then_full_tables(run, db):
    run(copies=2, faults=3, full_share=1, models=("tree",))
    labels = [
        label
        for (label,) in query(db, "SELECT label FROM runs, variants v ON variant = v.id ORDER BY runs.id")
    ]
    rounds = ["original", "copy-1", "fault-1", "copy-2", "fault-2", "fault-3"]
    assert labels == [label for label in rounds for _ in range(2)] + ["full"]


def test_a_table_knows_its_dataset_and_a_full_one_is_capped(run, db, monkeypatch):
    monkeypatch.setattr(planning, "FULL_ROWS", 300)
    run(copies=1, faults=1, full_share=1, models=("tree",))
    tables = read_experience(db, VERSIONS)[:4]
    assert [(t.name, t.dataset, t.is_copy) for t in tables] == [
        ("large", "large", False),
        ("large~copy-1", "large", True),
        ("large~fault-1", "large", True),
        ("large~full", "large", False),
    ]
    assert tables[3].runs[0].rows == 300


def test_later_calls_add_only_what_is_missing(run, db, tmp_path):
    assert run(models=("tree",)).runs == 2
    assert run(copies=1).runs == 6
    before = db.read_bytes()
    again = run(copies=1)
    assert (again.characterised, again.runs, again.learned) == (0, 0, False)
    assert db.read_bytes() == before
    run(path=tmp_path / "at-once.sqlite", copies=1)
    assert contents(db) == contents(tmp_path / "at-once.sqlite")


def test_a_model_added_under_other_settings_sees_the_stored_rows(run, db):
    run(models=("tree",))
    run(effort=Effort(rows=80, seed=5))
    logistic, tree = read_experience(db, VERSIONS)[0].runs
    assert (logistic.rows, logistic.baseline) == (150, tree.baseline)


def test_a_renamed_file_is_not_studied_twice_and_a_changed_one_is_kept_apart(run, corpus, db):
    run()
    (corpus / "large.csv").rename(corpus / "renamed.csv")
    write_corpus(corpus, small=101)
    assert run().runs == 2
    names = [(table.name, table.family) for table in read_experience(db, VERSIONS)]
    assert names == [("large", "large"), ("small", "small"), ("small#2", "small")]


def studied(db):
    return {t.name: (t.task, *(run.model for run in t.runs)) for t in read_experience(db, VERSIONS)}


def test_linear_is_stored_by_task_and_a_model_for_one_task_skips_the_other(run, corpus, db):
    make_sales().to_csv(corpus / "sales.csv", index=False)
    report = run(models=("logistic",))
    assert (report.runs, report.failures) == (2, ())
    assert "regression, which logistic does not serve" in dict(report.skipped)["sales"]
    assert run(models=("linear", "ridge")).runs == 1
    assert studied(db)["sales"] == ("regression", "ridge")
    assert studied(db)["small"] == ("classification", "logistic")


def test_runs_of_every_kind_are_learned_from(run, corpus, db):
    run(models=("tree",))
    make_sales().to_csv(corpus / "sales.csv", index=False)
    make_sales().eval("sales = sales > 1000").to_csv(corpus / "timed.csv", index=False)
    (corpus / "manifest.csv").write_text("name,order_by\nsmall,\nsales,\ntimed,day\n")
    report = run(models=("tree", "boosting"))
    assert (report.runs, report.learned) == (5, True)
    learned = read_learned(db, VERSIONS)
    assert (list(learned["names"]), learned["runs"]) == (["large", "sales", "small", "timed"], 7)


def test_other_roles_make_another_dataset_unless_the_first_could_not_be_read(run, corpus, db):
    def with_roles(roles):
        (corpus / "manifest.csv").write_text(f"name,task,group\nsmall,{roles}\n")
        return run(models=("tree",))

    assert "colour" in with_roles(",colour").failures[0].reason
    assert with_roles(",c").database.failures == 0
    assert with_roles("classification,c").runs == 0
    assert with_roles(",").runs == 1
    assert [(t.name, t.group_by, t.features.columns) for t in read_experience(db, VERSIONS)] == [
        ("small", "c", ("a", "b")),
        ("small#2", "", ("a", "b", "c")),
    ]


def test_provenance_names_the_data_and_the_effort_but_no_path(run, corpus, db, tmp_path):
    (corpus / "manifest.csv").write_text("name,origin,licence\nsmall,A. Author,CC0\n")
    run(effort=Effort(150, 7, 3, 11), models=("tree",))
    assert credits(db) == [Credit("small", "A. Author", "CC0")]
    assert query(db, "SELECT effort_rows, effort_evaluations, effort_columns, effort_seed FROM runs") == [
        (150, 7, 3, 11)
    ]
    assert query(db, "SELECT sha256 FROM datasets") == [(read_folder(corpus).sources[0].dataset.sha256,)]
    assert summary(db).scikit_learn_versions == (sklearn.__version__,)
    assert tmp_path.name.encode() not in db.read_bytes()


def test_a_new_file_starts_from_the_base_unless_fresh(run, db, tmp_path):
    base = tmp_path / "base.sqlite"
    run(write_corpus(tmp_path / "shipped", inherited=70), base, fresh=False)
    before = base.read_bytes()
    run(fresh=False)
    assert list(read_learned(db, VERSIONS)["names"]) == ["inherited", "large", "small"]
    assert contents(db)[0] == contents(base)[0]
    assert base.read_bytes() == before
    assert run(path=tmp_path / "fresh.sqlite").database.datasets == 2


def test_datasets_that_fail_hang_or_kill_their_worker_are_recorded_and_the_build_goes_on(run, corpus, db):
    for fault in ("raises", "hangs", "crashes"):
        make_frame(extra=fault).to_csv(corpus / f"{fault}.csv", index=False)
    make_frame().assign(label="same").to_csv(corpus / "one-class.csv", index=False)
    report = run(timeout=2)
    reasons = {(failure.dataset, failure.model): failure.reason for failure in report.failures}
    assert "class" in reasons.pop(("one-class", ""))
    assert reasons == {
        ("crashes", "tree"): "It killed its worker, by a crash or for lack of memory.",
        ("hangs", "tree"): "It did not finish in 2 s. Raise --timeout.",
        ("raises", "tree"): "ZeroDivisionError: no luck in stand_ins.py",
    }
    assert (report.runs, report.learned, report.database.failures) == (7, True, 4)
    assert run(timeout=2).failures == report.failures


def test_failures_are_tried_again_only_on_request(run, corpus):
    broken = replace(PROCEDURES, study=divmod)
    assert len(run(procedures=broken).failures) == 4
    assert run().runs == 0
    report = run(retry=True)
    assert (report.runs, report.failures) == (4, ())


def test_no_learn_leaves_the_learning_to_a_later_call(run, db):
    run(learn=False)
    with pytest.raises(InputError, match=r"Nothing has been learned .* --relearn"):
        read_learned(db, VERSIONS)
    assert run(None, relearn=True).learned
    assert read_learned(db, VERSIONS)["runs"] == 4


def test_relearning_renews_outdated_meta_features_and_makes_no_runs(run, db):
    run(copies=1)
    before = read_experience(db, VERSIONS)
    with pytest.raises(InputError, match=r"outdated \(tables: 4, the first 'large'\).* --relearn"):
        run(None, procedures=UPGRADED, relearn=True)
    report = run(procedures=UPGRADED, relearn=True, copies=3, models=("knn",), effort=Effort(seed=9))
    assert (report.characterised, report.runs, report.learned) == (4, 0, True)
    for old, new in zip(before, read_experience(db, UPGRADED.versions), strict=True):
        assert (new.runs, list(new.features.dataset)) == (old.runs, list(-old.features.dataset))


def test_outdated_tables_are_renewed_from_the_base_or_dropped_on_request(run, corpus, db, tmp_path):
    base, shipped = tmp_path / "base.sqlite", write_corpus(tmp_path / "shipped", inherited=70)
    run(shipped, base)
    run(fresh=False)
    run(shipped, base, UPGRADED, relearn=True)
    (corpus / "large.csv").unlink()
    with pytest.raises(InputError, match=r"tables: 1, the first 'large'.*--drop-outdated"):
        run(procedures=UPGRADED, relearn=True, fresh=False)
    assert run(procedures=UPGRADED, relearn=True, fresh=False, drop_outdated=True).dropped == 1
    assert list(read_learned(db, UPGRADED.versions)["names"]) == ["inherited", "small"]
    assert summary(db).probes == 2 * 2 * 30


def test_relearning_a_mistyped_name_creates_nothing(run, db):
    with pytest.raises(InputError, match="There is no meta-database"):
        run(None, relearn=True)
    assert not db.exists()


def test_a_remembered_search_joins_the_base_and_replaces_its_forerunner(run, db, tmp_path):
    base = tmp_path / "base.sqlite"
    run(path=base)
    frame = make_frame(7)
    table = make_table(frame.drop(columns="label"), frame["label"])
    for evaluations in (10, 20):
        found = study(table, "svm", Effort(evaluations=evaluations))
        remember(db, str(tmp_path / "mine.csv"), table, found, procedures=PROCEDURES, base=base)
    assert list(read_learned(db, VERSIONS)["names"]) == ["large", "mine.csv~remembered", "small"]
    assert read_experience(db, VERSIONS)[1].runs == (found,)


def test_each_worker_stays_with_one_table_until_none_is_left():
    pending, order = [], []

    def submit(work, task, timeout):
        pending.append(future := Future())
        order.append("".join(task.key))
        # One task ends for each that starts, the oldest first.
        if len(pending) > 1:
            pending.pop(0).set_result("done")
        if len(order) == len(tasks):
            pending.pop().set_result("done")
        return future

    tasks = [SimpleNamespace(key=(table, "", model)) for table in "abc" for model in "123"]
    assert len(list(Workers(submit, lambda: 2).run(None, tasks, 1))) == 9
    assert order == ["a1", "b1", "a2", "b2", "a3", "b3", "c1", "c2", "c3"]


def test_a_worker_is_kept_between_calls_and_has_one_thread():
    def inspect(_):
        import os

        import sklearn.neighbors  # noqa: F401

        return os.getpid(), {pool["num_threads"] for pool in threadpool_info()}

    with pytest.MonkeyPatch.context() as patch, closing(IsolatedCalls()) as processes:
        patch.setenv("OMP_NUM_THREADS", "2")
        first = processes.call(inspect, None, 60)
        assert processes.call(inspect, None, 60) == (first[0], {1})
