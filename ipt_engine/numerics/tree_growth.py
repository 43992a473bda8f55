"""Growing one of many trees, where scikit-learn's checks would take longer than the tree itself."""

from typing import Any

import numpy as np

from ipt_engine.numerics.arrays import Floats, Integers, Matrix

# Above both of these, summing a column for each class costs more than a classifier's check of its labels.
_FEW_CLASSES, _FEW_CELLS = 4, 5000


def grow_tree(X: Matrix, Y: Floats, rows: Integers, **settings: Any) -> Any:
    """The nodes of a Gini tree on some `rows` of single-precision `X`. `Y` indicates the classes."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    if Y.shape[1] <= _FEW_CLASSES or len(rows) * Y.shape[1] <= _FEW_CELLS:
        # The squared error of class indicators is the Gini impurity.
        return DecisionTreeRegressor(**settings).fit(X[rows], Y[rows], check_input=False).tree_
    # The other rows join with no weight, so that the tree knows all the classes.
    weights = np.bincount(rows, minlength=len(Y)).astype(float)
    return DecisionTreeClassifier(**settings).fit(X, Y.argmax(axis=1), weights, check_input=False).tree_


def without_values(nodes: Any) -> Any:
    """A copy that still finds each row's leaf. A tree holds a number for every node and class."""
    kind, (columns, *_), state = nodes.__reduce__()
    bare = kind(columns, np.ones(1, dtype=np.intp), 1)
    bare.__setstate__({**state, "values": np.zeros((nodes.node_count, 1, 1))})
    return bare


def shares_in_leaves(nodes: Any, X: Matrix) -> Floats:
    """For each row, the class shares in its leaf."""
    return np.asarray(nodes.value.reshape(nodes.node_count, -1)[nodes.apply(X)])
