"""One system, fitted on the training rows of one split and scored once on its test rows."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from scripts.benchmarks.protocol.models import make_model
from scripts.benchmarks.protocol.suites import Dataset, Rows


@dataclass(frozen=True)
class Fitted:
    """What a system hands back. Ours also count their steps and write them out."""

    pipeline: Any
    steps: int | None = None
    sequence: str = ""


@dataclass(frozen=True)
class Score:
    """`error` is the Brier score summed over classes, or the mean squared error.

    `seconds` is for choosing and fitting the pipeline.
    """

    seconds: float
    error: float | None = None
    accuracy: float | None = None
    steps: int | None = None
    sequence: str = ""
    failure: str = ""


def error_and_accuracy(pipeline, test: Rows) -> tuple[float, float | None]:
    if test.task == "regression":
        return float(np.mean((np.ravel(pipeline.predict(test.X)) - test.y) ** 2)), None
    shares, truth = pipeline.predict_proba(test.X), test.y[:, None] == pipeline.classes_
    # A class that training never saw has no column, and was given a probability of zero.
    brier = np.sum((shares - truth) ** 2, axis=1) + ~truth.any(axis=1)
    return float(brier.mean()), float(np.mean(pipeline.classes_[shares.argmax(axis=1)] == test.y))


def measure(fit: Callable[[Rows, Any], Fitted], family: str, dataset: Dataset, seed: int) -> Score:
    train, test = dataset.split(seed)
    start = time.perf_counter()
    try:
        with warnings.catch_warnings(action="ignore"):
            fitted = fit(train, make_model(family, dataset.task))
            seconds = time.perf_counter() - start
            error, accuracy = error_and_accuracy(fitted.pipeline, test)
        if not np.isfinite(error):
            raise ValueError("Some predictions are not finite.")
    except Exception as failure:
        accuracy = None if dataset.task == "regression" else 0.0
        return Score(time.perf_counter() - start, accuracy=accuracy, failure=repr(failure)[:300])
    return Score(seconds, error, accuracy, fitted.steps, fitted.sequence)
