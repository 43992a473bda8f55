"""Scores row by row, so that two candidates can be compared in pairs and the noise be known."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.stats import rankdata

from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.tables.target import Task

# A row whose class wins by this much probability counts as about three quarters right.
_SOFT_MARGIN = 0.1


def accuracy(y: Integers, chosen: Integers, support: Floats) -> Floats:
    return np.asarray(chosen == y, dtype=float)


def class_weights(y: Integers) -> Floats:
    counts = np.bincount(y)
    return np.asarray(len(y) / (np.count_nonzero(counts) * counts[y]))


def balanced_accuracy(y: Integers, chosen: Integers, support: Floats) -> Floats:
    return accuracy(y, chosen, support) * class_weights(y)


def roc_auc(y: Integers, chosen: Integers, support: Floats) -> Floats:
    """DeLong's placements, shifted so that their mean is the one-against-the-rest macro AUC.

    Rows of a single class have no AUC, and so no terms.
    """
    present = np.flatnonzero(np.bincount(y))
    if len(present) < 2:
        return np.empty(0)
    judged = present[1:] if len(present) == 2 else present
    total = np.zeros(len(y))
    for code in judged:
        inside = y == code
        own, others = support[inside, code], support[~inside, code]
        above, below = _share_below(own, others), 1 - _share_below(others, own)
        area = above.mean()
        total += area
        total[inside] += (above - area) * len(y) / len(own)
        total[~inside] += (below - area) * len(y) / len(others)
    return total / len(judged)


def _share_below(values: Floats, reference: Floats) -> Floats:
    ordered = np.sort(reference)
    return np.asarray(
        (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / (2 * len(ordered))
    )


def neg_log_loss(y: Integers, chosen: Integers, support: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(support[np.arange(len(y)), y], np.finfo(float).eps)))


def soft_accuracy(y: Integers, support: Floats) -> Floats:
    """Accuracy in which a narrow win or loss counts in part, which makes it less noisy."""
    rows, rivals = np.arange(len(y)), support.copy()
    rivals[rows, y] = 0
    return np.asarray(0.5 + 0.5 * np.tanh((support[rows, y] - rivals.max(axis=1)) / (2 * _SOFT_MARGIN)))


def brier_skill(y: Integers, support: Floats) -> Floats:
    """One less half the Brier score: 1 for a sure hit and 0 for a sure miss."""
    return np.asarray(0.5 + support[np.arange(len(y)), y] - np.einsum("ij,ij->i", support, support) / 2)


def association(y: Any, support: Floats) -> Floats:
    """Terms whose mean is zero if the predictions have nothing to do with the labels."""
    centred = support - support.mean(axis=0)
    if y.dtype.kind == "f":
        return np.asarray(np.sign(support[:, 0] - np.median(support)) * (rankdata(y) / (len(y) + 1) - 0.5))
    return np.asarray(
        centred[np.arange(len(y)), y] - centred @ np.bincount(y, minlength=support.shape[1]) / len(y)
    )


def r2(y: Floats, chosen: Floats, support: Floats) -> Floats:
    """Rows of a single value have no R², and so no terms."""
    return np.asarray(1 - (y - chosen) ** 2 / y.var()) if np.ptp(y) else np.empty(0)


def neg_mean_squared_error(y: Floats, chosen: Floats, support: Floats) -> Floats:
    return np.asarray(-((y - chosen) ** 2))


def neg_mean_absolute_error(y: Floats, chosen: Floats, support: Floats) -> Floats:
    return np.asarray(-np.abs(y - chosen))


# From the target, the predictions and their support to a term for each row. The terms' mean is the score.
_Metric = Callable[[Any, Any, Floats], Floats]
# Each task's first is its default.
TASK_METRICS: dict[Task, tuple[_Metric, ...]] = {
    Task.CLASSIFICATION: (accuracy, balanced_accuracy, roc_auc, neg_log_loss),
    Task.REGRESSION: (r2, neg_mean_squared_error, neg_mean_absolute_error),
}
ROW_METRICS = {metric.__name__: metric for metrics in TASK_METRICS.values() for metric in metrics}
