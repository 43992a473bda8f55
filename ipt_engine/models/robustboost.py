"""RobustBoost (Freund, "A more robust boosting algorithm", 2009), which gives up on hopeless rows."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ipt_engine.numerics.arrays import Estimator, Floats, Matrix


class Potential:
    """Freund's potential Q(z(margin, time)): the chance that a row will end up short of the margin."""

    def __init__(self, error_goal: float, margin: float, final_spread: float) -> None:
        self.margin = margin
        self.final_spread = final_spread
        # Freund's 2ρ, set so that the potential starts at the error goal.
        self.drift = (margin * math.e - self.spread(0) * ndtri(error_goal)) / (math.e - 1)

    def spread(self, time: float) -> float:
        return math.sqrt((self.final_spread**2 + 1) * math.exp(2 * (1 - time)) - 1)

    def z(self, margins: Floats, time: float) -> Floats:
        centre = (self.margin - self.drift) * math.exp(1 - time) + self.drift
        return np.asarray((margins - centre) / self.spread(time))

    @staticmethod
    def weights(z: Floats) -> Floats:
        """The normal density, relative to its largest value so that it cannot vanish everywhere."""
        squares = z * z
        return np.asarray(np.exp(np.maximum(squares.min() - squares, -100) / 2))

    def step(self, margins: Floats, hits: Floats, time: float) -> tuple[float, float]:
        """The vote and the time that a learner earns. `hits` is +1 where it is right, and else -1.

        The vote leaves the learner with no edge, which also makes the potential least. Time then goes
        on until the potential is back where it was.
        """
        before = ndtr(-self.z(margins, time)).sum()

        def best_vote(elapsed: float) -> tuple[float, float]:
            z = self.z(margins * math.exp(-elapsed), time + elapsed)

            def edge(shift: float) -> float:
                return float(hits @ self.weights(z + shift * hits))

            low, high = 0.0, 0.1 if edge(0) > 0 else 0.0
            # A learner that is never wrong keeps its edge; eight deviations settle every row anyway.
            while 0 < high < 8 and edge(high) > 0:
                low, high = high, 3 * high
            shift = brentq(edge, low, high, xtol=1e-5) if 0 < high < 8 else high
            return shift * self.spread(time + elapsed), ndtr(-z - shift * hits).sum() - before

        if best_vote(0)[1] >= 0:
            return 0.0, 0.0
        low, high = 0.0, min(0.01, 1 - time)
        while (found := best_vote(high))[1] < 0:
            if high >= 1 - time:
                return found[0], high
            low, high = high, min(4 * high, 1 - time)
        elapsed = brentq(lambda elapsed: best_vote(elapsed)[1], low, high, xtol=1e-9, rtol=1e-4)
        return best_vote(elapsed)[0], elapsed


class Committee(NamedTuple):
    """The trees for one class against the rest. `time` is 1 if they reached the error goal."""

    trees: list[Estimator]
    votes: Floats
    error_goal: float
    time: float


def verdicts(tree: Estimator, X: Floats) -> Floats:
    return np.asarray(np.where(tree.predict(X, check_input=False) > 0, 1.0, -1.0))


class RobustBoost(ClassifierMixin, BaseEstimator):
    """Boosted small trees that tolerate wrong labels. Several classes are each set against the rest.

    `error_goal` is the share of training rows that may stay wrong. Too low a goal stalls, so by default
    bisection finds the lowest that is reached within `n_estimators` rounds. `margin` and `final_spread`
    are Freund's θ and σ_f. A margin of 0.5 beat 0, 0.2 and 1 on Long and Servedio's problem and on
    scikit-learn's wine and breast cancer data. The probabilities are not calibrated.

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> RobustBoost(random_state=0).fit(X, y).predict(X[[0, -1]])
    array([0, 2])
    """

    # Enough to place the goal within a sixteenth of the smaller side's share.
    BISECTIONS = 4

    def __init__(
        self,
        error_goal: float | None = None,
        n_estimators: int = 200,
        max_depth: int = 1,
        margin: float = 0.5,
        final_spread: float = 0.1,
        random_state: Any = None,
    ) -> None:
        self.error_goal = error_goal
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.margin = margin
        self.final_spread = final_spread
        self.random_state = random_state

    def fit(self, X: Matrix, y: Any) -> Self:
        if self.error_goal is not None and not 0 < self.error_goal < 0.5:
            raise ValueError(f"error_goal must lie between 0 and 0.5, or be None, not {self.error_goal!r}.")
        if self.n_estimators < 1 or self.final_spread <= 0 or self.margin < 0:
            raise ValueError("n_estimators and final_spread must be above 0, and margin at least 0.")
        X, y = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("RobustBoost needs two classes or more, but y has only one class.")
        random = check_random_state(self.random_state)
        judged = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        self.committees_ = [self._committee(X, np.where(y == label, 1.0, -1.0), random) for label in judged]
        return self

    def _committee(self, X: Floats, signs: Floats, random: Any) -> Committee:
        if self.error_goal is not None:
            return self._boost(X, signs, self.error_goal, random)
        # Always naming the larger side already meets the upper goal.
        low, high, reached = 0.0, (1 - abs(float(signs.mean()))) / 2, None
        for _ in range(self.BISECTIONS):
            tried = self._boost(X, signs, (low + high) / 2, random)
            if tried.time < 1:
                low = tried.error_goal
            else:
                high, reached = tried.error_goal, tried
        return reached or tried

    def _boost(self, X: Floats, signs: Floats, error_goal: float, random: Any) -> Committee:
        potential = Potential(error_goal, self.margin, self.final_spread)
        trees: list[Estimator] = []
        votes, margins, time = np.empty(0), np.zeros(len(signs)), 0.0
        while time < 1 and len(trees) < self.n_estimators:
            # On labels of ±1 a regression tree makes the same cuts as Gini's index, with less overhead.
            tree = DecisionTreeRegressor(max_depth=self.max_depth, random_state=random)
            tree.fit(X, signs, potential.weights(potential.z(margins, time)), check_input=False)
            hits = signs * verdicts(tree, X)
            vote, elapsed = potential.step(margins, hits, time)
            if not elapsed:
                break
            trees.append(tree)
            votes = np.append(votes * math.exp(-elapsed), vote)
            margins = margins * math.exp(-elapsed) + vote * hits
            time = 1.0 if elapsed >= 1 - time else time + elapsed
        return Committee(trees, votes, error_goal, time)

    def decision_function(self, X: Matrix) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float32, reset=False)
        totals = np.zeros((len(X), len(self.committees_)))
        for total, committee in zip(totals.T, self.committees_, strict=True):
            for tree, vote in zip(committee.trees, committee.votes, strict=True):
                total += vote * verdicts(tree, X)
        return totals[:, 0] if len(self.classes_) == 2 else totals

    def predict_proba(self, X: Matrix) -> Floats:
        totals = self.decision_function(X)
        return np.asarray(softmax(np.column_stack([-totals, totals]) if totals.ndim == 1 else totals, axis=1))

    def predict(self, X: Matrix) -> Any:
        chosen = self.predict_proba(X).argmax(axis=1)
        return self.classes_[chosen]
