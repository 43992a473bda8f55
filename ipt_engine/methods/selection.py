"""Selection: leaving columns out, or letting the relevant ones count for more."""

from typing import Any

import numpy as np
from scipy import sparse

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.methods.parameters import Choice, Integer, Real
from ipt_engine.methods.registry import Stage, method
from ipt_engine.numerics.arrays import Estimator, Floats, Integers, Matrix
from ipt_engine.numerics.matrices import dense, moments
from ipt_engine.numerics.relevance import most_relevant, relevance, uncorrelated
from ipt_engine.numerics.sampling import some_rows
from ipt_engine.numerics.tree_growth import grow_tree
from ipt_engine.tables.facts import several_columns
from ipt_engine.tables.kinds import EVERY_KIND
from ipt_engine.tables.target import target_matrix

_JUDGE = Choice(("trees", "variance"))


@method("selection", Stage.COLUMN, kinds=EVERY_KIND, applies=several_columns)
def drop() -> Estimator:
    """Leave the column out."""
    return "drop"


def importance(X: Matrix, y: Any, judge: str) -> Floats:
    """How much each column tells of the class: alone ("variance") or among the others ("trees")."""
    Y = target_matrix(y)
    if judge == "variance":
        return relevance(X, Y)
    rows, columns = some_rows(len(Y), 3000), most_relevant(X, Y, 500)
    sample, Y = dense(X[rows][:, columns]).astype(np.float32), Y[rows][:, Y[rows].any(axis=0)]
    if not Y.size:
        return np.zeros(X.shape[1])
    # Leaves of 1% of the rows stop the trees before they split on noise.
    settings = {"splitter": "random", "max_features": 0.5, "min_samples_leaf": max(3, len(rows) // 100)}
    totals, random = np.zeros(X.shape[1]), np.random.RandomState(0)
    for _ in range(16):
        nodes = grow_tree(sample, Y, np.arange(len(Y)), random_state=random, **settings)
        totals[columns] += nodes.compute_feature_importances()
    return totals


class Selector(MatrixTransformer):
    """Passes on the columns in `owners_`."""

    owners_: Integers

    def _apply(self, X: Matrix) -> Matrix:
        return X[:, self.owners_]

    def _names(self, names: list[str]) -> list[str]:
        return [names[position] for position in self.owners_]


class CorrelationFilter(Selector):
    """Of each group of columns correlated above `threshold`, keeps the most relevant; 2,000 at most."""

    def __init__(self, threshold: float = 0.95) -> None:
        self.threshold = threshold

    def _learn(self, X: Matrix, y: Any) -> None:
        order = np.argsort(-relevance(X, target_matrix(y)).round(9), kind="stable")[:2000]
        sample = dense(X[some_rows(X.shape[0], 2000)][:, order])
        self.owners_ = np.sort(order[uncorrelated(sample, self.threshold, len(order))])


@method("selection", Stage.GLOBAL, applies=several_columns, parameters={"threshold": Real(0.5, 0.99, 0.95)})
def correlation_filter(threshold: float) -> Estimator:
    """Leave out columns that nearly repeat a more relevant one."""
    return CorrelationFilter(threshold)


class BestColumns(Selector):
    """Keeps the `k` most important columns."""

    def __init__(self, k: int = 8, judge: str = "trees") -> None:
        self.k = k
        self.judge = judge

    def _learn(self, X: Matrix, y: Any) -> None:
        self.owners_ = np.sort(np.argsort(-importance(X, y, self.judge).round(9), kind="stable")[: self.k])


@method(
    "selection",
    Stage.GLOBAL,
    applies=several_columns,
    parameters={"k": Integer(1, 200, 8, log=True), "judge": _JUDGE},
    width=lambda parameters, given, classes: min(given, parameters["k"]),
)
def best_k(k: int, judge: str) -> Estimator:
    """Keep only the k columns that tell most about the class."""
    return BestColumns(k, judge)


def relevance_weights(X: Matrix, scores: Floats, strength: float) -> Floats:
    """Weights that give each column a spread of its score ** `strength`, and keep the total variance."""
    variance = moments(X)[1]
    # The floor stops a rare level's column from being blown up to the spread of the others.
    weights = (scores / scores.max(initial=1e-12) + 1e-3) ** strength / np.sqrt(np.maximum(variance, 0.1))
    return np.asarray(weights * np.sqrt((variance.sum() + 1e-12) / (variance @ weights**2 + 1e-12)))


class RelevanceWeights(MatrixTransformer):
    """Stretches each column by its importance."""

    def __init__(self, strength: float = 0.5, judge: str = "trees") -> None:
        self.strength = strength
        self.judge = judge

    def _learn(self, X: Matrix, y: Any) -> None:
        self.weights_ = relevance_weights(X, importance(X, y, self.judge), self.strength)
        self.owners_ = np.arange(X.shape[1])

    def _apply(self, X: Matrix) -> Matrix:
        return X.multiply(self.weights_).tocsr() if sparse.issparse(X) else X * self.weights_

    def _names(self, names: list[str]) -> list[str]:
        return [f"{name} × {weight:.3g}" for name, weight in zip(names, self.weights_, strict=True)]


@method(
    "selection",
    Stage.GLOBAL,
    applies=several_columns,
    monotone=True,
    parameters={"strength": Real(0.15, 1.5, 0.5, log=True), "judge": _JUDGE},
)
def relevance_weighting(strength: float, judge: str) -> Estimator:
    """Let each column count in proportion to what it tells about the class."""
    return RelevanceWeights(strength, judge)
