"""Ridge regression with each row's leave-one-out prediction. A factorisation serves one penalty most
quickly, and an eigendecomposition serves many."""

import numpy as np
from scipy import linalg

from ipt_engine.numerics.arrays import Floats
from ipt_engine.numerics.matrices import inverse_root

_PENALTIES = (1000, 300, 100, 30, 10, 3, 1)
# Only with three rows a term, where a signal can hide in tiny differences between columns.
_SLIGHT_PENALTIES = (0.1, 1e-2, 1e-4, 1e-6)


def tuned_ridge(X: Floats, Y: Floats) -> tuple[Floats, Floats]:
    """The coefficients on centred `X`, and each row's leave-one-out prediction less the others' mean."""
    rows, prior = len(X), Y.mean(axis=0)
    wide = X.shape[1] > rows
    variances, axes = linalg.eigh(X @ X.T if wide else X.T @ X, driver="evd", check_finite=False)
    real = variances > 1e-12 * max(variances[-1], 1)
    variances, axes, Y = variances[real], axes[:, real], Y - prior
    left = axes if wide else X @ (axes / np.sqrt(variances))
    right = X.T @ (axes / np.sqrt(variances)) if wide else axes
    along, leverages = left.T @ Y, left**2

    def held_out(penalty: float) -> Floats:
        kept = variances / (variances + penalty)
        slack = np.maximum(1 - leverages @ kept - 1 / rows, 1e-12)
        return np.asarray(Y - (Y - left @ (kept[:, None] * along)) / slack[:, None])

    def error(penalty: float) -> float:
        # A slight penalty is a risk, so it must do clearly better.
        handicap = 1.01 if penalty < 1 else 1
        return float(np.mean((np.clip(held_out(penalty), -prior, 1 - prior) - Y) ** 2)) * handicap

    best = min(_PENALTIES + _SLIGHT_PENALTIES * (3 * X.shape[1] < rows), key=error)
    coefficients = right @ ((np.sqrt(variances) / (variances + best))[:, None] * along)
    # Leaving a row out moves the mean away from its label. Where little else varies, a tree would read that.
    return coefficients, np.clip(held_out(best) + Y / max(rows - 1, 1), -2, 2)


def ridge(X: Floats, Y: Floats, penalty: float) -> tuple[Floats, Floats]:
    """Ridge regression of centred `Y` on centred `X`: coefficients and leave-one-out predictions."""
    wide = X.shape[1] > len(X)
    gram = X @ X.T if wide else X.T @ X
    # The second term keeps the factorisation possible when rounding swamps the penalty.
    penalty += 10 * float(np.finfo(X.dtype).eps * np.trace(gram))
    gram[np.diag_indices_from(gram)] += penalty
    root = inverse_root(gram)
    Y = Y.astype(X.dtype)
    if wide:
        dual = root.T @ (root @ Y)
        coefficients, residuals = X.T @ dual, penalty * dual
        slack = penalty * np.einsum("ij,ij->j", root, root)
    else:
        whitened = X @ root.T
        coefficients = root.T @ (whitened.T @ Y)
        residuals = Y - X @ coefficients
        slack = 1 - np.einsum("ij,ij->i", whitened, whitened)
    # The mean that centring removed has a leverage of its own.
    return coefficients, Y - residuals / np.maximum(slack - 1 / len(X), 1e-4)[:, None]
