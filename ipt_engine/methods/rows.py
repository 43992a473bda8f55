"""What the methods that add or remove training rows have in common."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from ipt_engine.numerics.arrays import Estimator, Matrix

# Enough for the default five neighbours, and for a class to stay learnable.
MIN_CLASS_ROWS = 5


def sampler(resample: Callable[..., tuple[Matrix, Any]], **arguments: Any) -> Estimator:
    """`resample` as a pipeline step that runs when fitting and never when predicting."""
    from imblearn import FunctionSampler

    return FunctionSampler(func=resample, kw_args=arguments, validate=False)


def keep_rows(X: Matrix, y: Any, wanted: Any) -> tuple[Matrix, Any]:
    """The `wanted` rows (a mask or positions), topped up so that no class all but disappears."""
    y = np.asarray(y)
    kept = np.zeros(len(y), dtype=bool)
    kept[wanted] = True
    for label in np.unique(y):
        lacking = MIN_CLASS_ROWS - np.sum(kept & (y == label))
        kept[np.flatnonzero(~kept & (y == label))[: max(lacking, 0)]] = True
    return _safe_indexing(X, np.flatnonzero(kept)), y[kept]
