"""Tell identifiers and row numbers from measurements whose values merely happen to differ."""

import re

import numpy as np

from ipt_engine.arrays import Floats

# With fewer rows, all values differ by chance too often.
FEWEST_ROWS = 12
# Real identifiers repeat now and then, as when a patient comes back.
DISTINCT_SHARE = 0.95
_DISTINCT_SHARE_IF_NAMED = 0.8
# A measurement that covers half of its range in this many rows repeats a value in all but 1 in 10,000 tables.
_FEWEST_ROWS_IF_SHUFFLED = 40
_ID_WORDS = frozenset({"id", "uuid", "guid", "key", "identifier", "idx", "rowid", "rownames", "pk"})
_ID_ENDINGS = frozenset({"no", "nr", "number", "code"})
_ID_NAMES = re.compile(r"unnamed \d+|index|row|(?:customer|user|client|patient|order|record|employee)id")
_MEASURE_WORDS = frozenset({"year", "age", "rank", "day", "week", "month", "time", "hour", "score", "count"})


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def named_as_identifier(name: str) -> bool:
    words = _words(name)
    return bool(words) and (
        not _ID_WORDS.isdisjoint((words[0], words[-1]))
        or words[-1] in _ID_ENDINGS
        or _ID_NAMES.fullmatch(" ".join(words)) is not None
    )


def needed_share(name: str) -> float:
    """The share of distinct values from which this column may be an identifier."""
    return _DISTINCT_SHARE_IF_NAMED if named_as_identifier(name) else DISTINCT_SHARE


def why_numeric_identifier(name: str, sample: Floats, rows: int) -> str | None:
    """Why a column of `rows` numbers is an identifier, judging by `sample`, or None if it is not."""
    values = sample[np.isfinite(sample)]
    if len(values) < max(FEWEST_ROWS, len(sample) / 2) or (values != np.floor(values)).any():
        return None
    distinct = len(np.unique(values))
    if named_as_identifier(name) and distinct >= _DISTINCT_SHARE_IF_NAMED * len(values):
        return "named like an identifier, and nearly every row has its own whole number"
    if distinct < len(values) or not _MEASURE_WORDS.isdisjoint(_words(name)):
        return None
    if (np.diff(values) == 1).all():
        return "counts the rows"
    if len(values) >= _FEWEST_ROWS_IF_SHUFFLED and values.max() / 2 - values.min() / 2 < rows:
        return "numbers the rows: whole numbers that fill their range without a repeat"
    return None
