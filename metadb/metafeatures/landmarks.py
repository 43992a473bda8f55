"""Landmarks: how a few very cheap models fare on rows held out of a sample, and the gaps between them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pymfe.model_based import MFEModelBased
from sklearn import config_context
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ipt_engine.models.row_metrics import soft_accuracy
from ipt_engine.numerics.arrays import Floats
from ipt_engine.numerics.matrices import inverse_root, similarities, squared_distances
from ipt_engine.numerics.ridge import ridge
from ipt_engine.numerics.tree_growth import grow_tree, shares_in_leaves
from ipt_engine.tables.target import is_quantity, target_matrix

_TREES, _LANDMARK_ROWS, _QUERY_ROWS, _CURVED_COLUMNS = 8, 100, 300, 25

NAMES = (
    "linear model's error rate",
    "linear model's lead over guessing",
    "gain from a tighter penalty",
    "gain from a looser penalty",
    "splines' lead over a linear model",
    "kernel's lead over a linear model",
    "random trees' lead over a linear model",
    "neighbours' lead over a linear model",
    "best model's lead over a linear model",
    "best model's lead over neighbours",
    "best model's lead over one tree",
    "best model's lead over splines",
    "best model's error rate",
    "gain in neighbours from weighting columns",
    "linear model's lead over one tree",
    "random trees' lead over a kernel",
    "squared error that splines remove",
    "squared error that a kernel removes",
    "squared error that random trees remove",
    "minority recall that a linear model lacks",
    "one tree's splits per row",
)


@dataclass(frozen=True, eq=False)
class Landmarks:
    """`values` follow `NAMES`. The weights and importances are for each encoded column."""

    values: list[float]
    residuals: Floats
    linear_weights: Floats
    tree_importances: Floats

    @property
    def linear_error(self) -> float:
        return self.values[0]


def measure(X: Floats, ranks: Floats, y: Any) -> Landmarks:
    """`X` is the centred default encoding of shuffled rows, and `ranks` those of its numeric columns."""
    Y, quantity = target_matrix(y), is_quantity(y)
    prior, (low, high) = Y.mean(axis=0), (Y.min(), Y.max()) if quantity else (0, 1)
    y = Y[:, 0] if quantity else y

    def held_out(features: Floats, penalty: float) -> Floats:
        return np.asarray(ridge(features - features.mean(axis=0), Y - prior, penalty)[1] + prior)

    def hits(support: Floats) -> float:
        return _score(y[: len(support)], support)

    def squared_error(support: Floats) -> float:
        return float(np.mean((np.clip(support, low, high) - Y) ** 2)) + 1e-4

    coefficients, linear = ridge(X, Y - prior, 5.0)
    linear += prior
    ramps = np.clip(4 * ranks[:, :_CURVED_COLUMNS, None] - np.arange(4), 0, 1).reshape(len(X), -1)
    additive = held_out(np.hstack([X * 0.5, ramps], dtype=np.float32), 5.0) if ramps.size else linear
    forest, importances = _random_trees(X, y, Y)
    tamed = np.clip(X, -4, 4)
    weighted = tamed * (np.sqrt(importances + 1e-4) / np.maximum(tamed.std(axis=0), 0.3)).astype(np.float32)
    kernel = held_out(_kernel_features(weighted), 0.3)
    stacked = held_out(np.hstack([additive, kernel, forest]), 1.0)
    tree, splits_per_row = _one_tree(X, y)

    line, curve, bent, trees = hits(linear), hits(additive), hits(kernel), hits(forest)
    near, near_weighted = hits(_neighbours(X, Y)), hits(_neighbours(weighted, Y))
    best = max(hits(stacked), line, curve, bent)
    right = linear.argmax(axis=1) == y
    values = [
        1 - line,
        line - (0 if quantity else prior.max()),
        hits(held_out(X, 100.0)) - line,
        hits(held_out(X.astype(float), 1e-3)) - line,
        *(each - line for each in (curve, bent, trees, near, best)),
        *(best - each for each in (near, tree, curve)),
        1 - best,
        near_weighted - near,
        line - tree,
        trees - bent,
        *(1 - squared_error(each) / squared_error(linear) for each in (additive, kernel, forest)),
        0 if quantity else right.mean() - (right @ Y / Y.sum(axis=0)).mean(),
        splits_per_row,
    ]
    residuals = Y - np.clip(linear, low, high)
    return Landmarks(list(map(float, values)), residuals, np.linalg.norm(coefficients, axis=1), importances)


def _score(y: Any, support: Floats) -> float:
    """From 0 to 1: a soft accuracy, or for a quantity the share of its variance that is explained."""
    if not is_quantity(y):
        return float(soft_accuracy(y, support).mean())
    errors = np.clip(support[:, 0], y.min(), y.max()) - y
    return max(1 - float(np.mean(errors**2) / y.var()), 0) if np.ptp(y) else 0


def _random_trees(X: Floats, y: Any, Y: Floats) -> tuple[Floats, Floats]:
    """Each row's class shares from the trees that were grown without it, and the columns' importances."""
    totals, importances, random = np.zeros_like(Y), np.zeros(X.shape[1]), np.random.RandomState(0)
    settings = {"splitter": "random", "max_features": 0.7, "min_samples_leaf": 2}
    with config_context(skip_parameter_validation=True):
        for _ in range(_TREES // 2):
            half = random.permutation(len(y)) % 2
            for side in (0, 1):
                nodes = grow_tree(X, Y, np.flatnonzero(half == side), random_state=random, **settings)
                totals[half != side] += shares_in_leaves(nodes, X[half != side])
                importances += nodes.compute_feature_importances()
    return totals / (_TREES // 2), importances / (importances.sum() + 1e-12)


def _one_tree(X: Floats, y: Any) -> tuple[float, float]:
    trained = np.arange(len(y)) >= max(len(y) * 2 // 5, 1)
    kind = DecisionTreeRegressor if is_quantity(y) else DecisionTreeClassifier
    tree = kind(min_samples_leaf=4, max_features=min(X.shape[1], 30), random_state=0)
    with config_context(skip_parameter_validation=True):
        nodes = tree.fit(X, y, sample_weight=trained.astype(float), check_input=False).tree_
    score = _score(y[~trained], shares_in_leaves(nodes, X[~trained]))
    return score, float(MFEModelBased.ft_nodes_per_inst(tree))


def _kernel_features(X: Floats) -> Floats:
    near = similarities(squared_distances(X, X[:_LANDMARK_ROWS]), 0.7 / (float(X.var(axis=0).sum()) + 1e-9))
    among = near[:_LANDMARK_ROWS].astype(float)
    return np.asarray(near @ inverse_root(among + 0.01 * np.eye(len(among))).T.astype(np.float32))


def _neighbours(X: Floats, Y: Floats) -> Floats:
    distances = squared_distances(X[:_QUERY_ROWS], X)
    np.fill_diagonal(distances, np.inf)
    count = max(min(5, len(X) - 1), 1)
    return np.asarray(Y[np.argpartition(distances, count - 1, axis=1)[:, :count]].mean(axis=1))
