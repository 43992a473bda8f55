"""What the methods that add or remove training rows have in common."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing
from sklearn.utils.metadata_routing import MetadataRequest

from ipt_engine.numerics.arrays import Estimator, Mask, Matrix
from ipt_engine.tables.target import is_quantity

# Enough for the default five neighbours, and for a class to stay learnable.
MIN_CLASS_ROWS = 5


def sampler(resample: Callable[..., tuple[Matrix, Any]], **arguments: Any) -> Estimator:
    """`resample` as a pipeline step that runs when fitting and never when predicting."""
    from imblearn import FunctionSampler

    # That import teaches scikit-learn a new method. Requests made before it lack an entry for the method,
    # and `clone` would silently drop them, with the user's `set_fit_request`.
    MetadataRequest.fit_resample = MetadataRequest(owner=None).fit_resample

    return FunctionSampler(func=resample, kw_args=arguments, validate=False)


def class_masks(y: Any) -> Iterator[Mask]:
    """The rows of each class. Those of a quantity are all of one."""
    if is_quantity(y):
        return iter([np.ones(len(y), dtype=bool)])
    return (y == label for label in np.unique(y))


def keep_rows(X: Matrix, y: Any, wanted: Any) -> tuple[Matrix, Any]:
    """The `wanted` rows (a mask or positions), topped up so that no class all but disappears."""
    y = np.asarray(y)
    kept = np.zeros(len(y), dtype=bool)
    kept[wanted] = True
    for inside in class_masks(y):
        kept[np.flatnonzero(~kept & inside)[: max(MIN_CLASS_ROWS - np.sum(kept & inside), 0)]] = True
    return _safe_indexing(X, np.flatnonzero(kept)), y[kept]
