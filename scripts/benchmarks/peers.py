"""The systems that ours are compared with. They use none of the product's code."""

import numpy as np
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import QuantileTransformer, SplineTransformer, StandardScaler

from scripts.benchmarks.protocol.baseline import baseline, one_hot
from scripts.benchmarks.protocol.measuring import Fitted
from scripts.benchmarks.protocol.models import make_model, scorable
from scripts.benchmarks.protocol.suites import Rows


def skrub(train: Rows, model) -> Fitted:
    from skrub import tabular_pipeline

    # Its encoder of long categories draws from the global generator.
    np.random.seed(0)
    return Fitted(tabular_pipeline(scorable(model)).fit(train.X, train.y))


def splines(train: Rows, model) -> Fitted:
    """The baseline's columns, and every number also as splines of its rank."""
    ranks = QuantileTransformer(n_quantiles=100, random_state=0)
    curves = make_pipeline(ranks, SplineTransformer(n_knots=5, degree=2))
    encoding = one_hot(train.X, make_union(StandardScaler(), curves))
    return Fitted(make_pipeline(encoding, scorable(model)).fit(train.X, train.y))


def boosting(train: Rows, model) -> Fitted:
    """What a change of model would gain, with no preprocessing."""
    return baseline(train, make_model("boosting", train.task))


PEERS = {"skrub": skrub, "splines": splines, "boosting": boosting}
