import json
from contextlib import nullcontext

import pytest
from click.testing import CliRunner

from ipt_engine.messages.errors import InputError
from metadb import builder
from metadb.rules.learning import learn
from metadb.store import read_experience, read_learned
from recommender import suggest
from recommender.cli.build import build
from tests.metadb.stand_ins import PROCEDURES, VERSIONS, make_frame, make_sales, write_corpus
from tests.recommender.running import succeed


def invoke(*arguments):
    return CliRunner().invoke(build, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def workers():
    with builder.open_workers(1) as started:
        yield started


@pytest.fixture
def corpus(tmp_path, workers, monkeypatch):
    monkeypatch.setattr(builder, "open_workers", lambda *_: nullcontext(workers))
    return write_corpus(tmp_path / "corpus", small=100, large=300)


@pytest.fixture
def stand_ins(monkeypatch):
    monkeypatch.setattr(builder.Procedures, "standard", lambda: PROCEDURES)


@pytest.mark.usefixtures("stand_ins")
def test_json_goes_to_stdout_and_progress_to_stderr(corpus, tmp_path):
    db = tmp_path / "meta.sqlite"
    options = "--fresh --model knn --model svm --only large --rows 120 --evaluations 4 --copies 1 --json"
    result = invoke(corpus, "--db", db, *options.split(), "--full-share", 1)
    report = json.loads(result.stdout)
    assert (report["runs"], report["learned"], report["database"]["models"]) == (6, True, ["knn", "svm"])
    assert "6/6" in result.stderr
    assert "left" in result.stderr
    run = read_experience(db, VERSIONS)[0].runs[0]
    assert (run.rows, run.evaluations) == (120, 4)
    assert "Runs added: 0" in invoke("--db", db, "--relearn").stdout


@pytest.mark.usefixtures("stand_ins")
def test_several_folders_are_one_corpus_whose_names_stay_distinct(corpus, tmp_path):
    db, other = tmp_path / "meta.sqlite", write_corpus(tmp_path / "other", small=90, third=80)
    options = [
        "--db",
        db,
        *["--fresh", "--model", "knn", "--only", "small", "--only", "third", "--faults", "1"],
    ]
    assert "Runs added: 6" in invoke(corpus, other, *options).stdout
    assert "Runs added: 0" in invoke(other, corpus, *options).stdout
    rows = {t.name: t.runs[0].rows for t in read_experience(db, VERSIONS) if not t.is_copy}
    assert rows == {"small": 100, "small#2": 90, "third": 80}


@pytest.mark.usefixtures("stand_ins")
def test_failures_are_listed_and_are_an_error_if_nothing_else_came_of_the_build(corpus, tmp_path):
    make_frame(extra="raises").to_csv(corpus / "odd.csv", index=False)
    arguments = [corpus, "--db", tmp_path / "meta.sqlite", "--fresh", "--model", "tree"]
    with pytest.raises(InputError, match=r"No run succeeded.* odd: ZeroDivisionError"):
        invoke(*arguments, "--only", "odd")
    lines = invoke(*arguments).stdout.splitlines()
    assert lines[0] == "Failed odd (original tree): ZeroDivisionError: no luck in stand_ins.py"
    assert lines[-1].endswith("holds datasets: 2, tables: 2, runs: 2.")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Nothing to build from"),
        ("absent", "is not a folder"),
        (". --model forrest", "Closest: 'forest'"),
        (". --jobs 2 --scheduler nonsense://", "--jobs is for local builds"),
    ],
)
def test_bad_input_is_explained_before_a_file_is_made(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        invoke(*arguments.split(), "--db", tmp_path / "meta.sqlite")
    assert not any(tmp_path.iterdir())


def test_a_real_build_can_be_read_back(corpus, tmp_path):
    db = tmp_path / "meta.sqlite"
    options = "--fresh --model logistic --rows 100 --evaluations 4 --columns 2 --json"
    report = json.loads(invoke(corpus, "--db", db, *options.split()).stdout)
    assert (report["runs"], report["failures"]) == (2, [])
    for table in read_experience(db):
        (run,) = table.runs
        assert table.features.columns == ("a", "b", "c")
        assert run.baseline["accuracy"] > 0.6
        assert {probe.column for probe in run.probes} <= {None, "a", "b", "c"}
    assert read_learned(db).keys() == learn(read_experience(db)).keys()


def test_a_database_with_too_little_experience_borrows_the_shipped_rules(corpus, tmp_path):
    db = tmp_path / "meta.sqlite"
    make_sales().to_csv(corpus / "sales.csv", index=False)
    (corpus / "manifest.csv").write_text("name,task,order_by\nsales,regression,day\n")
    options = "--fresh --model linear --evaluations 2 --columns 1 --copies 2"
    invoke(corpus, "--db", db, *options.split())
    assert {(t.task, t.order_by, t.runs[0].model) for t in read_experience(db)} == {
        ("regression", "day", "ridge")
    }
    frame = make_frame()
    X, y = frame.drop(columns="label"), frame["label"]
    borrowed = suggest(X, y, db=db)
    assert "shipped rules" in " ".join(borrowed.notices)
    assert [each.sequence for each in borrowed] == [each.sequence for each in suggest(X, y)]


def test_a_remembered_search_keeps_its_groups_or_its_order(tmp_path):
    db, file = tmp_path / "mine.sqlite", tmp_path / "sales.csv"
    make_sales().to_csv(file, index=False)
    for role in (("--group", "shop"), ("--order-by", "day")):
        said = succeed(
            "search",
            file,
            "--scoring",
            "r2",
            "--model",
            "linear",
            "--evaluations",
            3,
            *role,
            "--remember",
            db,
        ).stderr
        assert "Remembered." in said
    remembered = [table for table in read_experience(db) if table.family == "sales.csv"]
    assert {(t.task, t.group_by, t.order_by, t.runs[0].model) for t in remembered} == {
        ("regression", "shop", "", "ridge"),
        ("regression", "", "day", "ridge"),
    }


@pytest.mark.usefixtures("stand_ins")
def test_the_names_of_files_do_not_steer_the_terminal(corpus, tmp_path):
    (corpus / "bell\a.csv").write_text("")
    printed = invoke(corpus, "--db", tmp_path / "meta\a.sqlite", "--fresh", "--model", "knn").stdout
    assert "\a" not in printed
    assert r"Failed bell\x07" in printed
