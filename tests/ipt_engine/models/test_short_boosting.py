import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor

from ipt_engine.models.short_boosting import short_boosting


@pytest.mark.parametrize("settings", [{}, {"learning_rate": 0.01}, {"max_leaf_nodes": 3}], ids=str)
def test_the_stand_in_predicts_nearly_what_the_booster_does(settings):
    X, y = make_friedman1(700, 5, random_state=0)
    booster = HistGradientBoostingRegressor(**settings)
    models = (short_boosting(booster, False).estimator, booster)
    ours, theirs = (each.fit(X[:500], y[:500]).predict(X[500:]) for each in models)
    assert np.mean((ours - theirs) ** 2) < 0.04 * y.var()


def test_a_short_booster_or_another_kind_has_no_stand_in():
    assert short_boosting(HistGradientBoostingRegressor(max_iter=40), False) is None
    assert short_boosting(GradientBoostingRegressor(), False) is None
