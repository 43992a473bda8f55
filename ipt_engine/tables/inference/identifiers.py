"""Tell identifiers and row numbers from measurements whose values merely happen to differ."""

import re

import numpy as np
from scipy.special import chdtrc

from ipt_engine.numerics.arrays import Floats, Integers

# With fewer rows, all values differ by chance too often.
FEWEST_ROWS = 12
_CODE_WORDS = frozenset({"code", "zip", "zipcode", "postcode", "fips"})
# Real identifiers repeat now and then, as when a patient comes back.
_DISTINCT_SHARE = 0.95
_DISTINCT_SHARE_IF_NAMED = 0.8
# A measurement that covers half of its range in this many rows repeats a value in all but 1 in 10,000 tables.
_FEWEST_ROWS_WITH_GAPS = 40
# A measurement replaced by its ranks looks just the same, so `differs_by_class` has the last word.
SHUFFLED_ROW_NUMBERS = (
    "shuffled row numbers: they fill their range without a repeat and say nothing of the target"
)
_CHANCE = 0.001
# Twenty digits. Beyond that every float is a whole number.
_LARGEST_IDENTIFIER = 1e20
_ID_WORDS = frozenset({"id", "uuid", "guid", "identifier", "idx", "rowid", "rownames", "pk"})
_ID_ENDINGS = frozenset({"no", "nr", "number", "key"})
_ID_NAMES = re.compile(r"unnamed \d+|index|row|(?:customer|user|client|patient|order|record|employee)id")
_MEASURE_WORDS = frozenset({"year", "age", "rank", "day", "week", "month", "time", "hour", "score", "count"})


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _plainly_named(words: list[str]) -> bool:
    return (
        not _ID_WORDS.isdisjoint(words[:1] + words[-1:]) or _ID_NAMES.fullmatch(" ".join(words)) is not None
    )


def named_as_identifier(name: str) -> bool:
    return _plainly_named(name_words(name))


def needed_share(name: str) -> float:
    """The share of distinct values from which this column may be an identifier."""
    return _DISTINCT_SHARE_IF_NAMED if named_as_identifier(name) else _DISTINCT_SHARE


def holds_codes(name: str, values: Floats) -> bool:
    """Whole numbers with a name that says they are labels, so that their sizes mean nothing."""
    named = named_as_identifier(name) or not _CODE_WORDS.isdisjoint(name_words(name)[-1:])
    return named and not (values[np.isfinite(values)] % 1).any()


def why_numeric_identifier(name: str, sample: Floats, rows: int) -> str | None:
    """Why a column of `rows` numbers is an identifier, judging by `sample`, or None if it is not."""
    values = sample[np.isfinite(sample)]
    if len(values) < max(FEWEST_ROWS, len(sample) / 2) or (values != np.floor(values)).any():
        return None
    if np.abs(values).max() > _LARGEST_IDENTIFIER:
        return None
    distinct = len(np.unique(values))
    words = name_words(name)
    named = _plainly_named(words) or not _ID_ENDINGS.isdisjoint(words[-1:])
    if named and distinct >= needed_share(name) * len(values):
        return "named like an identifier, and nearly every row has its own whole number"
    if distinct < len(values) or not _MEASURE_WORDS.isdisjoint(words):
        return None
    steps = values[1:] - values[:-1]
    if (steps == 1).all():
        return "counts the rows"
    if len(values) >= _FEWEST_ROWS_WITH_GAPS and values.max() - values.min() < 2 * rows:
        return "numbers the rows, with gaps" if (steps > 0).all() else SHUFFLED_ROW_NUMBERS
    return None


def differs_by_class(values: Floats, y: Integers) -> bool:
    """Whether the classes' mean values differ beyond chance. On ranks this is the Kruskal-Wallis test."""
    known = np.isfinite(values) & (y >= 0)
    values, y = values[known], y[known]
    counts = np.bincount(y)
    if np.count_nonzero(counts) < 2:
        return False
    between = (np.bincount(y, values - values.mean()) ** 2 / np.maximum(counts, 1)).sum()
    return bool(chdtrc(np.count_nonzero(counts) - 1, between / values.var()) < _CHANCE)
