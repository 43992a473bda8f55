"""Why a step is in a sequence."""

from dataclasses import dataclass
from typing import NamedTuple

from ipt_engine.methods.step import Step


class Worth(NamedTuple):
    """The `share` of the default's squared error that one `part` of a suggestion should remove.

    Steps that were weighed together are one part, and each has the share of them all. Counted once each,
    the parts add up to the suggestion's expected skill.
    """

    share: float
    part: int


@dataclass(frozen=True)
class Reason:
    """Why `step` is there. `columns` share the reason, and are empty for a global step.

    `text` is the finding, the method's summary and a remark, of which any may be absent. After a search,
    `contribution` is what the score loses without the step, and `contribution_error` its standard error.
    """

    columns: tuple[str, ...]
    step: Step
    text: str
    contribution: float | None = None
    contribution_error: float | None = None
    worth: Worth | None = None

    @property
    def finding(self) -> str:
        return self.text.partition(self.step.declaration.summary)[0].strip()

    @property
    def remark(self) -> str:
        """A search's measurement, a precedent, or that the step is pinned."""
        return self.text.partition(self.step.declaration.summary)[2].strip()
