"""The regressor that `svm` names."""

from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from ipt_engine.numerics.arrays import Estimator


def scaled_svr() -> Estimator:
    """An SVR's margin and penalty are in the target's units, and its defaults expect a spread of 1."""
    return TransformedTargetRegressor(SVR(), transformer=StandardScaler())
