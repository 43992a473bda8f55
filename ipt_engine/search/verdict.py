"""What a search reports: whether its winner is to be believed, and the gain that is left without its luck."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ipt_engine.evidence.sample import MOST_ROWS as EVIDENCE_ROWS
from ipt_engine.evidence.second_opinion import DEEPEST
from ipt_engine.fitness.evaluator import Measurement
from ipt_engine.fitness.folds import Folds
from ipt_engine.methods.step import Step
from ipt_engine.models.differences import Difference
from ipt_engine.pipeline.derived import Derived
from ipt_engine.search.full_size import FullSize
from ipt_engine.search.outcome import Comparison
from ipt_engine.search.rounds import Round
from ipt_engine.sequences.sequence import Sequence

# The lead over the default that a winner needs, in standard errors. One that was suggested needs none.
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
_MOSTLY_LUCK = "The winner measured over twice the gain that is reported, but much of that may be luck."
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


def clears(lead: Difference, errors: float) -> bool:
    # A single split of a custom score has no standard error, and then only the sign can decide.
    return lead.mean > (errors * lead.error if math.isfinite(lead.error) else 0.0)


def _mean_over(rounds: list[Round], value: Callable[[Round], float]) -> float:
    return float(np.average([value(each) for each in rounds], weights=[len(each.splits) for each in rounds]))


def most_trained(folds: Folds, round: Round) -> int:
    """The training rows of the round's largest split."""
    return max(len(folds.rows(split)[0]) for split in round.splits)


@dataclass
class Standing:
    """What the final check knows so far: the `winner`, and the `round` that it is judged on."""

    round: Round
    winner: Sequence
    # The round fitted the model's stand-in, if it has one.
    stand_in: bool = True
    # The search never scored on the round's test rows.
    unseen: bool = False
    # The winner is the top suggestion, which no search chose on these rows.
    suggested: bool = False
    # The round is the last measurement, with the user's model on the whole sample.
    enlarged: bool = False
    # That measurement also holds for the rows that the sample leaves out.
    holds: bool = False
    # These go into the verdict.
    contributions: dict[tuple[Step, Derived | None], Difference] = field(default_factory=dict)
    notice: str = ""
    weighed_on: int | None = None


class Assessment:
    """Judges the standing as it is `now`, and measures nothing.

    `start` has only the pinned steps. The search is `backed` if the top suggestion was not the default.
    """

    def __init__(
        self,
        now: Standing,
        rounds: list[Round],
        start: Sequence,
        anchor: Sequence,
        folds: Folds,
        full_size: FullSize,
        backed: bool,
    ) -> None:
        self._now, self._rounds, self._start, self._anchor = now, rounds, start, anchor
        self._folds, self._full_size, self._backed = folds, full_size, backed
        self._has_stand_in = full_size.stand_in_speedup > 1

    def verdict(self) -> Verdict:
        now = self._now
        round, start = now.round, self._start
        baseline = round.baseline.score
        winner = round.measurements.get(now.winner)
        doubt = self.doubt()
        if doubt or not winner or now.winner.plan() == start.plan():
            # Pinned steps stay whatever they are worth.
            pinned = next((each for each in (round, *self._rounds) if start in each.measurements), None)
            gain = pinned.gain(pinned.measurements[start], pinned.baseline).mean if pinned else 0.0
            return self._verdict(start, baseline + gain, baseline, 0.0, doubt or now.notice)
        measured = self._over(round.baseline, Round.gain)
        error = measured.error if math.isfinite(measured.error) else 0.0
        errors = SUGGESTED_OPTIMISM_ERRORS if now.suggested else OPTIMISM_ERRORS
        if now.unseen:
            # The search never scored on these rows, but the evidence may have drawn some of them.
            errors = SUGGESTED_OPTIMISM_ERRORS * min(DEEPEST * EVIDENCE_ROWS / len(self._folds.target), 1)
        optimism = errors * error
        gain = min(measured.mean, max(measured.mean - optimism, _LEAST_KEPT * measured.mean))
        rounds = self._pooled_rounds()
        baseline = _mean_over(rounds, lambda each: each.baseline.score)
        # The gain and the default's score may come from different rounds, and could add up to over 100%.
        highest = max(winner.score, *(each.measurements.get(self._anchor, winner).score for each in rounds))
        notice = _MOSTLY_LUCK if 0 < gain < measured.mean / 2 else ""
        score = min(baseline + gain, max(highest, baseline))
        verdict = self._verdict(now.winner, score, baseline, error, notice)
        weighed_on = now.weighed_on or (None if verdict.in_full else most_trained(self._folds, round))
        return replace(verdict, contributions=now.contributions, weighed_on=weighed_on)

    def _verdict(self, answer: Sequence, score: float, baseline: float, error: float, notice: str) -> Verdict:
        round, stand_in = self._now.round, self._now.stand_in and self._has_stand_in
        comparison = Comparison(
            score, baseline, error, most_trained(self._folds, round), len(round.splits), stand_in
        )
        in_full = self._now.holds or self._full_size.covers(round, stand_in)
        return Verdict(answer, comparison, in_full, notice=notice)

    def _pooled_rounds(self) -> list[Round]:
        """The search did not choose the suggestion, so every round on as many rows counts for it."""
        last, anchor = self._now.round, self._anchor
        if not self._now.suggested or self._now.enlarged or (self._has_stand_in and not self._now.stand_in):
            return [last]
        others = (each for each in self._rounds if each.splits != last.splits and anchor in each.measurements)
        return [last, *(each for each in others if each.splits[0].rows == last.splits[0].rows)]

    def _over(self, rival: Measurement, compare: _Lead) -> Difference:
        """How far the winner is ahead of `rival`."""
        last, rounds = self._now.round, self._pooled_rounds()
        found = compare(last, last.measurements[self._now.winner], rival)
        if len(rounds) == 1 or rival is not last.baseline:
            return found

        def suggested(each: Round) -> float:
            return compare(each, each.measurements[self._anchor], each.baseline).mean

        return replace(found, mean=found.mean + _mean_over(rounds, suggested) - suggested(last))

    def doubt(self) -> str:
        """Why the default is kept in place of the winner, or nothing if the winner stands."""
        now = self._now
        round = now.round
        if now.winner == self._start:
            return ""
        winner = round.measurements[now.winner]
        rival = round.measurements.get(self._start, round.baseline)
        if now.enlarged:
            # It has passed its checks, on more folds than these, and need only stay ahead.
            gone = "The best sequence gained nothing when measured in full, so the default is kept."
            return gone if round.lead(winner, rival).mean <= 0 or round.gain(winner, rival).mean < 0 else ""
        early = list(self._rounds[0].measurements.values())[:4]
        no_signal = max(each.signal for each in early) < EARLY_SIGNAL and winner.signal < WINNER_SIGNAL
        # The evidence makes a suggestion only where something tells of the target.
        if no_signal and not self._backed:
            return "Nothing predicted the target better than chance, so the default is kept."
        # A suggestion, or a lead that was found on other rows, is evidence of its own against the default.
        backed = now.suggested or now.unseen or self._backed
        needed = SUGGESTED_WINNER_ERRORS if backed else WINNER_ERRORS
        if not clears(self._over(rival, Round.lead), needed) or self._over(rival, Round.gain).mean < 0:
            return "No sequence beat the default by more than the noise, so the default is kept."
        return ""
