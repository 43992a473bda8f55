"""Scores and gains as every answer writes them."""

import math


def in_points(metric: str) -> bool:
    """Whether the metric is a share, whose hundredths people call points."""
    return not metric.startswith(("neg_", "r2", "d2_", "explained_")) and not metric.endswith("(custom)")


def is_loss(metric: str) -> bool:
    """scikit-learn negates a loss, so that higher is better. People read it as it is."""
    return metric.startswith("neg_") and not metric.endswith("(custom)")


def amount(value: float, metric: str) -> str:
    if in_points(metric):
        return f"{100 * value:.1f}"
    # An error in the target's units can be of any size.
    if 0 < abs(value) < 0.1 and metric.endswith("error"):
        return f"{value:.3g}"
    return f"{value:,.{0 if abs(value) >= 1000 else 1 if abs(value) >= 10 else 3}f}"


def signed(gain: float, metric: str) -> str:
    if not math.isfinite(gain):
        return "?"
    size = amount(abs(gain), metric)
    return size if not size.strip("0.") else f"{'+' if gain > 0 else '−'}{size}"


def with_unit(gain: float, metric: str) -> str:
    if is_loss(metric) and math.isfinite(gain):
        return f"{amount(abs(gain), metric)} {'less' if gain >= 0 else 'more'} {metric_name(metric)}"
    return f"{signed(gain, metric)} {'points' if in_points(metric) else f'in {metric_name(metric)}'}"


def as_change(gain: float, metric: str) -> str:
    """What follows "changes", so that nobody takes a large difference for a score."""
    unit = " points" if in_points(metric) else ""
    return f"{metric_name(metric)} by {signed(-gain if is_loss(metric) else gain, metric)}{unit}"


def score(value: float, metric: str) -> str:
    value = 0 - value if is_loss(metric) else value
    return (amount(value, metric) + ("%" if in_points(metric) else "")).replace("-", "−")


def metric_name(metric: str) -> str:
    return {"roc_auc": "ROC AUC", "r2": "R²"}.get(
        metric, (metric[4:] if is_loss(metric) else metric).replace("_", " ")
    )
