"""The end of a search: measure the finalists afresh, and remove the steps that do not pay."""

from ipt_engine.fitness.evaluator import Trial
from ipt_engine.fitness.folds import Folds
from ipt_engine.search.full_size import FullSize
from ipt_engine.search.penalty import Penalty
from ipt_engine.search.rounds import Round
from ipt_engine.search.space import Space
from ipt_engine.search.trial_queue import TrialQueue
from ipt_engine.search.verdict import Assessment, Standing, Verdict, clears, most_trained
from ipt_engine.sequences.genes import replaced
from ipt_engine.sequences.sequence import Sequence

FINALISTS = 3
# Leads that are needed, in standard errors. On development tables of 200 and 800 rows the top suggestion
# did better on unseen rows than a search free to leave it, so what was suggested needs less evidence.
DEPARTURE_ERRORS = 1.2
SUGGESTED_STEP_ERRORS = -1.3


class FinalCheck:
    """Each stage refines one `Standing`, so there is an answer wherever time runs out.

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
        self._full_size, self._chosen = full_size, chosen
        self._queue, self._folds, self._space, self._penalty = queue, folds, space, penalty
        self._rounds = rounds
        # A round cut short before the survivors were measured again knows less than the one before it.
        reopened = len(rounds) > 1 and rounds[-2].leader not in rounds[-1].tried
        round = rounds[-2] if reopened else rounds[-1]
        self._now = Standing(round, round.leader if round.fitness else space.start)
        self._default = Sequence(space.start.schema)
        self._assessment = Assessment(
            self._now, rounds, space.start, penalty.anchor, folds, full_size, backed
        )

    def verdict(self) -> Verdict:
        return self._assessment.verdict()

    def run(self, stand_in_speedup: float) -> None:
        now = self._now
        if now.winner == self._default and self._penalty.anchor in now.round.fitness:
            # One round's luck must not decide against it: the verdict weighs them all.
            now.winner = self._penalty.anchor
        if now.winner != self._default and now.round.fitness:
            self._compare_afresh(stand_in_speedup)
            self._hold_to_anchor()
            # A removal changes what the other steps contribute, so they are weighed again.
            before = None
            while before != now.winner:
                before = now.winner
                self._prune()
        if not self._full_size.covers(now.round, now.stand_in):
            self._enlarge()

    @property
    def _until(self) -> float:
        return self._queue.budget - self._full_size.reserve(self._now.round, self._now.stand_in)

    def _enlarge(self) -> None:
        """Measure the answer once more, as the user will fit it."""
        now = self._now
        start = self._space.start
        if now.winner not in now.round.measurements:
            return
        doubt = self._assessment.doubt()
        winner = start if doubt else now.winner
        pinned = [start] if start in self._queue.fitted else []
        entrants = list(dict.fromkeys([self._default, *pinned, winner]))
        if full := self._full_size.measure(entrants, now.round, now.stand_in, len(self._rounds) + 1):
            now.weighed_on = most_trained(self._folds, now.round)
            now.round, now.winner, now.notice = full, winner, doubt
            now.stand_in, now.enlarged = False, True
            now.unseen = self._folds.searched < self._folds.count
            now.holds = self._full_size.tests_enough(full) and self._full_size.has_levelled_off(full)

    def _compare_afresh(self, stand_in_speedup: float) -> None:
        now = self._now
        queue, searched = self._queue, now.round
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
        if self._default not in ended or now.winner not in ended:
            return
        fresh = Round(splits, searched.independent, ended)
        for sequence, measurement in ended.items():
            if sequence in finalists:
                again = fresh.lead(measurement, fresh.baseline).mean - self._penalty(sequence)
                fresh.fitness[sequence] = (again + searched.fitness[sequence]) / 2
        now.round, now.winner, now.stand_in = fresh, fresh.leader, stand_in
        now.unseen = self._folds.searched < self._folds.count

    def _hold_to_anchor(self) -> None:
        """Of many candidates some beat the suggestion by luck, so it yields only to a clear lead."""
        now = self._now
        anchor = self._penalty.anchor
        both = (now.round, *reversed(self._rounds))
        round = next((each for each in both if {anchor, now.winner} <= each.measurements.keys()), None)
        if round and anchor != self._space.start:
            lead = round.lead(round.measurements[now.winner], round.measurements[anchor])
            # On rows that the search never scored on, the finalists were compared fairly.
            fair = now.unseen and round is now.round and now.winner != anchor
            if not fair and not clears(lead, DEPARTURE_ERRORS):
                now.unseen &= round is now.round
                now.stand_in |= round is not now.round
                now.round, now.winner, now.suggested = round, anchor, not self._chosen

    def _prune(self) -> None:
        """Leave out each step in turn. It goes unless it pays, and else its contribution is noted."""
        now = self._now
        queue, round = self._queue, now.round
        suggested = {(column, step.method) for column, step in self._penalty.anchor if not self._chosen}
        for gene in self._space.free_genes(now.winner):
            if (without := replaced(now.winner, gene, None)) == now.winner:
                continue
            if without not in round.measurements:
                if without not in queue.fitted and len(queue.fitted) >= queue.max_evaluations:
                    return
                near = round.measurements[now.winner].solutions
                trial = Trial(without, round.splits, stand_in=now.stand_in, near=near)
                if queue.elapsed >= self._until:
                    return
                if not (measurement := queue.measure([trial], self._until).get(without)):
                    return
                queue.record(without, measurement, round)
                if measurement.failure:
                    continue
                round.measurements[without] = measurement
            pair = round.measurements[now.winner], round.measurements[without]
            lead, gain = round.lead(*pair), round.gain(*pair)
            if any((column, gene.step.method) in suggested for column in gene.columns):
                pays = clears(lead, SUGGESTED_STEP_ERRORS) and (lead.error > 0 or lead.mean > 0)
            else:
                price = self._penalty(now.winner) - self._penalty(without)
                pays = lead.mean > max(price, 0) and (gain.mean >= 0 or clears(gain, -1))
            if pays:
                now.contributions[gene.step, gene.derived] = gain
            else:
                now.winner, now.contributions = without, {}
