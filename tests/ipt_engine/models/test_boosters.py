"""The native default with the real libraries."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import GridSearchCV

from recommender import export_script, search
from tests.ipt_engine.shops import exported, sales, sequence_for

SETTINGS = {
    "lightgbm": ("LGBM", {"verbose": -1, "n_jobs": 1}),
    "xgboost": ("XGB", {"enable_categorical": True, "n_jobs": 1}),
    "catboost": ("CatBoost", {"verbose": False, "allow_writing_files": False, "thread_count": 1}),
}
every_library = pytest.mark.parametrize("library", SETTINGS)
X, PRICE = sales(400)
X.loc[::9, "town"], X.loc[::7, "size"] = None, np.nan
BANDS = np.array(["low", "middle", "high"], dtype=object)[np.digitize(PRICE, [100, 200])]


def booster(library, task="Regressor", **settings):
    prefix, usual = SETTINGS[library]
    return getattr(pytest.importorskip(library), prefix + task)(**{"n_estimators": 10, **usual, **settings})


@pytest.mark.parametrize("towns", [6, 3000])
@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_the_default_predicts_as_on_the_raw_table_with_category_dtypes(library, towns):
    X, y = sales(40_000 if towns > 6 else 2000, towns=towns)
    X.loc[::50, "town"], X.loc[::7, "size"] = None, np.nan
    model, raw = booster(library), X.astype({"town": "category"})
    ours = sequence_for(X, y, model).to_pipeline(model).fit(X[500:], y[500:]).predict(X[:500])
    assert_allclose(ours, model.fit(raw[500:], y[500:]).predict(raw[:500]), rtol=1e-4)


def test_histogram_boosting_takes_many_levels_empty_columns_and_unseen_levels():
    X, y = sales(6000, towns=400, noise=0.2)
    X = X.assign(shop=np.resize(["a", "b"], len(X)), width=X["age"] ** 2)
    model = HistGradientBoostingRegressor(max_iter=30)
    pipeline = sequence_for(X, y, model).to_pipeline(model)
    pipeline.fit(X[1000:].assign(shop=None, width=np.nan), y[1000:])
    assert pipeline[-1].is_categorical_.tolist() == [True, True, False, False, False]
    assert r2_score(y[:1000], pipeline.predict(X[:1000])) > 0.7
    assert_array_equal(*(pipeline.predict(X[:9].assign(town=town)) for town in ("unseen", None)))


@every_library
def test_a_booster_gets_categories_and_any_labels_and_is_exported(library):
    model = booster(library, "Classifier")
    sequence = sequence_for(X, BANDS, model)
    pipeline = sequence.to_pipeline(model).fit(X, BANDS)
    assert pipeline[:-1].transform(X).dtypes.astype(str).tolist() == ["category", "float64", "float64"]
    assert pipeline.classes_.tolist() == ["high", "low", "middle"]
    assert pipeline.score(X, BANDS) == np.mean(pipeline.predict(X).ravel() == BANDS) > 0.5
    rows = X.assign(town=X["town"].replace("t0001", "unseen"))
    assert_array_equal(
        exported(sequence, model).fit(X, BANDS).predict_proba(rows), pipeline.predict_proba(rows)
    )


@every_library
@pytest.mark.parametrize("task", ["Classifier", "Regressor"])
def test_a_search_runs_quietly_though_a_fold_lacks_a_class(library, task, capfd):
    model = booster(library, task, n_estimators=4, **({"verbose": 1} if library == "lightgbm" else {}))
    y = PRICE if task == "Regressor" else np.array(["lone", *BANDS[1:]])
    result = search(X, y, model, time_budget=None, max_evaluations=3, warm_start=False)
    assert not [each.failure for each in result.history if each.failure]
    assert result.baseline_score > (0 if task == "Regressor" else 0.4)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
@pytest.mark.parametrize("family", ["linear", "boosting"])
def test_names_made_from_intervals_are_accepted(library, family):
    cut = pd.DataFrame({"size [m²]: <all>": pd.cut(X["size"], 4), "age": X["age"]})
    sequence = sequence_for(cut, PRICE, family, local={"size [m²]: <all>": ["one_hot"]})
    pipeline = sequence.to_pipeline(booster(library)).set_output(transform="pandas").fit(cut, PRICE)
    assert len(pipeline[-1].feature_names_in_) == 6


def test_a_tuner_around_a_booster_gets_its_categories():
    tuner = GridSearchCV(booster("lightgbm"), {"num_leaves": [4]}, cv=2)
    assert sequence_for(X, PRICE, tuner).to_pipeline(tuner)[:-1].fit_transform(X).dtypes.iloc[0] == "category"


def last_validation_score(model):
    results = model.evals_result_ if hasattr(model, "evals_result_") else model.evals_result()
    (scores,) = [*results.values()][-1].values()
    return scores[-1]


@pytest.mark.filterwarnings("ignore:The argument 'eval_set' is deprecated")
@every_library
@pytest.mark.parametrize("steps", [[], ["random_sample"]])
def test_an_eval_set_is_given_raw_with_labels_as_they_are_written(library, steps):
    model = booster(library, "Classifier", **({"use_best_model": False} if library == "catboost" else {}))
    written = np.array([None, BANDS[301].upper(), *BANDS[302:]])
    pipeline = sequence_for(X, BANDS, model, steps, {"town": ["target"]}).to_pipeline(model)
    pipeline.fit(X[:300], BANDS[:300], classifier__eval_set=[(X[300:], written)])
    expected = log_loss(BANDS[301:], pipeline.predict_proba(X[301:]))
    assert last_validation_score(pipeline[-1]) == pytest.approx(expected, rel=1e-4)


@pytest.mark.filterwarnings("ignore:The argument 'eval_set' is deprecated")
@every_library
def test_an_eval_set_is_put_on_the_scale_of_the_target_step(library):
    model = booster(library, **({"use_best_model": False} if library == "catboost" else {}))
    pipeline = sequence_for(X, PRICE, model, ["log_target"]).to_pipeline(model)
    weights = {"regressor__eval_sample_weight": [np.ones(200)]} if library == "lightgbm" else {}
    pipeline.fit(X[:200], PRICE[:200], regressor__eval_set=[(X[200:], PRICE[200:])], **weights)
    inner, logs = pipeline[-1].regressor_, np.log(PRICE.clip(PRICE[:200].min()))
    errors = (logs[200:] - logs[:200].mean()) / logs[:200].std() - inner.predict(
        pipeline[:-1].transform(X[200:])
    )
    expected = np.mean(errors**2) ** (1 if library == "lightgbm" else 0.5)
    assert last_validation_score(inner) == pytest.approx(expected, rel=1e-4)


def test_histogram_boosting_stops_early_on_raw_rows_with_routing_on_or_off():
    model = HistGradientBoostingRegressor(early_stopping=True, learning_rate=0.5)
    sequence = sequence_for(X, PRICE, model, ["log_target"])
    plain = sequence.to_pipeline(model)
    plain.fit(X[:200], PRICE[:200], regressor__X_val=X[200:], regressor__y_val=PRICE[200:])
    with config_context(enable_metadata_routing=True):
        routed = sequence.to_pipeline(clone(model).set_fit_request(X_val=True, y_val=True))
        routed.fit(X[:200], PRICE[:200], X_val=X[200:], y_val=PRICE[200:])
        assert_array_equal(routed.predict(X), plain.predict(X))
    assert plain[-1].regressor_.n_iter_ < 50
    assert plain[-1].regressor_.validation_score_.max() > -0.5


def test_several_tables_to_validate_on_each_keep_their_target():
    model, parts = booster("lightgbm"), (slice(200, 300), slice(300, 400))
    pipeline = sequence_for(X, PRICE, model).to_pipeline(model)
    tables, targets = (tuple(whole[part] for part in parts) for whole in (X, PRICE))
    pipeline.fit(X[:200], PRICE[:200], regressor__eval_X=tables, regressor__eval_y=targets)
    expected = [np.mean((pipeline.predict(X[part]) - PRICE[part]) ** 2) for part in parts]
    assert_allclose([scores["l2"][-1] for scores in pipeline[-1].evals_result_.values()], expected, rtol=1e-4)


def test_an_exported_booster_spells_out_only_its_own_settings():
    script = export_script(sequence_for(X, PRICE, "boosting"), booster("xgboost", max_depth=3))
    call = script.partition("XGBRegressor(")[2].partition(")")[0]
    # Newer versions take categories unasked.
    categorical = (
        set() if pytest.importorskip("xgboost").XGBRegressor().enable_categorical else {"enable_categorical"}
    )
    assert set(re.findall(r"(\w+)=", call)) == {"n_estimators", "max_depth", "n_jobs", *categorical}
