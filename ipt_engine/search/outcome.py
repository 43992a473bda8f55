"""What comes out of a search, while it runs and when it ends."""

from dataclasses import dataclass, field
from typing import Literal

from ipt_engine.question import Question
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence


@dataclass(frozen=True)
class Evaluation:
    """One entry of a search's history. `score` and `baseline` are over the splits that it finished.

    These scores steered the search, so the best of them is higher than new rows will give.
    """

    sequence: Sequence
    status: Literal["complete", "raced out", "failed"]
    seconds: float
    score: float | None = None
    baseline: float | None = None
    leads: bool = False
    failure: str | None = None


@dataclass(frozen=True)
class Progress:
    """`fraction` is of the budget. The scores are None until the default has been measured."""

    fraction: float
    seconds: float
    evaluations: int
    best: Sequence
    score: float | None
    baseline_score: float | None


@dataclass(frozen=True)
class Comparison:
    """The answer beside the default, on `folds` splits that each trained on at most `rows` rows.

    `stand_in` says that a smaller model of the same kind was fitted, and not the user's own.
    """

    score: float
    baseline_score: float
    gain_error: float
    rows: int
    folds: int
    stand_in: bool


@dataclass(frozen=True)
class Outcome:
    """`score` is what to expect on new rows, and `baseline_score` the default's on the same splits.

    Both are for the user's model trained on all the rows, and are None if that could not be measured.
    `comparison` is what was measured, if anything was. `evaluations` counts distinct candidates fitted.
    """

    question: Question
    sequence: Sequence
    score: float | None
    baseline_score: float | None
    gain_error: float | None
    reasons: tuple[Reason, ...]
    width: int
    history: tuple[Evaluation, ...] = field(repr=False)
    evaluations: int
    seconds: float
    interrupted: bool
    notices: tuple[str, ...]
    comparison: Comparison | None = field(default=None, kw_only=True)

    @property
    def measured(self) -> bool:
        return self.score is not None

    @property
    def gain(self) -> float | None:
        return None if self.score is None or self.baseline_score is None else self.score - self.baseline_score
