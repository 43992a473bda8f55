"""What the evidence claims for a change, and who decides how much of that to believe."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ipt_engine.evidence.changes import Change

# The names of claims that are not about one method.
WHOLE, LATER = "the whole sequence", "a curve or product on later rows"
MULTIPLIERS = "multipliers and forms for several columns"
NOMINATED = "a step from the map"
TIGHTER, LOOSER = "scale down", "scale up"
CYCLES, READINGS, ARITHMETIC = "parts of dates", "numbers read from text", "arithmetic on two columns"
# In shares of the error: what each further change of a group must remove, and what changing all the columns
# would have to, beyond a few and a third of the table. A screened change has its own finding, and costs less.
_PRICE_OF_A_CHANGE, _PRICE_OF_ALL, _FEW_COLUMNS = 0.001, {"tried": 0.15, "screened": 0.1}, 3


@dataclass(frozen=True)
class Claim:
    """That going from the changes `before` to those `after` removes the share `promise` of the squared error.

    It was "screened" in closed form or "tried" on held-out rows, or is for a whole "sequence". `name` is
    the method at stake, and `changes` what it is about, the most important first. `error` is a standard
    error, of which a fixed threshold asks for `needed`. It is one of so many `rivals`.
    """

    kind: Literal["screened", "tried", "sequence"]
    name: str
    changes: tuple[Change, ...]
    before: tuple[Change, ...]
    after: tuple[Change, ...]
    promise: float
    error: float
    needed: float
    rivals: int = 1


class Judge:
    """Evidence with a fixed threshold. Learned rules take its place by overriding these methods."""

    def meet(self, explained: float) -> None:
        """Before any claim: the share of a constant's squared error that the default removes."""

    def worth(self, claim: Claim) -> float:
        """The share of the error that it can be counted on to remove on unseen rows."""
        return claim.promise - claim.needed * claim.error

    def price(self, claim: Claim, columns: int) -> float:
        """The share of the error that it must remove to be worth a longer answer, in a table of `columns`."""
        before, after = (
            max(len({name for change in changes for name in change.inputs}), columns / 3, _FEW_COLUMNS)
            for changes in (claim.before, claim.after)
        )
        widening = _PRICE_OF_ALL[claim.kind] * (after - before) / columns
        return _PRICE_OF_A_CHANGE * (len(claim.changes) - 1) + widening

    def expected(self, claim: Claim) -> tuple[float, float]:
        """For a whole sequence: the share that it should remove, and a factor for the range around that."""
        # The rows that measure it also chose its steps.
        return max(claim.promise - 0.5 * claim.error, 0.3 * claim.promise), 1.0

    def nominations(self) -> Iterable[list[Change]]:
        """Groups of changes that are worth a trial, though this table's evidence has not asked for them."""
        return ()
