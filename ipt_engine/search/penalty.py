"""What a sequence must earn before it counts as better: the part of fitness that is not its score."""

from dataclasses import dataclass

from ipt_engine.sequences.footprint import global_work
from ipt_engine.sequences.genes import genes
from ipt_engine.sequences.sequence import Sequence

# Čepek's equation 4.1: each step of a subsequence beyond the threshold costs a fixed amount.
LENGTH_THRESHOLD = 4
LENGTH_PENALTY = 0.001
# Each decision that departs from the first guess must get this many more test rows right.
ROWS_PER_DECISION = 0.5
# A hundred more trees, or 700 more landmarks, must earn a twentieth of a point.
WORK_PENALTY = 0.00006
# In feature selection, each column that is kept must get this many more rows right.
ROWS_PER_COLUMN = 0.3


def length_penalty(sequence: Sequence) -> float:
    subsequences = (*(steps for _, steps in sequence.local_steps), sequence.global_steps)
    lengths = (sum(step.enabled for step in steps) for steps in subsequences)
    return LENGTH_PENALTY * sum(max(length - LENGTH_THRESHOLD, 0) for length in lengths)


@dataclass(frozen=True)
class Penalty:
    """`anchor` is the best guess before measuring: the top suggestion, or the default.

    Noise falls as `rows` grow, and the price of leaving the anchor with it. `unit` is the score's scale.
    """

    anchor: Sequence
    rows: int
    selects_only: bool = False
    unit: float = 1.0

    def __call__(self, sequence: Sequence) -> float:
        if self.selects_only:
            return -self.unit * ROWS_PER_COLUMN * sum(1 for _ in sequence) / self.rows
        ours, theirs = set(genes(sequence)), set(genes(self.anchor))
        decisions = max(len(ours - theirs), len(theirs - ours))
        return self.unit * (
            length_penalty(sequence)
            + WORK_PENALTY * global_work(sequence)
            + ROWS_PER_DECISION * decisions / self.rows
        )
