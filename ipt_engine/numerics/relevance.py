"""Which columns tell the classes apart, and which only repeat another."""

import numpy as np
from scipy.special import chdtrc

from ipt_engine.numerics.arrays import Floats, Integers, Matrix
from ipt_engine.numerics.matrices import moments


def relevance(X: Matrix, Y: Floats) -> Floats:
    """The share of each column's variance that the target's matrix `Y` accounts for."""
    mean, variance = moments(X)
    moved = np.asarray(X.T @ Y) - np.outer(mean, Y.sum(axis=0))
    between = moved**2 @ (1 / np.maximum((Y * Y).sum(axis=0), 1)) / len(Y)
    return np.asarray(between / (variance + 1e-12) * (variance > 1e-12))


def most_relevant(X: Matrix, Y: Floats, most: int) -> Integers:
    """The positions of all columns, or of the `most` that differ most between the classes."""
    if X.shape[1] <= most:
        return np.arange(X.shape[1])
    return np.sort(np.argsort(-relevance(X, Y), kind="stable")[:most])


def clearly_relevant(X: Matrix, Y: Floats, most: int) -> Integers:
    """The positions of all columns or, of more than `most`, the best of those that chance does not explain.

    Among thousands, many look relevant by luck, and a score built on those would repeat the training labels.
    """
    if X.shape[1] <= most:
        return np.arange(X.shape[1])
    shares = relevance(X, Y)
    order = np.argsort(-shares, kind="stable")[:most]
    chances = chdtrc(max(Y.shape[1] - 1, 1), len(Y) * shares[order])
    # Benjamini and Hochberg's rule, for one false discovery in ten.
    passed = np.flatnonzero(chances <= 0.1 * np.arange(1, most + 1) / X.shape[1])
    return np.sort(order[: passed.max(initial=0) + 1])


def uncorrelated(X: Floats, threshold: float, most: int) -> Integers:
    """Positions of up to `most` columns, left to right, none correlated above `threshold` with another."""
    centred = X - X.mean(axis=0)
    norms = np.linalg.norm(centred, axis=0)
    unit = np.asfortranarray(centred / np.maximum(norms, 1e-12), dtype=np.float32)
    alike = np.abs(unit.T @ unit) > threshold
    free, kept = norms > 1e-12, list[int]()
    for position in range(X.shape[1]):
        if free[position] and len(kept) < most:
            kept.append(position)
            free &= ~alike[position]
    return np.array(kept or [0])
