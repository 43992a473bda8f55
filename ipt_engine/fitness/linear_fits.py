"""A linear model fitted by its solver, starting from the weights of a similar candidate."""

from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache
from scipy import sparse

from ipt_engine.fitness.blocks import Block, Part
from ipt_engine.methods.step import Step
from ipt_engine.models.linear_weights import Solver, parted, weighted_sums
from ipt_engine.models.logistic_solver import probabilities
from ipt_engine.numerics.arrays import Estimator, Floats, Integers
from ipt_engine.pipeline.unbiased_target import Smearing

# A solution travels with every trial, so a larger one is not kept.
_MOST_WEIGHTS = 30_000


@dataclass(frozen=True, eq=False)
class Solution:
    """The intercept and then the weights of each of the `parts`, for a target on `scale`.

    `weights` holds one such array, and for a scaled target a second from the fit that calibrated it.
    """

    parts: tuple[Part, ...]
    weights: tuple[Floats, ...]
    scale: Step | None = None

    def guesses(self, parts: tuple[Part, ...]) -> list[Floats]:
        """These weights for a model of other `parts`. A part that is new starts from nothing."""
        starts, end = {}, 1
        for part in self.parts:
            starts[part], end = end, end + part[2]
        rows = [0]
        for part in parts:
            start = starts.get(part)
            rows += [end] * part[2] if start is None else range(start, start + part[2])
        chosen = np.array(rows)
        return [np.concatenate([each, np.zeros_like(each[:1])])[chosen] for each in self.weights]


class LinearFits:
    def __init__(self, solver: Solver) -> None:
        self._solver = solver
        self._scales: LRUCache[tuple[Step, bytes], tuple[Estimator, Floats]] = LRUCache(20)

    def probabilities(
        self, blocks: list[Block], y: Integers, near: Solution | None
    ) -> tuple[Floats, Solution | None]:
        """For the test rows. `y` holds the classes 0..k-1."""
        parts, (train, test) = _parts(blocks), zip(*(block.tame for block in blocks), strict=True)
        outputs = 1 if y.max() == 1 else y.max() + 1
        guess = near.guesses(parts)[0] if near and parts and near.weights[0].shape[1] == outputs else None
        weights = self._solver(list(train), y, guess)
        return probabilities(weighted_sums(list(test), weights)), _kept(Solution(parts, (weights,)))

    def numbers(
        self, blocks: list[Block], y: Floats, step: Step | None, near: Solution | None
    ) -> tuple[Floats, Solution | None]:
        """For the test rows, in the target's own units. `step` is the scale on which it is learned."""
        parts, (train, test) = _parts(blocks), zip(*(block.tame for block in blocks), strict=True)
        guesses = near.guesses(parts) if near and parts and near.scale == step else [None, None]
        if step is None:
            weights = self._solver(list(train), y, guesses[0])
            return weighted_sums(list(test), weights)[:, 0], _kept(Solution(parts, (weights,)))
        if (key := (step, y.tobytes())) not in self._scales:
            self._scales[key] = (scale := step.build()), np.ravel(scale.fit_transform(y[:, None]))
        (scale, z), held = self._scales[key], np.arange(len(y)) % 3 == 1
        both = list(parted(list(train)))
        weights = self._solver(both, z, guesses[0])
        trial = self._solver([part[~held] for part in both], z[~held], guesses[1])
        back = Smearing(scale, y, np.flatnonzero(held), weighted_sums(both, trial)[held, 0])
        return back(weighted_sums(list(test), weights)[:, 0]), _kept(Solution(parts, (weights, trial), step))


def _parts(blocks: list[Block]) -> tuple[Part, ...]:
    """In the order of a solver's weights. There are none after a step that mixes the columns."""
    in_order = sorted(blocks, key=lambda block: sparse.issparse(block.train))
    return tuple(part for block in in_order for part in block.parts) if all(b.parts for b in blocks) else ()


def _kept(solution: Solution) -> Solution | None:
    return solution if solution.parts and solution.weights[0].size <= _MOST_WEIGHTS else None
