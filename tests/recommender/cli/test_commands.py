import json
import re
import shutil
import subprocess
import sys
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from ipt_engine.fitness.folds import make_folds
from recommender import Sequence, Step, read_table, searching, suggest
from recommender.views.documents import suggestions_document
from tests.recommender.running import ROOT, WINE, document, refusal, succeed


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(WINE, "wine.csv")
    return tmp_path


@pytest.fixture
def asked(monkeypatch):
    """The arguments of the last search, which is cut short."""
    arguments, search = {}, searching.search_for

    def spy(question, settings, start, *rest, **more):
        arguments.update(
            vars(question), **vars(question.constraints), **vars(settings), question=question, start=start
        )
        return search(question, replace(settings, time_budget=None, max_evaluations=1), start, *rest, **more)

    monkeypatch.setattr(searching, "search_for", spy)
    return arguments


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "recommender", "--help"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "pandas", "sklearn", "rich"}
    assert "suggest" in done.stdout


def test_version():
    assert succeed("--version").stdout.startswith("ipt-recommender 0.")


def test_suggest_prints_every_column_and_names_the_assumed_target():
    printed = succeed("suggest", "wine.csv", "--model", "knn", "--no-readable").stdout
    assert "The target is the last column, 'cultivar'" in printed
    assert re.search("suggestion +gain", printed)
    assert all(name in printed for name in pd.read_csv(WINE).columns)


def test_json_is_the_librarys_answer_also_from_standard_input():
    expected = suggestions_document(suggest(read_table(WINE, "cultivar"), model="knn", readable=True).advice)
    options = ("--target", "cultivar", "--model", "knn", "--readable")
    assert document("suggest", "wine.csv", *options) == expected
    assert document("suggest", "-", *options, input=WINE.read_bytes()) == expected


def test_the_picked_sequence_is_saved_with_its_model_and_pins(folder):
    pins = ("--pin", "Proline=log, splines(pieces=3)", "--pin", "ash=")
    files = ("--out", "s.json", "--report", "r.html")
    answer = document("suggest", "wine.csv", "--model", "knn", "--pick", 2, *pins, *files)
    stored = json.loads((folder / "s.json").read_text())
    assert stored == {**answer["suggestions"][1]["sequence"], "options": {"pins": list(pins[1::2])}}
    saved = Sequence.load("s.json")
    assert saved.steps("proline") == (Step.of("log"), Step.of("splines", pieces=3))
    assert saved.steps("ash") == ()
    assert "proline" in (folder / "r.html").read_text(encoding="utf-8")
    assert "KNeighborsClassifier()" in succeed("export", "s.json").stdout
    assert "SVC()" in succeed("export", "s.json", "--model", "svm").stdout


def test_search_repeats_exactly_and_keeps_to_the_named_methods():
    command = ("search", "wine.csv", "--model", "knn", "--evaluations", 8, "--method", "drop", "--cold")
    first, again = document(*command), document(*command)
    assert (first["score"], first["sequence"]) == (again["score"], again["sequence"])
    assert 0.9 < first["baseline_score"] <= first["score"]
    assert not first["warm_start"]
    assert {each["outline"].split()[0] for each in first["history"]} == {"the", "drop"}


@pytest.mark.parametrize(
    ("options", "budget"),
    [((), (10, None)), (("--evaluations", 5), (None, 5)), (("--evaluations", 5, "--time", 2), (2, 5))],
)
def test_evaluations_alone_lift_the_time_budget(asked, options, budget):
    result = succeed("search", "wine.csv", "--cold", *options)
    assert (asked["time_budget"], asked["max_evaluations"]) == budget
    assert "against the default's 9" in result.stdout
    assert result.stderr.startswith("Searching")


def test_ctrl_c_prints_and_saves_the_best_so_far(monkeypatch):
    def interrupt(progress):
        if progress.score is not None:
            raise KeyboardInterrupt

    monkeypatch.setattr("recommender.cli.search.showing_progress", lambda metric: nullcontext(interrupt))
    answer = document("search", "wine.csv", "--evaluations", 10_000, "--cold", "--out", "s.json")
    assert answer["interrupted"]
    assert answer["score"] > 0.9
    assert Sequence.load("s.json").schema.target == "cultivar"


def test_a_group_column_is_not_a_feature(asked):
    pd.read_csv(WINE).assign(vat=np.arange(178) % 9).to_csv("vats.csv", index=False)
    succeed("search", "vats.csv", "--target", "cultivar", "--group", "vat", "--cold")
    assert "vat" not in asked["table"].schema.kinds
    groups = asked["groups"]
    assert pd.factorize(groups)[0].tolist() == (np.arange(178) % 9).tolist()


def test_order_by_follows_dates_and_not_their_spelling(asked):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.random.default_rng(0).permutation(178), "D")
    pd.read_csv(WINE).assign(day=days.strftime("%d/%m/%Y")).to_csv("days.csv", index=False)
    succeed("search", "days.csv", "--target", "cultivar", "--order-by", "day", "--cold")
    assert [days[train].max() < days[test].min() for train, test in make_folds(asked["question"]).given] == [
        True
    ] * 5


def test_resume_takes_the_saved_sequence_target_and_model(asked):
    pd.read_csv(WINE).iloc[:, ::-1].to_csv("reversed.csv", index=False)
    saved = Sequence(read_table(WINE).schema).with_steps({"hue": [Step.of("log")]})
    saved.save("s.json", "knn")
    succeed("search", "reversed.csv", "--resume", "s.json")
    assert (asked["start"], asked["model"].name, asked["table"].schema.target) == (saved, "knn", "cultivar")


def test_resume_answers_the_same_question_unless_told_otherwise(asked):
    wine = pd.read_csv(WINE)
    wine.assign(vat=np.arange(178) % 9, leak=wine["hue"] * 2).to_csv("vats.csv", index=False)
    columns = (
        "--target",
        "cultivar",
        "--ignore",
        "leak",
        "--group",
        "vat",
        "--kind",
        "magnesium=categorical",
    )
    question = ("--scoring", "roc_auc", "--readable", "--exclude", "pca", "--pin", "hue=log")
    succeed("search", "vats.csv", *columns, *question, "--out", "first.json")
    first = dict(asked)
    printed = succeed("search", "vats.csv", "--resume", "first.json", "--out", "second.json").stdout
    assert "Left out, as before: 'leak'" in printed
    succeed("search", "vats.csv", "--resume", "second.json")
    assert asked["table"].schema == first["table"].schema
    for name in ("scoring", "readable", "exclude", "pin"):
        assert repr(asked[name]) == repr(first[name])

    succeed("search", "vats.csv", "--resume", "first.json", "--ignore", "ash", "--no-readable")
    assert first["table"].schema.kinds.keys() - asked["table"].schema.kinds.keys() == {"ash"}
    assert not asked["readable"]
    succeed("search", "vats.csv", "--resume", "first.json", "--keep", "leak")
    assert "leak" in asked["table"].schema.kinds


def test_a_sequence_saved_without_its_classifier_says_which_is_used():
    sequence = Sequence(read_table(WINE).schema)
    sequence.save("none.json")
    assert "logistic is used" in succeed("export", "none.json").stderr
    sequence.save("own.json", GaussianNB())
    assert "found for 'GaussianNB'" in refusal("export", "own.json")


def test_remember_hands_the_result_to_the_builder(asked, monkeypatch):
    remembered = []
    monkeypatch.setattr("recommender.cli.search.record", lambda table, family, *rest: family)
    monkeypatch.setattr("metadb.builder.remember", lambda *given: remembered.extend(given))
    succeed("search", "wine.csv", "--model", "pruned-tree", "--cold", "--remember", "mine.sqlite")
    assert [str(remembered[0]), *remembered[1:]] == ["mine.sqlite", "wine.csv", asked["table"], "tree"]


def test_profile_accepts_any_target_and_measures_both_tasks():
    classes = document("profile", "wine.csv", "--kind", "magnesium=categorical")
    kinds = {column["name"]: column["kind"] for column in classes["columns"]}
    assert (classes["rows"], classes["target"], len(kinds)) == (178, "cultivar", 14)
    assert kinds["magnesium"] == "categorical"
    assert classes["meta_features"]["classes"] == 3
    assert classes["columns"][0]["meta_features"]
    quantity = document("profile", "wine.csv", "--target", "hue")
    assert (classes["task"], quantity["task"]) == ("classification", "regression")
    assert 0.2 < quantity["meta_features"]["share of variance that a linear model leaves"] < 0.6
    names = [*quantity["meta_features"], *quantity["columns"][0]["meta_features"]]
    assert not re.search("class|error rate|minority|imbalance", " ".join(names))
    printed = succeed("profile", "wine.csv", "--target", "hue", "--all").stdout
    assert printed.startswith("wine.csv has 178 rows and 14 columns. Predicting hue is regression.")
    assert "entropy of the target's bands" in printed


@pytest.mark.parametrize("command", ["suggest", "profile"])
def test_names_are_printed_as_text(command):
    names = {"ash": "[bold]a[/x]", "hue": "\x1b[2Jb", "proline": ":smile:"}
    pd.read_csv(WINE).rename(columns=names).to_csv("odd.csv", index=False)
    printed = succeed(command, "odd.csv").stdout
    assert all(text in printed for text in ("[bold]a[/x]", r"\x1b[2Jb", ":smile:"))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("sugest wine.csv", "Closest: 'suggest'"),
        ("suggest", "Missing argument"),
        ("suggest absent.csv", "absent.csv"),
        ("suggest wine.csv --nonsense", "No such option"),
        ("suggest wine.csv --target cultivr", "Closest: 'cultivar'"),
        ("suggest wine.csv --target hue --model logistic", "continuous"),
        ("suggest wine.csv --model tre", "Closest: 'tree'"),
        ("suggest wine.csv --exclude log,splins", "Closest: 'splines'"),
        ("suggest wine.csv --kind hue", "COL=KIND"),
        ("suggest wine.csv --pin hue", "COL=STEPS"),
        ("suggest wine.csv --pin hue=splines(pieces=many)", "pieces of splines must be"),
        ("suggest wine.csv --pin hue=pca", "whole table"),
        ("suggest wine.csv --pick 99", "beyond the last"),
        ("suggest wine.csv --max-rows 10", "--max-rows"),
        ("suggest wine.csv --db wine.csv", "not a meta-database"),
        ("search wine.csv --time 0", "positive"),
        ("search wine.csv --time soon", "not a valid float"),
        ("search wine.csv --strategy best", "Unknown strategy"),
        ("search wine.csv --order-by cultivar", "names the target"),
        ("search wine.csv --group ash --order-by hue", "Give one"),
        ("search wine.csv --out ./wine.csv", "an input"),
        ("search wine.csv --out absent/s.json", "no folder"),
        ("search wine.csv --out a --report a", "the file of --out"),
        ("search wine.csv --remember wine.csv", "an input"),
        ("export wine.csv", "not a saved sequence"),
    ],
)
def test_bad_input_exits_2_with_one_line(command, message, folder):
    assert message in refusal(*command.split())
    assert (folder / "wine.csv").read_bytes() == WINE.read_bytes()
