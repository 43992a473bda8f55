"""A small forest that stands in for a large one while searching. It ranks candidates alike."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.utils import check_array

from ipt_engine.numerics.arrays import Estimator, Floats, Integers, Matrix
from ipt_engine.numerics.matrices import indicators
from ipt_engine.numerics.tree_growth import grow_tree, shares_in_leaves

FORESTS = (RandomForestClassifier, ExtraTreesClassifier)
STAND_IN_TREES = 25
# Few trees make any smoothing step look better than it is, so short tables get as many as they can afford.
_MOST_TREES, _TREE_ROWS = 60, 20_000
_SETTINGS = ("max_depth", "max_features", "max_leaf_nodes", "min_samples_leaf", "min_samples_split")
# The share of the rows that a bootstrap sample holds.
_IN_BAG = 1 - 1 / np.e


def stand_in_probabilities(forest: Estimator, train: Matrix, y: Integers, test: Matrix) -> Floats:
    """A column for each class in `y`, from Gini trees of the same shape as `forest`'s."""
    train, test = (
        check_array(part, accept_sparse=layout, dtype=np.float32, order="C", ensure_all_finite=False)
        for part, layout in ((train, "csc"), (test, "csr"))
    )
    Y, random = indicators(y), np.random.RandomState(0)
    settings = {name: getattr(forest, name) for name in _SETTINGS}
    settings["splitter"] = "random" if isinstance(forest, ExtraTreesClassifier) else "best"
    size = int(np.ceil(len(y) * (_IN_BAG if forest.bootstrap else 1)))
    count = min(max(_TREE_ROWS // len(y), STAND_IN_TREES), _MOST_TREES, forest.n_estimators)
    trees = (
        grow_tree(train, Y, np.sort(random.permutation(len(y))[:size]), random_state=random, **settings)
        for _ in range(count)
    )
    return np.asarray(sum(shares_in_leaves(nodes, test) for nodes in trees) / count)
