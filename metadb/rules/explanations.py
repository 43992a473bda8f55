"""Rules in plain words."""

from collections.abc import Iterable

from ipt_engine.numerics.arrays import Floats
from metadb.metafeatures.measures import DATASET_FEATURES
from metadb.rules.cases import CASE_FEATURES, RECORD
from metadb.rules.trees import Condition

_LOG = " (log10)"
# These names make sense only beside their neighbours in the list.
_ALONE = {
    "squared error that splines remove": "share of a linear model's error that splines remove",
    "squared error that a kernel removes": "share of a linear model's error that a kernel removes",
    "squared error that random trees remove": "share of a linear model's error that random trees remove",
}
_EITHER = {
    "is regression": ("the target has classes", "the target is a quantity"),
    "is in time": ("the rows are in no order", "the rows are in time"),
    "is grouped": ("the rows are not grouped", "the rows are grouped"),
    "is categorical": ("the column is numeric", "the column is categorical"),
}
_COUNTS = {
    "rows (log10)": "the table has {} rows",
    "columns (log10)": "the table has {} columns",
    "classes": "there are {} classes",
    "columns that it changes": "it changes {} columns",
    "changes already made": "{} changes came before",
    "rival candidates": "it was the best of {} candidates",
    "distinct values (log10)": "the column has {} different values",
}
_SHARES = {
    "default's skill over a constant": "the default removes {} of a constant's error",
    "missing share": "{} of the column is missing",
    "commonest value's share": "one value fills {} of the column",
    "outlier share": "{} of the column's values are outliers",
    RECORD: "its neighbours on the map gained {} from it",
}
_BOUNDED = _COUNTS | _SHARES


def measure(name: str, value: float) -> tuple[str, str]:
    """A meta-feature's name and value as people read them, without the logarithm."""
    value = 10**value if name.endswith(_LOG) else value
    return _ALONE.get(name, name).removesuffix(_LOG), f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"


def conditions(path: Iterable[Condition]) -> str:
    """Of a path through a tree over `CASE_FEATURES`."""
    # A later split on the same side of a feature is the tighter one.
    tightest = {(each.feature, each.above): each for each in path}
    return " and ".join(map(_condition, tightest.values()))


def _condition(condition: Condition) -> str:
    name, above = CASE_FEATURES[condition.feature], condition.above
    if name in _EITHER:
        return _EITHER[name][above]
    if name == "classes" and condition.threshold < 2:
        return _EITHER["is regression"][not above]
    if name == "changes already made" and condition.threshold < 1:
        return "other changes came before" if above else "it is the first change"
    wording, threshold = _BOUNDED.get(name), measure(name, condition.threshold)[1]
    if name in _SHARES:
        threshold = f"{100 * condition.threshold:.2g}%".replace("-", "−")
    elif name in _COUNTS:
        threshold = f"{int(10**condition.threshold if name.endswith(_LOG) else condition.threshold):,}"
    bound = f"{'over' if above else 'at most'} {threshold}"
    return wording.format(bound) if wording else f"the column's {measure(name, 0)[0]} is {bound}"


def dataset_fact(feature: int, features: Floats, typical: Floats) -> str:
    name, value = measure(DATASET_FEATURES[feature], features[feature])
    usual = measure(DATASET_FEATURES[feature], typical[feature])[1]
    if value == usual:
        return f"{name} is the usual {value}"
    side = "higher" if features[feature] > typical[feature] else "lower"
    return f"{name} is {side} than usual ({value} against {usual})"
