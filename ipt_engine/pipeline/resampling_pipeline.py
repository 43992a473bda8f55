"""The pipeline of a sequence whose steps add or remove training rows."""

from typing import Any

import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline as ImbalancedPipeline

from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.pipeline.fit_arguments import Arguments
from ipt_engine.pipeline.table_pipeline import TablePipeline


class ResamplingPipeline(TablePipeline, ImbalancedPipeline):
    """imbalanced-learn's Pipeline, in which sample weights follow their rows."""

    def _prepares_arguments(self, params: Arguments) -> bool:
        return bool(params) or super()._prepares_arguments(params)

    def _fit_step(self, step: Estimator, X: Matrix, y: Any, arguments: Arguments) -> tuple[Matrix, Any, Any]:
        if not hasattr(step, "fit_resample"):
            return super()._fit_step(step, X, y, arguments)
        after = step.fit_resample(X, y)
        followed = {
            name: _followed(np.asarray(weights, dtype=float), (X, y), after)
            for name, weights in arguments.items()
            if name.split("__")[-1] == "sample_weight" and np.ndim(weights)
        }
        return after[0], after[1], arguments | followed


def _followed(weights: Floats, before: tuple[Matrix, Any], after: tuple[Matrix, Any]) -> Floats:
    """A sampler does not say where its rows came from, so they are known by their content.

    A row that it made up gets the mean weight of its class.
    """
    given = pd.Series(weights)
    own = given.groupby(_fingerprints(*before)).mean().reindex(_fingerprints(*after)).to_numpy()
    usual = given.groupby(np.asarray(before[1])).mean().reindex(np.asarray(after[1])).to_numpy()
    return np.asarray(np.where(np.isnan(own), usual, own))


def _fingerprints(X: Matrix, y: Any) -> Any:
    if hasattr(X, "tocsr"):
        X = X.tocsr().sorted_indices() @ np.cos(np.arange(X.shape[1]) ** 2 + 1.0)
    cells = pd.util.hash_pandas_object(pd.DataFrame(X), index=False).to_numpy()
    return cells ^ pd.util.hash_array(np.asarray(y))
