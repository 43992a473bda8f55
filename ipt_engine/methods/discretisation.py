"""Discretisation: replacing a number by the number of its bin."""

from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import logit
from sklearn.base import clone, is_classifier

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.methods.curves import Curve, Curves
from ipt_engine.methods.parameters import Choice, Integer
from ipt_engine.methods.registry import Stage, method
from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.numerics.sampling import some_rows
from ipt_engine.tables.facts import many_values
from ipt_engine.tables.kinds import NUMBERS
from ipt_engine.tables.target import is_quantity, target_matrix

_BINS: dict[str, Any] = {
    "kinds": NUMBERS,
    "applies": many_values,
    "parameters": {"bins": Integer(2, 32, 5, log=True)},
}


# KBinsDiscretizer puts a value on an edge in the upper bin, and drops an edge that ties put at the minimum.
# Even mirrored, it changes up to 4% (width) and 11% (frequency) of a table's predictions.
def equally_wide(x: Floats, bins: int) -> Curve:
    return np.unique(x.min() + np.arange(1, bins) / bins * np.ptp(x)).searchsorted


def equally_full(x: Floats, bins: int) -> Curve:
    return np.unique(np.quantile(x, np.arange(1, bins) / bins)).searchsorted


@method("discretisation", Stage.COLUMN, **_BINS)
def equal_width(bins: int) -> Estimator:
    """Cut the range into bins of equal width."""
    return Curves(equally_wide, {"bins": bins})


@method("discretisation", Stage.COLUMN, **_BINS)
def equal_frequency(bins: int) -> Estimator:
    """Cut into bins that hold equally many rows."""
    return Curves(equally_full, {"bins": bins})


class TreeBins(MatrixTransformer):
    """Each column is cut where `tree` splits it."""

    def __init__(self, tree: Estimator) -> None:
        self.tree = tree

    def _learn(self, X: Matrix, y: Any) -> None:
        rows, self.edges_ = some_rows(len(X), 20_000), []
        y = np.asarray(y)[rows]
        y = y if is_classifier(self.tree) else ((y - y.mean()) / (y.std() or 1)).clip(-4, 4)
        for x in X[rows].T:
            # The tree sees ranks, because its single precision would merge huge values.
            values, ranks = np.unique(x, return_inverse=True)
            nodes = clone(self.tree).fit(ranks[:, None], y).tree_
            below = nodes.threshold[nodes.feature >= 0].astype(int)
            self.edges_.append(np.unique((values[below] + values[below + 1]) / 2))

    def _apply(self, X: Matrix) -> Matrix:
        return np.array(list(map(np.searchsorted, self.edges_, X.T, strict=True)), float).T


@method("discretisation", Stage.COLUMN, **_BINS)
def supervised_bins(bins: int, quantity: bool = False) -> Estimator:
    """Cut where the target changes."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    tree = DecisionTreeRegressor() if quantity else DecisionTreeClassifier(criterion="entropy")
    return TreeBins(tree.set_params(max_leaf_nodes=bins, min_samples_leaf=0.02, random_state=0))


class MonotoneBins(MatrixTransformer):
    """At most `bins` bins along which the target only rises or only falls. Of many classes it is the last.

    A bin's value is its number or, `by_evidence`, its weight of evidence; for a quantity, its mean's distance
    from the overall mean in standard deviations.
    """

    def __init__(self, bins: int = 6, by_evidence: bool = True) -> None:
        self.bins = bins
        self.by_evidence = by_evidence

    def _learn(self, X: Matrix, y: Any) -> None:
        outcome, link = target_matrix(y)[:, -1], np.asarray if is_quantity(y) else logit
        self.edges_, self.values_ = [], []
        for column in X.T:
            edges, sums, counts = self._merged(column, outcome)
            # One more row of the usual kind keeps a pure bin's odds finite.
            means = np.append((sums + outcome.mean()) / (counts + 1), outcome.mean())
            weights = link(means if is_quantity(y) else means.clip(1e-6, 1 - 1e-6))
            self.edges_.append(edges)
            self.values_.append(weights[:-1] - weights[-1] if self.by_evidence else np.arange(len(sums)))

    def _merged(self, column: Floats, outcome: Floats) -> tuple[Floats, Floats, Floats]:
        """From twenty bins of equal size, neighbours merge until they are in order and few enough."""
        edges = np.unique(np.quantile(column, np.arange(1, 20) / 20, method="lower"))
        edges = edges[edges < column.max()]
        places = np.searchsorted(edges, column)
        sums, counts = np.bincount(places, outcome), np.bincount(places).astype(float)
        fits = [
            isotonic_regression(sums / counts, weights=counts, increasing=rises) for rises in (True, False)
        ]
        starts = max(fits, key=lambda fit: counts @ fit.x**2).blocks[:-1]
        while True:
            total, rows = np.add.reduceat(sums, starts), np.add.reduceat(counts, starts)
            if len(starts) <= self.bins:
                return edges[starts[1:] - 1], total, rows
            starts = np.delete(
                starts, 1 + np.argmin(np.diff(total / rows) ** 2 / (1 / rows[1:] + 1 / rows[:-1]))
            )

    def _apply(self, X: Matrix) -> Matrix:
        places = map(np.searchsorted, self.edges_, X.T, strict=True)
        return np.array([values[bins] for values, bins in zip(self.values_, places, strict=True)], float).T


@method(
    "discretisation",
    Stage.COLUMN,
    kinds=NUMBERS,
    applies=lambda facts: many_values(facts) and facts.outputs <= 2,
    scaled=True,
    monotone=True,
    parameters={"bins": Integer(2, 20, 6, log=True), "value": Choice(("evidence", "number"))},
)
def monotone_bins(bins: int, value: str) -> Estimator:
    """Cut into bins along which the target only rises or falls, each given its weight of evidence."""
    return MonotoneBins(bins, by_evidence=value == "evidence")
