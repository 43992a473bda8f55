"""The metric that the user asks for: by name or as a scorer, and for the task at hand."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from sklearn import metrics
lazy from sklearn.metrics import get_scorer, get_scorer_names

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.models.row_metrics import (
    ROW_METRICS,
    TASK_METRICS,
)
from ipt_engine.tables.target import Target, Task

# These score one class against the rest, so they must be told which class is the positive one.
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

    positive = labels[-1 - int(np.bincount(target.y)[::-1].argmin())]
    response = ("decision_function", "predict_proba") if name == "average_precision" else "predict"
    scorer = metrics.make_scorer(
        getattr(metrics, f"{name}_score"), response_method=response, pos_label=positive
    )
    return Scoring(name, scorer), (f"{name} takes the rarer class, {positive!r}, as the positive one.",)
