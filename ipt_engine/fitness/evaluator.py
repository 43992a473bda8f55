"""Measuring one sequence on some splits, and giving up early on a clear loser."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, repeat
from time import perf_counter
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context

from ipt_engine.fitness.feature_cache import FeatureCache
from ipt_engine.fitness.folds import Folds, Split
from ipt_engine.fitness.learner import Learner, Prediction
from ipt_engine.fitness.linear_fits import Solution
from ipt_engine.models.differences import difference
from ipt_engine.models.row_metrics import ROW_METRICS, association, brier_skill, class_weights, soft_accuracy
from ipt_engine.numerics.arrays import Floats
from ipt_engine.pipeline.plan import Plan
from ipt_engine.question import Question
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables.target import Target

# A candidate is dropped once it trails the leader by this many standard errors.
RACE_ERRORS = 0.8
_PERIODS = 3
# Work is counted in cells of a dense matrix. To a linear solver, a filled cell of a sparse one costs the
# first of these, and the overhead of a fit costs the second.
_SPARSE_CELL, _FIT_CELLS = 10, 60_000


@dataclass(frozen=True, eq=False)
class Trial:
    """A sequence to measure. With a `leader`'s steering scores it races, and must win by `margin`
    and by `errors` standard errors.

    No further split is begun once `allowance` seconds have passed. A linear model starts from the
    solutions in `near`, one for each split.
    """

    sequence: Sequence
    splits: tuple[Split, ...]
    leader: tuple[Floats, ...] = ()
    margin: float = 0.0
    stand_in: bool = True
    allowance: float = math.inf
    near: tuple[Solution | None, ...] = ()
    errors: float = 0.0


@dataclass(frozen=True, eq=False)
class Measurement:
    """For each split finished: the terms of the score, and of the smoother score that steers the search.

    `seconds` is what one split would take with nothing cached. `signal` is how many standard errors
    the predictions' association with the labels lies above chance. `cells` is the work done, in a
    unit that does not depend on the machine.
    """

    scores: tuple[Floats, ...] = ()
    steering: tuple[Floats, ...] = ()
    seconds: float = 0.0
    signal: float = 0.0
    failure: str | None = None
    solutions: tuple[Solution | None, ...] = ()
    cells: int = 0

    @property
    def score(self) -> float:
        return float(np.concatenate(self.scores).mean())

    @staticmethod
    def joined(parts: list[Measurement]) -> Measurement:
        """The scores of one sequence on several splits, each measured by itself."""
        scores = tuple(terms for part in parts for terms in part.scores)
        steering = tuple(terms for part in parts for terms in part.steering)
        return Measurement(scores, steering, parts[0].seconds)

    def first(self, splits: int) -> Measurement:
        return replace(self, scores=self.scores[:splits], steering=self.steering[:splits])


@contextmanager
def quietly() -> Iterator[None]:
    """Without warnings about candidates that nobody will see, and without checks already made."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):  # noqa: SIM117
        with config_context(
            skip_parameter_validation=True, transform_output="default", enable_metadata_routing=False
        ):
            yield


def by_period(terms: Floats) -> Floats:
    """Rows that are close in time err alike, so the noise is judged from a few periods and not from rows."""
    periods = min(len(terms), _PERIODS)
    if not periods:
        return terms
    sums = np.array([part.sum() for part in np.array_split(terms, periods)])
    return np.asarray(sums * periods / len(terms))


def _associations(predicted: list[tuple[Any, Floats]]) -> Floats:
    """Within each split, or across them if none tests two values of the target, as in leave-one-out."""
    if not any(np.ptp(y) for y, _ in predicted):
        return association(*map(np.concatenate, zip(*predicted, strict=True)))
    return np.concatenate([association(*each) for each in predicted])


class Evaluator:
    def __init__(self, question: Question, folds: Folds, features: FeatureCache | None = None) -> None:
        self.folds = folds
        self.schema = question.table.schema
        self._scoring = question.scoring
        self.learner = Learner(question.model, folds.target, whole=self._scoring.scorer is not None)
        self._features = features or FeatureCache(folds, self.schema)
        # Readable steps are chosen by squared error, where the model gives probabilities to square.
        by_squares = question.constraints.readable and hasattr(question.model.build(), "predict_proba")
        self._brier_share = 1.0 if by_squares else question.model.family.brier_share

    def predict(self, plan: Plan, split: Split, stand_in: bool = True) -> tuple[Prediction, float]:
        """The prediction for the split's test rows, and the seconds that it takes with nothing cached."""
        return self._predict(plan, split, stand_in, None)[:2]

    def _predict(
        self, plan: Plan, split: Split, stand_in: bool, near: Solution | None
    ) -> tuple[Prediction, float, int]:
        blocks, y = self._features.prepare(plan, split)
        start = perf_counter()
        prediction = self.learner.predict(plan, blocks, y, stand_in, near)
        seconds = perf_counter() - start + sum(block.seconds for block in blocks)
        cells = sum(b.train.size * (_SPARSE_CELL if sparse.issparse(b.train) else 1) for b in blocks)
        outputs = self.folds.target.outputs
        return prediction, seconds, _FIT_CELLS + cells * (outputs if outputs > 2 else 1)

    def measure(self, trial: Trial) -> Measurement:
        """Never raises for the candidate's own sake: a failure comes back with its reason."""
        try:
            with quietly():
                return self._measure(trial)
        except Exception as error:
            return Measurement(failure=f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")

    def _measure(self, trial: Trial) -> Measurement:
        plan, start = trial.sequence.plan(), perf_counter()
        scores, steering, predicted, seconds = [], [], [], 0.0
        solutions, cells = [], 0
        for split, near in zip(trial.splits, chain(trial.near, repeat(None)), strict=False):
            prediction, spent, worked = self._predict(plan, split, trial.stand_in, near)
            seconds, cells = seconds + spent, cells + worked
            solutions.append(prediction.solution)
            tested = self.folds.target.take(self.folds.rows(split)[1])
            y = tested.y
            scores.append(self._scores(tested, prediction))
            if not np.isfinite(scores[-1]).all() or not np.isfinite(prediction.support).all():
                raise ValueError("The score is not a finite number.")
            steering.append(self.steering(y, prediction, scores[-1]))
            if self.schema.order_by:
                scores[-1], steering[-1] = by_period(scores[-1]), by_period(steering[-1])
            predicted.append((y, prediction.support))
            if perf_counter() - start > trial.allowance or (trial.leader and self._is_lost(steering, trial)):
                break
        if not any(map(len, scores)):
            raise ValueError(
                "No split has two values of the target among its test rows, which this score needs."
            )
        terms = _associations(predicted)
        independent = min(self.folds.independent_rows / len(self.folds.target), 1.0)
        signal = terms.sum() / np.sqrt(terms @ terms / independent + 1e-12)
        return Measurement(
            tuple(scores),
            tuple(steering),
            seconds / len(scores),
            float(signal),
            None,
            tuple(solutions),
            cells,
        )

    def _scores(self, tested: Target, prediction: Prediction) -> Floats:
        if self._scoring.scorer is None:
            return ROW_METRICS[self._scoring.name](tested.y, prediction.chosen, prediction.support)
        return np.array([float(self._scoring.scorer(prediction.fitted, prediction.test, tested.labels))])

    @property
    def perfect_steering(self) -> float | None:
        """The steering score of a perfect prediction. That of a scorer is not known."""
        if self._scoring.scorer is not None:
            return None
        return 0.0 if self._scoring.name == "neg_log_loss" else 1.0

    def steering(self, y: Any, prediction: Prediction, scores: Floats) -> Floats:
        # Errors are taken as shares of the whole sample's spread, which the penalties are set for.
        if self._scoring.name in ("r2", "neg_mean_squared_error"):
            return np.asarray(1 - (y - prediction.chosen) ** 2 / self.folds.target.y.var())
        if self._scoring.name == "neg_mean_absolute_error":
            return np.asarray(1 + scores / self.folds.target.y.std())
        if self._scoring.name not in ("accuracy", "balanced_accuracy"):
            return scores
        if (prediction.support.argmax(axis=1) != prediction.chosen).any():
            return scores
        parts = ((self._brier_share, brier_skill), (1 - self._brier_share, soft_accuracy))
        smooth = np.sum([share * score(y, prediction.support) for share, score in parts if share], axis=0)
        # Rounding keeps the order of two equal candidates from hanging on the last bit.
        return np.asarray(smooth if self._scoring.name == "accuracy" else smooth * class_weights(y)).round(7)

    @staticmethod
    def _is_lost(steering: list[Floats], trial: Trial) -> bool:
        lead, done = difference(steering, trial.leader), len(steering) / len(trial.splits)
        # The fewer splits remain, the less they can make up.
        slack = RACE_ERRORS * (1 - done) - trial.errors * done
        return math.isfinite(lead.error) and lead.mean + slack * lead.error <= trial.margin
