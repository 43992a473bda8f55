"""Plain names for the map's clusters, made from what is typical of their attributes."""

from collections import Counter
from typing import NamedTuple

from ipt_engine.numerics.arrays import Floats
from metadb.metafeatures.attributes import PLAIN_FEATURES


class _Trait(NamedTuple):
    """`words` are true of an attribute whose `feature` lies between `low` and `high`."""

    words: str
    feature: str
    low: float = float("-inf")
    high: float = float("inf")


# The most telling come first. The bounds are where a practitioner would begin to use the words.
_TRAITS = (
    _Trait("with telling gaps", "class signal in its gaps", low=0.05),
    _Trait("with many gaps", "missing share", low=0.15),
    _Trait("mostly one value", "commonest value's share", low=0.75),
    _Trait("skewed", "skewness", low=1),
    _Trait("skewed to the left", "skewness", high=-1),
    _Trait("with a curved effect", "relevance gained by binning", low=0.04),
    _Trait("more telling as logarithms", "relevance gained by a logarithm", low=0.04),
    _Trait("strongly related to the target", "share of class entropy explained", low=0.2),
    _Trait("with one common value", "commonest value's share", low=0.35, high=0.75),
    _Trait("with outliers", "outlier share", low=0.05),
    _Trait("related to the target", "share of class entropy explained", low=0.04, high=0.2),
    _Trait("barely related to the target", "share of class entropy explained", high=0.04),
    _Trait("much like another column", "highest correlation with another column", low=0.8),
    _Trait("unlike the other columns", "highest correlation with another column", high=0.5),
    _Trait("among the table's best", "information relative to the best column", low=0.6),
    _Trait("heavy-tailed", "kurtosis (log10)", low=1),
)
_FEWEST_TRAITS = 2


def name_clusters(typical: Floats) -> tuple[str, ...]:
    """From a row of `PLAIN_FEATURES` for each cluster. A name grows until no other cluster has it."""
    described = [_phrases(dict(zip(PLAIN_FEATURES, row, strict=True))) for row in typical]
    names = []
    for number, phrases in enumerate(described):
        length = 1 + _FEWEST_TRAITS
        others = described[:number] + described[number + 1 :]
        while length < len(phrases) and any(other[:length] == phrases[:length] for other in others):
            length += 1
        names.append(", ".join(phrases[:length]).replace(", with ", " with ", 1))
    seen = Counter[str]()
    for number, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            names[number] = f"{name} ({seen[name]})"
    return tuple(names)


def _phrases(measures: dict[str, float]) -> list[str]:
    values = 10 ** measures["distinct values (log10)"]
    if measures["is categorical"] <= 0.5:
        kind = "numbers" if values > 12 else "numbers of few values"
    elif values > 12:
        kind = "categories of many levels"
    else:
        kind = "categories" if values > 3 else "categories of two or three levels"
    return [kind, *(each.words for each in _TRAITS if each.low < measures[each.feature] <= each.high)]
