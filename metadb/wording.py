"""Rules in plain words."""

from collections.abc import Iterable

from ipt_engine.arrays import Floats
from metadb.features import ATTRIBUTE_FEATURES, DATASET_FEATURES
from metadb.trees import Condition

_LOG = " (log10)"
# This name makes sense only after its neighbour in the list.
_ALONE = {"significance of that": "z-score of the pattern that a linear model misses in it"}


def points(gain: float, metric: str) -> str:
    return f"{gain:+.3f} in log loss" if metric == "neg_log_loss" else f"{100 * gain:+.1f} points"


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
    return f"{name} is {value} (typically {measure(DATASET_FEATURES[feature], typical[feature])[1]})"
