"""A decision tree that is grown in full and then pruned as far as cross-validation allows."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ipt_engine.numerics.arrays import Estimator, Floats, Integers, Matrix


def errors_when_pruned(tree: Estimator, X: Matrix, y: Any, alphas: Floats) -> Floats:
    """How many of these rows a grown tree gets wrong at each `ccp_alpha`, without growing it again."""
    nodes = tree.tree_
    reached = tree.decision_path(X).T
    hits = reached @ (y[:, None] == tree.classes_).astype(float)
    as_leaf = reached @ np.ones(len(y)) - hits[np.arange(len(hits)), nodes.value[:, 0].argmax(axis=1)]
    risk = nodes.impurity * nodes.weighted_n_node_samples / nodes.weighted_n_node_samples[0]
    cost, errors = risk[:, None] + alphas, np.repeat(as_leaf[:, None], len(alphas), axis=1)
    left, right = nodes.children_left, nodes.children_right
    # A node is numbered before its children, so going backwards settles them first.
    for node in np.flatnonzero(left >= 0)[::-1]:
        below = cost[left[node]] + cost[right[node]]
        splits = below < cost[node]
        cost[node, splits] = below[splits]
        errors[node, splits] = (errors[left[node]] + errors[right[node]])[splits]
    return np.asarray(errors[0])


class PrunedTree(ClassifierMixin, BaseEstimator):
    """Cost-complexity pruning to the smallest tree that has the fewest errors in `cv` folds.

    After fitting, `ccp_alpha_` is the chosen level and `estimator_` the pruned `DecisionTreeClassifier`.

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> PrunedTree(random_state=0).fit(X, y).predict(X[[0, -1]])
    array([0, 2])
    """

    def __init__(
        self, criterion: str = "entropy", min_samples_leaf: int = 1, cv: int = 5, random_state: Any = None
    ) -> None:
        self.criterion = criterion
        self.min_samples_leaf = min_samples_leaf
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Matrix, y: Any) -> Self:
        if self.cv < 2:
            raise ValueError(f"cv must be a number of folds from 2 up, not {self.cv!r}.")
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float32)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        random = check_random_state(self.random_state)
        tree = DecisionTreeClassifier(
            criterion=self.criterion,
            min_samples_leaf=self.min_samples_leaf,
            random_state=random.randint(2**31 - 1),
        )
        self.ccp_alpha_ = self._best_level(tree, X, codes, random)
        self.estimator_ = tree.set_params(ccp_alpha=self.ccp_alpha_).fit(X, y)
        return self

    def _best_level(self, tree: Estimator, X: Matrix, y: Integers, random: Any) -> float:
        path = np.unique(np.maximum(tree.cost_complexity_pruning_path(X, y).ccp_alphas, 0))
        if len(path) == 1:
            return 0.0
        # Each tree of the path stands for a range of levels; Breiman takes its geometric middle.
        levels = np.append(np.sqrt(path[:-1] * path[1:]), 2 * path[-1])
        levels = levels[np.unique(np.linspace(0, len(levels) - 1, 200).round().astype(int))]
        # Dealing the rows out class by class stratifies them, even where a class has one row.
        folds = np.argsort(np.lexsort((random.random_sample(len(y)), y))) % self.cv
        errors = np.zeros(len(levels))
        for fold in np.unique(folds):
            held = folds == fold
            errors += errors_when_pruned(clone(tree).fit(X[~held], y[~held]), X[held], y[held], levels)
        return float(levels[errors == errors.min()][-1])

    def predict_proba(self, X: Matrix) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=False)
        return np.asarray(self.estimator_.predict_proba(X))

    def predict(self, X: Matrix) -> Any:
        chosen = self.predict_proba(X).argmax(axis=1)
        return self.classes_[chosen]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
