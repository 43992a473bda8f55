"""The evidence for new columns, in closed form, from a linear model and what it misses.

Near its optimum the model is a weighted ridge regression. With residuals r and a prior spread τ on the
coefficients of new columns B, the log evidence for adding them is

    ½ gᵀ(S + I/τ²)⁻¹ g − ½ log det(I + τ²S)

where g = Bᵀr, and S is BᵀB less what the present columns explain of it. The model's own penalty is τ = 1,
so the best τ is the multiplier that the columns need.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from ipt_engine.evidence.changes import Slot
from ipt_engine.models.logistic_solver import logistic_probabilities
from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.numerics.matrices import indicators, without_twin
from ipt_engine.tables.target import Target

SPREADS = np.array([0.03, 0.06, 0.1, 0.2, 0.3, 0.5, 1.0, 2.0])
_OWN = int(np.flatnonzero(SPREADS == 1)[0])
# Errors count as no more than this many deviations, so that a few extreme rows do not decide.
_WILDEST = 4.0


@dataclass(frozen=True)
class Score:
    """The log evidence at the best multiplier `spread`, and at the model's own penalty.

    `share` is roughly how much of the present squared error the columns would remove.
    """

    evidence: float
    spread: float
    unscaled: float
    share: float


def _curves(sizes: Floats, squares: Floats, outputs: int) -> tuple[Floats, Floats]:
    """For each of `SPREADS`, what directions of these sizes explain, and what they cost."""
    scaled = SPREADS[:, None] ** 2 * sizes.clip(0)
    return (SPREADS[:, None] ** 2 / (1 + scaled)) @ squares / 2, outputs * np.log1p(scaled).sum(axis=1) / 2


class Residuals:
    """What a model misses: `errors` have a spread of about 1, in rows that count by `roots` squared."""

    def __init__(self, errors: Floats, roots: Floats, clusters: Integers) -> None:
        self.errors, self.roots, self.clusters = errors, roots, clusters
        rows = np.arange(len(clusters))
        related = len(np.unique(clusters)) < len(rows)
        self.pooling = sparse.csr_matrix((np.ones(len(rows)), (clusters, rows))) if related else None

    def of_levels(self, codes: Integers, errors: Floats | None = None) -> Score:
        """For a 0/1 column of each level. These are taken as unrelated to the model's, which errs low."""
        pulls = (self.errors if errors is None else errors) * self.roots[:, None]
        sizes = np.bincount(codes, self.roots**2)
        squares = sum(np.bincount(codes, pull) ** 2 for pull in pulls.T)
        cells = np.unique(self.clusters * len(sizes) + codes, return_inverse=True)[1]
        # A level is only as sure as the number of clusters in which it shows.
        doubt = max(
            sum(np.sum(np.bincount(cells, pull) ** 2) for pull in pulls.T) / sizes.sum() / pulls.shape[1], 1
        )
        fit, cost = _curves(sizes / doubt, np.asarray(squares) / doubt**2, pulls.shape[1])
        return self._best(fit - cost, doubt)

    def _best(self, evidence: Floats, doubt: float) -> Score:
        best = int(evidence.argmax())
        share = 2 * evidence[best] * doubt / np.sum(self.errors**2)
        return Score(float(evidence[best]), float(SPREADS[best]), float(evidence[_OWN]), float(share))


class WorkingModel(Residuals):
    """A linear model of the target on `blocks`. `put` changes it by one Newton step, and `refit` fully."""

    _design: Floats
    _gram: Floats
    _inverse: Floats

    def __init__(self, target: Target, blocks: dict[Slot, Floats], clusters: Integers) -> None:
        super().__init__(np.empty(0), np.ones(len(target)), clusters)
        self.target, self.blocks = target, dict(blocks)
        self.refit()

    def refit(self) -> None:
        X = np.hstack([np.zeros((len(self.target), 1)), *self.blocks.values()])
        if self.target.is_quantity:
            self._response = (self.target.y - self.target.y.mean())[:, None] / (self.target.y.std() or 1)
            self._response = self._response.astype(np.float32)
            self._solve()
            errors, freedom = self.errors, max(len(X) - len(self._inverse) + np.trace(self._inverse), 1)
            tamed = errors.clip(*(side * _WILDEST * errors.std() for side in (-1, 1)))
            noise = max(np.sqrt(np.sum(tamed**2) / freedom), 1e-2)
            self._response = (self._response - errors + tamed) / float(noise)
            self._update()
            return
        codes = np.unique(self.target.y, return_inverse=True)[1]
        chances = logistic_probabilities([X], codes, [X], 1.0).clip(1e-9)
        weights = np.maximum(without_twin(chances * (1 - chances)).mean(axis=1), 1e-4)
        logits = np.log(chances[:, 1:] / chances[:, :1]) if chances.shape[1] == 2 else np.log(chances)
        logits -= logits.mean(axis=1, keepdims=True) * (logits.shape[1] > 1)
        self.roots = np.sqrt(weights)
        self._response = self._weighted(logits + without_twin(indicators(codes) - chances) / weights[:, None])
        self._solve()

    def put(self, slot: Slot, columns: Floats) -> None:
        kept = np.ones(len(self._gram), dtype=bool)
        kept[self._places.get(slot, slice(0))] = False
        self.blocks.pop(slot, None)
        self.blocks[slot], new = columns, self._weighted(columns)
        across = (self._design.T @ new)[kept]
        self._gram = np.block([[self._gram[kept][:, kept], across], [across.T, new.T @ new]])
        self._design = np.hstack([self._design if kept.all() else self._design[:, kept], new])
        self._invert()

    def score(self, columns: Floats, slot: Slot) -> Score:
        """For `columns` in place of whatever is in `slot`."""
        new = self._weighted(columns)
        explained = self._inverse @ (self._design.T @ new)
        rest = new - self._design @ explained.astype(np.float32)
        sizes, pulls = (new.T @ rest).astype(float), (new.T @ self.errors).astype(float)
        doubt, fit_now, cost_now = self._doubt(rest, sizes, pulls), 0.0, 0.0
        if (place := self._places.get(slot)) is not None:
            precision, coefficients = np.linalg.inv(self._inverse[place, place]), self._coefficients[place]
            sizes = sizes + explained[place].T @ precision @ explained[place]
            pulls = pulls + explained[place].T @ precision @ coefficients
            fit_now = np.sum(coefficients * (precision @ coefficients)) / 2
            cost_now = pulls.shape[1] * np.linalg.slogdet(precision)[1] / 2
        fit, cost = self._spectrum(sizes, pulls)
        if place is not None and columns.shape[1] <= place.stop - place.start + 1:
            # So few columns get no multiplier, and a rival's must not seem better only for having one.
            fit, cost = np.full_like(fit, fit[_OWN]), np.full_like(cost, cost[_OWN])
        return self._best((fit - fit_now) / doubt - (cost - cost_now), doubt)

    def glance(self, columns: Floats) -> Floats:
        """For each of many single columns, roughly how much it explains. Far values are pulled in first."""
        low, high = np.quantile(columns[:: 1 + len(columns) // 400], [0.005, 0.995], axis=0)
        new = self._weighted(columns.clip(low, high)).astype(np.float32)
        new /= np.sqrt(np.einsum("ij,ij->j", new, new)) + 1e-20
        across = self._design.T.astype(np.float32) @ new
        left = 1 - np.einsum("ij,ij->j", across, self._inverse @ across)
        return np.asarray(
            ((self.errors.T.astype(np.float32) @ new) ** 2).sum(axis=0) / np.maximum(left, 1e-3)
        )

    def worth(self, slot: Slot) -> Score:
        """For what is in `slot`, against nothing there."""
        place = self._places[slot]
        precision = np.linalg.inv(self._inverse[place, place])
        fit, cost = self._spectrum(precision - np.eye(len(precision)), precision @ self._coefficients[place])
        return self._best(fit - cost, 1.0)

    def errors_without(self, slot: Slot) -> Floats:
        place = self._places.get(slot, slice(0))
        return np.asarray(self.errors + self._design[:, place] @ self._coefficients[place])

    @staticmethod
    def _spectrum(sizes: Floats, pulls: Floats) -> tuple[Floats, Floats]:
        values, axes = np.linalg.eigh(sizes)
        return _curves(values, ((axes.T @ pulls) ** 2).sum(axis=1), pulls.shape[1])

    def _doubt(self, rest: Floats, sizes: Floats, pulls: Floats) -> float:
        """How many times noisier the pulls are than the model assumes: a sandwich estimate, at least 1."""
        root = np.linalg.inv(
            np.linalg.cholesky(sizes + (1 + 1e-4 * abs(np.trace(sizes))) * np.eye(len(sizes)))
        )
        even = rest @ root.T.astype(np.float32)
        leverages = np.einsum("ij,ij->i", even, even)
        seen = leverages @ np.einsum("ij,ij->i", self.errors, self.errors)
        if self.pooling is not None:
            left = self.errors - even @ (root @ pulls)
            seen = max(seen, sum(np.sum((self.pooling @ (even * each[:, None])) ** 2) for each in left.T))
        return max(float(seen / (leverages.sum() * pulls.shape[1] + 1e-9)), 1.0)

    def _weighted(self, columns: Floats) -> Floats:
        weights = self.roots**2
        centred = np.subtract(columns, weights @ columns / weights.sum(), order="F").astype(np.float32)
        return np.asarray(np.multiply(centred, self.roots[:, None], out=centred))

    def _solve(self) -> None:
        self._design = self._weighted(np.hstack([np.empty((len(self.roots), 0)), *self.blocks.values()]))
        self._gram = self._design.T @ self._design
        self._invert()

    def _invert(self) -> None:
        ends = np.cumsum([0, *(block.shape[1] for block in self.blocks.values())]).tolist()
        self._places = {
            slot: slice(*ends[place : place + 2])
            for place, slot in enumerate(self.blocks)
            if ends[place] < ends[place + 1]
        }
        self._inverse = linalg.inv(self._gram + np.eye(len(self._gram)), check_finite=False)
        self._update()

    def _update(self) -> None:
        self._coefficients = self._inverse @ (self._design.T @ self._response)
        self.errors = self._response - self._design @ self._coefficients.astype(np.float32)
