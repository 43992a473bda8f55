"""Boosting in fewer and longer steps, which stands in for the full model while searching."""

from sklearn.base import clone

from ipt_engine.models.small_forest import StandIn
from ipt_engine.numerics.arrays import Estimator

_ROUNDS, _MOST_LEAVES, _LONGEST_STEP = 30, 16, 0.25
# A round of the default's 31 leaves takes about this many times one of 16, on 2,000 rows.
_LEAF_SAVING = 1.4


def short_boosting(booster: Estimator, plain: bool) -> StandIn | None:
    """For scikit-learn's histogram boosting. Its bins stay, since they limit the levels of a category."""
    if not type(booster).__name__.startswith("HistGradientBoosting") or booster.max_iter < 2 * _ROUNDS:
        return None
    rate, leaves = booster.learning_rate, booster.max_leaf_nodes or _MOST_LEAVES
    short = clone(booster).set_params(
        max_iter=_ROUNDS,
        learning_rate=min(rate * booster.max_iter / _ROUNDS, max(rate, _LONGEST_STEP)),
        max_leaf_nodes=min(leaves, _MOST_LEAVES),
    )
    return StandIn(short, booster.max_iter / _ROUNDS * (_LEAF_SAVING if leaves > _MOST_LEAVES else 1))
