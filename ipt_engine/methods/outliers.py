"""Outliers: leaving the strangest training rows out."""

from typing import Any

import numpy as np

from ipt_engine.methods.parameters import Integer, Real
from ipt_engine.methods.reduction import nearest_others
from ipt_engine.methods.registry import Stage, method
from ipt_engine.methods.rows import keep_rows, sampler
from ipt_engine.numerics.arrays import Estimator, Matrix

_SHARE = Real(0.005, 0.25, 0.05, log=True)
_NEIGHBOURS = {"share": _SHARE, "neighbours": Integer(3, 60, 20, log=True)}


def without_strangest(X: Matrix, y: Any, strangeness: Any, share: float) -> tuple[Matrix, Any]:
    return keep_rows(X, y, strangeness <= np.quantile(strangeness, 1 - share))


def near_rows(X: Matrix, y: Any, share: float, neighbours: int) -> tuple[Matrix, Any]:
    return without_strangest(X, y, nearest_others(X, neighbours)[0][:, -1], share)


@method("outliers", Stage.GLOBAL, changes_rows=True, parameters=_NEIGHBOURS)
def distance_outliers(share: float, neighbours: int) -> Estimator:
    """Leave out the training rows that lie farthest from their neighbours."""
    return sampler(near_rows, share=share, neighbours=neighbours)


def dense_rows(X: Matrix, y: Any, share: float, neighbours: int) -> tuple[Matrix, Any]:
    distances, others = nearest_others(X, neighbours)
    reach = np.maximum(distances, distances[others, -1]).mean(axis=1) + 1e-10
    return without_strangest(X, y, reach * (1 / reach[others]).mean(axis=1), share)


@method("outliers", Stage.GLOBAL, changes_rows=True, parameters=_NEIGHBOURS)
def density_outliers(share: float, neighbours: int) -> Estimator:
    """Leave out the training rows with the highest local outlier factor."""
    return sampler(dense_rows, share=share, neighbours=neighbours)


def unisolated_rows(X: Matrix, y: Any, share: float) -> tuple[Matrix, Any]:
    from sklearn.ensemble import IsolationForest

    return without_strangest(
        X, y, -IsolationForest(n_estimators=30, random_state=0).fit(X).score_samples(X), share
    )


@method("outliers", Stage.GLOBAL, changes_rows=True, parameters={"share": _SHARE})
def isolation_forest(share: float) -> Estimator:
    """Leave out the training rows that random cuts isolate soonest."""
    return sampler(unisolated_rows, share=share)
