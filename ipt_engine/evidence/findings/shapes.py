"""How the numbers of one column lie: codes for "unknown", one very common value, a long tail, strays."""

from collections.abc import Iterator

import numpy as np

from ipt_engine.evidence.findings.figures import Writer, apart, exact, joined, number
from ipt_engine.evidence.findings.finding import Finding
from ipt_engine.evidence.findings.sample import SurveyedRows, sentences
from ipt_engine.numerics.arrays import Floats, Mask
from ipt_engine.numerics.special_values import find_spike
from ipt_engine.tables.inference.identifiers import name_words
from ipt_engine.tables.kinds import NUMBERS, Kind

# With fewer different values a column is a count or a rating, and has no tail to speak of.
_FEWEST_VALUES = 20
# How many times further from the median one side reaches than the other, at the outer 5% and 1%.
# An exponential distribution just passes, and so does a log-normal one with a deviation of 0.75.
_LOPSIDED = (3.0, 5.0)
# In widths of the middle 80%: nine deviations, for a normal distribution.
_FENCE = 3.0
# In ranges of the rest. A 10 among counts up to 9 is beyond the fence, and yet no stray.
_REACH = 0.75
_COORDINATES = frozenset({"lat", "latitude", "lon", "long", "lng", "longitude"})


def find(sample: SurveyedRows) -> Iterator[Finding]:
    for name, kind in sample.kinds.items():
        if name in sample.sentinels:
            yield Finding((name,), "sentinel", sentinel(sample, name))
        if kind not in NUMBERS or (distinct := count_distinct(values := sample.in_order(name))) < 10:
            continue
        amounts = kind is Kind.NUMERIC and name not in sample.schema.clocks
        # A spike needs 5% of the rows, so a column with fewer repeats is spared the search.
        rest = _without_spike(values)[0] if amounts and distinct < 0.96 * len(values) else values
        skewed = amounts and distinct >= _FEWEST_VALUES and long_side(_for_tail(values, rest))
        shown = {
            spike: len(rest) < len(values),
            skew: skewed and _COORDINATES.isdisjoint(name_words(name)),
            outliers: _extreme(rest) is not None,
        }
        if any(shown.values()) and not sample.holds_codes(name):
            yield from (Finding((name,), tell.__name__, tell(sample, name)) for tell in shown if shown[tell])


def _for_tail(values: Floats, without_spike: Floats) -> Floats:
    """A small spike is part of the distribution. A large one would pull the median to itself."""
    return values if len(without_spike) > 0.9 * len(values) else without_spike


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


def _extreme(ascending: Floats) -> Mask | None:
    """The values beyond the fences, if they stretch the column's range by far."""
    low, median, high = _at(ascending, 0.1, 0.5, 0.9)
    if low == high or len(ascending) < 30:
        return None
    width = high - low
    if ascending[-1] - ascending[0] < _FENCE * width:
        return None
    # A fence stands further out on a side where the bulk itself stretches, as a tail is no outlier.
    stretch = max(high - median, width / 30) / max(median - low, width / 30)
    stretch **= 2 if long_side(ascending) else 1
    below = ascending < low - _FENCE * width / min(stretch, 1)
    above = ascending > high + _FENCE * width * max(stretch, 1)
    first, last = ascending[~(below | above)][[0, -1]]
    reach = _REACH * (last - first)
    far = (below & (first - ascending[0] > reach)) | (above & (ascending[-1] - last > reach))
    return np.asarray(far) if far.any() else None


def _without_spike(ascending: Floats) -> tuple[Floats, str]:
    if np.isnan(common := find_spike(ascending)):
        return ascending, ""
    return ascending[ascending != common], f"leaving out {exact(common)}, "


def _span(sample: SurveyedRows, name: str, ascending: Floats) -> str:
    return sample.about + " to ".join(apart(ascending[[0, -1]], sample.writer(name)))


def _is(count: int, sample: SurveyedRows) -> str:
    return "is" if count == 1 and not sample.partial else "are"


def sentinel(sample: SurveyedRows, name: str) -> str:
    if name not in sample.sentinels:
        return spike(sample, name)
    cells, codes = sample.frame[name].to_numpy(), np.sort(sample.sentinels[name])
    rows = np.isin(cells, codes)
    return sentences(
        f"{sample.part(rows.sum(), np.isfinite(cells).sum(), 'value')} are "
        f"{joined([exact(code) for code in codes], 'or')}, apart from the rest "
        f"({_span(sample, name, sample.in_order(name))}), as a code for 'unknown' would be",
        sample.contrast(rows, np.isfinite(cells)),
    )


def spike(sample: SurveyedRows, name: str) -> str:
    values, cells = sample.in_order(name), sample.values(name)
    distinct, counts = np.unique(values, return_counts=True)
    common, count = float(distinct[counts.argmax()]), int(counts.max())
    rest, others = values[values != common], ""
    if count_distinct(rest) > 1:
        low, high, _ = apart([rest[0], rest[-1], common], sample.writer(name))
        others = f", and the rest run from {sample.about}{low} to {high}"
    return sentences(
        f"{sample.part(count, len(values), 'value')} {_is(count, sample)} exactly {exact(common)}{others}",
        sample.contrast(cells == common, np.isfinite(cells)),
    )


def skew(sample: SurveyedRows, name: str) -> str:
    known = sample.in_order(name)
    rest, aside = _without_spike(known)
    values = _for_tail(known, rest)
    opening = ("skewed: " if long_side(values) else "") + (aside if values is rest else "")
    return sentences(opening + tail(values, sample.about, sample.writer(name)))


def tail(ascending: Floats, about: str, write: Writer = number) -> str:
    """A clause on the median and the longer side."""
    outer = 0.01 if len(ascending) >= 200 else 0
    low, median, high = _at(ascending, outer, 0.5, 1 - outer)
    upward = high - median >= median - low
    first, edge, last = (ascending[0], high, ascending[-1]) if upward else (ascending[-1], low, ascending[0])
    near, middle, far = apart([first, median, edge], write)
    if edge == last:
        end = f"the {'largest' if upward else 'smallest'} is {far}"
    else:
        end = f"the top 1% are {far} or more" if upward else f"the bottom 1% are {far} or less"
    if near == middle:
        return f"at least half of the values are {middle}, while {end}"
    between = f"{near} and {middle}" if upward else f"{middle} and {near}"
    return f"half of the values lie between {about}{between}, while {end}"


def outliers(sample: SurveyedRows, name: str) -> str:
    known, write = sample.in_order(name), sample.writer(name)
    values = _without_spike(known)[0] if sample.kinds[name] is Kind.NUMERIC else known
    if (far := _extreme(values)) is None:
        whole, middle = (_span(sample, name, np.array(_at(known, outer, 1 - outer))) for outer in (0, 0.01))
        return sentences(f"the values run from {whole}, and 98% of them from {middle}")
    ends, count = joined([write(values[end], 3) for end in (0, -1) if far[end]]), int(far.sum())
    return sentences(
        f"{sample.part(count, len(known), 'value')} {_is(count, sample)} extreme, "
        f"{'at' if count_distinct(values[far]) == 1 else 'reaching' if far[-1] else 'down to'} {ends}",
        f"the rest run from {_span(sample, name, known[~np.isin(known, values[far])])}",
    )
