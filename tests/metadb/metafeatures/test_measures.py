import numpy as np
import pandas as pd
import pytest
from pymfe.info_theory import MFEInfoTheory
from scipy.stats import skew

from ipt_engine.tables import ReadOptions, make_table
from metadb.builder.runs import study
from metadb.metafeatures.measures import ATTRIBUTE_FEATURES, DATASET_FEATURES, characterise
from metadb.store.records import METRICS, SKILL, SQUARED_ERROR, Effort

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(500, 3)), columns=["bent", "noise", "twin"])
X["twin"] = X["noise"] + RANDOM.normal(0, 0.01, 500)
X["skewed"] = np.exp(RANDOM.normal(size=500))
X["gappy"] = np.where(np.arange(500) % 5 == 0, np.nan, RANDOM.normal(size=500))
X["level"] = RANDOM.choice(list("abc"), 500, p=[0.6, 0.3, 0.1])
y = X["bent"].abs() + RANDOM.normal(0, 0.2, 500) > 0.7


def test_measures_have_their_textbook_values():
    features = characterise(make_table(X, y))
    found = pd.DataFrame(features.attributes, features.columns, ATTRIBUTE_FEATURES)
    assert found.loc["skewed", "skewness"] == pytest.approx(skew(X["skewed"]), abs=1e-4)
    assert found.loc["gappy", "missing share"] == 0.2
    assert found.loc["level", "commonest value's share"] == pytest.approx((X["level"] == "a").mean())
    entropy = MFEInfoTheory.ft_attr_ent(X[["level"]].to_numpy(str))[0]
    assert found.loc["level", "entropy"] == pytest.approx(entropy, abs=1e-4)
    assert found.loc["twin", "highest correlation with another column"] > 0.99


def test_landmarks_see_the_curve_that_a_line_misses():
    features = characterise(make_table(X, y))
    curves = features.attributes[:, ATTRIBUTE_FEATURES.index("linear model's error that its bins explain")]
    assert curves[0] > 0.4 > 0.05 > curves[1:].max()
    assert features.dataset[DATASET_FEATURES.index("splines' lead over a linear model")] > 0.2


def measures(quantity):
    features = characterise(make_table(X, pd.Series(quantity), ReadOptions(task="regression")))
    attributes = pd.DataFrame(features.attributes, features.columns, ATTRIBUTE_FEATURES)
    return pd.Series(features.dataset, DATASET_FEATURES), attributes


NOISE = np.random.default_rng(1).normal(size=500)


def test_the_measures_of_a_quantity_tell_a_line_from_a_curve_in_any_unit():
    straight, columns = measures(X["bent"] + NOISE)
    assert straight["linear model's error rate"] == pytest.approx(0.5, abs=0.08)
    assert abs(straight["splines' lead over a linear model"]) < 0.02
    assert straight[["classes", "imbalance (log10)"]].tolist() == [0, 0]
    correlation = np.corrcoef(X["bent"], X["bent"] + NOISE)[0, 1]
    assert columns.loc["bent", "linear relevance"] == pytest.approx(correlation**2, abs=1e-3)
    assert columns["share of class entropy explained"].idxmax() == "bent"
    assert measures(2**40 * (X["bent"] + NOISE))[0].equals(straight)

    curved, columns = measures(X["bent"].abs() + 0.2 * NOISE)
    assert curved["splines' lead over a linear model"] > 0.6
    assert columns["linear model's error that its bins explain"].idxmax() == "bent"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "quantity", [np.exp(5 * NOISE), NOISE.clip(2), NOISE.clip(None, -2), NOISE.max() == NOISE]
)
def test_a_lopsided_quantity_that_no_column_explains_is_measured_as_such(quantity):
    dataset, columns = measures(quantity.astype(float))
    assert 0.9 < dataset["best model's error rate"] <= 1
    assert columns["share of class entropy explained"].abs().max() < 0.3
    assert columns.abs().to_numpy().max() < 100


def test_a_study_measures_that_splines_pay_and_on_which_column():
    run = study(make_table(X[:250], y[:250]), "logistic", Effort(evaluations=2, columns=3))
    curves = [probe for probe in run.probes if probe.kind == "screened" and probe.name == "splines"]
    assert set(curves[0].effects) == {*METRICS, SQUARED_ERROR, SKILL}
    assert {probe.column for probe in curves if probe.effects["accuracy"].gain > 0.2} == {"bent"}
    assert run.best["accuracy"].gain > 0.2
