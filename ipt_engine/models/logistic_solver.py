"""The optimum that scikit-learn's L2 LogisticRegression finds, reached in far fewer and cheaper steps."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.optimize import fmin_l_bfgs_b
from scipy.special import expit

from ipt_engine.numerics.arrays import Estimator, Floats, Integers, Matrix
from ipt_engine.numerics.matrices import inverse_root, moments

# Up to these widths, Newton's method and whitening each cost less than the iterations that they save.
_NEWTON_WIDTH = 120
_WHITENED_WIDTH = 900
# The fit stops when a step improves the loss, summed over the rows, by less than this.
_TOLERANCE = 0.01


# From blocks of training columns, their target and blocks of test columns to the predictions.
Solver: TypeAlias = Callable[[list[Matrix], Any, list[Matrix]], Floats]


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
    return partial(logistic_probabilities, C=settings["C"]) if is_plain else None


def logistic_probabilities(train: list[Matrix], y: Integers, test: list[Matrix], C: float) -> Floats:
    """Fit on the blocks of `train` side by side and classes 0..k-1, and predict for those of `test`."""
    classes = int(y.max()) + 1
    solid, thin = parted(train)
    mean = solid.mean(axis=0)
    solid = solid - mean
    if classes == 2 and not thin.shape[1] and solid.shape[1] <= _NEWTON_WIDTH:
        weights = _newton(solid, y, C)[:, None]
    else:
        weights = _whitened_lbfgs(solid, thin, y, classes, C)
    solid, thin = parted(test)
    logits = weights[0] + (solid - mean) @ weights[1 : 1 + len(mean)]
    if thin.shape[1]:
        logits += thin @ weights[1 + len(mean) :]
    logits = np.hstack([np.zeros_like(logits), logits]) if classes == 2 else logits
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def parted(blocks: list[Matrix]) -> tuple[Floats, Matrix]:
    """The dense blocks side by side, and the sparse ones."""
    nothing = np.empty((blocks[0].shape[0], 0))
    solid = [block for block in blocks if not sparse.issparse(block)] or [nothing]
    thin = [block for block in blocks if sparse.issparse(block)]
    return (
        solid[0] if len(solid) == 1 else np.concatenate([block.T for block in solid]).T,
        sparse.hstack(thin, format="csr") if thin else nothing,
    )


def _newton(X: Floats, y: Integers, C: float) -> Floats:
    design = np.concatenate([np.ones((1, len(X))), X.T])
    penalty = np.full(len(design), 1 / C)
    penalty[0] = 1e-9
    weights, signs = np.zeros(len(design)), 1.0 - 2 * y
    weights[0] = np.log(y.mean() / (1 - y.mean()))
    logits = np.full(len(y), weights[0])
    loss = np.logaddexp(0, signs * logits).sum()
    for _ in range(50):
        chances = expit(logits)
        gradient = design @ (chances - y) + penalty * weights
        scaled = design * np.sqrt(chances * (1 - chances))
        hessian = scaled @ scaled.T
        hessian.flat[:: len(design) + 1] = hessian.diagonal() * (1 + 1e-10) + penalty
        step = lapack.dposv(hessian, gradient)[1]
        if gradient @ step < 2 * _TOLERANCE:
            return np.asarray(weights - step)
        for _ in range(30):
            tried = weights - step
            logits = tried @ design
            if (tried_loss := np.logaddexp(0, signs * logits).sum() + penalty @ tried**2 / 2) < loss:
                break
            step /= 2
        weights, loss = tried, tried_loss
    return weights


def _whitened_lbfgs(solid: Floats, thin: Matrix, y: Integers, classes: int, C: float) -> Floats:
    """L-BFGS in coordinates in which the loss is nearly round: centred, and whitened or at least scaled."""
    rows, width = solid.shape
    outputs = 1 if classes == 2 else classes
    prior = np.bincount(y) / rows
    # A typical p(1 - p) near the optimum, where most rows are classified with some confidence.
    curvature = 0.3 * (1 - prior @ prior) / classes
    solid = solid.astype(np.float32)
    if 0 < width <= _WHITENED_WIDTH:
        gram = (solid.T @ solid).astype(float) * curvature
        gram.flat[:: width + 1] = gram.diagonal() * (1 + 1e-4) + 1 / C
        whitener = inverse_root(gram).T
    else:
        whitener = sparse.diags((np.einsum("ij,ij->j", solid, solid) * curvature + 1 / C) ** -0.5)
    thin_mean, thin_variance = moments(thin)
    thin_scale = ((thin_variance * rows * curvature + 1 / C) ** -0.5)[:, None]
    thin = thin.astype(np.float32)
    thin_transposed, intercept_scale = thin.T, (rows * curvature) ** -0.5
    start = np.log(prior[1:] / prior[0]) if classes == 2 else np.log(prior)
    truth = (np.arange(classes)[-outputs:, None] == y).astype(np.float32)

    def weights_at(point: Floats) -> Floats:
        point = point.reshape(-1, outputs)
        thin_weights = point[1 + width :] * thin_scale
        intercept = start + point[0] * intercept_scale - thin_mean @ thin_weights
        return np.concatenate([intercept[None], whitener @ point[1 : 1 + width], thin_weights])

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
        own = np.where(y, logits[0], -top) if classes == 2 else logits[y, np.arange(rows)]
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
