"""A small forest that stands in for a large one while searching. It ranks candidates alike."""

from typing import NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_array

from ipt_engine.numerics.arrays import Estimator, Floats, Integers, Matrix
from ipt_engine.numerics.matrices import indicators
from ipt_engine.numerics.tree_growth import grow_tree, shares_in_leaves

STAND_IN_TREES = 25
# Few trees make any smoothing step look better than it is, so short tables get as many as they can afford.
_MOST_TREES, _TREE_ROWS = 60, 20_000
_SPLITTERS = {"RandomForest": "best", "ExtraTrees": "random"}
_SETTINGS = ("max_depth", "max_features", "max_leaf_nodes", "min_samples_leaf", "min_samples_split")
# The share of the rows that a bootstrap sample holds.
_IN_BAG = 1 - 1 / np.e


class StandIn(NamedTuple):
    estimator: Estimator
    speedup: float


def small_forest(forest: Estimator, plain: bool) -> StandIn | None:
    """`plain` says that only its probabilities will be read."""
    if _kind(forest) not in _SPLITTERS or forest.n_estimators <= STAND_IN_TREES:
        return None
    quick = plain and not forest.class_weight
    small = SmallForest(forest) if quick else clone(forest).set_params(n_estimators=STAND_IN_TREES)
    return StandIn(small, forest.n_estimators / STAND_IN_TREES)


class SmallForest(BaseEstimator):
    """Gini trees of the same shape as `forest`'s, grown without scikit-learn's checks."""

    def __init__(self, forest: Estimator) -> None:
        self.forest = forest

    def fit(self, X: Matrix, y: Integers) -> Self:
        forest, X, Y, random = self.forest, _single(X, "csc"), indicators(y), np.random.RandomState(0)
        settings = {name: getattr(forest, name) for name in _SETTINGS}
        settings |= {"splitter": _SPLITTERS[_kind(forest)], "random_state": random}
        size = int(np.ceil(len(y) * (_IN_BAG if forest.bootstrap else 1)))
        count = min(max(_TREE_ROWS // len(y), STAND_IN_TREES), _MOST_TREES, forest.n_estimators)
        self.trees_ = [
            grow_tree(X, Y, np.sort(random.permutation(len(y))[:size]), **settings) for _ in range(count)
        ]
        return self

    def predict_proba(self, X: Matrix) -> Floats:
        X = _single(X, "csr")
        return np.asarray(sum(shares_in_leaves(nodes, X) for nodes in self.trees_) / len(self.trees_))


def _kind(forest: Estimator) -> str:
    return type(forest).__name__.removesuffix("Classifier").removesuffix("Regressor")


def _single(X: Matrix, layout: str) -> Matrix:
    return check_array(X, accept_sparse=layout, dtype=np.float32, order="C", ensure_all_finite=False)
