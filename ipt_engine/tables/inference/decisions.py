"""What deciding a column's kind starts from and ends with."""

from dataclasses import dataclass
from functools import lru_cache

from ipt_engine.numerics.arrays import Integers
from ipt_engine.numerics.sampling import some_rows
from ipt_engine.tables.kinds import Column, Kind

SAMPLE_ROWS = 2_000


@dataclass(frozen=True)
class Conventions:
    """How numbers and dates are written. None means that it is not known."""

    decimal: str | None = None
    day_first: bool | None = None

    def otherwise(self, other: Conventions) -> Conventions:
        day_first = other.day_first if self.day_first is None else self.day_first
        return Conventions(self.decimal or other.decimal, day_first)


UNKNOWN = Conventions()


@dataclass(frozen=True)
class Doubt:
    """Cells that read two ways, the reading that was `assumed`, and the options that settle it."""

    question: str
    assumed: str
    remedy: str


@dataclass(frozen=True)
class Decision:
    """A column, what the user should hear about it, and the conventions that its cells show.

    `summary_levels` are those of its levels that could pass for the name of a footer, such as "average".
    """

    column: Column
    notice: str = ""
    doubt: Doubt | None = None
    shows: Conventions = UNKNOWN
    summary_levels: tuple[str, ...] = ()


def column_of(name: str, kind: Kind, missing: int, reason: str = "", form: str = "") -> Column:
    reason = reason or {Kind.EMPTY: "no values", Kind.CONSTANT: "the same value in every row"}.get(kind, "")
    return Column(name, kind, int(missing), reason, kind.usable, form)


@lru_cache(maxsize=8)
def sample_rows(rows: int) -> Integers:
    """Sorted positions, the same for every table of this length."""
    return some_rows(rows, SAMPLE_ROWS)
