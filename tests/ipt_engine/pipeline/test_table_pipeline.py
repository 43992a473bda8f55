"""Whatever a question accepts, its pipeline and its script accept with the same meaning."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score

from ipt_engine.methods import all_methods
from ipt_engine.question import pose
from ipt_engine.tables.target import Task
from tests.ipt_engine.shops import exported, sales, sequence_for

X, PRICE = sales()
LABELS = np.where(np.quantile(PRICE, 0.7) < PRICE, "Yes", "No").astype(object)
ROWS = np.arange(len(X))
KNOWN = ROWS % 10 > 0
UNTIDY = np.where(ROWS % 5 == 1, [f"{label.lower()} " for label in LABELS], LABELS)
UNTIDY = np.where(ROWS % 7 == 2, [label.upper() for label in LABELS], UNTIDY)
CONTAINERS = {
    "list": list,
    "column": lambda y: y[:, None],
    "frame": lambda y: pd.DataFrame({"y": y}, index=ROWS[::-1]),
    "categorical": pd.Categorical,
    "nullable": lambda y: pd.Series(y).convert_dtypes(),
    "polars": lambda y: pl.Series(y.tolist()),
    "polars frame": lambda y: pl.DataFrame({"y": y.tolist()}),
}
TARGETS = {
    "untidy labels": (UNTIDY, LABELS, "logistic", []),
    "resampled labels": (UNTIDY, LABELS, "logistic", ["smote"]),
    "booleans": (LABELS == "Yes", LABELS == "Yes", "logistic", []),
    "half steps": (1.5 + (LABELS == "Yes"), 1.5 + (LABELS == "Yes"), "logistic", []),
    "prices": (PRICE, PRICE, "ridge", ["log_target"]),
    "written prices": (np.array([f"{each:,.2f} €" for each in PRICE]), PRICE.round(2), "ridge", []),
}


class Recorder(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        self.given_ = X, y, sample_weight
        return super().fit(X, y, sample_weight)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("target", TARGETS)
def test_an_untidy_target_with_gaps_teaches_what_the_tidy_one_does(target, container):
    untidy, tidy, model, steps = TARGETS[target]
    y = CONTAINERS[container](np.where(KNOWN, untidy.astype(object), None))
    sequence = sequence_for(X, y, model, steps, {"town": ["target"]})
    expected = sequence_for(X, tidy, model, steps, {"town": ["target"]}).to_pipeline(model)
    expected.fit(X[KNOWN], tidy[KNOWN])
    pipeline = exported(sequence, model) if container == "frame" else sequence.to_pipeline(model)
    # A script undoes a target's scale in fewer lines, which round otherwise.
    rounded = container == "frame" and "log_target" in steps
    (assert_allclose if rounded else assert_array_equal)(pipeline.fit(X, y).predict(X), expected.predict(X))
    assert pipeline.score(X, y) == pytest.approx(expected.score(X[KNOWN], tidy[KNOWN]), abs=1e-12 * rounded)
    assert pipeline.score(X, y) > 0.2


@pytest.mark.parametrize("convert", [pd.DataFrame.to_numpy, pl.from_pandas, lambda X: X.values.tolist()])
def test_any_table_loses_the_same_unlabelled_rows(convert):
    y, table = np.where(KNOWN, UNTIDY, None), convert(X)
    expected = sequence_for(X, y).to_pipeline("logistic").fit(X, y).predict_proba(X)
    pipeline = sequence_for(table, y).to_pipeline("logistic").fit(table, y)
    assert_allclose(pipeline.predict_proba(table), expected)


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_unlabelled_rows_are_transformed_in_their_place(output):
    y = np.where(KNOWN, UNTIDY, None)
    pipeline = sequence_for(X, y).to_pipeline().set_output(transform=output)
    first, again = pipeline.fit_transform(X, y), pipeline.transform(X)
    assert type(first) is type(again)
    assert_allclose(first, again)


@pytest.mark.parametrize("target", ["untidy labels", "resampled labels", "half steps", "prices"])
def test_tuning_cloning_pickling_and_slicing_keep_the_meaning(target):
    untidy, tidy, model, steps = TARGETS[target]
    y = np.where(KNOWN, untidy.astype(object), None)
    pipeline, cv = sequence_for(X, y, model, steps).to_pipeline(model), KFold(2)
    scores = cross_val_score(pipeline, X, y, cv=cv, error_score="raise")
    assert_allclose(scores, cross_val_score(pipeline, X[KNOWN], tidy[KNOWN], cv=cv))
    setting = "classifier__C" if model == "logistic" else "regressor__regressor__alpha"
    tuned = GridSearchCV(pipeline, {setting: [1.0]}, cv=cv, error_score="raise").fit(X, y)
    assert tuned.best_score_ == pytest.approx(scores.mean())
    fitted, expected = pickle.loads(pickle.dumps(tuned.best_estimator_)), tuned.predict(X)
    assert_array_equal(fitted[-1:].predict(fitted[:-1].transform(X)), expected)
    assert_array_equal(
        clone(fitted[1:]).fit(fitted[0].transform(X), y).predict(fitted[0].transform(X)), expected
    )


@pytest.mark.parametrize(
    ("y", "refusal"),
    [([*LABELS[:99], None], "300 rows but y has 100"), ([None] * 300, "no labels"), (X, "one column")],
)
def test_a_target_that_does_not_fit_is_refused(y, refusal):
    with pytest.raises(ValueError, match=refusal):
        sequence_for(X, LABELS).to_pipeline("logistic").fit(X, y)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "method", [each.name for each in all_methods() if each.changes_rows and Task.CLASSIFICATION in each.tasks]
)
def test_weights_follow_their_rows(method, routing):
    y, weights = np.where(KNOWN, LABELS, None), 1.0 + ROWS
    with config_context(enable_metadata_routing=routing):
        model = Recorder().set_fit_request(sample_weight="importance") if routing else Recorder()
        pipeline = sequence_for(X, y, steps=[method]).to_pipeline(model)
        pipeline.fit(X, y, **{"importance" if routing else "classifier__sample_weight": weights})
    rows, labels, given = pipeline[-1].given_
    distances = np.abs(rows[:, None] - pipeline[:-1].transform(X)).sum(axis=2)
    real = distances.min(axis=1) < 1e-9
    assert real.sum() > 10
    assert_array_equal(given[real], weights[distances.argmin(axis=1)][real])
    assert_allclose(given[~real], [weights[y == label].mean() for label in labels[~real]])


@pytest.mark.parametrize("steps", [["log_target"], ["log_target", "random_sample"]])
def test_routed_weights_reach_fit_and_score_past_a_target_step(steps):
    sequence, weights, halves = sequence_for(X, PRICE, steps=steps), 1.0 + ROWS, (ROWS[:200], ROWS[200:])
    plain = sequence.to_pipeline(Ridge()).fit(X[:200], PRICE[:200], regressor__sample_weight=weights[:200])
    expected = plain.score(X[200:], PRICE[200:], sample_weight=weights[200:])
    with config_context(enable_metadata_routing=True):
        model = Ridge().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        options = {"cv": [halves], "params": {"sample_weight": weights}, "error_score": "raise"}
        assert_allclose(cross_val_score(sequence.to_pipeline(model), X, PRICE, **options), expected)


def test_a_request_made_before_the_first_sampler_is_kept():
    program = """
import sys
import sklearn
from sklearn.linear_model import LogisticRegression
from tests.ipt_engine.shops import sales, sequence_for

sklearn.set_config(enable_metadata_routing=True)
model = LogisticRegression().set_fit_request(sample_weight=True)
X, price = sales()
sequence = sequence_for(X, price > 200, steps=["smote"])
assert "imblearn" not in sys.modules
pipeline = sklearn.clone(sequence.to_pipeline(model))
print(pipeline.fit(X, price > 200, sample_weight=(price > 200) + 1e-6).predict(X).all())
print(sklearn.clone(model).get_metadata_routing().fit.requests["sample_weight"])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["True", "True"], done.stderr


def test_spellings_are_reported_as_the_classes_that_are_learned():
    reported = pose(X, UNTIDY).table.target.classes.tolist()
    assert reported == sequence_for(X, UNTIDY).to_pipeline("logistic").fit(X, UNTIDY).classes_.tolist()
    assert reported == ["No", "Yes"]


@pytest.mark.parametrize("y", [pd.array([None, *(2**60 + (PRICE[1:] > 130))]), 1e20 * (1 + (PRICE > 130))])
def test_huge_numbers_stay_different_classes(y):
    pipeline = sequence_for(X, y, "logistic").to_pipeline("logistic").fit(X, y)
    assert pipeline.classes_.tolist() == sorted(set(y[1:]))


def test_a_bare_categorical_of_many_numbers_holds_classes():
    assert pose(X, pd.Categorical(ROWS % 40)).task is Task.CLASSIFICATION
