"""What each library of gradient boosting asks of its input."""

from ipt_engine.models.catalogue import inner_estimator
from ipt_engine.numerics.arrays import Estimator

# What histogram boosting takes at most, and so what is safe for any booster.
_SAFE_LEVELS = 255


def _library(estimator: Estimator) -> set[str]:
    return {kind.__module__.partition(".")[0] for kind in type(estimator).__mro__}


def most_levels(estimator: Estimator | None) -> int | None:
    """How many levels of a pandas category it takes: None for any number, and 0 if it needs numbers."""
    if estimator is None:
        return _SAFE_LEVELS
    if "lightgbm" in _library(estimator):
        return None
    if "xgboost" in _library(estimator):
        return None if estimator.enable_categorical else 0
    if getattr(estimator, "categorical_features", None) == "from_dtype":
        return int(estimator.max_bins)
    inner = inner_estimator(estimator)
    return 0 if inner is None or hasattr(estimator, "steps") else most_levels(inner)


def needs_class_numbers(estimator: Estimator) -> bool:
    """XGBoost refuses any classes but 0, 1, 2 and so on, with none left out."""
    inner = inner_estimator(estimator)
    return "xgboost" in _library(estimator) or (inner is not None and needs_class_numbers(inner))


def needs_categories_listed(estimator: Estimator | None) -> bool:
    """CatBoost takes categories only where its `fit` is given their names, and takes no gaps in them."""
    return "catboost" in _library(estimator)


def silence(estimator: Estimator) -> None:
    """For a copy that a search fits hundreds of times. Its predictions stay the same."""
    settings = estimator.get_params()
    if "lightgbm" in _library(estimator) and "verbosity" not in settings:
        estimator.set_params(verbose=-1)
    if "catboost" in _library(estimator):
        estimator.set_params(allow_writing_files=False)
        if not settings.keys() & {"verbose", "silent", "logging_level"}:
            estimator.set_params(verbose=False)
