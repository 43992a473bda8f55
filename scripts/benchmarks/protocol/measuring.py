"""One system, fitted on the training rows of one split and scored once on its test rows."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from scripts.benchmarks.protocol.models import make_model
from scripts.benchmarks.protocol.suites import Dataset, Rows

# The lowest skill that counts, so that one disaster cannot decide a mean.
FLOOR = -50.0


@dataclass(frozen=True)
class Fitted:
    """What a system hands back. Ours also count their steps and write them out.

    Their `review` takes the test rows, after the timing, and gives more fields of the score.
    """

    pipeline: Any
    steps: int | None = None
    sequence: str = ""
    review: Callable[[Rows], dict[str, float]] = lambda test: {}


@dataclass(frozen=True)
class Score:
    """`error` is the Brier score summed over classes, or the mean squared error.

    `seconds` is for choosing and fitting the pipeline. `changed` is the share of the columns that a sequence
    changes, and `helping` the share of its steps without which the error is higher. `gain` is its real gain
    over our default in the answer's metric, where the answer `expected` one between `low` and `high`.

    A search has `scored` 1 if it gave a score, which `holds` if it is within two standard errors of the test
    rows'. `overstated` is its reported gain less the real one, in percent of the default's error.
    """

    seconds: float
    error: float | None = None
    accuracy: float | None = None
    steps: int | None = None
    sequence: str = ""
    failure: str = ""
    log_loss: float | None = None
    changed: float | None = None
    helping: float | None = None
    gain: float | None = None
    expected: float | None = None
    low: float | None = None
    high: float | None = None
    scored: float | None = None
    holds: float | None = None
    overstated: float | None = None


def error_and_accuracy(pipeline, test: Rows) -> tuple[float, float | None]:
    found = figures(pipeline, test)
    return found["error"], found.get("accuracy")


def figures(pipeline, test: Rows) -> dict[str, float]:
    if test.task == "regression":
        return {"error": float(np.mean((np.ravel(pipeline.predict(test.X)) - test.y) ** 2))}
    shares, truth = pipeline.predict_proba(test.X), test.y[:, None] == pipeline.classes_
    # A class that training never saw has no column, and was given a probability of zero.
    brier = np.sum((shares - truth) ** 2, axis=1) + ~truth.any(axis=1)
    return {
        "error": float(brier.mean()),
        "accuracy": float(np.mean(pipeline.classes_[shares.argmax(axis=1)] == test.y)),
        # With scikit-learn's floor for a probability.
        "log_loss": float(
            -np.log(np.sum(shares * truth, axis=1, dtype=float).clip(np.finfo(float).eps)).mean()
        ),
    }


def measure(fit: Callable[[Rows, Any], Fitted], family: str, dataset: Dataset, seed: int) -> Score:
    train, test = dataset.split(seed)
    start = time.perf_counter()
    try:
        with warnings.catch_warnings(action="ignore"):
            fitted = fit(train, make_model(family, dataset.task))
            seconds = time.perf_counter() - start
            found = figures(fitted.pipeline, test) | fitted.review(test)
        if not np.isfinite(found["error"]):
            raise ValueError("Some predictions are not finite.")
    except Exception as failure:
        accuracy = None if dataset.task == "regression" else 0.0
        return Score(time.perf_counter() - start, accuracy=accuracy, failure=repr(failure)[:300])
    return Score(seconds, steps=fitted.steps, sequence=fitted.sequence, **found)
