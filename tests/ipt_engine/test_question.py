"""Which task a question has, what it refuses, and how any regressor or table in time is searched."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics, model_selection
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import HuberRegressor, LogisticRegression, PoissonRegressor, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR

from ipt_engine.fitness.evaluator import Evaluator, Trial
from ipt_engine.fitness.folds import make_folds
from ipt_engine.messages.errors import InputError
from ipt_engine.models.catalogue import resolve_model
from ipt_engine.models.families import FAMILIES
from ipt_engine.question import pose
from recommender import search, suggest
from tests.ipt_engine.shops import exported, sales, sequence_for

X, PRICE = sales()
ROWS = np.arange(len(X))
DATED = X.assign(day=pd.Timestamp("2021-01-01") + pd.to_timedelta(ROWS, "D"), ticket=ROWS * 3.5)
SHUFFLE = np.random.default_rng(0).permutation(len(X))
BRIEFLY = {"time_budget": None, "max_evaluations": 3}


@pytest.mark.parametrize("y", [(PRICE * 2).round() * 1000, 18 + ROWS % 72], ids=["prices", "ages"])
def test_rounded_prices_and_ages_are_quantities(y):
    assert suggest(X, y).task == pose(X, y.astype(int).astype(str)).task == "regression"
    assert pose(X, y, task="classification").task == "classification"


def test_the_model_or_the_metric_decides_for_a_few_numbers():
    stars = 1 + ROWS % 5
    assert pose(X, stars).task == pose(X, 18 + ROWS % 72, "logistic").task == "classification"
    assert pose(X, stars, Ridge()).task == pose(X, stars, scoring="r2").task == "regression"


@pytest.mark.parametrize(
    ("y", "options", "refusal"),
    [
        (PRICE, {"model": LogisticRegression()}, "is continuous"),
        (
            PRICE,
            {"model": "logistic", "task": "regression"},
            "model for classification, and the task is regr",
        ),
        (
            ROWS % 2,
            {"model": Ridge(), "task": "classification"},
            "model for regression, and the task is class",
        ),
        (PRICE, {"model": Ridge(), "scoring": "f1"}, "metric for classification"),
        (X["town"], {"model": Ridge()}, "holds no numbers"),
        (PRICE, {"task": "ranking"}, "ranking"),
        (PRICE, {"order_by": "day", "groups": "town"}, "Give one of them"),
        (PRICE, {"order_by": "day", "cv": 3}, "Give one of them"),
        (PRICE, {"order_by": "dya"}, "'dya'"),
        (PRICE, {"order_by": "town"}, "numbers or dates"),
        (PRICE, {"order_by": DATED["day"]}, "name of a column"),
        (PRICE, {"groups": "twon"}, "'twon'"),
        (PRICE, {"groups": [1, 2]}, "one value for each"),
    ],
)
def test_a_conflict_is_refused_with_its_cause(y, options, refusal):
    with pytest.raises(InputError, match=refusal):
        pose(DATED, y, **options)


def test_a_subclass_belongs_to_the_family_of_its_base_whatever_it_is_called():
    model = resolve_model(type("BoostedForest", (SVR,), {})())
    assert (model.family.name, model.borrows) == ("svm", False)


@pytest.mark.parametrize(
    "model",
    [
        *(name for name in FAMILIES if name not in ("forest", "boosting")),
        RandomForestRegressor(26, max_depth=4),
        GradientBoostingRegressor(n_estimators=10),
        HuberRegressor(),
        PoissonRegressor(),
        make_pipeline(PLSRegression()),
    ],
    ids=str,
)
def test_any_regressor_is_searched_and_fitted(model):
    result = search(X, PRICE, model, **BRIEFLY)
    assert not [each.failure for each in result.history if each.failure]
    assert result.baseline_score > 0
    assert result.task == "regression"
    assert result.sequence.to_pipeline(model).fit(X, PRICE).score(X, PRICE) > 0.2


@pytest.mark.parametrize(
    ("scoring", "cv"),
    [
        ("r2", 3),
        ("neg_mean_squared_error", model_selection.TimeSeriesSplit(3)),
        ("neg_mean_absolute_error", model_selection.ShuffleSplit(2, random_state=0)),
        (
            "neg_root_mean_squared_error",
            model_selection.RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
        ),
        (metrics.make_scorer(metrics.max_error, greater_is_better=False), model_selection.KFold(2)),
    ],
)
def test_a_score_is_the_one_that_scikit_learn_gives(scoring, cv):
    question, sequence = (
        pose(X, PRICE, Ridge(), scoring, cv=cv),
        sequence_for(X, PRICE, local={"town": ["target"]}),
    )
    folds = make_folds(question)
    measured = Evaluator(question, folds).measure(Trial(sequence, folds.for_search(0, len(X))))
    expected = model_selection.cross_val_score(
        sequence.to_pipeline(Ridge()), X, PRICE, scoring=scoring, cv=cv
    )
    assert measured.score == pytest.approx(expected.mean())


def test_half_steps_are_searched_as_classes_by_any_classifier():
    assert search(X, 0.5 + (PRICE > 130), GaussianNB(), **BRIEFLY).baseline_score > 0.55


def test_a_search_finds_the_logarithm_of_a_price_that_multiplies_and_of_no_other():
    X, price = sales(1500, noise=0.3)
    found = [
        search(X, y, "ridge", time_budget=None, max_evaluations=40).sequence for y in (price, np.log(price))
    ]
    assert "log_target" in [step.method for step in found[0].steps(None)]
    assert "log_target" not in [step.method for step in found[1].steps(None)]


@pytest.mark.parametrize("written", [lambda day: day, lambda day: day.dt.strftime("%d/%m/%Y")])
def test_splits_train_on_earlier_rows_in_order_however_the_rows_come(written):
    table = DATED.assign(day=written(DATED["day"][ROWS // 3 * 3].set_axis(ROWS))).iloc[SHUFFLE]
    folds = make_folds(pose(table, PRICE[SHUFFLE], order_by="day"))
    assert folds.count == 5
    for split in folds.for_search(0, 80) + folds.for_check(1, 1000):
        train, test = (SHUFFLE[rows] // 3 for rows in folds.rows(split))
        assert train.max() < test.min()
        assert (np.diff(train) >= 0).all()


@pytest.mark.parametrize("y", [PRICE, np.digitize(PRICE, [100, 200])], ids=["quantity", "classes"])
def test_target_encoding_reads_no_later_row_however_the_rows_come(y):
    sequence = sequence_for(DATED, y, "boosting", local={"town": ["target"]}, order_by="day")
    encoded = sequence.to_pipeline().fit_transform(DATED, y)
    assert_allclose(
        exported(sequence, None).fit_transform(DATED.iloc[SHUFFLE], y[SHUFFLE]), encoded.iloc[SHUFFLE]
    )
    # Reversing the later targets keeps their mean, towards which every level is shrunk.
    changed = sequence.to_pipeline().fit_transform(DATED, np.append(y[:200], y[:199:-1]))
    assert_allclose(changed[:201], encoded[:201], atol=1e-9)
    assert not np.allclose(changed[201:], encoded[201:])


def test_weights_stay_with_rows_that_are_put_in_order():
    pipeline = sequence_for(DATED, PRICE, local={"town": ["target"]}, order_by="day").to_pipeline("ridge")
    first, second = (
        pipeline.fit(DATED.iloc[rows], PRICE[rows], regressor__sample_weight=rows**3).predict(DATED)
        for rows in (ROWS, SHUFFLE)
    )
    assert_allclose(first, second)


@pytest.mark.parametrize("model", ["linear", "boosting"])
def test_no_raw_clock_is_a_feature(model):
    pipeline = sequence_for(DATED, PRICE, model, order_by="day").to_pipeline().fit(DATED, PRICE)
    assert not [name for name in pipeline.get_feature_names_out() if "day" in name or "ticket" in name]
    later = DATED.assign(day=pd.Timestamp("2030-01-01"), ticket=1e6)
    assert_array_equal(pipeline.transform(later), pipeline.transform(DATED))


def test_an_ordered_fit_says_why_it_needs_the_order():
    table = X.assign(id=ROWS)
    pipeline = sequence_for(table, PRICE, local={"town": ["target"]}, order_by="id").to_pipeline("ridge")
    with pytest.raises(ValueError, match="Fitting needs 'id', to learn from earlier rows"):
        pipeline.fit(X, PRICE)
    assert_array_equal(pipeline.fit(table, PRICE).predict(X), pipeline.predict(table))


def test_the_first_column_of_an_array_can_be_the_order():
    assert_array_equal(pose(np.column_stack([SHUFFLE / 2, X["size"]]), PRICE, order_by=0).order, SHUFFLE)


def test_only_whole_numbers_that_could_be_classes_get_the_hint_about_the_task():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 2))
    for y, hinted in ((random.integers(40, size=400), True), (random.integers(900, size=400) * 500, False)):
        assert any("name classes" in each for each in pose(X, y).notices) is hinted


def test_a_boosting_library_given_by_name_is_pointed_to_its_family():
    with pytest.raises(InputError, match="Use 'boosting'"):
        pose(np.arange(80.0).reshape(40, 2) % 7, np.arange(40) % 2, "LightGBM")
