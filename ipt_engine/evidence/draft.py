"""A sequence under construction, which takes a change only if the judge believes in it."""

from collections.abc import Iterable
from itertools import takewhile
from typing import Final

from ipt_engine.evidence.changes import Change, Move, composed
from ipt_engine.evidence.claims import LATER, WHOLE, Claim, Judge
from ipt_engine.evidence.held_out import HeldOut
from ipt_engine.evidence.sample import Sample
from ipt_engine.methods.step import Step
from ipt_engine.sequences.sequence import Sequence


class Draft:
    """`shares` has, for each change made, roughly the share of the error that it removed.

    Changes that were weighed in one trial divide its share evenly, and `trials` has that trial's changes.
    """

    def __init__(self, sample: Sample, held_out: HeldOut, judge: Judge) -> None:
        self.sample, self.held_out, self.judge = sample, held_out, judge
        self.shares: dict[Change, float] = {}
        self.trials: dict[Change, tuple[Change, ...]] = {}
        self.tried: list[Move] = []

    @property
    def sequence(self) -> Sequence:
        return composed(self.sample.start, self.shares)

    def usable(self, changes: Iterable[Change]) -> list[Change]:
        question = self.sample.question
        return [
            each
            for each in changes
            if self.sample.admits(each) and all(question.admits(step.declaration) for step in each.methods)
        ]

    def claim(
        self,
        changes: Iterable[Change],
        before: Iterable[Change],
        after: Iterable[Change],
        errors: float,
        name: str = "",
        rivals: int = 1,
    ) -> Claim:
        """Measured on the held-out rows. Without a `name` it takes that of the first method of `changes`."""
        changes, before, after = tuple(changes), tuple(before), tuple(after)
        skill = self.held_out.skill(*(composed(self.sample.start, each) for each in (after, before)))
        name = name or changes[0].methods[0].method
        kind: Final = "sequence" if name == WHOLE else "tried"
        return Claim(kind, name, changes, before, after, skill.mean, skill.error, errors, rivals)

    def attempt(
        self, *options: Iterable[Change], errors: float = 1.0, least: float = 0.003, name: str = ""
    ) -> bool:
        """Make the option that the judge finds worth most, if that is above `least`.

        `errors` is the fixed threshold, in standard errors, from which rules start to learn.
        """
        present, best = self.sequence, None
        usable = list(filter(None, map(self.usable, options)))
        for changes in usable:
            self.tried.append(tuple(changes))
            sequence = composed(present, changes)
            if _keeps_a_column(sequence) and sequence != present and not self.sample.late:
                claim = self.claim(changes, self.shares, (*self.shares, *changes), errors, name, len(usable))
                price = self.judge.price(claim, len(self.sample.schema.kinds))
                if (worth := self.judge.worth(claim) - price) > least:
                    best, least = claim, worth
        if best:
            replaced = {change.slot for change in best.changes}
            self.shares = {each: share for each, share in self.shares.items() if each.slot not in replaced}
            self.shares |= dict.fromkeys(best.changes, max(best.promise, least) / len(best.changes))
            self.trials |= dict.fromkeys(best.changes, best.changes)
        return best is not None

    def reconsider(self, changes: Iterable[Change]) -> None:
        """Take back each change that later rows do not bear out."""
        for change in takewhile(lambda _: not self.sample.late, list(changes)):
            without = (each for each in self.shares if each != change)
            if self.judge.worth(self.claim([change], without, self.shares, 0, LATER)) <= 0:
                del self.shares[change]

    def forget_the_dropped(self) -> None:
        """A column that is left out takes its other steps with it, so they must not be credited."""
        drops = {each.column: each for each in self.shares if Step.of("drop") in each.steps}
        self.shares = {
            each: share for each, share in self.shares.items() if drops.get(each.column, each) == each
        }

    def whole(self, changes: Iterable[Change]) -> Claim:
        """For these of its changes, the most valuable first, against none."""
        changes = tuple(changes)
        in_order = dict.fromkeys([*(each for each in self.shares if each in changes), *changes])
        return self.claim(changes, (), in_order, 0, WHOLE)

    def ranked(self) -> list[Change]:
        return sorted(self.shares, key=self.shares.__getitem__, reverse=True)


def _keeps_a_column(sequence: Sequence) -> bool:
    return sum(step.method == "drop" for _, step in sequence) < len(sequence.kinds)
