"""Construction from the leaves of small trees."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.methods.parameters import Choice, Integer, Real
from ipt_engine.methods.registry import CLASSES, Stage, method, one_per_class
from ipt_engine.methods.stacked.class_scores import ClassScores
from ipt_engine.numerics.arrays import Estimator, Floats, Integers, Matrix
from ipt_engine.numerics.matrices import MAX_CELLS, dense, indicators, without_twin
from ipt_engine.numerics.relevance import clearly_relevant
from ipt_engine.numerics.tree_growth import grow_tree, shares_in_leaves, without_values

# Most leaves hold one class, so with more classes than this their shares are kept sparse.
_DENSE_CLASSES = 8


class Grove(MatrixTransformer):
    """Randomised trees over the most relevant columns, each grown on its own draw of the rows."""

    trees: int
    cuts: str
    columns: float

    def _start(self, X: Matrix, y: Any) -> tuple[Floats, Floats]:
        Y = indicators(y)
        self.columns_ = clearly_relevant(X, Y, 500)
        self.trees_: list[Any] = []
        self.numbers_: list[Integers] = []
        self.leaves_ = 0
        return self._inputs(X), Y

    def _inputs(self, X: Matrix) -> Floats:
        return np.ascontiguousarray(dense(X[:, self.columns_]), dtype=np.float32)

    def _leaves(self, X: Matrix, value: float) -> Matrix:
        """A column for each leaf of each tree, with `value` in the rows that fall in it."""
        X, count = self._inputs(X), len(self.trees_)
        leaves = np.array(
            [numbers[nodes.apply(X)] for nodes, numbers in zip(self.trees_, self.numbers_, strict=True)]
        )
        starts = np.arange(len(X) + 1) * count
        return sparse.csr_matrix(
            (np.full(leaves.size, value), leaves.T.ravel(), starts), (len(X), self.leaves_)
        )

    def _keep(self, nodes: Any) -> None:
        ends = nodes.children_left < 0
        self.trees_.append(without_values(nodes))
        self.numbers_.append(self.leaves_ + np.cumsum(ends, dtype=np.int32) - 1)
        self.leaves_ += int(ends.sum())

    def _draws(self, rows: int, share: float) -> Iterator[tuple[Integers, dict[str, Any]]]:
        """For each tree, its rows and its settings."""
        random = np.random.RandomState(0)
        size = int(np.ceil(share * min(rows, 50_000)))
        features = max(round(self.columns * len(self.columns_)), int(np.sqrt(len(self.columns_))))
        for _ in range(max(min(self.trees, MAX_CELLS // rows), 1)):
            settings = {"splitter": self.cuts, "max_features": min(features, 60), "random_state": random}
            yield np.sort(random.permutation(rows)[:size]), settings


class TreeLeaves(Grove):
    """A sparse column for each leaf of each tree, non-zero for the rows that fall in it.

    With `boost` above 0 each tree attends to what the earlier ones got wrong.
    """

    def __init__(
        self, trees: int = 40, leaves: int = 32, cuts: str = "best", columns: float = 0.3, boost: float = 0.1
    ) -> None:
        self.trees = trees
        self.leaves = leaves
        self.cuts = cuts
        self.columns = columns
        self.boost = boost

    def _learn(self, X: Matrix, y: Any) -> None:
        from sklearn.tree import DecisionTreeRegressor

        X, Y = self._start(X, y)
        residuals = without_twin(Y)
        for rows, settings in self._draws(len(X), 0.6):
            tree = DecisionTreeRegressor(max_leaf_nodes=self.leaves, min_samples_leaf=2, **settings)
            nodes = tree.fit(X[rows], residuals[rows], check_input=False).tree_
            self._keep(nodes)
            if self.boost:
                residuals = residuals - self.boost * nodes.value[nodes.apply(X), :, 0]

    def _apply(self, X: Matrix) -> Matrix:
        # Every row has length 1, however many trees there are.
        return self._leaves(X, len(self.trees_) ** -0.5)

    def _names(self, names: list[str]) -> list[str]:
        return [f"leaf {number + 1}" for number in range(self.leaves_)]


_GROVE = {
    "trees": Integer(10, 300, 40, log=True),
    "cuts": Choice(("best", "random")),
    "columns": Real(0.1, 1, 0.3, log=True),
}


@method(
    "construction",
    Stage.BESIDE,
    tasks=CLASSES,
    readable=False,
    parameters={
        **_GROVE,
        "leaves": Integer(3, 1000, 32, log=True),
        "boost": Real(0, 0.5, 0.1),
        "weight": Real(0.3, 20, 2, log=True),
    },
    width=lambda parameters, given, classes: parameters["trees"] * parameters["leaves"],
)
def tree_leaves(trees: int, cuts: str, columns: float, leaves: int, boost: float) -> Estimator:
    """Add a column for each leaf of many small trees, which captures thresholds and interactions."""
    return TreeLeaves(trees, leaves, cuts, columns, boost)


class LeafShares(ClassScores, Grove):
    """The class shares in a row's leaves, averaged over the trees: leaves, target-encoded.

    With `held_out`, a training row is encoded only by the trees that were grown without it.
    """

    prefix = "leaf share"

    def __init__(
        self,
        trees: int = 40,
        min_rows: int = 1,
        cuts: str = "best",
        columns: float = 0.3,
        held_out: bool = True,
    ) -> None:
        self.trees = trees
        self.min_rows = min_rows
        self.cuts = cuts
        self.columns = columns
        self.held_out = held_out

    def _learn_scores(self, X: Matrix, y: Any) -> Floats:
        X, Y = self._start(X, y)
        self.prior_ = Y.mean(axis=0)
        totals, votes, shares = np.zeros_like(Y), np.zeros(len(Y)), []
        for rows, settings in self._draws(len(X), 0.7):
            self._keep(nodes := grow_tree(X, Y, rows, min_samples_leaf=self.min_rows, **settings))
            ends = nodes.value[nodes.children_left < 0].reshape(-1, Y.shape[1])
            shares.append(sparse.csr_matrix(ends) if Y.shape[1] > _DENSE_CLASSES else ends)
            voters = np.ones(len(X), dtype=bool)
            voters[rows] = not self.held_out
            totals[voters] += shares_in_leaves(nodes, X[voters])
            votes += voters
        self.shares_ = (
            sparse.vstack(shares, format="csr") if Y.shape[1] > _DENSE_CLASSES else np.vstack(shares)
        )
        return without_twin((totals + 1e-6 * self.prior_) / (votes + 1e-6)[:, None] - self.prior_)

    def _apply(self, X: Matrix) -> Matrix:
        shares = dense(self._leaves(X, 1.0) @ self.shares_) / len(self.trees_)
        return without_twin(shares - self.prior_)


@method(
    "construction",
    Stage.BESIDE,
    tasks=CLASSES,
    readable=False,
    cross_fitted=True,
    parameters={
        **_GROVE,
        "min_rows": Integer(1, 30, 1, log=True),
        "held_out": Choice((True, False)),
        "weight": Real(0.3, 100, 5, log=True),
    },
    width=one_per_class,
)
def leaf_shares(trees: int, cuts: str, columns: float, min_rows: int, held_out: bool) -> Estimator:
    """Add the class shares in each row's leaves of many random trees, one column a class."""
    return LeafShares(trees, min_rows, cuts, columns, held_out)
