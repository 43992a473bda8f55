"""Changes chosen one at a time by their evidence, so that twin columns are credited only once."""

import heapq
from collections.abc import Callable, Iterable
from dataclasses import replace
from math import sqrt

import numpy as np

from ipt_engine.evidence.changes import Change, Slot
from ipt_engine.evidence.claims import Claim, Judge
from ipt_engine.evidence.prices import price
from ipt_engine.evidence.screening import ENOUGH, Lead, Screening
from ipt_engine.evidence.working_model import Score
from ipt_engine.numerics.arrays import Floats

# The least log evidence that is put to the judge.
_FAINTEST = 0.5
# The share of the squared error that a change must promise: less is not worth a reader's time.
LEAST_SHARE = 0.002
_MOST_CHANGES = 40
# A pair of levels with fewer rows than this is pooled with the other rare ones.
_FEWEST_IN_A_PAIR = 4

# A change, perhaps with a multiplier added; its evidence; and the features that it would give the model.
_Weighed = tuple[Change, Score, Floats]


class GreedyChoice:
    """Makes in the `screening` the changes that the `judge` believes. `columns` caches their features."""

    def __init__(self, screening: Screening, judge: Judge) -> None:
        self._screening, self._judge = screening, judge
        self._sample, self._model, self._chosen = screening.sample, screening.model, screening.chosen
        self.columns: dict[Change, Floats] = {}

    def prepare(self, changes: Iterable[Change]) -> None:
        self.columns |= self._sample.columns(change for change in changes if change not in self.columns)

    def among_columns(self, changes: Iterable[Change], enough: float = ENOUGH) -> None:
        """For changes that give a few features each."""
        self.prepare(admitted := self._admitted(changes))
        self._choose(admitted, self._of_columns, enough)

    def among_levels(self, changes: Iterable[Change], enough: float) -> None:
        """For changes that give a feature for each of many levels."""
        self._choose(self._admitted(changes), self._of_levels, enough)

    def believes(self, change: Change, share: float, merit: float, rivals: int) -> bool:
        """`merit` is the log evidence left after paying for the change's burden and for its rivals."""
        scale = [self._screening.scale] if self._screening.scale else []
        before = (*scale, *(lead.change for lead in self._chosen.values()))
        # Log evidence is about half the square of a z-score.
        error, needed = share / sqrt(2 * merit), sqrt(2 * ENOUGH)
        name = change.methods[0].method
        claim = Claim("screened", name, (change,), before, (*before, change), share, error, needed, rivals)
        return self._judge.worth(claim) > self._judge.price(claim, len(self._sample.schema.kinds))

    def _admitted(self, changes: Iterable[Change]) -> list[Change]:
        return [change for change in dict.fromkeys(changes) if self._sample.admits(change)]

    def _choose(self, changes: list[Change], weigh: Callable[[Change], _Weighed], enough: float) -> None:
        """Evidence mostly falls as changes are made, so only the leader is weighed again."""
        # An entry has a change's negated merit, its place, and how many were `made` when it was weighed.
        queue, made = [(-np.inf, place, -1) for place in range(len(changes))], 0
        weighed: dict[int, _Weighed] = {}
        # One refusal stands for a slot's other forms, which have less to show.
        refused: set[Slot] = set()
        while queue and len(self._chosen) < _MOST_CHANGES:
            rank, place, when = heapq.heappop(queue)
            if changes[place].slot in refused:
                continue
            if when == made:
                change, score, columns = weighed[place]
                if not self.believes(change, score.share, ENOUGH - enough - rank, len(changes)):
                    refused.add(change.slot)
                    continue
                earlier = self._chosen.get(change.slot, Lead(change, 0, 0))
                self._chosen[change.slot] = Lead(
                    change, earlier.evidence + score.evidence, earlier.share + score.share
                )
                self._model.put(change.slot, columns)
                made += 1
                continue
            change, score, _ = weighed[place] = weigh(changes[place])
            if score.evidence > 1:
                self._screening.leads.setdefault(change, Lead(change, score.evidence, score.share))
            rival = self._chosen.get(change.slot, Lead(change, 0, 0))
            merit = score.evidence - price(change, score.evidence) - 0.05 * rival.evidence
            if merit > enough - ENOUGH + _FAINTEST and score.share > LEAST_SHARE:
                heapq.heappush(queue, (-merit, place, made))

    def _of_columns(self, change: Change) -> _Weighed:
        columns = self.columns[change]
        score = self._model.score(columns, change.slot)
        if (
            columns.shape[1] > 2
            and not change.is_addition
            and score.evidence > score.unscaled + max(ENOUGH, 0.1 * score.evidence)
        ):
            return _with_multiplier(change, score.spread), score, columns * score.spread
        return change, replace(score, evidence=min(score.evidence, score.unscaled + ENOUGH)), columns

    def _of_levels(self, change: Change) -> _Weighed:
        sample = self._sample
        values = sample.values(change.derived) if change.derived else sample.facts[change.column].cells
        codes = np.unique(values, return_inverse=True)[1]
        if change.derived and change.derived.step.method == "pair":
            # Rare combinations hold the odd rows, whose large errors would pass for an interaction.
            codes = np.where(np.bincount(codes)[codes] < _FEWEST_IN_A_PAIR, 0, codes + 1)
        score = self._model.of_levels(codes)
        if score.evidence > score.unscaled + ENOUGH:
            change = _with_multiplier(change, score.spread)
        if score.evidence > _FAINTEST:
            return change, score, self._screening.level_means(codes, self._model.errors)
        return change, score, np.empty(0)


def _with_multiplier(change: Change, factor: float) -> Change:
    """A step of its own cannot weigh a column down as far as an addition's weight can."""
    return change.multiplied(factor if change.is_addition else max(factor, 0.05))
