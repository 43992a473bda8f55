"""Scores and gains as every answer writes them."""

import math


def in_points(metric: str) -> bool:
    """Whether the metric is a share, whose hundredths people call points."""
    return not metric.startswith("neg_") and not metric.endswith("(custom)")


def amount(value: float, metric: str) -> str:
    return f"{100 * value:.1f}" if in_points(metric) else f"{value:.3f}"


def signed(gain: float, metric: str) -> str:
    if not math.isfinite(gain):
        return "?"
    size = amount(abs(gain), metric)
    return size if float(size) == 0 else f"{'+' if gain > 0 else '−'}{size}"


def with_unit(gain: float, metric: str) -> str:
    return f"{signed(gain, metric)} {'points' if in_points(metric) else f'in {metric_name(metric)}'}"


def score(value: float, metric: str) -> str:
    return (amount(value, metric) + "%" * in_points(metric)).replace("-", "−")


def metric_name(metric: str) -> str:
    return {"roc_auc": "ROC AUC"}.get(metric, metric.replace("neg_", "negative ").replace("_", " "))
