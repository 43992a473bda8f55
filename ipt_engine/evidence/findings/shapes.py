"""How the numbers of one column lie: codes for "unknown", one very common value, a long tail, strays."""

from collections.abc import Iterator

import numpy as np

from ipt_engine.evidence.findings.figures import apart, exact, joined, number
from ipt_engine.evidence.findings.finding import Finding
from ipt_engine.evidence.findings.sample import Sample, sentences
from ipt_engine.numerics.arrays import Floats
from ipt_engine.numerics.special_values import find_spike

# With fewer different values a column is a count or a rating, and has no tail to speak of.
_FEWEST_VALUES = 20
# How many times further from the median one side reaches than the other, at the outer 5% and 1%.
# An exponential distribution just passes, and so does a log-normal one with a deviation of 0.75.
_LOPSIDED = (3.0, 5.0)
# In widths of the middle 80%: nine deviations, for a normal distribution.
_FENCE = 3.0


def find(sample: Sample) -> Iterator[Finding]:
    for name in sample.numeric:
        if name in sample.sentinels:
            yield Finding((name,), "sentinel", sentinel(sample, name))
        values = sample.in_order(name)
        if name in sample.schema.clocks or (distinct := count_distinct(values)) < 10:
            continue
        if distinct < 0.96 * len(values) and not np.isnan(common := find_spike(values)):
            yield Finding((name,), "spike", spike(sample, name))
            values = values[values != common]
        if distinct >= _FEWEST_VALUES and long_side(values):
            yield Finding((name,), "skew", skew(sample, name))
        low, high = _fences(values)
        if values[0] < low or values[-1] > high:
            yield Finding((name,), "outliers", outliers(sample, name))


def count_distinct(ascending: Floats) -> int:
    return int(np.count_nonzero(ascending[1:] != ascending[:-1])) + bool(len(ascending))


def _at(ascending: Floats, *shares: float) -> list[float]:
    return [float(ascending[round(share * (len(ascending) - 1))]) for share in shares]


def long_side(ascending: Floats) -> int:
    """1 for a long tail of high values, -1 for one of low values, and otherwise 0."""
    if len(ascending) < 30:
        return 0
    lowest, low, median, high, highest = _at(ascending, 0.01, 0.05, 0.5, 0.95, 0.99)
    above, below = (high - median, highest - median), (median - low, median - lowest)
    for side, far, near in ((1, above, below), (-1, below, above)):
        if all(a > times * b for a, times, b in zip(far, _LOPSIDED, near, strict=True)):
            return side
    return 0


def _fences(ascending: Floats) -> tuple[float, float]:
    """The fence stands further out on a side where the bulk itself stretches, as a tail is no outlier."""
    low, median, high = _at(ascending, 0.1, 0.5, 0.9)
    if low == high or len(ascending) < 30:
        return -np.inf, np.inf
    width = high - low
    stretch = max(high - median, width / 30) / max(median - low, width / 30)
    return low - _FENCE * width / min(stretch, 1) ** 2, high + _FENCE * width * max(stretch, 1) ** 2


def _without_spike(ascending: Floats) -> tuple[Floats, str]:
    if np.isnan(common := find_spike(ascending)):
        return ascending, ""
    return ascending[ascending != common], f"leaving out {exact(common)}, "


def _span(sample: Sample, name: str, ascending: Floats) -> str:
    return sample.about + " to ".join(apart(ascending[[0, -1]], sample.writer(name)))


def _is(count: int, sample: Sample) -> str:
    return "is" if count == 1 and not sample.partial else "are"


def sentinel(sample: Sample, name: str) -> str:
    if name not in sample.sentinels:
        return spike(sample, name)
    cells, codes = sample.frame[name].to_numpy(), np.sort(sample.sentinels[name])
    rows = np.isin(cells, codes)
    return sentences(
        f"{sample.part(rows.sum(), np.isfinite(cells).sum(), 'value')} are "
        f"{joined([exact(code) for code in codes], 'or')}, apart from the rest "
        f"({_span(sample, name, sample.in_order(name))}), as a code for 'unknown' would be",
        sample.contrast(rows),
    )


def spike(sample: Sample, name: str) -> str:
    values = sample.in_order(name)
    distinct, counts = np.unique(values, return_counts=True)
    common, count = distinct[counts.argmax()], counts.max()
    rest = values[values != common]
    return sentences(
        f"{sample.part(count, len(values), 'value')} {_is(count, sample)} exactly {exact(common)}"
        + (f", and the rest run from {_span(sample, name, rest)}" if count_distinct(rest) > 1 else ""),
        sample.contrast(sample.values(name) == common),
    )


def skew(sample: Sample, name: str) -> str:
    values, aside = _without_spike(sample.in_order(name))
    opening = "skewed: " if long_side(values) else ""
    return sentences(opening + aside + tail(values, sample.about))


def tail(ascending: Floats, about: str) -> str:
    """A clause on the median and the longer side."""
    outer = 0.01 if len(ascending) >= 200 else 0
    low, median, high = _at(ascending, outer, 0.5, 1 - outer)
    upward = high - median >= median - low
    near, middle, far = apart([ascending[0], median, high] if upward else [ascending[-1], median, low])
    if outer:
        end = f"the top 1% are {far} or more" if upward else f"the bottom 1% are {far} or less"
    else:
        end = f"the {'largest' if upward else 'smallest'} is {far}"
    half = f"are {middle}" if near == middle else f"lie between {about}{near} and {middle}"
    return f"{'at least ' if near == middle else ''}half of the values {half}, while {end}"


def outliers(sample: Sample, name: str) -> str:
    known = sample.in_order(name)
    values, _ = _without_spike(known)
    low, high = _fences(values)
    far = (values < low) | (values > high)
    if not far.any():
        middle = np.array(_at(known, 0.01, 0.99))
        return sentences(
            f"the values run from {_span(sample, name, known)}, "
            f"and 98% of them from {_span(sample, name, middle)}"
        )
    ends = joined([number(values[end]) for end in (0, -1) if far[end]])
    rest = known[~np.isin(known, values[far])]
    count = int(far.sum())
    return sentences(
        f"{sample.part(count, len(known), 'value')} {_is(count, sample)} far from the rest "
        f"({_span(sample, name, rest)}), {'at' if count == 1 else 'reaching'} {ends}"
    )
