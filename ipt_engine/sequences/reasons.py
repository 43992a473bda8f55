"""Why a step is in a sequence."""

from dataclasses import dataclass

from ipt_engine.methods.step import Step


@dataclass(frozen=True)
class Reason:
    """Why `step` is there. `columns` share the reason, and are empty for a global step.

    After a search, `contribution` is what the score loses without the step.
    """

    columns: tuple[str, ...]
    step: Step
    text: str
    contribution: float | None = None
