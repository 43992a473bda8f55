"""A meta-database of version 0.1.0 opens whole, answers, and can be extended."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from sklearn.datasets import load_iris

from metadb.store import credits, read_experience, summary
from recommender import read_table, suggest
from tests.promises.release import MANUAL, STORED, unpacked
from tests.recommender.manual import blocks
from tests.recommender.running import document, refusal, succeed

THEN = json.loads(unpacked("metadb.json"))
EFFORT = ("--model", "logistic", "--model", "tree", "--evaluations", 3, "--columns", 2, "--jobs", 1)


@pytest.fixture
def db(tmp_path):
    (tmp_path / "mine.sqlite").write_bytes(unpacked("metadb.sqlite"))
    return tmp_path / "mine.sqlite"


def assert_holds_every_run(db):
    tables = {table.name: table for table in read_experience(db)}
    for name, then in THEN["tables"].items():
        table = tables[name]
        assert (table.family, list(table.features.columns)) == (then["family"], then["columns"])
        assert len(table.features.attributes) == len(then["columns"])
        for run, (baseline, probes) in zip(table.runs, then["runs"].values(), strict=True):
            assert baseline.items() <= dict(run.baseline).items()
            for probe, (*change, effects) in zip(run.probes, probes, strict=True):
                assert [probe.kind, probe.name, probe.column, probe.step and probe.step.method] == change
                assert {
                    key: [probe.effects[key].gain, probe.effects[key].error] for key in effects
                } == effects


def test_every_run_probe_and_credit_is_read(db):
    assert_holds_every_run(db)
    held = summary(db)
    for count in ("datasets", "families", "tables", "runs", "probes", "failures", "cpu_seconds", "built_at"):
        assert getattr(held, count) == THEN["summary"][count], count
    assert [
        {"dataset": each.dataset, "origin": each.origin, "licence": each.licence} for each in credits(db)
    ] == THEN["credits"]


@pytest.mark.parametrize("model", ["logistic", "tree"])
def test_it_answers_after_the_relearning_that_it_asks_for(db, model):
    assert f"ipt build --db {db} --relearn" in refusal("rules", "--db", db)
    succeed("build", "--db", db, "--relearn", "--jobs", 1)
    table = read_table(STORED / "corpus" / "first.csv")
    y = table.classes[table.y]
    best = suggest(table, model=model, db=db)[0]
    assert best.sequence.to_pipeline(model).fit(table.raw, y).score(table.raw, y) > 0.7
    own, shipped = (document("rules", "--model", model, *given)["recipes"] for given in (("--db", db), ()))
    assert own not in ([], shipped)
    own, shipped = (
        suggest(*load_iris(return_X_y=True), model, readable=False, db=given) for given in (db, None)
    )
    assert [each.gain_range for each in own] != [each.gain_range for each in shipped]


def test_a_build_extends_it_and_repeats_no_run(db, tmp_path):
    corpus = shutil.copytree(STORED / "corpus", tmp_path / "corpus")
    lines = (corpus / "first.csv").read_text(encoding="utf-8").splitlines(keepends=True)
    (corpus / "fourth.csv").write_text("".join(lines[:70]), encoding="utf-8")
    with (corpus / "manifest.csv").open("a", encoding="utf-8") as manifest:
        manifest.write("fourth,a,synthetic,MIT\n")

    report = document("build", corpus, "--db", db, *EFFORT)
    assert (report["runs"], report["learned"]) == (2, True)
    assert {failure["dataset"] for failure in report["failures"]} == {"one-class"}
    assert summary(db).runs == THEN["summary"]["runs"] + 2
    assert_holds_every_run(db)
    assert document("suggest", corpus / "second.csv", "--db", db)["suggestions"][0]["rank"] == 1


def test_the_manuals_query_gives_the_same_effects_after_relearning(db):
    succeed("build", "--db", db, "--relearn", "--jobs", 1)
    [(_, query)] = blocks(MANUAL / "docs" / "building.md", "sql")
    with closing(sqlite3.connect(db)) as connection:
        effects = {method: (count, gain) for method, count, gain in connection.execute(query)}
    assert effects == {method: (count, pytest.approx(gain)) for method, count, gain in THEN["effects"]}
