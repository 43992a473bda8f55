"""The script of an answer: short, tidy, scoring as the answer did, and safe from the names in a table."""

import ast
import runpy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import StratifiedKFold, cross_val_score

from ipt_engine.fitness.folds import make_folds
from ipt_engine.fitness.learner import _support
from ipt_engine.models.row_metrics import ROW_METRICS
from ipt_engine.pipeline.derived import Derived
from ipt_engine.question import pose
from ipt_engine.sequences.reasons import Reason
from recommender import ReadOptions, Sequence, Step, export_script, read_table, search, suggest
from tests.ipt_engine.shops import assert_tidy, loaded
from tests.recommender.running import ROOT, succeed

EXAMPLES = ROOT / "examples"


@pytest.fixture
def printed(tmp_path, monkeypatch, capsys):
    def run(script, file):
        (tmp_path / "script.py").write_text(script, encoding="utf-8")
        monkeypatch.setattr("sys.argv", ["script.py", str(file)])
        runpy.run_path(str(tmp_path / "script.py"), run_name="__main__")
        words, figure = capsys.readouterr().out.rsplit(": ", 1)
        return words, float(figure)

    return run


def test_the_default_on_a_clean_table_is_forty_lines_at_most():
    script = export_script(Sequence(read_table(EXAMPLES / "wine.csv").schema))
    assert len(script.splitlines()) <= 40
    assert_tidy(script)


def test_a_suggestion_for_a_messy_file_is_a_hundred_lines_at_most_and_says_what_was_found(tmp_path):
    file, saved, written = EXAMPLES / "customers.csv", tmp_path / "steps.json", tmp_path / "steps.py"
    assert "--script FILE.py" in succeed("suggest", file, "--out", saved).stdout
    succeed("suggest", file, "--script", written)
    script = written.read_text(encoding="utf-8")
    assert script == succeed("export", saved).stdout
    assert len(script.splitlines()) <= 100
    assert "# Its effect bends: the share of 'yes' in churned is" in script
    assert_tidy(script)
    table, raw = read_table(file), pd.read_csv(EXAMPLES / "new_customers.csv", sep=";", dtype=str)
    expected = Sequence.load(saved).to_pipeline("logistic").fit(table.raw, table.target.labels)
    model = (module := loaded(script)).build_pipeline().fit(*module.read(file))
    assert_allclose(model.predict_proba(raw), expected.predict_proba(raw))


def test_a_script_keeps_groups_together_as_its_search_did(tmp_path, printed):
    random = np.random.default_rng(0)
    person = np.arange(240) % 40
    X = pd.DataFrame(random.normal(size=(40, 4))[person] + random.normal(size=(240, 4)) / 100).add_prefix("x")
    X.assign(person=person, y=random.choice(["a", "b"], 40)[person]).to_csv(
        tmp_path / "rows.csv", index=False
    )
    table = read_table(tmp_path / "rows.csv", options=ReadOptions(group="person"))
    found = search(
        table, model="knn", scoring="balanced_accuracy", max_evaluations=2, time_budget=None, warm_start=False
    )
    words, score = printed(export_script(found.sequence, "knn"), tmp_path / "rows.csv")
    # Each person's rows are nearly copies, so plain folds would give 1.
    assert words == "balanced_accuracy on unseen groups"
    assert max(score, found.score) < 0.75


def test_a_script_tests_on_the_same_later_rows_as_its_answer(tmp_path, printed):
    frame = pd.read_csv(EXAMPLES / "sales.csv")
    frame.assign(date=frame["date"].str[:8] + "01")[::-1].to_csv(tmp_path / "rows.csv", index=False)
    question = pose(read_table(tmp_path / "rows.csv"), order_by="date", scoring="neg_mean_absolute_error")
    sequence, table = question.answered_by(Sequence(question.table.schema), ()), question.table
    folds = make_folds(question).given
    scores = cross_val_score(
        sequence.to_pipeline("ridge"), table.raw, table.y, cv=folds, scoring="neg_mean_absolute_error"
    )
    assert printed(export_script(sequence), tmp_path / "rows.csv") == (
        "neg_mean_absolute_error on later rows",
        pytest.approx(scores.mean(), abs=1e-4),
    )


@pytest.mark.parametrize(
    ("name", "model", "metric", "scorer"),
    [
        ("customers", "logistic", "f1", make_scorer(f1_score, pos_label="yes")),
        ("customers", "svm", "roc_auc", "roc_auc"),
        ("wine", "tree", "roc_auc", "roc_auc_ovr"),
        ("wine", "knn", "f1", "f1_macro"),
    ],
)
def test_a_script_scores_by_its_answers_metric(name, model, metric, scorer, printed):
    question = pose(table := read_table(EXAMPLES / f"{name}.csv"), scoring=metric)
    sequence = Sequence.from_json(question.answered_by(Sequence(table.schema), ()).to_json())
    folds = StratifiedKFold(shuffle=True, random_state=0)
    expected = cross_val_score(
        sequence.to_pipeline(model), table.raw, table.target.labels, cv=folds, scoring=scorer
    )
    assert printed(export_script(sequence, model), EXAMPLES / f"{name}.csv")[1] == pytest.approx(
        expected.mean(), abs=1e-4
    )


@pytest.mark.filterwarnings("ignore:The least populated class")
@pytest.mark.parametrize(
    ("sizes", "model", "metric"),
    [
        ((40, 40, 1), "logistic", "roc_auc"),
        ((40, 40, 1), "svm", "roc_auc"),
        ((60, 3), "logistic", "roc_auc"),
        ((40, 40, 1), "logistic", "neg_log_loss"),
        ((60, 1), "logistic", "neg_log_loss"),
        ((60, 1), "logistic", "accuracy"),
    ],
    ids=str,
)
def test_a_script_scores_folds_that_lack_a_class_as_its_answer_does(sizes, model, metric, tmp_path, printed):
    y, path = np.repeat(np.arange(len(sizes)), sizes), tmp_path / "rows.csv"
    x = y + np.random.default_rng(0).normal(size=len(y))
    pd.DataFrame({"x": x, "y": np.array(list("abc"))[y]}).to_csv(path, index=False)
    question = pose(table := read_table(path), scoring=metric)
    sequence, scores = question.answered_by(Sequence(table.schema), ()), []
    for train, test in StratifiedKFold(shuffle=True, random_state=0).split(y, y):
        if len(seen := np.unique(y[train])) > 1:
            fitted, rows = (
                sequence.to_pipeline(model).fit(table.raw.iloc[train], y[train]),
                table.raw.iloc[test],
            )
            support = np.zeros((len(test), len(sizes)))
            support[:, seen] = _support(fitted, rows)
            terms = ROW_METRICS[metric](y[test], support.argmax(axis=1), support)
            scores += [terms.mean()] if len(terms) else []
    assert printed(export_script(sequence, model), path)[1] == pytest.approx(np.mean(scores), abs=1e-4)


def test_a_script_says_so_when_it_cannot_split_as_its_answer_did(printed):
    table = read_table(EXAMPLES / "wine.csv")
    sequence = suggest(table, groups=np.arange(len(table)) % 9, methods=["log"])[0].sequence
    assert "the answer had its own groups" in printed(export_script(sequence), EXAMPLES / "wine.csv")[0]


HOSTILE = [
    'a"); raise SystemExit #',
    "b'); raise SystemExit #",
    '"""; raise SystemExit; """',
    "{X} %s {0} \\",
    "X[name]",
    "fmt: off",
    "\u202e\x1b[2J",
    "coding: utf-7",
]


@pytest.mark.parametrize("turn", range(0, len(HOSTILE), 2))
def test_names_labels_and_findings_are_only_text(turn, tmp_path):
    amount, day, level, other, group, target, yes, no = HOSTILE[turn:] + HOSTILE[:turn]
    rows = np.arange(90)
    columns = {
        group: rows % 9,
        amount: [f"{n * 1.5} €" if n else yes for n in rows],
        day: [f"{n % 28 + 1}.03.2021" if n else no for n in rows],
        level: np.array(HOSTILE)[rows % 8],
        other: rows * 7 % 11,
        target: np.where(rows % 4, no, yes),
    }
    path = tmp_path / "rows.csv"
    path.write_text(f"Title\n\n{pd.DataFrame(columns).to_csv(index=False)}", encoding="utf-8")
    question = pose(table := read_table(path, target, ReadOptions(group=group)))
    ratio = Derived.of("ratio", amount, other)
    steps = {
        amount: [Step.of("log")],
        level: [Step.of("weight")],
        other: [Step.of("drop")],
        None: [Step.of("scale")],
    }
    sequence = Sequence(table.schema).with_derived(ratio).with_steps(steps)
    said = "a\nraise SystemExit\rraise SystemExit\x0c\0\u2028\ud800 " + " ".join(HOSTILE)
    reasons = tuple(Reason(tuple(filter(None, [column])), step, said) for column, step in sequence)
    text = export_script(question.answered_by(sequence, reasons))
    assert not [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Raise)]
    assert text.replace("\n", "").isprintable()
    assert text.count(r"\nraise SystemExit") == 5
    model = (script := loaded(text)).build_pipeline().fit(*script.read(path))
    expected = sequence.to_pipeline("logistic").fit(table.raw, table.target.labels)
    assert model.classes_.tolist() == sorted([yes, no])
    assert_allclose(model.predict_proba(script.read_rows(path)), expected.predict_proba(table.raw), atol=1e-9)
