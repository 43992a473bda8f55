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
from ipt_engine.numerics.matrices import indicators
from ipt_engine.tables.target import Target

SPREADS = np.array([0.03, 0.06, 0.1, 0.2, 0.3, 0.5, 1.0, 2.0])
_OWN = int(np.flatnonzero(SPREADS == 1)[0])
# Errors count as no more than this many deviations, so that a few extreme rows do not decide.
_WILDEST = 4.0
# Of many classes, those that the model misses most stand for all.
_MOST_OUTPUTS = 6
# Each class takes its Newton step alone, but a border moves with both of its classes.
_OVERLAP = 1.3


@dataclass(frozen=True)
class Score:
    """The log evidence at the best multiplier `spread`, and at the model's own penalty.

    `share` is roughly how much of the present squared error the columns would remove.
    """

    evidence: float
    spread: float
    unscaled: float
    share: float


def _curves(sizes: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """For each of `SPREADS`, what directions of these sizes explain, and what they cost."""
    scaled = SPREADS[:, None] ** 2 * sizes.ravel().clip(0)
    return (SPREADS[:, None] ** 2 / (1 + scaled)) @ squares.ravel() / 2, np.log1p(scaled).sum(axis=1) / 2


def _turned(matrices: Floats) -> Floats:
    return matrices.swapaxes(1, 2)


class Residuals:
    """What a model misses: `errors` have a spread of about 1, and count by `roots` squared.

    Both have a column for each output.
    """

    def __init__(self, errors: Floats, roots: Floats, clusters: Integers) -> None:
        self.errors, self.roots, self.clusters = errors, roots, clusters
        rows = np.arange(len(clusters))
        related = len(np.unique(clusters)) < len(rows)
        self.pooling = sparse.csr_matrix((np.ones(len(rows)), (clusters, rows))) if related else None

    def of_levels(self, codes: Integers, errors: Floats | None = None) -> Score:
        """For a 0/1 column of each level. These are taken as unrelated to the model's, which errs low."""
        pulls = (self.errors if errors is None else errors) * self.roots
        sizes, sums = (
            np.array([np.bincount(codes, each) for each in its.T]) for its in (self.roots**2, pulls)
        )
        cells = np.unique(self.clusters * sizes.shape[1] + codes, return_inverse=True)[1]
        # A level is only as sure as the number of clusters in which it shows.
        doubt = max(sum(np.sum(np.bincount(cells, pull) ** 2) for pull in pulls.T) / sizes.sum(), 1)
        fit, cost = _curves(sizes / doubt, (sums / doubt) ** 2)
        return self._best(fit - cost, doubt)

    def _misfit(self) -> float:
        return float(np.sum(self.errors**2))

    def _best(self, evidence: Floats, doubt: float) -> Score:
        best = int(evidence.argmax())
        share = 2 * evidence[best] * doubt / self._misfit()
        return Score(float(evidence[best]), float(SPREADS[best]), float(evidence[_OWN]), float(share))


class WorkingModel(Residuals):
    """A linear model of the target on `blocks`. `put` changes it by one Newton step, and `refit` fully.

    Each class weighs the rows near its own borders, so the private arrays have a first axis of outputs,
    and then one of columns.
    """

    _design: Floats
    _gram: Floats
    _inverse: Floats

    def __init__(self, target: Target, blocks: dict[Slot, Floats], clusters: Integers) -> None:
        super().__init__(np.empty(0), np.ones((len(target), 1), np.float32), clusters)
        self.target, self.blocks = target, dict(blocks)
        self.refit()

    def refit(self) -> None:
        if self.target.is_quantity:
            response = (self.target.y - self.target.y.mean()) / (self.target.y.std() or 1)
            self._response = response[:, None].astype(np.float32)
            self._solve()
            errors, freedom = self.errors, len(response) - np.sum(1 - self._inverse[0].diagonal())
            tamed = errors.clip(-_WILDEST * errors.std(), _WILDEST * errors.std())
            noise = max(np.sqrt(np.sum(tamed**2) / max(freedom, 1)), 1e-2)
            self._response = (self._response - errors + tamed) / float(noise)
            self._update()
            return
        X = np.hstack([np.zeros((len(self.target), 1)), *self.blocks.values()])
        codes = np.unique(self.target.y, return_inverse=True)[1]
        chances, truth = logistic_probabilities([X], codes, [X], 1.0).clip(1e-9, 1 - 1e-9), indicators(codes)
        misfits = -2 * np.log(np.where(truth, chances, 1 - chances)).sum(axis=0)
        if chances.shape[1] == 2:
            kept, logits, overlap = [1], np.log(chances / chances[:, :1]), 1.0
        else:
            kept, logits, overlap = np.argsort(-misfits)[:_MOST_OUTPUTS].tolist(), np.log(chances), _OVERLAP
            logits -= logits.mean(axis=1, keepdims=True)
        weights = np.maximum(overlap * chances * (1 - chances), 1e-4)[:, kept]
        response = logits[:, kept] + (truth - chances)[:, kept] / weights
        response -= np.average(response, axis=0, weights=weights)
        self.roots, self._deviance = np.sqrt(weights).astype(np.float32), misfits[kept].sum() / overlap
        self._response = (response * self.roots).astype(np.float32)
        self._solve()

    def _misfit(self) -> float:
        """For classes, the weighted errors stay as large however well the model fits."""
        return super()._misfit() if self.target.is_quantity else float(self._deviance)

    def put(self, slot: Slot, columns: Floats) -> None:
        kept = np.ones(self._gram.shape[1], dtype=bool)
        kept[self._places.get(slot, slice(0))] = False
        self.blocks.pop(slot, None)
        self.blocks[slot], new = columns, self._weighted(columns)
        across = (self._design @ _turned(new))[:, kept]
        self._gram = np.block(
            [[self._gram[:, kept][:, :, kept], across], [_turned(across), new @ _turned(new)]]
        )
        self._design = np.concatenate([self._design if kept.all() else self._design[:, kept], new], axis=1)
        self._invert()

    def score(self, columns: Floats, slot: Slot) -> Score:
        """For `columns` in place of whatever is in `slot`."""
        new = self._weighted(columns)
        explained = self._inverse @ (self._design @ _turned(new))
        rest = new - _turned(explained).astype(np.float32) @ self._design
        sizes, pulls = (new @ _turned(rest)).astype(float), (new @ self.errors.T[:, :, None]).astype(float)
        doubt, fit_now, cost_now = self._doubt(rest, sizes, pulls), 0.0, 0.0
        if (place := self._places.get(slot)) is not None:
            precision = np.linalg.inv(self._inverse[:, place, place])
            coefficients = self._coefficients[:, place]
            through = _turned(explained[:, place]) @ precision
            sizes, pulls = sizes + through @ explained[:, place], pulls + through @ coefficients
            fit_now = np.sum(coefficients * (precision @ coefficients)) / 2
            cost_now = np.linalg.slogdet(precision)[1].sum() / 2
        fit, cost = self._spectrum(sizes, pulls)
        if place is not None and columns.shape[1] <= place.stop - place.start + 1:
            # So few columns get no multiplier, and a rival's must not seem better only for having one.
            fit, cost = np.full_like(fit, fit[_OWN]), np.full_like(cost, cost[_OWN])
        return self._best((fit - fit_now) / doubt - (cost - cost_now), doubt)

    def glance(self, columns: Floats) -> Floats:
        """For each of many single columns, roughly how much it explains. Far values are pulled in first."""
        low, high = np.quantile(columns[:: 1 + len(columns) // 400], [0.005, 0.995], axis=0)
        new = columns.clip(low, high)
        new = ((new - new.mean(axis=0)) / (new.std(axis=0) + 1e-20)).astype(np.float32)
        squares, total = new * new, np.zeros(new.shape[1])
        for design, inverse, roots, errors in zip(
            self._design, self._inverse, self.roots.T, self.errors.T, strict=True
        ):
            weights, across = roots**2, (design * roots) @ new
            sizes = weights @ squares - (weights @ new) ** 2 / weights.sum()
            left = sizes - np.einsum("ij,ij->j", across, inverse @ across)
            total += ((errors * roots) @ new) ** 2 / np.maximum(left, 1e-3 * sizes + 1)
        return total

    def worth(self, slot: Slot) -> Score:
        """For what is in `slot`, against nothing there."""
        place = self._places[slot]
        precision = np.linalg.inv(self._inverse[:, place, place])
        fit, cost = self._spectrum(
            precision - np.eye(precision.shape[1]), precision @ self._coefficients[:, place]
        )
        return self._best(fit - cost, 1.0)

    def errors_without(self, slot: Slot) -> Floats:
        return self.errors + self._fitted(self._places.get(slot, slice(0)))

    def _fitted(self, place: slice) -> Floats:
        return np.asarray(
            (_turned(self._coefficients[:, place]).astype(np.float32) @ self._design[:, place])[:, 0].T
        )

    @staticmethod
    def _spectrum(sizes: Floats, pulls: Floats) -> tuple[Floats, Floats]:
        values, axes = np.linalg.eigh(sizes)
        return _curves(values, (_turned(axes) @ pulls) ** 2)

    def _doubt(self, rest: Floats, sizes: Floats, pulls: Floats) -> float:
        """How many times noisier the pulls are than the model assumes: a sandwich estimate, at least 1."""
        floor = 1 + 1e-4 * np.abs(np.trace(sizes, axis1=1, axis2=2)).max()
        root = np.linalg.inv(np.linalg.cholesky(sizes + floor * np.eye(sizes.shape[1])))
        even = root.astype(np.float32) @ rest
        leverages = np.einsum("kjn,kjn->kn", even, even)
        seen = np.vdot(leverages, self.errors.T**2)
        if self.pooling is not None:
            left = self.errors.T[:, None] - _turned(root @ pulls).astype(np.float32) @ even
            seen = max(seen, np.sum((self.pooling @ (even * left).reshape(-1, even.shape[2]).T) ** 2))
        return max(float(seen / (leverages.sum() + 1e-9)), 1.0)

    def _weighted(self, columns: Floats) -> Floats:
        weights, roots = self.roots.astype(float) ** 2, np.ascontiguousarray(self.roots.T)
        means = weights.T @ columns / weights.sum(axis=0)[:, None]
        centred = np.subtract(columns.T, means[:, :, None], order="C").astype(np.float32)
        return np.asarray(np.multiply(centred, roots[:, None], out=centred))

    def _solve(self) -> None:
        self._design = self._weighted(np.hstack([np.empty((len(self.roots), 0)), *self.blocks.values()]))
        self._gram = np.array([each @ each.T for each in self._design])
        self._invert()

    def _invert(self) -> None:
        ends = np.cumsum([0, *(block.shape[1] for block in self.blocks.values())]).tolist()
        self._places = {
            slot: slice(*ends[place : place + 2])
            for place, slot in enumerate(self.blocks)
            if ends[place] < ends[place + 1]
        }
        self._inverse = np.array(
            [linalg.inv(each + np.eye(ends[-1]), check_finite=False) for each in self._gram]
        )
        self._update()

    def _update(self) -> None:
        self._coefficients = self._inverse @ (self._design @ self._response.T[:, :, None])
        self.errors = self._response - self._fitted(slice(None))
