"""How much effort a search gets, and how it spends it."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from threading import Event
from typing import Any, Self

import numpy as np

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.search.optimisers import OPTIMISERS
from ipt_engine.search.strategies import STRATEGIES


@dataclass(frozen=True)
class SearchSettings:
    """With no `time_budget`, the result depends only on the data and these settings, `n_jobs` apart.

    Setting `stop`, from any thread, ends the search with the best so far. A `frugal` search takes
    a costly step only where its first seed or the evidence's leads have it. Once the fits have read
    `max_cells` cells no more candidates are proposed, which bounds the work without a clock.
    """

    time_budget: float | None = 10
    max_evaluations: int | None = None
    strategy: str = "genetic"
    optimiser: str = "one-change"
    n_jobs: int = 1
    seed: int = 0
    stop: Event | None = None
    frugal: bool = False
    max_cells: float = math.inf

    @classmethod
    def of(
        cls,
        seconds: float | None,
        evaluations: int | None,
        strategy: str,
        optimiser: str,
        n_jobs: int | None,
        random_state: Any,
    ) -> Self:
        """With `n_jobs` and `random_state` as in scikit-learn."""
        seed = np.random.RandomState() if random_state is None else random_state
        seed = int(seed.randint(2**31 - 1)) if isinstance(seed, np.random.RandomState) else seed
        return cls(seconds, evaluations, strategy, optimiser, 1 if n_jobs is None else n_jobs, seed)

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
