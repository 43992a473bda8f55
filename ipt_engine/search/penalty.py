"""What a sequence must earn before it counts as better: the part of fitness that is not its score."""

import math
from dataclasses import dataclass

from ipt_engine.methods import Stage
from ipt_engine.models.differences import Difference
from ipt_engine.sequences.footprint import global_work
from ipt_engine.sequences.genes import Gene, genes
from ipt_engine.sequences.sequence import Sequence

# Čepek's equation 4.1: each step of a subsequence beyond the threshold costs a fixed amount.
LENGTH_THRESHOLD = 4
LENGTH_PENALTY = 0.001
# The shares of the default's error that a step must remove to be worth a reviewer's time: on one column, on
# the whole matrix, and if it adds or removes rows. On several columns it pays by the root of their number.
PRICE_OF_A_STEP, PRICE_ON_THE_MATRIX, PRICE_OF_OTHER_ROWS = 0.001, 0.005, 0.01
PRICE_OF_A_MULTIPLIER = 0.0004
# The more candidates have been tried, the likelier it is that one leads by luck. So the lead that is needed
# grows by this many standard errors with the logarithm of their number, counted in twenties.
_MORE_ERRORS, _RIVALS_UNIT = 0.35, 20
# A hundred more trees, or 700 more landmarks, must earn a twentieth of a point.
WORK_PENALTY = 0.00006
# In feature selection, each column that is kept must get this many more rows right.
ROWS_PER_COLUMN = 0.3


def length_penalty(sequence: Sequence) -> float:
    subsequences = (*(steps for _, steps in sequence.local_steps), sequence.global_steps)
    lengths = (sum(step.enabled for step in steps) for steps in subsequences)
    return LENGTH_PENALTY * sum(max(length - LENGTH_THRESHOLD, 0) for length in lengths)


def _price(gene: Gene) -> float:
    method = gene.step.declaration
    if method.changes_rows:
        return PRICE_OF_OTHER_ROWS
    if method.stage is Stage.WEIGHT:
        return PRICE_OF_A_MULTIPLIER * math.sqrt(len(gene.columns))
    on_the_matrix = gene.columns == (None,) and method.stage is not Stage.TARGET and method.name != "scale"
    return PRICE_ON_THE_MATRIX if on_the_matrix else PRICE_OF_A_STEP * math.sqrt(len(gene.columns))


@dataclass(frozen=True)
class Penalty:
    """`anchor` is the best guess before measuring: the top suggestion, or the default.

    `rows` are those scored, `unit` is the score's scale and `room` the default's error on that scale. A new
    leader must be ahead by `errors` standard errors, since of many candidates some are ahead by luck.
    `perfect` is the score without any error, if that is known.
    """

    anchor: Sequence
    rows: int
    selects_only: bool = False
    unit: float = 1.0
    room: float = 1.0
    errors: float = 0.0
    perfect: float | None = 1.0

    def __call__(self, sequence: Sequence) -> float:
        if self.selects_only:
            return -self.unit * ROWS_PER_COLUMN * sum(1 for _ in sequence) / self.rows
        steps = sum(_price(gene) for gene in genes(sequence) if gene.step.enabled)
        work = length_penalty(sequence) + WORK_PENALTY * global_work(sequence)
        return self.unit * work + self.room * steps

    def errors_needed(self, sequence: Sequence, leader: Sequence, rivals: int) -> float:
        """The lead, in standard errors, that one of so many `rivals` needs. Undoing a change needs none."""
        if self.selects_only:
            return 0.0
        anchor = set(self.anchor)
        goes_back = set(sequence) ^ anchor <= set(leader) ^ anchor
        return 0.0 if goes_back else self.errors + _MORE_ERRORS * math.log1p(rivals / _RIVALS_UNIT)

    def surplus(self, sequence: Sequence, leader: Sequence, lead: Difference, errors: float) -> float:
        """What is left of its `lead` after paying for its steps and for so many `errors` of luck."""
        luck = errors * lead.error if math.isfinite(lead.error) else 0.0
        return lead.mean - luck - self(sequence) + self(leader)
