"""The optimum that scikit-learn's Ridge finds, without making sparse columns dense or dense ones sparse."""

from functools import partial

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from ipt_engine.models.logistic_solver import Solver, parted
from ipt_engine.numerics.arrays import Estimator, Floats, Matrix


def ridge_solver(estimator: Estimator) -> Solver | None:
    """None unless the estimator is a plain Ridge."""
    is_plain = type(estimator).__name__ == "Ridge" and estimator.fit_intercept and not estimator.positive
    if not is_plain or np.ndim(estimator.alpha) or estimator.alpha < 1e-4:
        return None
    return partial(ridge_predictions, alpha=estimator.alpha)


def ridge_predictions(train: list[Matrix], y: Floats, test: list[Matrix], alpha: float) -> Floats:
    """Fit on the blocks of `train` side by side, and predict for those of `test`."""
    (solid, thin), (new_solid, new_thin) = parted(train), parted(test)
    if solid.shape[1] > len(y) and not thin.shape[1]:
        mean = solid.mean(axis=0)
        centred = solid - mean
        dual = linalg.solve(centred @ centred.T + alpha * np.eye(len(y)), y - y.mean(), assume_a="sym")
        return np.asarray(y.mean() + (new_solid - mean) @ (centred.T @ dual))
    solid, new_solid = (np.column_stack([np.ones(len(each)), each]) for each in (solid, new_solid))
    gram = solid.T @ solid
    gram[np.diag_indices_from(gram)] = gram.diagonal() * (1 + 1e-12) + alpha * (np.arange(len(gram)) > 0)
    factor, left = linalg.cho_factor(gram, check_finite=False), y - y.mean()
    solve = partial(linalg.cho_solve, factor, check_finite=False)
    predictions = np.full(len(new_solid), y.mean())
    if width := thin.shape[1]:
        # The dense columns are solved exactly, and the sparse ones by conjugate gradients on what is left.
        turned = thin.T.tocsr()
        across, scale = turned @ solid, np.ravel(turned.multiply(turned).sum(axis=1)) + alpha
        system = LinearOperator(
            (width, width),
            lambda v: turned @ (thin @ v) + alpha * v - across @ solve(v @ across),
            dtype=float,
        )
        scaling = LinearOperator((width, width), lambda v: v / scale, dtype=float)
        weights = cg(system, turned @ left - across @ solve(left @ solid), rtol=1e-4, maxiter=200, M=scaling)[
            0
        ]
        left, predictions = left - thin @ weights, predictions + new_thin @ weights
    return np.asarray(predictions + new_solid @ solve(left @ solid))
