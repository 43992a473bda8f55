import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from ipt_engine.methods import all_methods
from recommender import AutoPreprocessor, estimator
from tests.ipt_engine.shops import sales

CROSS_FITTED = [each.name for each in all_methods() if each.cross_fitted]


@pytest.fixture
def towns():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"town": [f"t{n}" for n in random.integers(40, size=200)], "age": random.random(200)})
    return X.set_axis(range(1000, 1200)), random.integers(2, size=200)


@pytest.mark.parametrize("model", ["linear", "logistic", "ridge", "boosting"])
def test_estimator_checks_pass(model):
    results = check_estimator(AutoPreprocessor(model), on_fail=None, on_skip=None)
    assert len(results) > 40
    assert not [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"]


def test_without_cross_fitting_fit_transform_equals_fit_then_transform():
    X, y = load_wine(return_X_y=True)
    preprocessor = AutoPreprocessor(exclude=CROSS_FITTED)
    np.testing.assert_allclose(preprocessor.fit_transform(X, y), preprocessor.transform(X), atol=1e-5)


def test_fit_transform_does_not_leak_the_label(towns):
    X, y = towns
    preprocessor = AutoPreprocessor(methods=[], pin={"town": ["target"]}).set_output(transform="pandas")
    out_of_fold, in_sample = preprocessor.fit_transform(X, y), preprocessor.transform(X)
    assert np.corrcoef(out_of_fold["target__town"], y)[0, 1] < 0.15
    assert np.corrcoef(in_sample["target__town"], y)[0, 1] > 0.3


def test_output_is_dense_named_and_indexed_unless_sparse_is_asked_for(towns):
    X, y = towns
    with config_context(transform_output="pandas"):
        output = AutoPreprocessor(methods=[]).fit_transform(X, y)
    assert output.index.equals(X.index)
    assert output["one_hot__town_t7"].tolist() == (X["town"] == "t7").tolist()
    kept_sparse = AutoPreprocessor(methods=[], sparse_output=True).fit_transform(X, y)
    np.testing.assert_array_equal(kept_sparse.toarray(), output)


def test_a_pickle_finds_columns_by_name_and_holds_no_rows(towns):
    X, y = towns
    fitted = AutoPreprocessor(methods=[]).fit(X, y)
    assert X["age"].to_numpy()[:4].tobytes() not in pickle.dumps(fitted)
    restored = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(restored.transform(X[["age", "town"]].assign(a=1)), fitted.transform(X))
    with pytest.raises(ValueError, match="'age'"):
        restored.transform(X[["town"]])


def test_rows_without_a_label_are_transformed_too(towns):
    X, y = towns
    assert len(AutoPreprocessor(methods=[]).fit_transform(X, np.where(np.arange(200) < 5, np.nan, y))) == 200


def test_a_search_considers_no_step_that_changes_rows(towns, monkeypatch):
    results, search = [], estimator.search_for
    monkeypatch.setattr(
        estimator, "search_for", lambda *a, **k: results.append(search(*a, **k)) or results[0]
    )
    methods = ["log", "random_sample", "tomek_links"]
    clone(AutoPreprocessor("knn", None, max_evaluations=6, methods=methods)).fit(*towns)
    assert {step.method for each in results[0].history for _, step in each.sequence} == {"log"}


def test_grid_search_before_a_classifier_that_needs_dense_input():
    pipeline = make_pipeline(AutoPreprocessor(readable=True), GaussianNB())
    grid = GridSearchCV(pipeline, {"autopreprocessor__model": ["logistic", "knn"]}, cv=2, error_score="raise")
    assert grid.fit(*load_wine(return_X_y=True, as_frame=True)).best_score_ > 0.8


def test_a_number_of_evaluations_alone_runs_a_search():
    assert (
        "Tried 2 candidates" in AutoPreprocessor(max_evaluations=2).fit(*load_wine(return_X_y=True)).answer_
    )


@pytest.mark.parametrize("container", [list, pd.Categorical, pd.DataFrame, pl.Series])
def test_untidy_labels_are_read_as_suggest_reads_them(towns, container):
    X, y = towns
    tidy = [None, *np.array(["No", "Yes"])[y[1:]].tolist()]
    untidy = [f"{label.upper()} " if row % 4 == 1 else label for row, label in enumerate(tidy)]
    preprocessor = AutoPreprocessor(methods=[], pin={"town": ["target"]})
    output = preprocessor.fit_transform(X, container(untidy))
    assert output.shape == (200, 2)
    np.testing.assert_array_equal(output, preprocessor.fit_transform(X, tidy))


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_a_booster_gets_gaps_and_categories(output):
    X, y = sales()
    X.loc[::5, "size"] = np.nan
    model = HistGradientBoostingRegressor(max_iter=5)
    pipeline = (
        make_pipeline(AutoPreprocessor(model, methods=[]), model).set_output(transform=output).fit(X, y)
    )
    assert pipeline[-1].is_categorical_.tolist() == [True, False, False]
    np.testing.assert_array_equal(pipeline[0].transform(X).iloc[:, 1], X["size"])


def test_a_group_column_and_an_order_are_no_features():
    X, y = sales()
    grouped = AutoPreprocessor(groups="town", methods=[]).fit(X, y)
    ordered = AutoPreprocessor(order_by="age", methods=[]).fit(X.drop(columns="town"), y)
    assert grouped.get_feature_names_out().tolist() == ["numeric__size", "numeric__age"]
    assert ordered.get_feature_names_out().tolist() == ["numeric__size"]


def test_a_search_for_a_quantity_leaves_the_target_alone():
    fitted = AutoPreprocessor("ridge", None, max_evaluations=8, methods=["log_target", "log"]).fit(*sales())
    assert fitted.sequence_.plan().target is None
