"""The one unit of gains: the share of the default's error that goes away."""

from ipt_engine.messages.gains import is_loss, metric_name
from ipt_engine.tables.target import Task

NO_CLEAR_GAIN = "no clear gain"
# A smaller share would print as 0%.
LEAST_SHARE = 0.005


def percent(share: float) -> str:
    """Never rounded up to all of the error."""
    whole = round(100 * share)
    return f"{min(whole, 99) if share < 1 else whole:,}%".replace("-", "−")


def default_error(baseline: float | None, metric: str) -> float | None:
    """How far the default's score is from a perfect one. Of a user's own metric that is not known."""
    if baseline is None or metric.endswith("(custom)"):
        return None
    error = (0 if is_loss(metric) else 1) - baseline
    return error if error > 0 else None


def squared_error_name(task: Task) -> str:
    """The error by which suggestions are chosen."""
    return "the Brier score" if task is Task.CLASSIFICATION else "squared error"


def metric_error_name(metric: str) -> str:
    """The error that a search measures."""
    if is_loss(metric):
        return metric_name(metric)
    names = {"accuracy": "the share of wrong predictions", "r2": "squared error"}
    return names.get(metric, f"the distance from a perfect {metric_name(metric)}")
