"""The pipeline of a sequence whose steps add or remove training rows."""

from typing import Any

import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline as ImbalancedPipeline

from ipt_engine.numerics.arrays import Floats, Matrix
from ipt_engine.pipeline.table_pipeline import TablePipeline


class ResamplingPipeline(TablePipeline, ImbalancedPipeline):
    """imbalanced-learn's Pipeline, in which sample weights follow their rows."""

    def _fit_rows(self, X: Matrix, y: Any, params: dict[str, Any]) -> None:
        name = next((name for name in params if name.endswith("sample_weight")), "")
        if params.get(name) is None:
            super()._fit_rows(X, y, params)
            return
        weights = np.asarray(params[name], dtype=float)
        for _, step in self.steps[:-1]:
            if hasattr(step, "fit_resample"):
                before, (X, y) = (X, y), step.fit_resample(X, y)
                weights = _followed(weights, before, (X, y))
            else:
                X = step.fit_transform(X, y)
        ImbalancedPipeline(self.steps[-1:]).fit(X, y, **{**params, name: weights})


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
