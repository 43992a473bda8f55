"""What the knowledge says about one table."""

from dataclasses import dataclass

from ipt_engine.methods.step import Step
from ipt_engine.sequences.sequence import Sequence


@dataclass(frozen=True)
class Reason:
    """Why `step` is there. `columns` share the reason, and are empty for a global step.

    After a search, `contribution` is what the score loses without the step.
    """

    columns: tuple[str, ...]
    step: Step
    text: str
    contribution: float | None = None


@dataclass(frozen=True)
class Proposal:
    """Gains are over the default, in the metric's own units: 0.02 is two points of accuracy.

    `gain_range` should hold the real gain four times in five. `width` estimates the number of output
    columns, and `cost` the time to fit as a multiple of the default's.
    """

    name: str
    sequence: Sequence
    expected_gain: float
    gain_range: tuple[float, float]
    reasons: tuple[Reason, ...]
    width: int
    cost: float

    @property
    def readable(self) -> bool:
        return self.sequence.readable


@dataclass(frozen=True)
class Placement:
    """Where a column falls on the map, and the attributes seen before that lie nearest.

    `unusual` says that it is farther from its cell than almost any attribute of the corpus is from its own.
    """

    column: str
    cell: tuple[int, int]
    cluster: int
    precedents: tuple[str, ...]
    unusual: bool


@dataclass(frozen=True)
class Advice:
    """`proposals` are ranked. `clusters` is the map: the cluster of each cell, row by row.

    `seeds` are the sequences worth measuring, in order: the proposals and some runners-up.
    """

    proposals: tuple[Proposal, ...]
    placements: tuple[Placement, ...] = ()
    clusters: tuple[tuple[int, ...], ...] = ()
    notices: tuple[str, ...] = ()
    seeds: tuple[Sequence, ...] = ()
