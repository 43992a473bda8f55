"""Measuring with the user's own model on all the rows, which alone says what to expect on new ones."""

import math

import numpy as np

from ipt_engine.fitness.evaluator import Measurement, Trial
from ipt_engine.fitness.folds import ENOUGH_TEST_ROWS, Folds, Split
from ipt_engine.search.rounds import Round
from ipt_engine.search.trial_queue import TrialQueue
from ipt_engine.sequences.sequence import Sequence

# Training on this share of the rows that a fold of the whole table would have counts as training on all.
_NEARLY_ALL = 0.85
# Short of all the folds, fewer test rows than this give a score that is mostly their luck.
_FEWEST_TESTED = 200
# The most of the budget that is set aside.
_MOST_RESERVED = 0.35
# A time scaled up from few rows includes fixed costs, so the real one can be this small a share of it.
_BEST_CASE = 0.3
# Whether more rows would still help is judged against training on this many times fewer.
_FEWER = 4


class FullSize:
    """`rows` are those of the whole table. Unless it is `wanted`, nothing is measured or set aside."""

    def __init__(
        self, queue: TrialQueue, folds: Folds, rows: int, stand_in_speedup: float, wanted: bool = True
    ) -> None:
        self.stand_in_speedup = stand_in_speedup
        self._queue, self._folds, self._wanted = queue, folds, wanted
        self._sampled = len(folds.target) / rows

    def covers(self, round: Round, stand_in: bool) -> bool:
        """Whether the round's scores are already those of the user's model on all the rows."""
        folds = self._folds
        # Given splits can differ in size, and in a table in time the last are the smallest.
        every_split = not folds.given or len(round.splits) == folds.count
        share = self._sampled * round.splits[0].rows / folds.training_rows
        own_model = not stand_in or self.stand_in_speedup == 1
        return share >= _NEARLY_ALL and every_split and own_model and self.tests_enough(round)

    def tests_enough(self, round: Round) -> bool:
        tested = sum(len(self._folds.rows(split)[1]) for split in round.splits)
        return tested >= _FEWEST_TESTED or len(round.splits) == self._folds.count

    def reserve(self, round: Round, stand_in: bool = True) -> float:
        """The seconds to set aside for `measure`. None are, where it would not fit anyway."""
        if not self._wanted or self._queue.budget == math.inf or self.covers(round, stand_in):
            return 0.0
        most, each = _MOST_RESERVED * self._queue.budget, self._seconds(round, stand_in)
        return min(1.5 * len(self._splits(0)) * each, most) if _BEST_CASE * each < most else 0.0

    def measure(self, entrants: list[Sequence], after: Round, stand_in: bool, renewal: int) -> Round | None:
        """On as many folds as there is time for. The first of the `entrants` is the default."""
        if not self._wanted:
            return None
        queue, needed = self._queue, _BEST_CASE * self._seconds(after, stand_in)
        ended: dict[Split, dict[Sequence, Measurement]] = {}
        for split in self._splits(renewal):
            begun = queue.elapsed
            if begun + needed > queue.budget or not (measured := self._on(split, entrants)):
                break
            ended[split], needed = measured, queue.elapsed - begun
        if not ended:
            return None
        joined = {each: Measurement.joined([one[each] for one in ended.values()]) for each in entrants}
        return Round(tuple(ended), after.independent, joined)

    def has_levelled_off(self, round: Round) -> bool:
        """Whether the rows that the sample leaves out would raise no score by over its standard error."""
        if self._sampled >= _NEARLY_ALL:
            return True
        split = round.splits[0]
        fewer = split._replace(rows=len(self._folds.rows(split)[0]) // _FEWER, tested=split.most_tested)
        if not (measured := self._on(fewer, list(round.measurements))):
            return False
        # Each multiple of the rows adds less than the one before it, so this overstates what is to come.
        steps_left = math.log(1 / self._sampled, _FEWER)
        return all(
            steps_left * round.gain(each, measured[sequence]).mean <= _standard_error(each)
            for sequence, each in round.measurements.items()
        )

    def _on(self, split: Split, entrants: list[Sequence]) -> dict[Sequence, Measurement] | None:
        trials = [Trial(each, (split,), stand_in=False) for each in entrants]
        ended = self._queue.measure(trials, self._queue.budget)
        return ended if len(ended) == len(trials) and not any(m.failure for m in ended.values()) else None

    def _splits(self, renewal: int) -> tuple[Split, ...]:
        folds = self._folds
        splits = folds.for_check(renewal, folds.training_rows)
        enough = math.ceil(ENOUGH_TEST_ROWS * folds.count / len(folds.target))
        return splits if folds.given else splits[:enough]

    def _seconds(self, round: Round, stand_in: bool) -> float:
        """What the leader and the default would take on one fold."""
        growth = self._folds.training_rows / round.splits[0].rows
        speedup = self.stand_in_speedup if stand_in else 1
        return growth * speedup * (round.leading.seconds + round.baseline.seconds)


def _standard_error(measurement: Measurement) -> float:
    """A custom scorer's few numbers have none to speak of, so half a percent of the score serves."""
    terms = np.concatenate(measurement.scores)
    by_row = len(terms) > len(measurement.scores)
    return float(terms.std() / np.sqrt(len(terms))) if by_row else 0.005 * abs(measurement.score)
