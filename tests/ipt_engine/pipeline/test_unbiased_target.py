import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.preprocessing import FunctionTransformer

from ipt_engine.methods import Stage, all_methods
from ipt_engine.pipeline.unbiased_target import Smearing, UnbiasedTarget
from tests.ipt_engine.shops import sales, sequence_for

every_step = pytest.mark.parametrize(
    "step", [each.name for each in all_methods() if each.stage is Stage.TARGET]
)
X, PRICE = sales(12_000, noise=0.8)
TRAIN, TEST = slice(4000), slice(4000, None)
TARGETS = {
    "positive": PRICE,
    "zeros": np.maximum(PRICE - 100, 0),
    "negatives": PRICE - 150,
    "left tail": -PRICE,
}


@every_step
@pytest.mark.parametrize(
    "model", [Ridge(), RandomForestRegressor(10, random_state=0)], ids=["ridge", "forest"]
)
@pytest.mark.parametrize("target", TARGETS)
def test_new_rows_are_predicted_right_on_average(step, model, target):
    y = TARGETS[target]
    pipeline = sequence_for(X, y, model, [step]).to_pipeline(model).fit(X[TRAIN], y[TRAIN])
    predicted = pipeline.predict(X[TEST])
    # A plain inverse of the logarithm is over a quarter of the mean price too low.
    assert predicted.mean() == pytest.approx(y[TEST].mean(), abs=0.06 * PRICE.mean())
    assert np.corrcoef(predicted, y[TEST])[0, 1] > 0.3


@every_step
def test_with_weights_it_is_the_weighted_mean_that_is_right(step):
    calm = np.arange(len(X)) % 2 == 0
    y, weights = np.where(calm, sales(12_000, noise=0.1)[1], PRICE), np.where(calm, 1, 0.01)
    pipeline = sequence_for(X, y, steps=[step]).to_pipeline("ridge")
    predicted = pipeline.fit(X, y, regressor__sample_weight=weights).predict(X)
    assert np.average(predicted, weights=weights) == pytest.approx(np.average(y, weights=weights), rel=0.02)


def test_standardising_the_target_changes_no_linear_prediction():
    plain, scaled = (
        sequence_for(X, PRICE, steps=steps).to_pipeline("ridge").fit(X, PRICE).predict(X)
        for steps in ([], ["z_score_target"])
    )
    assert_allclose(scaled, plain, atol=1e-6)


@every_step
@pytest.mark.filterwarnings("error")
def test_a_wild_row_and_dataframe_output_are_survived(step):
    pipeline, rows = (
        sequence_for(X, PRICE, steps=[step]).to_pipeline("ridge"),
        X[:3].assign(size=[0, 1e9, -1e9]),
    )
    expected = pipeline.fit(X[:200], PRICE[:200]).predict(rows)
    with config_context(transform_output="pandas"):
        assert_allclose(pipeline.fit(X[:200], PRICE[:200]).predict(rows), expected)
    assert np.abs(expected).max() < 1e12


def test_smearing_gives_the_mean_of_a_log_normal():
    predicted, errors = np.random.default_rng(0).normal(size=(2, 50_000))
    y, new = np.exp(predicted + 0.7 * errors), np.array([-1.0, 0, 1])
    smearing = Smearing(FunctionTransformer(np.log, np.exp), y, np.arange(len(y)), predicted)
    assert_allclose(smearing(new), np.exp(new + 0.7**2 / 2), rtol=0.02)


def test_a_quantity_of_two_values_comes_back_unbiased_too():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(2000, 1)), np.where(random.random(2000) < 0.3, 100.0, 1.0)
    model = UnbiasedTarget(Ridge(), FunctionTransformer(np.log, np.exp)).fit(X, y)
    assert model.predict(X).mean() == pytest.approx(y.mean(), rel=0.02)
