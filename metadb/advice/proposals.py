"""What the evidence and the rules say about one table."""

from dataclasses import dataclass, field

from ipt_engine.evidence.changes import Move
from ipt_engine.evidence.findings import Finding
from ipt_engine.question import Question
from ipt_engine.search.outcome import Outcome
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence


@dataclass(frozen=True)
class Proposal:
    """Gains are over the default, in the own units of `metric`: 0.02 is two points of accuracy.

    `gain_range` should hold the real gain four times in five. `width` estimates the number of output
    columns, and `cost` the time to fit as a multiple of the default's. `expected_skill` is the share of the
    default's squared error that it should remove, where that was measured on this table, and `skill_range`
    is its range.
    """

    name: str
    sequence: Sequence
    expected_gain: float
    gain_range: tuple[float, float]
    reasons: tuple[Reason, ...]
    width: int
    cost: float
    metric: str
    expected_skill: float | None = None
    skill_range: tuple[float, float] | None = None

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
    cluster_name: str


@dataclass(frozen=True)
class Advice[P: Proposal]:
    """`proposals` are ranked. `clusters` is the map: the cluster of each cell, row by row.

    `seeds` are the sequences worth measuring, in order: the proposals and some runners-up.
    `leads` are changes that showed promise, for a search to try.
    """

    question: Question
    proposals: tuple[P, ...]
    placements: tuple[Placement, ...] = ()
    clusters: tuple[tuple[int, ...], ...] = ()
    notices: tuple[str, ...] = ()
    seeds: tuple[Sequence, ...] = ()
    findings: tuple[Finding, ...] = ()
    leads: tuple[Move, ...] = ()


@dataclass(frozen=True)
class AdvisedOutcome(Outcome):
    """A search's outcome, with the table's `findings` and the `advice` that a warm one started from."""

    advice: Advice[Proposal] | None = field(default=None, repr=False)
    findings: tuple[Finding, ...] = field(default=(), repr=False)
