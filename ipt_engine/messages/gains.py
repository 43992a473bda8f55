"""Scores and gains as every answer writes them."""

import math


def in_points(metric: str) -> bool:
    """Whether the metric is a share, whose hundredths people call points."""
    return not metric.startswith("neg_") and not metric.endswith("(custom)")


def amount(value: float, metric: str) -> str:
    if in_points(metric):
        return f"{100 * value:.1f}"
    # An error in the target's units can be of any size.
    tiny = 0 < abs(value) < 0.01 and "error" in metric
    return f"{value:.2g}" if tiny else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3f}"


def signed(gain: float, metric: str) -> str:
    if not math.isfinite(gain):
        return "?"
    size = amount(abs(gain), metric)
    return size if not size.strip("0.") else f"{'+' if gain > 0 else '−'}{size}"


def with_unit(gain: float, metric: str) -> str:
    return f"{signed(gain, metric)} {'points' if in_points(metric) else f'in {metric_name(metric)}'}"


def score(value: float, metric: str) -> str:
    return (amount(value, metric) + "%" * in_points(metric)).replace("-", "−")


def metric_name(metric: str) -> str:
    return {"roc_auc": "ROC AUC", "r2": "R²"}.get(
        metric, metric.replace("neg_", "negative ").replace("_", " ")
    )
