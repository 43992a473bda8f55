"""The optimum that scikit-learn's L2 LogisticRegression finds, reached in far fewer and cheaper steps."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.optimize import fmin_l_bfgs_b
from scipy.special import expit

from ipt_engine.models.linear_weights import Solver, parted, weighted_sums
from ipt_engine.numerics.arrays import Estimator, Floats, Integers, Matrix
from ipt_engine.numerics.matrices import inverse_root

# Up to these widths, Newton's method and whitening each cost less than the iterations that they save.
_NEWTON_WIDTH = 120
_WHITENED_WIDTH = 900
# The fit stops when a step improves the loss, summed over the rows, by less than this.
_TOLERANCE = 0.01
# After a step that promised less than this, the Hessian has hardly changed.
_SAME_HESSIAN = 3.0


def logistic_solver(estimator: Estimator) -> Solver | None:
    """None unless the estimator is a logistic regression with a plain L2 penalty."""
    settings = estimator.get_params()
    is_plain = (
        type(estimator).__name__ == "LogisticRegression"
        and settings.get("penalty", "l2") in ("l2", "deprecated")
        and not settings["l1_ratio"]
        and settings["class_weight"] is None
        and settings["fit_intercept"]
        and settings["solver"] != "liblinear"
        and settings["C"] <= 1e4
    )
    return partial(logistic_weights, C=settings["C"]) if is_plain else None


def logistic_probabilities(train: list[Matrix], y: Integers, test: list[Matrix], C: float) -> Floats:
    """Fit on the blocks of `train` side by side and classes 0..k-1, and predict for those of `test`."""
    return probabilities(weighted_sums(test, logistic_weights(train, y, None, C)))


def probabilities(logits: Floats) -> Floats:
    """Two classes have a single column of logits."""
    if logits.shape[1] == 1:
        return np.asarray(expit(np.hstack([-logits, logits])))
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def logistic_weights(train: list[Matrix], y: Integers, guess: Floats | None, C: float) -> Floats:
    prior = np.bincount(y) / len(y)
    solid, thin = parted(train, _NEWTON_WIDTH if len(prior) == 2 else 0)
    start = np.zeros((1 + solid.shape[1] + thin.shape[1], 1 if len(prior) == 2 else len(prior)))
    start[0] = np.log(prior[1] / prior[0]) if len(prior) == 2 else np.log(prior)
    # A typical p(1 - p) near the optimum, where most rows are classified with some confidence.
    curvature = np.full(len(y), 0.3 * (1 - prior @ prior) / len(prior))
    if guess is not None:
        chances = probabilities(weighted_sums([solid, thin], guess))
        if np.log(chances[np.arange(len(y)), y] + 1e-300).mean() > prior @ np.log(prior):
            doubt = (1 - np.einsum("ij,ij->i", chances, chances)) / max(len(prior) - 1, 2)
            start, curvature = guess.copy(), doubt + curvature / 100
    mean = curvature @ solid / curvature.sum()
    start[0] += mean @ start[1 : 1 + len(mean)]
    if len(prior) == 2 and not thin.shape[1] and solid.shape[1] <= _NEWTON_WIDTH:
        weights = _newton(solid - mean, y, start[:, 0], C)[:, None]
    else:
        weights = _whitened_lbfgs(solid - mean, thin, y, start, curvature, C)
    weights[0] -= mean @ weights[1 : 1 + len(mean)]
    return weights


def _newton(X: Floats, y: Integers, weights: Floats, C: float) -> Floats:
    design = np.concatenate([np.ones((1, len(X))), X.T])
    penalty = np.full(len(design), 1 / C)
    penalty[0] = 1e-9
    logits, signs = weights @ design, 1.0 - 2 * y
    loss = _log_loss(signs * logits) + penalty @ weights**2 / 2
    promised = np.inf
    for _ in range(50):
        chances = expit(logits)
        gradient = design @ (chances - y) + penalty * weights
        if promised > _SAME_HESSIAN:
            scaled = design * np.sqrt(chances * (1 - chances))
            hessian = scaled @ scaled.T
            hessian.flat[:: len(design) + 1] = hessian.diagonal() * (1 + 1e-10) + penalty
        step = lapack.dposv(hessian, gradient)[1]
        if (promised := gradient @ step / 2) < _TOLERANCE:
            return np.asarray(weights - step)
        for _ in range(30):
            tried = weights - step
            logits = tried @ design
            if (tried_loss := _log_loss(signs * logits) + penalty @ tried**2 / 2) < loss:
                break
            step /= 2
        weights, loss = tried, tried_loss
    return weights


def _log_loss(margins: Floats) -> float:
    # The same as logaddexp(0, margins), in a fifth of its time.
    return float((np.maximum(margins, 0) + np.log(1 + np.exp(-np.abs(margins)))).sum())


def _whitened_lbfgs(
    solid: Floats, thin: Matrix, y: Integers, start: Floats, curvature: Floats, C: float
) -> Floats:
    """L-BFGS in coordinates in which the loss is nearly round: centred, and whitened or at least scaled."""
    (rows, width), outputs = solid.shape, start.shape[1]
    classes, mass = max(outputs, 2), curvature.sum()
    solid = solid.astype(np.float32)
    scaled = solid * np.sqrt(curvature, dtype=np.float32)[:, None]
    if 0 < width <= _WHITENED_WIDTH:
        gram = (scaled.T @ scaled).astype(float)
        gram.flat[:: width + 1] = gram.diagonal() * (1 + 1e-4) + 1 / C
        whitener = inverse_root(gram).T
    else:
        whitener = sparse.diags((np.einsum("ij,ij->j", scaled, scaled) + 1 / C) ** -0.5)
    del scaled
    thin = thin.astype(np.float32)
    thin_transposed, intercept_scale = thin.T, mass**-0.5
    thin_mean = thin_transposed @ curvature / mass
    squares = thin_transposed.power(2) @ curvature if thin.shape[1] else thin_mean
    thin_scale = ((np.maximum(squares - mass * thin_mean**2, 0) + 1 / C) ** -0.5)[:, None]
    truth = (np.arange(classes)[-outputs:, None] == y).astype(np.float32)
    own_cells = y * rows + np.arange(rows)

    def weights_at(point: Floats) -> Floats:
        point = point.reshape(-1, outputs)
        thin_weights = point[1 + width :] * thin_scale
        intercept = point[0] * intercept_scale - thin_mean @ thin_weights
        change = np.concatenate([intercept[None], whitener @ point[1 : 1 + width], thin_weights])
        return np.asarray(start + change)

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        weights = weights_at(point)
        single = weights.astype(np.float32)
        logits = single[1 : 1 + width].T @ solid.T + single[0][:, None]
        if thin.shape[1]:
            logits += (thin @ single[1 + width :]).T
        top = np.maximum(logits[0], 0) if classes == 2 else logits.max(axis=0)
        logits -= top
        odds = np.exp(np.maximum(logits, -40))
        total = odds[0] + np.exp(-np.minimum(top, 40)) if classes == 2 else odds.sum(axis=0)
        own = np.where(y, logits[0], -top) if classes == 2 else logits.take(own_cells)
        errors = odds / total - truth
        sums = errors.sum(axis=1)
        gradient = [
            sums[None] * intercept_scale,
            whitener.T @ ((errors @ solid).T + weights[1 : 1 + width] / C),
        ]
        if thin.shape[1]:
            pull = thin_transposed @ errors.T - thin_mean[:, None] * sums
            gradient.append((pull + weights[1 + width :] / C) * thin_scale)
        loss = (np.log(total) - own).sum(dtype=float) + np.vdot(weights[1:], weights[1:]) / (2 * C)
        return float(loss) / rows, np.concatenate(gradient).ravel() / rows

    origin = np.zeros((1 + width + thin.shape[1]) * outputs)
    # With more columns than rows the loss is small and nearly flat long before the predictions settle.
    factr = _TOLERANCE / (100 if width > rows else 1) / min(rows, 1000) / np.finfo(float).eps
    return weights_at(fmin_l_bfgs_b(loss_and_gradient, origin, m=6, factr=factr, pgtol=0, maxiter=150)[0])
