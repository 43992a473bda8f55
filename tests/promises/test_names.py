"""What the manual of version 0.1.0 names in its prose and tables still works as it says."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit
from sklearn.preprocessing import FunctionTransformer

from ipt_engine.methods import NUMBERS, Choice, Facts, Integer, Real, Stage, method, unregister
from recommender import (
    AutoPreprocessor,
    InputError,
    Limits,
    ReadOptions,
    Sequence,
    Step,
    make_table,
    read_table,
    search,
    suggest,
)
from recommender.report import render_report
from tests.promises.release import MANUAL, STORED
from tests.recommender.running import succeed

TABLE = STORED / "corpus" / "first.csv"
X = pd.read_csv(TABLE)
y = X.pop("label")
BRIEFLY = {"time_budget": None, "max_evaluations": 3}

LIMITS = "max-bytes max-rows max-columns max-classes"
READING = f"target separator encoding header no-header skip-rows sheet decimal day-first month-first {LIMITS}"
COLUMNS = "kind ignore keep"
ASKING = f"model scoring readable exclude method pin db out report json all {READING} {COLUMNS}"
OPTIONS = {
    "suggest": f"{ASKING} pick",
    "search": f"{ASKING} time evaluations seed jobs cold resume strategy optimiser group order-by remember "
    "no-readable",
    "profile": f"json {READING} {COLUMNS}",
    "apply": f"train to predict model out {LIMITS}",
    "export": "out model",
    "rules": "db model scoring out",
    "map": "db",
    "build": "db fresh suite openml openml-server model only rows evaluations columns seed copies full-share "
    "jobs scheduler timeout retry no-learn relearn drop-outdated json",
    "serve": "host port token allow-host db state workers searches queue keep-hours max-upload "
    f"max-search-seconds upload-timeout answer-timeout {LIMITS}",
}


@pytest.fixture(scope="module")
def suggestions():
    return suggest(X, y, model="logistic")


@pytest.fixture(scope="module")
def result():
    return search(X, y, model="logistic", **BRIEFLY)


@pytest.mark.parametrize("command", OPTIONS)
def test_a_command_has_its_options(command):
    assert set(OPTIONS[command].split()) <= set(re.findall(r"--([\w-]+)", succeed(command, "--help").stdout))


def test_a_suggestions_attributes(suggestions):
    assert isinstance(suggestions, list)
    for each in suggestions:
        low, high = each.gain_range
        assert low <= each.expected_gain <= high
        assert min(each.width, each.cost) > 0
        assert len(each.reasons) > 0 or not list(each.sequence)
    assert any("id" in notice for notice in suggest(X.assign(id=X.index), y).notices)


def test_a_results_attributes(result):
    assert 0.5 < result.baseline_score <= result.score <= 1
    assert len(result.history) >= result.evaluations > 0


def test_answers_print_and_render(suggestions, result):
    for answer in (suggestions, result):
        report = render_report(answer)
        assert ("amount" in report, "<script" in report) == (True, False)
        assert "amount" in answer._repr_html_()
        assert "label" in str(answer)


@pytest.mark.parametrize(
    "model",
    ["logistic", "tree", "knn", "svm", "forest", "boosting", "pruned-tree", "adaboost", "robustboost"],
)
def test_a_named_model(model):
    sequence = suggest(X, y, model=model, readable=True)[0].sequence
    assert sequence.to_pipeline(model).fit(X, y).score(X, y) > 0.65


@pytest.mark.parametrize("scoring", ["f1", "precision", "recall", "jaccard", "average_precision", "roc_auc"])
def test_a_named_metric_takes_text_labels(scoring):
    assert 0 < search(X, y, scoring=scoring, time_budget=None, max_evaluations=1).score <= 1


def test_constraints_on_the_methods():
    def used(**constraints):
        return {step.method for each in suggest(X, y, **constraints) for _, step in each.sequence}

    assert not used(readable=True) & {"kernel_features", "kernel_discriminants", "tree_leaves", "leaf_shares"}
    assert not used(exclude=["splines", "log"]) & {"splines", "log"}
    assert used(methods=["splines"]) <= {"splines"}


@pytest.mark.parametrize(
    ("strategy", "optimiser"),
    [
        ("genetic", "one-change"),
        ("annealing", "random"),
        ("steepest-descent", "steepest-descent"),
        ("random", "annealing"),
        ("exhaustive", "differential-evolution"),
    ],
)
def test_a_named_strategy_and_optimiser(strategy, optimiser):
    assert search(X, y, strategy=strategy, optimiser=optimiser, warm_start=False, **BRIEFLY).score > 0.5


def test_a_search_goes_on_from_any_answer(suggestions, result, tmp_path):
    sequence = Sequence(make_table(X, y).schema).with_steps({"amount": [Step.of("root", n=3)]})
    sequence.save(tmp_path / "steps.json")
    for start in (result, suggestions[0], sequence, tmp_path / "steps.json"):
        history = search(X, y, warm_start=start, **BRIEFLY).history
        assert getattr(start, "sequence", sequence) in [each.sequence for each in history]


def test_progress_and_repeatability():
    calls, question = [], {"cv": TimeSeriesSplit(3), "random_state": 1, **BRIEFLY}
    first, again = search(X, y, progress=calls.append, n_jobs=1, **question), search(X, y, **question)
    assert (first.sequence, first.score) == (again.sequence, again.score)
    assert calls[-1].evaluations > 0


def test_a_group_column_is_no_feature():
    assert "shop" not in search(X.assign(shop=X.index % 9), y, groups="shop", **BRIEFLY).sequence.schema.kinds


def test_polars_arrays_and_lists_are_tables():
    numbers = X[["amount", "level"]].to_numpy()
    for table in (pl.from_pandas(X), numbers, numbers.tolist()):
        assert suggest(table, y)[0].sequence.to_pipeline("logistic").fit(table, y).score(table, y) > 0.65


def test_a_pipeline_gives_named_columns(suggestions):
    rows = X.set_axis(X.index + 100)
    out = suggestions[0].sequence.to_pipeline().set_output(transform="pandas").fit(rows, y).transform(rows)
    assert out.index.equals(rows.index)
    assert any("amount" in name for name in out.columns)


@pytest.mark.parametrize("budget", [{"time_budget": 0}, BRIEFLY])
def test_the_auto_preprocessor(budget):
    auto = AutoPreprocessor(model=LogisticRegression(), sparse_output=False, **budget)
    out = auto.fit(X, y, groups=X.index % 9).transform(X)
    assert isinstance(auto.sequence_, Sequence)
    assert str(auto.answer_)
    assert out.shape == (len(X), len(auto.get_feature_names_out()))
    np.testing.assert_array_equal(auto.transform(X[X.columns[::-1]].assign(extra=1)), out)
    with pytest.raises(ValueError, match="amount"):
        auto.transform(X.drop(columns="amount"))


def test_bad_input_is_a_value_error():
    assert issubclass(InputError, ValueError)
    with pytest.raises(InputError, match="cultivars"):
        read_table(MANUAL / "examples" / "wine.csv", "cultivars")


@pytest.mark.parametrize("limit", ["max_bytes", "max_rows", "max_columns", "max_classes"])
def test_a_limit(limit):
    with pytest.raises(InputError, match=limit.removeprefix("max_")):
        read_table(MANUAL / "examples" / "wine.csv", limits=Limits(**{limit: 2}))


def test_read_options():
    layout = {"separator": ";", "encoding": "utf-8", "header": True, "skip_rows": 2, "sheet": None}
    columns = {
        "kinds": {"calls": "categorical"},
        "keep": ["customer_id"],
        "ignore": ["age"],
        "group": "branch",
    }
    options = ReadOptions(decimal=",", day_first=True, **layout, **columns)
    table = read_table(MANUAL / "examples" / "customers.csv", "churned", options)
    kinds = {name: str(kind) for name, kind in table.schema.kinds.items()}
    assert kinds.keys() == {"customer_id", "joined", "plan", "spend", "calls"}
    assert (kinds["joined"], kinds["spend"], kinds["calls"]) == ("date", "numeric", "categorical")
    assert "level" not in make_table(X, y, ReadOptions(ignore=["level"])).schema.kinds


def test_the_stages_keep_their_order():
    names = ["ROW_FILTER", "IMPUTATION", "RAW", "BESIDE", "COLUMN", "WEIGHT", "GLOBAL"]
    assert [stage.name for stage in Stage if stage.name in names] == names


def stretch(values, n, factor, flip):
    return values * n * factor * (-1 if flip else 1)


def test_a_method_with_every_trait():
    seen = []

    @method(
        "non-linear",
        Stage.COLUMN,
        kinds=NUMBERS,
        parameters={"n": Integer(2, 5, 2), "factor": Real(0.5, 2, 1), "flip": Choice((False, True))},
        applies=lambda facts: seen.append(facts) or facts.distinct > 2,
        scaled=True,
        monotone=False,
        cross_fitted=False,
        changes_rows=False,
        readable=True,
        width=lambda parameters, inputs, classes: inputs,
    )
    def stretched(n, factor, flip):
        """Multiply by a number."""
        arguments = {"n": n, "factor": factor, "flip": flip}
        return FunctionTransformer(stretch, kw_args=arguments, feature_names_out="one-to-one")

    try:
        visits = X[["visits"]]
        sequence = suggest(visits, y, methods=["stretched"], pin={"visits": [Step.of("stretched", n=3)]})[0]
        np.testing.assert_allclose(sequence.sequence.to_pipeline().fit_transform(visits, y), visits * 3)
        with pytest.raises(InputError, match="from 2 to 5"):
            Step.of("stretched", n=6)
        found = search(X, y, methods=["stretched"], warm_start=False, **BRIEFLY)
        assert "stretched" in {step.method for each in found.history for _, step in each.sequence}
    finally:
        unregister("stretched")
    facts = seen[-1]
    assert isinstance(facts, Facts)
    assert (facts.numbers, facts.categories, facts.imbalance > 1, facts.missing < 1) == (3, 1, True, True)
    assert facts.rows > 0
