"""The end of a search: check the finalists afresh, remove what does not pay, and say what is left."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ipt_engine.evidence.sample import MOST_ROWS as EVIDENCE_ROWS
from ipt_engine.evidence.second_opinion import DEEPEST
from ipt_engine.fitness.evaluator import Measurement, Trial
from ipt_engine.fitness.folds import Folds
from ipt_engine.methods.step import Step
from ipt_engine.models.scoring import Difference
from ipt_engine.pipeline.derived import Derived
from ipt_engine.search.full_size import FullSize
from ipt_engine.search.outcome import Comparison
from ipt_engine.search.penalty import Penalty
from ipt_engine.search.rounds import Round
from ipt_engine.search.space import Space
from ipt_engine.search.trial_queue import TrialQueue
from ipt_engine.sequences.genes import replaced
from ipt_engine.sequences.sequence import Sequence

FINALISTS = 3
# Leads that are needed, in standard errors. On development tables of 200 and 800 rows the top suggestion
# did better on unseen rows than a search free to leave it, so what was suggested needs less evidence.
DEPARTURE_ERRORS = 1.2
SUGGESTED_STEP_ERRORS = -1.3
WINNER_ERRORS, SUGGESTED_WINNER_ERRORS = 1.0, 0.0
# Standard errors above chance that show the target to be predictable at all: for one of the first
# few candidates, and for a winner picked from many. Chosen on tables with shuffled labels.
EARLY_SIGNAL = 3.0
WINNER_SIGNAL = 4.5
# Where the search has seen every row, its winner is partly luck. Taking off this many standard
# errors made the reported gain match the gain on unseen rows of the development datasets.
OPTIMISM_ERRORS, SUGGESTED_OPTIMISM_ERRORS = 1.1, 0.65
# A winner has passed its checks, so not all of its gain is put down to luck.
_LEAST_KEPT = 0.25

_Lead = Callable[[Round, Measurement, Measurement], Difference]


@dataclass(frozen=True)
class Verdict:
    """`contributions` say what the score loses without each step.

    `in_full` says that the `comparison` holds for the user's model on all the rows. `weighed_on` has the
    training rows behind the contributions, if those do not.
    """

    sequence: Sequence
    comparison: Comparison | None = None
    in_full: bool = False
    contributions: Mapping[tuple[Step, Derived | None], Difference] = field(default_factory=dict)
    notice: str = ""
    weighed_on: int | None = None


def _clears(lead: Difference, errors: float) -> bool:
    # A single split of a custom score has no standard error, and then only the sign can decide.
    return lead.mean > (errors * lead.error if math.isfinite(lead.error) else 0.0)


def _mean_over(rounds: list[Round], value: Callable[[Round], float]) -> float:
    return float(np.average([value(each) for each in rounds], weights=[len(each.splits) for each in rounds]))


class FinalCheck:
    """Each stage refines `_round` and `_winner`, so there is an answer wherever time runs out.

    An anchor that a search has `chosen` on these rows, now or earlier, is doubted like any other winner.
    The search is `backed` if the top suggestion was not the default.
    """

    def __init__(
        self,
        queue: TrialQueue,
        folds: Folds,
        space: Space,
        rounds: list[Round],
        penalty: Penalty,
        full_size: FullSize,
        chosen: bool,
        backed: bool = False,
    ) -> None:
        self._full_size, self._chosen, self._backed = full_size, chosen, backed
        self._queue, self._folds, self._space, self._penalty = queue, folds, space, penalty
        self._rounds = rounds
        # A round cut short before the survivors were measured again knows less than the one before it.
        reopened = len(rounds) > 1 and rounds[-2].leader not in rounds[-1].tried
        self._round = rounds[-2] if reopened else rounds[-1]
        self._winner = self._round.leader if self._round.fitness else space.start
        self._default = Sequence(space.start.schema)
        self._contributions: dict[tuple[Step, Derived | None], Difference] = {}
        self._unseen, self._stand_in, self._suggested = False, True, False
        self._has_stand_in = full_size.stand_in_speedup > 1
        self._enlarged, self._holds, self._notice = False, False, ""
        self._weighed_on: int | None = None

    def run(self, stand_in_speedup: float) -> None:
        if self._winner == self._default and self._penalty.anchor in self._round.fitness:
            # One round's luck must not decide against it: the verdict weighs them all.
            self._winner = self._penalty.anchor
        if self._winner != self._default and self._round.fitness:
            self._compare_afresh(stand_in_speedup)
            self._hold_to_anchor()
            # A removal changes what the other steps contribute, so they are weighed again.
            before = None
            while before != self._winner:
                before = self._winner
                self._prune()
        if not self._full_size.covers(self._round, self._stand_in):
            self._enlarge()

    @property
    def _until(self) -> float:
        return self._queue.budget - self._full_size.reserve(self._round, self._stand_in)

    def _enlarge(self) -> None:
        """Measure the answer once more, as the user will fit it."""
        start = self._space.start
        if self._winner not in self._round.measurements:
            return
        doubt = self._doubt()
        winner, pinned = start if doubt else self._winner, [start] * (start in self._queue.fitted)
        entrants = list(dict.fromkeys([self._default, *pinned, winner]))
        if full := self._full_size.measure(entrants, self._round, self._stand_in, len(self._rounds) + 1):
            self._weighed_on = self._rows(self._round)
            self._round, self._winner, self._notice, self._stand_in = full, winner, doubt, False
            self._enlarged, self._unseen = True, self._folds.searched < self._folds.count
            self._holds = self._full_size.tests_enough(full) and self._full_size.has_levelled_off(full)

    def _rows(self, round: Round) -> int:
        return max(len(self._folds.rows(split)[0]) for split in round.splits)

    def _compare_afresh(self, stand_in_speedup: float) -> None:
        queue, searched = self._queue, self._round
        splits = self._folds.for_check(len(self._rounds), searched.splits[0].rows)
        left = self._until - queue.elapsed
        stand_in = 1.2 * searched.check_seconds(stand_in_speedup) >= left
        cost = searched.check_seconds(1 if stand_in else stand_in_speedup)
        if 1.1 * cost > left:
            return
        splits = splits if 2 * cost < left else splits[: len(searched.splits)]
        finalists = searched.ranked()[: FINALISTS if 5 * cost < left else 1]
        finalists += [self._penalty.anchor] if self._penalty.anchor in searched.fitness else []
        finalists = [each for each in finalists if each != self._default]
        # With pinned steps the winner's rival is those steps alone, and not the default.
        pinned = [self._space.start] if self._space.start in queue.fitted else []
        entrants = dict.fromkeys((self._default, *finalists, *pinned))
        ended = queue.measure([Trial(each, splits, stand_in=stand_in) for each in entrants], self._until)
        ended = {sequence: each for sequence, each in ended.items() if not each.failure}
        if self._default not in ended or self._winner not in ended:
            return
        fresh = Round(splits, searched.independent, ended)
        for sequence, measurement in ended.items():
            if sequence in finalists:
                again = fresh.lead(measurement, fresh.baseline).mean - self._penalty(sequence)
                fresh.fitness[sequence] = (again + searched.fitness[sequence]) / 2
        self._round, self._winner, self._stand_in = fresh, fresh.leader, stand_in
        self._unseen = self._folds.searched < self._folds.count

    def _hold_to_anchor(self) -> None:
        """Of many candidates some beat the suggestion by luck, so it yields only to a clear lead."""
        anchor = self._penalty.anchor
        both = (self._round, *reversed(self._rounds))
        round = next((each for each in both if {anchor, self._winner} <= each.measurements.keys()), None)
        if round and anchor != self._space.start:
            lead = round.lead(round.measurements[self._winner], round.measurements[anchor])
            # On rows that the search never scored on, the finalists were compared fairly.
            fair = self._unseen and round is self._round and self._winner != anchor
            if not fair and not _clears(lead, DEPARTURE_ERRORS):
                self._unseen &= round is self._round
                self._stand_in |= round is not self._round
                self._round, self._winner, self._suggested = round, anchor, not self._chosen

    def _prune(self) -> None:
        queue, round = self._queue, self._round
        suggested = {(column, step.method) for column, step in self._penalty.anchor if not self._chosen}
        for gene in self._space.free_genes(self._winner):
            if (without := replaced(self._winner, gene, None)) == self._winner:
                continue
            if without not in round.measurements:
                if without not in queue.fitted and len(queue.fitted) >= queue.max_evaluations:
                    return
                near = round.measurements[self._winner].solutions
                trial = Trial(without, round.splits, stand_in=self._stand_in, near=near)
                if queue.elapsed >= self._until:
                    return
                if not (measurement := queue.measure([trial], self._until).get(without)):
                    return
                queue.record(without, measurement, round)
                if measurement.failure:
                    continue
                round.measurements[without] = measurement
            pair = round.measurements[self._winner], round.measurements[without]
            lead, gain = round.lead(*pair), round.gain(*pair)
            if any((column, gene.step.method) in suggested for column in gene.columns):
                pays = _clears(lead, SUGGESTED_STEP_ERRORS) and (lead.error > 0 or lead.mean > 0)
            else:
                price = self._penalty(self._winner) - self._penalty(without)
                pays = lead.mean > max(price, 0) and (gain.mean >= 0 or _clears(gain, -1))
            if pays:
                self._contributions[gene.step, gene.derived] = gain
            else:
                self._winner, self._contributions = without, {}

    def verdict(self) -> Verdict:
        round, start = self._round, self._space.start
        baseline = round.baseline.score
        winner = round.measurements.get(self._winner)
        doubt = self._doubt()
        if doubt or not winner or self._winner.plan() == start.plan():
            # Pinned steps stay whatever they are worth.
            pinned = next((each for each in (round, *self._rounds) if start in each.measurements), None)
            gain = pinned.gain(pinned.measurements[start], pinned.baseline).mean if pinned else 0.0
            return self._verdict(start, baseline + gain, baseline, 0.0, doubt or self._notice)
        measured = self._over(round.baseline, Round.gain)
        error = measured.error if math.isfinite(measured.error) else 0.0
        errors = SUGGESTED_OPTIMISM_ERRORS if self._suggested else OPTIMISM_ERRORS
        if self._unseen:
            # The search never scored on these rows, but the evidence may have drawn some of them.
            errors = SUGGESTED_OPTIMISM_ERRORS * min(DEEPEST * EVIDENCE_ROWS / len(self._folds.target), 1)
        optimism = errors * error
        gain = min(measured.mean, max(measured.mean - optimism, _LEAST_KEPT * measured.mean))
        rounds = self._pooled_rounds()
        baseline = _mean_over(rounds, lambda each: each.baseline.score)
        # The suggestion is pooled and its pruned form is not, so their sum could pass a perfect score.
        highest = max(
            winner.score, *(each.measurements.get(self._penalty.anchor, winner).score for each in rounds)
        )
        luck = "The winner measured over twice the gain that is reported, but much of that may be luck."
        score = min(baseline + gain, max(highest, baseline))
        verdict = self._verdict(self._winner, score, baseline, error, luck * (0 < gain < measured.mean / 2))
        weighed_on = self._weighed_on or (None if verdict.in_full else self._rows(round))
        return replace(verdict, contributions=self._contributions, weighed_on=weighed_on)

    def _verdict(self, answer: Sequence, score: float, baseline: float, error: float, notice: str) -> Verdict:
        round, stand_in = self._round, self._stand_in and self._has_stand_in
        comparison = Comparison(score, baseline, error, self._rows(round), len(round.splits), stand_in)
        in_full = self._holds or self._full_size.covers(round, stand_in)
        return Verdict(answer, comparison, in_full, notice=notice)

    def _pooled_rounds(self) -> list[Round]:
        """The search did not choose the suggestion, so every round on as many rows counts for it."""
        last, anchor = self._round, self._penalty.anchor
        if not self._suggested or self._enlarged or (self._has_stand_in and not self._stand_in):
            return [last]
        others = (each for each in self._rounds if each.splits != last.splits and anchor in each.measurements)
        return [last, *(each for each in others if each.splits[0].rows == last.splits[0].rows)]

    def _over(self, rival: Measurement, compare: _Lead) -> Difference:
        """How far the winner is ahead of `rival`."""
        last, rounds = self._round, self._pooled_rounds()
        found = compare(last, last.measurements[self._winner], rival)
        if len(rounds) == 1 or rival is not last.baseline:
            return found

        def suggested(each: Round) -> float:
            return compare(each, each.measurements[self._penalty.anchor], each.baseline).mean

        return replace(found, mean=found.mean + _mean_over(rounds, suggested) - suggested(last))

    def _doubt(self) -> str:
        round = self._round
        if self._winner == self._space.start:
            return ""
        winner = round.measurements[self._winner]
        rival = round.measurements.get(self._space.start, round.baseline)
        if self._enlarged:
            # It has passed its checks, on more folds than these, and need only stay ahead.
            gone = "The best sequence gained nothing when measured in full, so the default is kept."
            return gone * (round.lead(winner, rival).mean <= 0 or round.gain(winner, rival).mean < 0)
        early = list(self._rounds[0].measurements.values())[:4]
        if max(each.signal for each in early) < EARLY_SIGNAL and winner.signal < WINNER_SIGNAL:
            return "Nothing predicted the target better than chance, so the default is kept."
        # A suggestion, or a lead that was found on other rows, is evidence of its own against the default.
        backed = self._suggested or self._unseen or self._backed
        needed = SUGGESTED_WINNER_ERRORS if backed else WINNER_ERRORS
        if not _clears(self._over(rival, Round.lead), needed) or self._over(rival, Round.gain).mean < 0:
            return "No sequence beat the default by more than the noise, so the default is kept."
        return ""
