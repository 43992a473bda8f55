"""Rules in plain words."""

from collections.abc import Iterable

from ipt_engine.numerics.arrays import Floats
from metadb.metafeatures.measures import ATTRIBUTE_FEATURES, DATASET_FEATURES
from metadb.rules.trees import Condition

_LOG = " (log10)"
# These names make sense only beside their neighbours in the list.
_ALONE = {
    "significance of that": "z-score of the pattern that a linear model misses in it",
    "squared error that splines remove": "share of a linear model's error that splines remove",
    "squared error that a kernel removes": "share of a linear model's error that a kernel removes",
    "squared error that random trees remove": "share of a linear model's error that random trees remove",
}


def measure(name: str, value: float) -> tuple[str, str]:
    """A meta-feature's name and value as people read them, without the logarithm."""
    value = 10**value if name.endswith(_LOG) else value
    return _ALONE.get(name, name).removesuffix(_LOG), f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"


def conditions(path: Iterable[Condition]) -> str:
    # A later split on the same side of a feature is the tighter one.
    tightest = {(each.feature, each.above): each for each in path}
    phrases = []
    for each in tightest.values():
        name, threshold = measure(ATTRIBUTE_FEATURES[each.feature], each.threshold)
        if name == "is categorical":
            phrases.append("it is categorical" if each.above else "it is numeric")
        else:
            phrases.append(f"{name} {'>' if each.above else '≤'} {threshold}")
    return " and ".join(phrases)


def dataset_fact(feature: int, features: Floats, typical: Floats) -> str:
    name, value = measure(DATASET_FEATURES[feature], features[feature])
    usual = measure(DATASET_FEATURES[feature], typical[feature])[1]
    if value == usual:
        return f"{name} is the usual {value}"
    side = "higher" if features[feature] > typical[feature] else "lower"
    return f"{name} is {side} than usual ({value} against {usual})"
