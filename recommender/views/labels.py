"""Names and numbers as a reader wants them."""

import math

_MODELS = {
    "logistic": "logistic regression",
    "tree": "decision tree",
    "knn": "nearest neighbours",
    "svm": "support vector machine",
    "forest": "random forest",
    "boosting": "gradient boosting",
    "pruned-tree": "pruned tree",
    "adaboost": "AdaBoost",
    "robustboost": "RobustBoost",
}
_METRICS = {"roc_auc": "ROC AUC", "neg_log_loss": "negative log loss"}


def model_name(model: str) -> str:
    return _MODELS.get(model, model)


def metric_name(scoring: str) -> str:
    return _METRICS.get(scoring, scoring.replace("_", " "))


def in_points(scoring: str) -> bool:
    """Whether the metric is a share, whose hundredths people call points."""
    return not scoring.startswith("neg_") and not scoring.endswith("(custom)")


def amount(value: float, scoring: str) -> str:
    return f"{100 * value:.1f}" if in_points(scoring) else f"{value:.3f}"


def signed(value: float, scoring: str) -> str:
    if not math.isfinite(value):
        return "?"
    size = amount(abs(value), scoring)
    return size if float(size) == 0 else f"{'+' if value > 0 else '−'}{size}"


def score(value: float, scoring: str) -> str:
    return (amount(value, scoring) + "%" * in_points(scoring)).replace("-", "−")


def brief(value: float) -> str:
    """Three significant digits at most, short enough to go under a small picture."""
    rounded = float(f"{value:.3g}")
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(rounded) < 1000 * size and abs(rounded) >= 1e4:
            return f"{rounded / size:g}{suffix}".replace("-", "−")
    return f"{rounded + 0:g}".replace("-", "−")
