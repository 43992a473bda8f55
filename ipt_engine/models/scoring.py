"""Scores row by row, so that two candidates can be compared in pairs and the noise be known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import rankdata

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.tables.target import Target, Task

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


# Each task's first is its default.
_Metric = Callable[[Any, Any, Floats], Floats]
TASK_METRICS: dict[Task, tuple[_Metric, ...]] = {
    Task.CLASSIFICATION: (accuracy, balanced_accuracy, roc_auc, neg_log_loss),
    Task.REGRESSION: (r2, neg_mean_squared_error, neg_mean_absolute_error),
}
ROW_METRICS = {metric.__name__: metric for metrics in TASK_METRICS.values() for metric in metrics}
ONE_SIDED = ("f1", "precision", "recall", "jaccard", "average_precision")
_ALIASES = {"log_loss": "neg_log_loss", "roc_auc_ovr": "roc_auc"}


@dataclass(frozen=True)
class Scoring:
    """One of `ROW_METRICS` by name, or any scikit-learn `scorer`, which gives one number a split."""

    name: str
    scorer: Callable[..., float] | None = None

    @property
    def task(self) -> Task | None:
        """None for the user's own function, which may serve either."""
        if self.scorer is None:
            return next(task for task, metrics in TASK_METRICS.items() if ROW_METRICS[self.name] in metrics)
        home = getattr(getattr(self.scorer, "_score_func", None), "__module__", "")
        if not home.startswith("sklearn.metrics."):
            return None
        return Task.REGRESSION if home.endswith("regression") else Task.CLASSIFICATION

    def nearest(self, task: Task) -> str:
        """The metric of `ROW_METRICS` that most nearly rewards the same things."""
        if self.name in ROW_METRICS:
            return self.name
        if task is Task.REGRESSION:
            return "r2"
        signs = {
            "neg_log_loss": ("loss", "brier"),
            "roc_auc": ("auc", "average_precision"),
            "balanced_accuracy": ("f1", "recall", "matthews", "jaccard", "balanced"),
        }
        return next(
            (name for name, words in signs.items() if any(word in self.name for word in words)), "accuracy"
        )


def resolve_scoring(scoring: Any) -> Scoring:
    if callable(scoring):
        named = getattr(scoring, "_score_func", scoring)
        return Scoring(f"{getattr(named, '__name__', type(named).__name__)} (custom)", scoring)
    if not isinstance(scoring, str):
        raise InputError(f"scoring must be a name or a scikit-learn scorer, not {scoring!r:.80}.")
    if (name := _ALIASES.get(scoring, scoring)) in ROW_METRICS:
        return Scoring(name)
    from sklearn.metrics import get_scorer, get_scorer_names

    if name not in get_scorer_names():
        raise unknown("scoring", scoring, dict.fromkeys([*ROW_METRICS, *get_scorer_names()]))
    return Scoring(name, get_scorer(name))


def scoring_for(scoring: Any, target: Target) -> tuple[Scoring, tuple[str, ...]]:
    """With remarks for the user. scikit-learn's `f1` and its kin assume two classes, of which one is 1."""
    resolved = resolve_scoring(TASK_METRICS[target.task][0].__name__ if scoring is None else scoring)
    name, labels = resolved.name, [] if target.classes is None else target.classes.tolist()
    if resolved.task not in (None, target.task):
        raise InputError(f"{name} is a metric for {resolved.task}, and the task is {target.task}.")
    if name not in ONE_SIDED or (len(labels) == 2 and 1 in labels):
        return resolved, ()
    if len(labels) > 2:
        averaged = resolved if name == "average_precision" else resolve_scoring(f"{name}_macro")
        return averaged, (f"With more than two classes, {name} is the mean over the classes.",)
    from sklearn import metrics

    positive = labels[-1 - int(np.bincount(target.y)[::-1].argmin())]
    response = ("decision_function", "predict_proba") if name == "average_precision" else "predict"
    scorer = metrics.make_scorer(
        getattr(metrics, f"{name}_score"), response_method=response, pos_label=positive
    )
    return Scoring(name, scorer), (f"{name} takes the rarer class, {positive!r}, as the positive one.",)


@dataclass(frozen=True)
class Difference:
    """A mean paired difference and its standard error."""

    mean: float
    error: float


def difference(new: Sequence[Floats], old: Sequence[Floats], independent: float = 1.0) -> Difference:
    """Over the splits that both have. `independent` is the share of the terms that are not repeats."""
    terms = np.concatenate([ours - theirs for ours, theirs in zip(new, old, strict=False)])
    if not len(terms):
        return Difference(0.0, np.inf)
    count = len(terms) * independent
    mean = terms.sum() / len(terms)
    variance = max(terms @ terms / len(terms) - mean**2, 0)
    return Difference(float(mean), float(np.sqrt(variance / (count - 1))) if count > 1 else np.inf)
