"""What goes into a search, and what comes out while it runs and when it ends."""

import math
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Literal

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.search.optimisers import OPTIMISERS
from ipt_engine.search.strategies import STRATEGIES
from ipt_engine.sequences.constraints import Constraints
from ipt_engine.sequences.genes import Gene
from ipt_engine.sequences.sequence import Sequence


@dataclass(frozen=True)
class SearchSettings:
    """With no `time_budget`, the result depends only on the data and these settings, `n_jobs` apart."""

    time_budget: float | None = 10
    max_evaluations: int | None = None
    strategy: str = "genetic"
    optimiser: str = "one-change"
    constraints: Constraints = field(default_factory=Constraints)
    cv: Any = None
    groups: Any = None
    n_jobs: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        if self.time_budget is None and self.max_evaluations is None:
            raise InputError("A search needs a time budget, a number of evaluations, or both.")
        if self.time_budget is not None and not (
            isinstance(self.time_budget, Real) and 0 < self.time_budget < math.inf
        ):
            raise InputError(
                f"The time budget must be a positive number of seconds, not {self.time_budget!r}."
            )
        if self.max_evaluations is not None and not (
            isinstance(self.max_evaluations, Integral) and self.max_evaluations > 0
        ):
            raise InputError(
                f"The number of evaluations must be a whole number above 0, not {self.max_evaluations!r}."
            )
        if not isinstance(self.n_jobs, Integral) or self.n_jobs == 0:
            raise InputError(
                f"The number of jobs must be 1 or more, or -1 for all cores, not {self.n_jobs!r}."
            )
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"The seed must be a whole number from 0 up, not {self.seed!r}.")
        if self.strategy not in STRATEGIES:
            raise unknown("strategy", self.strategy, STRATEGIES)
        if self.optimiser not in OPTIMISERS:
            raise unknown("optimiser", self.optimiser, OPTIMISERS)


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
class Contribution:
    """What the score loses without this gene, and the standard error of that."""

    gene: Gene
    gain: float
    error: float


@dataclass(frozen=True)
class Outcome:
    """`score` is what to expect on new rows. Both scores are None if nothing could be measured in time."""

    sequence: Sequence
    score: float | None
    baseline_score: float | None
    gain_error: float | None
    contributions: tuple[Contribution, ...]
    history: tuple[Evaluation, ...]
    evaluations: int
    seconds: float
    interrupted: bool
    notices: tuple[str, ...]
