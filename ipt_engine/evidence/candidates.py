"""The changes worth weighing for a column, or for a pair of columns."""

import re
from collections.abc import Iterator, Mapping
from itertools import combinations, permutations

import numpy as np

from ipt_engine.evidence.changes import Change, deriving, on
from ipt_engine.evidence.sample import Sample
from ipt_engine.methods import get_method
from ipt_engine.methods.combinations import centred_ranks
from ipt_engine.methods.step import Step
from ipt_engine.numerics.arrays import Floats
from ipt_engine.numerics.special_values import find_sentinels
from ipt_engine.tables import Kind, Schema
from ipt_engine.tables.facts import Facts
from ipt_engine.tables.kinds import CATEGORIES

# A category with more levels than this is weighed level by level, and not as a block of columns.
FEW_LEVELS = 24
# Target encoding gives a column for each class, so it is not tried with more classes than this.
MOST_ENCODED_CLASSES = 12
_OPERATIONS = {"sum": np.add, "difference": np.subtract, "product": np.multiply, "ratio": np.divide}
_AXES = {"latitude": r"\b(lat|latt?itude)\b", "longitude": r"\b(lon|lng|long|longt?itude)\b"}


def applies(method: str, facts: Facts) -> bool:
    return bool(get_method(method).applies(facts))


def skewness(values: Floats) -> float:
    """Less the wildest rows, which would otherwise make any column look skewed."""
    known = values[np.isfinite(values)]
    tamed = known.clip(*np.quantile(known, [0.01, 0.99])) if len(known) else known
    return (
        float(np.mean((tamed - tamed.mean()) ** 3) / tamed.std() ** 3) if len(known) and tamed.std() else 0.0
    )


def reshapings(name: str, facts: Facts, logged: bool = False) -> list[Change]:
    """Other forms for a number, the simplest first. `logged` says that the target's logarithm is learned."""
    sentinels = find_sentinels(facts.cells)
    values = facts.cells[np.isfinite(facts.cells) & ~np.isin(facts.cells, sentinels)]
    low, high = np.quantile(values, [0.03, 0.97])
    skew, wild = skewness(values), np.ptp(values) > 3 * (high - low) > 0
    forms: list[tuple[str, Step]] = []
    if skew > 0.5:
        forms += [("skew", Step.of("log", offset=offset)) for offset in (0.1, 0.01)]
    # Milder forms leave far values far, and undoing the target's logarithm makes huge predictions of them.
    # The evidence cannot see that, for it tames the largest errors.
    if skew > 0.5 and not (logged and wild):
        forms.append(("skew", Step.of("log", offset=1)))
        if values.min() >= 0:
            forms.append(("skew", Step.of("root")))
    if wild:
        forms += [("outliers", Step.of("clip", share=share)) for share in (0.01, 0.03)]
        if applies("signed_log", facts):
            forms.append(("outliers", Step.of("signed_log")))
    if wild or abs(skew) > 0.5:
        forms.append(("skew" if abs(skew) > 0.5 else "outliers", Step.of("quantile")))
    forms += [
        ("curve", Step.of("splines", pieces=pieces)) for pieces in (3, 6, 12) if pieces < 2 * facts.distinct
    ]
    if not len(sentinels):
        return [on(kind, name, step) for kind, step in forms]
    return [on("sentinel", name, "sentinel"), *(on(kind, name, "sentinel", step) for kind, step in forms)]


def small_changes(name: str, kind: Kind, facts: Facts) -> Iterator[Change]:
    """The changes, other than reshapings, that give a few columns."""
    if kind is Kind.NUMERIC:
        wanted = {"missing_indicator": "informative-gaps", "spike_flag": "spike"}
        if 3 < facts.distinct <= FEW_LEVELS:
            wanted["codes"] = "codes"
    elif kind is Kind.DATE:
        wanted = {"missing_indicator": "informative-gaps", **dict.fromkeys(facts.cycles, "cycle")}
    elif kind is Kind.TEXT:
        wanted = {"text_length": "text", "number_in_text": "numbers-in-text", "tags": "tags"}
    elif facts.distinct > FEW_LEVELS:
        wanted = {
            "time_of_day": "cycle",
            "number_in_text": "numbers-in-text",
            "tags": "tags",
            "add_frequency": "many-levels",
        }
    else:
        wanted = {"ordered_words": "ordered-words"} if kind is Kind.CATEGORICAL else {}
    for method, finding in wanted.items():
        if kind in get_method(method).kinds and applies(method, facts):
            yield on(finding, name, method)
    if kind is Kind.NUMERIC and len(find_sentinels(facts.cells)):
        yield on("sentinel", name, "sentinel")


def arithmetic(numbers: list[str], sample: Sample, operations: str) -> Iterator[Change]:
    """Of each two `numbers`, those of the `operations` + − × ÷ and "ranks" that make sense."""
    positive = {
        name
        for name in numbers
        if sample.facts[name].distinct > 2 and np.mean(sample.facts[name].cells <= 0) < 0.02
    }
    adds = "+" in operations or "−" in operations
    spread = {
        name: np.subtract(*np.nanquantile(sample.facts[name].cells, [0.9, 0.1])) for name in numbers if adds
    }
    for pair in combinations(numbers, 2):
        first, second = pair
        alike = adds and spread[first] < 4 * spread[second] < 16 * spread[first]
        for sign, method, fits in (("×", "product", True), ("−", "difference", alike), ("+", "sum", alike)):
            if sign in operations and fits:
                yield deriving("interaction", method, pair)
        if "ranks" in operations:
            yield deriving("interaction", "rank_product", pair)
        for top, bottom in permutations(pair):
            if "÷" in operations and bottom in positive:
                yield deriving("interaction", "ratio", (top, bottom))


def rough_values(changes: list[Change], sample: Sample) -> Floats:
    """The columns of `arithmetic`, with gaps at the median. Their steps would take far longer."""
    cells = {name: sample.facts[name].cells for change in changes for name in change.inputs}
    ranks = {
        name: centred_ranks(column, np.sort(column[np.isfinite(column)])) for name, column in cells.items()
    }
    values = np.empty((len(changes), len(sample)))
    for row, change in zip(values, changes, strict=True):
        method, (first, second) = change.methods[0].method, change.inputs
        if method == "rank_product":
            row[:] = ranks[first] * ranks[second]
            continue
        _OPERATIONS[method](cells[first], cells[second], out=row)
        if not (known := np.isfinite(row)).all():
            row[~known] = np.median(row[known][:500]) if known.any() else 0
    return values.T


def date_differences(sample: Sample) -> Iterator[Change]:
    dates = [name for name, kind in sample.schema.kinds.items() if kind is Kind.DATE][:5]
    for pair in combinations(dates, 2):
        later, earlier = (
            pair if np.mean(sample.facts[pair[0]].cells > sample.facts[pair[1]].cells) > 0.5 else pair[::-1]
        )
        yield deriving("interaction", "days_between", (later, earlier))


def category_pairs(names: list[str], sample: Sample) -> Iterator[Change]:
    categories = [name for name in names if sample.schema.kinds[name] in CATEGORIES][:7]
    for pair in combinations(categories, 2):
        yield deriving("interaction", "pair", pair)


def coordinates(schema: Schema, facts: Mapping[str | None, Facts]) -> Iterator[tuple[str, str]]:
    """Pairs of columns that are named like a latitude and a longitude, and otherwise alike."""
    found: dict[str, dict[str, str]] = {}
    for name, kind in schema.kinds.items():
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()
        for axis, pattern in _AXES.items():
            if kind is Kind.NUMERIC and re.search(pattern, words) and facts[name].distinct > 10:
                found.setdefault(re.sub(pattern, "", words), {})[axis] = name
    yield from ((pair["latitude"], pair["longitude"]) for pair in found.values() if len(pair) == 2)


def rotations(pair: tuple[str, str], *steps: Step) -> list[Change]:
    return [
        deriving("coordinates", Step.of("rotation", degrees=degrees), pair, *steps) for degrees in (45, 135)
    ]


def places(pair: tuple[str, str], count: int, *steps: Step | str) -> Change:
    return deriving("coordinates", Step.of("places", count=count), pair, *steps)
