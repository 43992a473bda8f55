"""The standings on one set of splits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import itemgetter

from ipt_engine.fitness.evaluator import Measurement
from ipt_engine.fitness.folds import Split
from ipt_engine.models.differences import Difference, difference
from ipt_engine.sequences.sequence import Sequence


def fittest_first(fitness: Mapping[Sequence, float]) -> list[Sequence]:
    # By items, because looking a sequence up hashes all its steps.
    return [sequence for sequence, _ in sorted(fitness.items(), key=itemgetter(1), reverse=True)]


@dataclass
class Round:
    """The candidates measured in full on one set of splits, with their fitness. The first is the default."""

    splits: tuple[Split, ...]
    independent: float
    measurements: dict[Sequence, Measurement] = field(default_factory=dict)
    fitness: dict[Sequence, float] = field(default_factory=dict)
    tried: set[Sequence] = field(default_factory=set)

    @property
    def baseline(self) -> Measurement:
        return next(iter(self.measurements.values()))

    @property
    def leader(self) -> Sequence:
        return fittest_first(self.fitness)[0]

    @property
    def leading(self) -> Measurement:
        return self.measurements[self.leader] if self.fitness else self.baseline

    def check_seconds(self, stand_in_speedup: float) -> float:
        """What measuring the leader and the default afresh would take, with the user's own model."""
        return len(self.splits) * (self.leading.seconds + (2 * stand_in_speedup - 1) * self.baseline.seconds)

    def ranked(self) -> list[Sequence]:
        return fittest_first(self.fitness)

    def lead(self, new: Measurement, old: Measurement) -> Difference:
        """In the steering score."""
        return difference(new.steering, old.steering, self.independent)

    def gain(self, new: Measurement, old: Measurement) -> Difference:
        """In the user's score."""
        return difference(new.scores, old.scores, self.independent)
