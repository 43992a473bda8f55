"""Single values that stand apart in a column of numbers."""

import re

import numpy as np

from ipt_engine.numerics.arrays import Floats, Integers

# What people type for "unknown".
_CODE = re.compile(r"-?9{2,}[78]?(\.9+)?|-?8{3,}|-[1-9]|-?1000+")
_FEWEST_ROWS = 5


def find_sentinels(column: Floats) -> Floats:
    """The values at either end that many rows share, and that lie too far from the rest to be measured."""
    values, counts = _counted(column)
    found: list[float] = []
    for end in (0, -1):
        # Surveys have runs of such codes, as in 997, 998 and 999.
        for size in (3, 2, 1):
            outer = slice(0, size) if end == 0 else slice(len(values) - size, None)
            if len(values) - size >= 4 and _stand_apart(values, counts, outer):
                found += values[outer].tolist()
                values, counts = np.delete(values, outer), np.delete(counts, outer)
                break
    return np.array(found)


def _counted(column: Floats) -> tuple[Floats, Integers]:
    return np.unique(column[np.isfinite(column)], return_counts=True)


def _stand_apart(values: Floats, counts: Integers, outer: slice) -> bool:
    odd, rest = values[outer], values[: outer.start] if outer.start else values[outer.stop :]
    gap, span = max(rest[0] - odd[-1], odd[0] - rest[-1]), rest[-1] - rest[0]
    below_zero = odd[-1] < 0 <= rest[0]
    if not below_zero and gap <= 0.3 * span:
        return False
    if (rows := counts[outer].sum()) < max(_FEWEST_ROWS, 0.002 * counts.sum()):
        return False
    if not all(_CODE.fullmatch(f"{value:.10g}") for value in odd):
        if len(odd) > 1 or len(rest) < 10:
            return False
        # Zero is a measurement in most columns, but not among years.
        lone_negative = below_zero and gap > 0.1 * span and rows > 4 * counts[1:4].max()
        return bool(lone_negative or gap > (3 if odd[0] else 10) * span)
    if not below_zero:
        return True
    # A lone -1 below 0, 1, 2 is a code only if it is far commoner than that run would make it.
    return bool(
        gap > 2 * np.median(np.diff(rest[:6])) or rows > 4 * counts[outer.stop : outer.stop + 3].max()
    )


def find_spike(column: Floats) -> float:
    """The value that is far commoner than any other, in a column of many values. NaN if there is none."""
    values, counts = _counted(column)
    if len(values) < 10:
        return np.nan
    second, first = np.partition(counts, -2)[-2:]
    stands_out = first >= max(_FEWEST_ROWS, 0.05 * counts.sum(), 4 * second)
    return float(values[counts.argmax()]) if stands_out else np.nan
