"""How the target differs with a column: at its gaps, along it, between its codes, round a cycle."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri, xlogy

from ipt_engine.evidence.findings.figures import MONTHS, Writer, apart, number
from ipt_engine.evidence.findings.finding import Finding
from ipt_engine.evidence.findings.sample import SurveyedRows, sentences
from ipt_engine.methods.cycles import CYCLES, place_in_cycle
from ipt_engine.numerics.arrays import Floats, Integers, Mask
from ipt_engine.tables.kinds import NUMBERS, Kind

# The share of tables in which gaps at random are taken for informative, in any column.
_CHANCE = 0.005
# In deviations of the target. On a long table, smaller differences are real but not worth a line.
_SMALLEST_DIFFERENCE = 0.1
_FEWEST_ROWS = 5


def find(sample: SurveyedRows) -> Iterator[Finding]:
    names = [column.name for column in sample.whole.columns if column.used and column.missing]
    gaps = {name: rows for name in names if (rows := _gaps(sample, name)).sum() >= _FEWEST_ROWS}
    gaps = {name: rows for name, rows in gaps.items() if (~rows).sum() >= _FEWEST_ROWS}
    y, quantity = sample.table.y, sample.table.target.is_quantity
    if gaps and quantity:
        y = sample.table.target.matrix[:, 0]
    first: dict[bytes, str] = {}
    for name, rows in gaps.items():
        surprise, freedom, difference = (_shift_of_mean if quantity else _shift_of_classes)(y, rows)
        if difference > _SMALLEST_DIFFERENCE and surprise > chdtri(freedom, _CHANCE / len(gaps)):
            twin = first.setdefault(rows.tobytes(), name)
            yield Finding((name,), "informative-gaps", informative_gaps(sample, name, twin))


def _gaps(sample: SurveyedRows, name: str) -> Mask:
    if sample.kinds[name] in NUMBERS:
        return np.asarray(np.isnan(sample.frame[name].to_numpy()))
    return sample.levels(name)[0] < 0


def _shift_of_mean(y: Floats, rows: Mask) -> tuple[float, int, float]:
    difference = abs(y[rows].mean() - y[~rows].mean()) / (y.std() or 1)
    return difference**2 * rows.sum() * (1 - rows.mean()), 1, float(difference)


def _shift_of_classes(y: Integers, rows: Mask) -> tuple[float, int, float]:
    """The G-test, which a few rows of a rare class mislead less than they do Pearson's."""
    counts = np.bincount(2 * y + rows, minlength=2 * y.max() + 2).reshape(-1, 2)
    counts = counts[counts.any(axis=1)]
    shares, overall = counts / counts.sum(axis=0), counts.sum(axis=1) / len(y)
    differences = np.abs(shares[:, 1] - shares[:, 0]) / np.sqrt(overall * (1 - overall) + 1e-12)
    return 2 * xlogy(counts, shares / overall[:, None]).sum(), max(len(counts) - 1, 1), differences.max()


def informative_gaps(sample: SurveyedRows, name: str, twin: str = "") -> str:
    rows = _gaps(sample, name)
    together = "" if twin in ("", name) else f", together with {twin}"
    return sentences(f"missing in {sample.part(int(rows.sum()), len(rows))}{together}", sample.contrast(rows))


def _column_bands(sample: SurveyedRows, name: str, most: int) -> tuple[Integers, list[str]]:
    return _bands(sample.values(name), sample.in_order(name), most, sample.writer(name))


def _bands(values: Floats, known: Floats, most: int, write: Writer) -> tuple[Integers, list[str]]:
    """Each row's band of about equally many rows, or -1 for a gap, and a phrase for each band.

    `known` are the values without the gaps, ascending.
    """
    if not len(known):
        return np.full(len(values), -1), []
    is_last = np.append(known[1:] != known[:-1], True)
    if np.count_nonzero(is_last) <= most:
        tops = known[is_last]
    else:
        tops = np.unique(known[np.arange(1, most + 1) * len(known) // most - 1])
        if len(tops) == 1:
            tops = known[[int(known.searchsorted(tops[0])) - 1, -1]]
    bottoms = known[np.r_[0, known.searchsorted(tops[:-1], side="right")]]
    # All with the digits that tell the tops apart, lest two bands seem to overlap.
    written = dict(zip(tops, apart(tops, write), strict=True))
    phrases = []
    for band, (bottom, top) in enumerate(zip(bottoms, tops, strict=True)):
        low, high = apart([bottom, top], write)
        if len(written[top]) > len(high):
            low, high = apart([bottom, *tops], write)[0], written[top]
        inner = f"from {low} up" if band == len(tops) - 1 else f"from {low} to {high}"
        phrases.append(f"at {low}" if bottom == top else inner if band else f"up to {high}")
    # With so few bands, comparing is several times quicker than searching.
    return (values > tops[:-1, None]).sum(axis=0) - ~np.isfinite(values), phrases


def _means(sample: SurveyedRows, groups: Integers) -> tuple[Floats, Integers]:
    known = groups >= 0
    sizes = np.bincount(groups[known])
    return np.bincount(groups[known], sample.outcome(groups)[known]) / np.maximum(sizes, 1), sizes


def curve(sample: SurveyedRows, name: str) -> str:
    """The two ends, and the band that lies furthest from the straight line between them."""
    values = sample.values(name)
    bands, phrases = _column_bands(sample, name, int(np.clip(len(sample) // 100, 3, 8)))
    if len(phrases) < 3:
        return sentences(sample.compare(bands, dict(enumerate(phrases))))
    means, _ = _means(sample, bands)
    centres = np.array([np.median(values[bands == band]) for band in range(len(phrases))])
    off_line = np.abs(means - np.interp(centres, centres[[0, -1]], means[[0, -1]]))
    shown = (0, 1 + int(off_line[1:-1].argmax()), len(phrases) - 1)
    return sentences(f"its effect bends: {sample.compare(bands, {band: phrases[band] for band in shown})}")


def _extremes(sample: SurveyedRows, groups: Integers) -> list[int]:
    """The groups with the lowest and the highest target, among those with rows enough to trust."""
    means, sizes = _means(sample, groups)
    if np.count_nonzero(sizes) < 2:
        return []
    large = np.flatnonzero(sizes >= min(30, np.sort(sizes[sizes > 0])[-4:][0]))
    return [int(group) for group in large[np.argsort(means[large], kind="stable")[[0, -1]]]]


def between_levels(sample: SurveyedRows, name: str) -> str:
    """A clause on the two common levels that differ most in the target."""
    groups, _ = sample.levels(name)
    return sample.compare(
        groups, {code: f"for {sample.level(name, code)}" for code in _extremes(sample, groups)}
    )


def codes(sample: SurveyedRows, name: str) -> str:
    count = sample.count(len(sample.levels(name)[1]), "different value")
    said = f"it has {count}, which tell more as categories than as amounts"
    return sentences(said, between_levels(sample, name))


def cycle(sample: SurveyedRows, name: str, which: str) -> str:
    days = sample.values(name)
    if sample.kinds[name] is not Kind.DATE or which not in CYCLES:
        return sentences("its values go round in a cycle", between_levels(sample, name))
    places = np.nan_to_num(place_in_cycle(days, which), nan=-1).astype(int)
    unit, phrases = {
        "hour": ("hour of the day", [f"in the hour from {hour}:00" for hour in range(24)]),
        "weekday": ("day of the week", [f"on {day}s" for day in CYCLES["weekday"]]),
        "month": ("time of year", [f"in {month}" for month in MONTHS]),
    }[which]
    shown = {place: phrases[place] for place in _extremes(sample, places)}
    return sentences(f"the {unit} matters", sample.compare(places, shown))


def tells_alone(sample: SurveyedRows, name: str) -> bool:
    """Whether the target clearly differs in any of the column's main parts."""
    groups = _column_bands(sample, name, 3)[0] if sample.kinds[name] in NUMBERS else sample.levels(name)[0]
    target = sample.table.target
    y: Any = target.matrix[:, 0] if target.is_quantity else target.y
    shift = _shift_of_mean if target.is_quantity else _shift_of_classes
    parts = (groups == group for group in np.argsort(-np.bincount(groups + 1))[:6] - 1)
    tests = (shift(y, rows) for rows in parts if _FEWEST_ROWS <= rows.sum() <= len(rows) - _FEWEST_ROWS)
    return any(surprise > chdtri(freedom, _CHANCE) for surprise, freedom, _ in tests)


def uninformative(sample: SurveyedRows, name: str) -> str:
    if sample.kinds[name] in NUMBERS:
        groups, phrases = _column_bands(sample, name, 2)
        figures = sample.compare(groups, dict(enumerate(phrases))) if len(phrases) > 1 else ""
    else:
        groups, _ = sample.levels(name)
        sizes = np.bincount(groups[groups >= 0])
        commonest = [int(code) for code in np.argsort(-sizes)[:2] if sizes[code] >= _FEWEST_ROWS]
        figures = sample.compare(groups, {code: f"for {sample.level(name, code)}" for code in commonest})
    return sentences("adds nothing measurable to the other columns", figures)


def telling(sample: SurveyedRows, name: str) -> str:
    return sentences("it tells more than its share of the distances between rows", _range(sample, name))


def faint(sample: SurveyedRows, name: str) -> str:
    said = "beside the other columns, it tells less than its share of the distances between rows"
    return sentences(said, _range(sample, name))


def minor(sample: SurveyedRows, name: str) -> str:
    said = "it is among the columns that tell least, and a single tree fits the noise in those"
    return sentences(said, _range(sample, name))


def fine_grained(sample: SurveyedRows, name: str) -> str:
    count = sample.count(len(sample.levels(name)[1]), "different value")
    return sentences(
        f"it has {count}, between which a single tree finds splits that are only noise", _range(sample, name)
    )


def precedent(sample: SurveyedRows, name: str) -> str:
    said = "this step has paid on columns like it in other datasets, and held-out rows bear that out here"
    return sentences(said, _range(sample, name))


def _range(sample: SurveyedRows, name: str) -> str:
    return (curve_ends if sample.kinds[name] in NUMBERS else between_levels)(sample, name)


def interaction(sample: SurveyedRows, names: tuple[str, ...], derived: str, values: Floats | None) -> str:
    opening = f"{derived or 'The pair'} tells more than either column alone"
    if values is None and all(sample.kinds[name] in NUMBERS for name in names):
        return f"{opening}. {sentences(_crossed(sample, *names[:2]))}".strip()
    if values is not None and values.dtype.kind in "fiub":
        values = np.where(np.isfinite(values), values, np.nan)
        groups, phrases = _bands(values, np.sort(values[~np.isnan(values)]), 5, number)
        ends = {band: f"with it {phrases[band]}" for band in (0, len(phrases) - 1) if phrases}
        return f"{opening}. {sentences(sample.compare(groups, ends))}".strip()
    (first, rows), (second, columns) = (_parts(sample, name) for name in names[:2])
    known = (first >= 0) & (second >= 0)
    groups = np.full(len(sample), -1)
    groups[known], pairs = pd.factorize(first[known] * len(columns) + second[known])
    shown = {}
    for group in _extremes(sample, groups):
        row, column = divmod(int(pairs[group]), len(columns))
        shown[group] = f"with {names[0]} {rows[row]} and {names[1]} {columns[column]}"
    return f"{opening}. {sentences(sample.compare(groups, shown))}".strip()


def _crossed(sample: SurveyedRows, first: str, second: str) -> str:
    """What one number does to the target at each end of another, in corners with rows enough to trust."""
    for most in (3, 2):
        (rows, across), (columns, down) = (_column_bands(sample, name, most) for name in (first, second))
        groups = np.where((rows >= 0) & (columns >= 0), rows * len(down) + columns, -1)
        corners = [row * len(down) + column for column in (0, len(down) - 1) for row in (0, len(across) - 1)]
        fewest = min(np.count_nonzero(groups == corner) for corner in corners)
        if fewest >= len(sample) / 25:
            break
    if fewest < _FEWEST_ROWS or min(len(across), len(down)) < 2:
        return ""
    subject, (a, b, c, d) = sample.figures(groups, corners)
    return (
        f"from low to high {first}, {subject} goes from {sample.about}{a} to {b} "
        f"with {second} {down[0]}, and from {c} to {d} with it {down[-1]}"
    )


def _parts(sample: SurveyedRows, name: str) -> tuple[Integers, list[str]]:
    """Three bands of a column of numbers, or the twenty commonest levels of another."""
    if sample.kinds[name] in NUMBERS:
        return _column_bands(sample, name, 3)
    groups, _ = sample.levels(name)
    commonest = np.argsort(-np.bincount(groups[groups >= 0]))[:20]
    return pd.Index(commonest).get_indexer(groups), [
        f"at {sample.level(name, code)}" for code in commonest.tolist()
    ]


def curve_ends(sample: SurveyedRows, name: str) -> str:
    """A clause on the two bands of a column of numbers that differ most in the target."""
    bands, phrases = _column_bands(sample, name, 5)
    return sample.compare(bands, {band: phrases[band] for band in sorted(_extremes(sample, bands))})
