"""How well rows are predicted by their neighbours, as a smooth function of a weight for each block.

A squared distance is a sum over blocks of features. So once each block's part of it is known for some pairs
of rows, one product judges any weights. This is neighbourhood components analysis with a diagonal metric.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from sklearn.utils.extmath import row_norms

from ipt_engine.fitness.blocks import Block
from ipt_engine.numerics.arrays import Floats, Integers, Matrix
from ipt_engine.numerics.matrices import dense

# A wider block is kept as the distances between its rows, in place of its features.
WIDEST = 32
# The rows that stand by to become a neighbour, and how fast one's say falls with each standard deviation of
# their distances. From 20 to 100 rows and from 1 to 2.2 did alike on the training tables.
_CANDIDATES, _SHARPNESS = 40, 1.6
# Single precision cannot tell near rows apart beside a value further out than this.
_FURTHEST = 100
# Candidates were picked under the old weights, so a logarithm moves only so far before they are picked anew.
_STRIDE, _EVALUATIONS = 2.5, 8
# The log evidence that it costs to move a weight's logarithm by one from the first guess.
_PRIOR = 1.2


class Pairs:
    """One split's training rows, whose targets are `known`, and those of its test rows that are `asked`."""

    def __init__(self, blocks: Sequence[Block], asked: Integers, known: Floats, truth: Floats) -> None:
        self.known, self.truth = known.astype(np.float32), truth[asked].astype(np.float32)
        widths = np.array([block.train.shape[1] for block in blocks])
        self._wide = {at: _distances(block, asked) for at, block in enumerate(blocks) if widths[at] > WIDEST}
        narrow = [place for place in range(len(blocks)) if place not in self._wide]
        self._owners = np.repeat(np.array(narrow, dtype=int), widths[narrow])
        self._train = _side_by_side(len(known), [dense(blocks[place].train) for place in narrow])
        self._test = _side_by_side(len(asked), [dense(blocks[place].test)[asked] for place in narrow])

    def nearest(self, weights: Floats, count: int) -> tuple[Floats, Floats]:
        """For each asked row's `count` nearest rows, each block's squared distance, and their targets."""
        scaled = self._train * weights[self._owners]
        distances = self._test @ (-2 * scaled.T)
        distances += np.einsum("ij,ij->i", scaled, self._train)
        for place, wide in self._wide.items():
            distances += weights[place] * wide
        near = np.argpartition(distances, count - 1, axis=1)[:, :count]
        squares = self._train[near]
        squares -= self._test[:, None]
        squares *= squares
        owned = (self._owners[:, None] == np.arange(len(weights))).astype(np.float32)
        parts = (squares.reshape(near.size, len(owned)) @ owned).reshape(*near.shape, -1)
        for place, wide in self._wide.items():
            parts[:, :, place] = np.take_along_axis(wide, near, axis=1)
        return parts, self.known[near]


def _side_by_side(rows: int, parts: list[Floats]) -> Floats:
    return np.hstack([np.empty((rows, 0)), *parts]).clip(-_FURTHEST, _FURTHEST).astype(np.float32, order="C")


def _distances(block: Block, asked: Integers) -> Floats:
    form = sparse.csr_matrix if sparse.issparse(block.train) else np.asarray
    train, test = form(block.train, dtype=np.float32), form(block.test, dtype=np.float32)[asked]
    products: Matrix = test @ (-2 * train.T)
    distances = products.toarray() if sparse.issparse(products) else products
    # An asked row's own length is the same to all the others, and so is left out.
    distances += row_norms(train, squared=True)
    return np.asarray(distances)


class NearestRows:
    """The rows that are nearest under `weights`, among which other weights can be judged."""

    def __init__(self, splits: Sequence[Pairs], weights: Floats) -> None:
        count = min(_CANDIDATES, *(len(each.known) // 3 for each in splits))
        parts, targets = zip(*(each.nearest(_relative(weights), count) for each in splits), strict=True)
        self._truth, self._targets = np.concatenate([each.truth for each in splits]), np.concatenate(targets)
        self._parts = np.concatenate(parts)
        self._parts -= self._parts.mean(axis=1, keepdims=True)
        self._parts = self._parts.reshape(-1, len(weights))

    def __len__(self) -> int:
        return len(self._truth)

    def misfit(self, weights: Floats) -> tuple[float, Floats]:
        """The negative log likelihood of the asked rows, and its gradient in the weights' logarithms.

        Each row's distances are standardised, since the model too goes only by their order.
        """
        weights = _relative(weights)
        distances = (self._parts @ weights).reshape(len(self), -1)
        count = distances.shape[1]
        spread = np.sqrt(_dots(distances, distances) / count + 1e-9)
        distances /= spread
        says = np.exp(-_SHARPNESS * distances)
        says /= says.sum(axis=1, keepdims=True)
        missed = (says[:, None] @ self._targets)[:, 0] - self._truth
        pulls = np.einsum("qc,qkc->qk", missed, self._targets)
        pulls = -_SHARPNESS * says * (pulls - _dots(pulls, says))
        pulls = (pulls - distances * (_dots(pulls, distances) / count)) / spread
        error = float(np.sum(missed**2, dtype=float)) / len(self) + 1e-4
        return len(self) / 2 * np.log(error), (pulls.ravel() @ self._parts * weights).astype(float) / error

    def improved(self, weights: Floats, guess: Floats) -> Floats:
        """Weights that fit better, and stay near the `guess` where the rows do not say otherwise."""

        def objective(logs: Floats) -> tuple[float, Floats]:
            (misfit, slope), off = self.misfit(np.exp(logs)), logs - np.log(guess)
            root = np.sqrt(1 + off**2)
            return misfit + _PRIOR * root.sum(), slope + _PRIOR * off / root

        start = np.log(weights)
        bounds, options = start[:, None] + [-_STRIDE, _STRIDE], {"maxfun": _EVALUATIONS}
        found = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return np.asarray(np.exp(found.x))


def _relative(weights: Floats) -> Floats:
    return np.asarray(weights / (weights.max() or 1), dtype=np.float32)


def _dots(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", first, second)[:, None])
