"""The body of a search: rounds of ask, race and tell, each on new splits or on more rows."""

import math
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise
from statistics import median

import numpy as np

from ipt_engine.fitness.evaluator import Measurement, Trial
from ipt_engine.fitness.folds import Folds, Split
from ipt_engine.messages.errors import InputError
from ipt_engine.search.full_size import FullSize
from ipt_engine.search.penalty import Penalty
from ipt_engine.search.rounds import Round
from ipt_engine.search.strategies import Strategy
from ipt_engine.search.trial_queue import TrialQueue
from ipt_engine.search.workers import TOO_SLOW
from ipt_engine.sequences.genes import genes
from ipt_engine.sequences.sequence import Sequence

# The first round trains on at most this many rows if there is no clock, or if stacked steps make candidates
# far slower than the default.
FIRST_ROWS = 2000
# The default is first timed on this many rows, to see how many the budget allows.
_PILOT_ROWS = 400
# The share of the budget that the default may take on one split.
_SPLIT_SHARE = 1 / 40
# Splits are renewed after this many candidates, before the search can fit their noise.
ROUND_EVALUATIONS = 150
# A timed search ends early after this many candidates in a row without a new leader.
PATIENCE = 400
# How many of a round's best go on to the next.
SURVIVORS = 4
# With no clock this many trials are under way whatever the number of workers, so that results agree.
_UNTIMED_WINDOW = 4
# The usual time of a candidate is taken from this many of the latest.
_RECALLED = 60
# The seeds are few, and each is as likely as the first, so one that leads by this little takes its place.
_SEED_ERRORS = 0.3
# A custom score has no known best, so the default's error is taken to be the first share of it. No score's
# error counts as less than the second.
_USUAL_ROOM, _LEAST_ROOM = 0.3, 0.001


class Exploration:
    """`rounds` holds the standings so far, so an interrupted search still has its best."""

    def __init__(
        self,
        queue: TrialQueue,
        folds: Folds,
        strategy: Strategy,
        penalty: Penalty,
        seeds: Collection[Sequence],
        jobs: int,
        full_size: FullSize,
    ) -> None:
        self.rounds: list[Round] = []
        self.penalty = penalty
        self._queue, self._seeds = queue, seeds
        self._folds = folds
        self._strategy = strategy
        self._default = Sequence(penalty.anchor.schema)
        self._timed = queue.budget < math.inf
        self._window = jobs if self._timed else _UNTIMED_WINDOW
        self._full_size = full_size
        self._since_lead = 0

    def run(self) -> None:
        rows = self._first_rows()
        going = bool(rows) and self._open_first_round(rows)
        while going:
            going = self._race() and self._open_next_round()

    def _first_rows(self) -> int:
        rows = self._folds.training_rows
        if not (self._timed and self._strategy.space.constraints.readable):
            rows = min(rows, FIRST_ROWS)
        if not self._timed or rows <= _PILOT_ROWS:
            return rows
        budget, seconds = self._queue.budget, 0.0
        # A middling first time is tried again on another split, because it also paid for imports.
        for fold in range(min(2, self._folds.count)):
            trial = Trial(self._default, (Split(0, fold, _PILOT_ROWS),))
            if not (pilot := self._queue.measure([trial], budget).get(self._default)):
                return 0
            seconds = max(pilot.seconds, 1e-6)
            if seconds * rows / _PILOT_ROWS < budget * _SPLIT_SHARE or seconds > 4 * budget * _SPLIT_SHARE:
                break
        return int(min(rows, _PILOT_ROWS * max(budget * _SPLIT_SHARE / seconds, 1)))

    def _open_first_round(self, rows: int) -> bool:
        """Measure the default and the anchor. If one is slow, keep to the splits that it managed."""
        queue, anchor, splits = self._queue, self.penalty.anchor, self._folds.for_search(0, rows)
        trial = Trial(self._default, splits, allowance=0.15 * queue.budget)
        if not (baseline := queue.measure([trial], queue.budget).get(self._default)):
            return False
        if baseline.failure:
            raise InputError(f"The model or the scorer fails on this table. {baseline.failure}")
        round = self._begin(splits[: len(baseline.scores)], baseline)
        if anchor != self._default and queue.max_evaluations > 1:
            trial = Trial(anchor, round.splits, allowance=0.2 * queue.budget)
            measurement = queue.measure([trial], min(queue.elapsed + 0.6 * queue.budget, queue.budget)).get(
                anchor
            )
            if measurement and not measurement.failure:
                round.splits = splits[: len(measurement.scores)]
                round.measurements[self._default] = baseline.first(len(round.splits))
            self._tell(anchor, None, trial, measurement or TOO_SLOW)
        return True

    def _open_next_round(self) -> bool:
        last = self.rounds[-1]
        splits = self._folds.for_search(len(self.rounds), self._next_rows())[: len(last.splits)]
        anchor = [self.penalty.anchor] if self.penalty.anchor in last.fitness else []
        self._strategy.renew([*anchor, *last.ranked()[:SURVIVORS]])
        baseline = self._queue.measure([Trial(self._default, splits)], self._deadline()).get(self._default)
        return bool(baseline and not baseline.failure and self._begin(splits, baseline))

    def _begin(self, splits: tuple[Split, ...], baseline: Measurement) -> Round:
        round = Round(
            splits, self._folds.independent_rows / len(self._folds.target), {self._default: baseline}
        )
        rows_scored = sum(len(self._folds.rows(split)[1]) for split in splits)
        if (perfect := self.penalty.perfect) is not None:
            unit, room = 1.0, min(perfect - float(np.concatenate(baseline.steering).mean()), 1.0)
        else:
            # A custom scorer gives one number a split, on a scale of its own.
            unit = abs(baseline.score) if self._folds.target.is_quantity else max(abs(baseline.score), 1.0)
            room = _USUAL_ROOM * unit
        rows = max(int(rows_scored * round.independent), 1)
        self.penalty = replace(self.penalty, rows=rows, unit=unit, room=max(room, _LEAST_ROOM * unit))
        if self._strategy.space.start == self._default:
            round.fitness[self._default] = -self.penalty(self._default)
            self._strategy.tell(self._default, round.fitness[self._default])
        self._queue.record(self._default, baseline, round, leads=not self.rounds)
        self.rounds.append(round)
        return round

    def _race(self) -> bool:
        """Run one round. True if another should follow."""
        queue, round = self._queue, self.rounds[-1]
        opened, asked = queue.elapsed, 0
        raced: dict[Trial, tuple[Sequence, Sequence | None]] = {}
        going, renewing = True, False
        while True:
            while going and len(queue.pending) < self._window:
                renewing = self._round_is_over(asked, opened)
                candidate = None if renewing or self._is_spent() else self._strategy.ask()
                going = candidate is not None
                if candidate is not None:
                    trial, leader = self._trial(candidate.without_disabled())
                    raced[trial], asked = (candidate, leader), asked + 1
                    usual = 2 * len(round.splits) * self._leader_seconds()
                    queue.submit(trial, max(0.3 * queue.budget, usual))
            # Stopping a worker loses its cache, so a trial under way gets a little grace.
            if not queue.pending or not (received := queue.receive(self._deadline() + 0.08 * queue.budget)):
                queue.abandon()
                return renewing and bool(round.fitness) and not self._is_spent()
            self._tell(*raced.pop(received[0]), *received)

    def _trial(self, sequence: Sequence) -> tuple[Trial, Sequence | None]:
        round = self.rounds[-1]
        if not round.fitness or sequence == self.penalty.anchor:
            return Trial(sequence, round.splits), None
        leader = round.leader
        margin = self.penalty(sequence) - self.penalty(leader)
        led = round.measurements[leader]
        errors = self._errors_needed(sequence, leader)
        return Trial(sequence, round.splits, led.steering, margin, near=led.solutions, errors=errors), leader

    def _tell(
        self, candidate: Sequence, leader: Sequence | None, trial: Trial, measurement: Measurement
    ) -> None:
        round, sequence, leads = self.rounds[-1], trial.sequence, False
        complete = leader is None or len(measurement.scores) == len(round.splits)
        if measurement.failure:
            fitness = -math.inf
        elif not round.fitness or sequence == self.penalty.anchor:
            fitness = round.lead(measurement, round.baseline).mean - self.penalty(sequence)
        else:
            # A candidate that was raced out lost to the leader of that moment.
            rival = round.leader if complete or leader is None else leader
            lead = round.lead(measurement, round.measurements[rival])
            surplus = self.penalty.surplus(sequence, rival, lead, self._errors_needed(sequence, rival))
            fitness = round.fitness[rival] + (surplus if complete else min(surplus, -1e-12))
        if complete and not measurement.failure:
            leads = not round.fitness or fitness > round.fitness[round.leader]
            round.measurements[sequence], round.fitness[sequence] = measurement, fitness
        if leads and sequence in self._seeds and len(self.rounds) == 1:
            self.penalty = replace(self.penalty, anchor=sequence)
        self._since_lead = 0 if leads and self._is_new(sequence) else self._since_lead + 1
        self._strategy.tell(candidate, fitness)
        self._queue.record(sequence, measurement, round, leads)

    def _is_new(self, sequence: Sequence) -> bool:
        return all(sequence not in earlier.fitness for earlier in self.rounds[:-1])

    def _errors_needed(self, sequence: Sequence, leader: Sequence) -> float:
        """A survivor of an earlier round has already stood out from its rivals."""
        if sequence in self._seeds:
            return _SEED_ERRORS
        return self.penalty.errors_needed(sequence, leader, len(self._queue.history) * self._is_new(sequence))

    def _leader_seconds(self) -> float:
        return self.rounds[-1].leading.seconds

    def _usual_seconds(self) -> float:
        """What the latest candidates took that were measured on every split."""
        latest = self._queue.history[-_RECALLED:]
        taken = [now.seconds - before.seconds for before, now in pairwise(latest) if now.status == "complete"]
        return median(taken) if taken else 0.0

    def _deadline(self) -> float:
        """When to stop asking, so that the final check still fits in the budget."""
        round = self.rounds[-1]
        if not self._timed:
            return math.inf
        budget, reserved = self._queue.budget, self._full_size.reserve(round)
        needed = 1.8 * round.check_seconds(1 if reserved else self._full_size.stand_in_speedup)
        if round.fitness:
            # Each step is left out in turn, which is a candidate apiece.
            needed += len(genes(round.leader)) * self._usual_seconds()
        return budget - reserved - min(needed + 0.1, (0.2 if reserved else 0.3) * budget)

    def _is_spent(self) -> bool:
        queue, round = self._queue, self.rounds[-1]
        # Finding what each step contributes takes a candidate apiece.
        reserved = min(len(genes(round.leader)), queue.max_evaluations // 5) if round.fitness else 0
        if (
            len(queue.fitted | {trial.sequence for trial in queue.pending}) + reserved
            >= queue.max_evaluations
        ):
            return True
        if queue.cells >= queue.max_cells:
            return True
        stalled = self._since_lead >= PATIENCE and queue.max_evaluations == math.inf
        return (stalled and round.splits[0].rows >= self._next_rows()) or queue.elapsed >= self._deadline()

    def _round_is_over(self, asked: int, opened: float) -> bool:
        spent, round = self._queue.elapsed - opened, self.rounds[-1]
        if self._next_rows() > round.splits[0].rows:
            return asked >= ROUND_EVALUATIONS or spent > 0.25 * self._queue.budget
        if self._folds.for_search(len(self.rounds), round.splits[0].rows) == round.splits:
            return False
        # New splits empty the cache, which is only worth it if there is time to use them.
        refill = SURVIVORS * len(round.splits) * self._leader_seconds() if self._timed else 0
        return asked >= ROUND_EVALUATIONS and self._deadline() - self._queue.elapsed > 2 * refill

    def _next_rows(self) -> int:
        """Long tables reward other steps than short ones, so later rounds train on more rows."""
        round = self.rounds[-1]
        rows, growth = round.splits[0].rows, 3.0
        if self._timed:
            # The survivors should still fit, at the leader's cost.
            room = (0.7 * self._queue.budget - self._queue.elapsed) / (
                SURVIVORS * len(round.splits) * self._leader_seconds()
            )
            growth = min(room, 4.0) if room >= 1.8 else 1.0
        grown = min(int(rows * growth), self._folds.training_rows)
        return grown if grown >= 1.4 * rows else rows
