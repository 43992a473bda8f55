"""The optimum that scikit-learn's Ridge finds, without making wide sparse blocks dense."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from ipt_engine.models.linear_weights import Solver, parted
from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.numerics.matrices import inverse_root

# Up to this width, making sparse columns dense costs less than iterating over them.
_DIRECT_WIDTH = 130


def ridge_solver(estimator: Estimator) -> Solver | None:
    """None unless the estimator is a plain Ridge."""
    is_plain = type(estimator).__name__ == "Ridge" and estimator.fit_intercept and not estimator.positive
    if not is_plain or np.ndim(estimator.alpha) or estimator.alpha < 1e-4:
        return None
    return partial(ridge_weights, alpha=estimator.alpha)


def ridge_weights(train: list[Matrix], y: Floats, guess: Floats | None, alpha: float) -> Floats:
    solid, thin = parted(train, _DIRECT_WIDTH)
    left, width = y - y.mean(), thin.shape[1]
    if solid.shape[1] > len(y) and not width:
        mean = solid.mean(axis=0)
        centred = solid - mean
        weights = linalg.solve(centred @ centred.T + alpha * np.eye(len(y)), left, assume_a="sym") @ centred
        return np.append(y.mean() - mean @ weights, weights)[:, None]
    design = np.concatenate([np.ones((1, len(y))), solid.T])
    gram = design @ design.T
    gram.flat[:: len(gram) + 1] = gram.diagonal() * (1 + 1e-12) + alpha * (np.arange(len(gram)) > 0)
    root = inverse_root(gram)
    explained = root @ (design @ left)
    sparse_weights: Floats = np.empty(0)
    if width:
        # The dense columns are solved exactly, and the sparse ones by conjugate gradients on what is left.
        unexplained = _unexplained_gram(thin, design, root)
        sparse_weights = _conjugate_gradients(
            lambda v: unexplained(v) + alpha * v,
            (left - explained @ root @ design) @ thin,
            np.bincount(thin.indices, thin.data**2, width) + alpha,
            np.zeros(width) if guess is None else guess[-width:, 0],
        )
        explained -= root @ (design @ (thin @ sparse_weights))
    weights = np.append(explained @ root, sparse_weights)
    weights[0] += y.mean()
    return weights[:, None]


def _unexplained_gram(thin: Matrix, design: Floats, root: Floats) -> Callable[[Floats], Floats]:
    """Multiplies by the Gram matrix of what the dense columns leave of the sparse ones."""
    turned = thin.T
    if thin.shape[1] > thin.shape[0]:
        # With more terms than rows, as from text, it is quicker to go through the rows.
        return lambda v: turned @ ((sums := thin @ v) - root @ (design @ sums) @ root @ design)
    across = turned @ design.T
    return lambda v: turned @ (thin @ v) - across @ (root @ (v @ across) @ root)


def _conjugate_gradients(
    times: Callable[[Floats], Floats], right: Floats, diagonal: Floats, start: Floats
) -> Floats:
    shape = (len(right), len(right))
    system = LinearOperator(shape, times, dtype=float)
    scaling = LinearOperator(shape, lambda v: v / diagonal, dtype=float)
    return np.asarray(cg(system, right, start, rtol=1e-4, maxiter=200, M=scaling)[0])
