"""A sequence under construction, which takes a change only if held-out rows agree."""

from collections.abc import Iterable
from itertools import takewhile

from ipt_engine.evidence.changes import Change, composed
from ipt_engine.evidence.held_out import HeldOut
from ipt_engine.evidence.sample import Sample
from ipt_engine.sequences.sequence import Sequence


class Draft:
    """`shares` has, for each change made, roughly the share of the error that it removed."""

    def __init__(self, sample: Sample, held_out: HeldOut) -> None:
        self.sample, self.held_out = sample, held_out
        self.shares: dict[Change, float] = {}
        self.tried: list[Change] = []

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

    def attempt(self, *options: Iterable[Change], errors: float = 1.0, least: float = 0.003) -> bool:
        """Make the best of the options, if its skill is above `least` by so many standard `errors`."""
        present, most, best = self.sequence, 0.0, list[Change]()
        for changes in filter(None, map(self.usable, options)):
            self.tried += changes
            sequence = composed(present, changes)
            if _keeps_a_column(sequence) and sequence != present and not self.sample.late:
                skill = self.held_out.skill(sequence, present)
                if skill.mean - errors * skill.error > least and (not best or skill.mean > most):
                    best, most = changes, skill.mean
        replaced = {change.slot for change in best}
        self.shares = {change: share for change, share in self.shares.items() if change.slot not in replaced}
        self.shares |= dict.fromkeys(best, max(most, 0) / max(len(best), 1))
        return bool(best)

    def reconsider(self, changes: Iterable[Change], errors: float = 0.0) -> None:
        """Take back each change without which held-out rows do better, by so many standard `errors`."""
        for change in takewhile(lambda _: not self.sample.late, list(changes)):
            without = composed(self.sample.start, (each for each in self.shares if each != change))
            skill = self.held_out.skill(without, self.sequence)
            if skill.mean >= errors * skill.error:
                del self.shares[change]


def _keeps_a_column(sequence: Sequence) -> bool:
    return sum(step.method == "drop" for _, step in sequence) < len(sequence.kinds)
