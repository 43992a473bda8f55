"""What a column can be, and the record of what was decided about one."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    NUMERIC = "numeric"
    CATEGORICAL = "categorical"
    BOOLEAN = "boolean"
    DATE = "date"
    TEXT = "text"
    IDENTIFIER = "identifier"
    CONSTANT = "constant"
    EMPTY = "empty"

    @property
    def usable(self) -> bool:
        """Whether a model can learn from such a column."""
        return self not in (Kind.IDENTIFIER, Kind.CONSTANT, Kind.EMPTY)


@dataclass(frozen=True)
class Column:
    """One column's kind with the reason in words. `used` means used as a feature, so never the target.

    `missing` counts over all rows of the input. `form` is how its cells are written, where that is not the
    plain way: a decimal mark, a unit, a date format, or what tells levels apart.
    """

    name: str
    kind: Kind
    missing: int
    reason: str
    used: bool
    form: str = ""


RECODED_TARGET = "the target, recoded"
NUMBERS = frozenset({Kind.NUMERIC, Kind.DATE})
CATEGORIES = frozenset({Kind.CATEGORICAL, Kind.BOOLEAN})
EVERY_KIND = NUMBERS | CATEGORIES | {Kind.TEXT}
