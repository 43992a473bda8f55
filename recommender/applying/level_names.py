"""A booster's categories under their own names. In a file, their numbers would pass for quantities."""

import numpy as np
import pandas as pd
from sklearn.preprocessing import OrdinalEncoder

from ipt_engine.numerics.arrays import Estimator

_POOLED = "(rare levels)"


def with_level_names(features: pd.DataFrame, pipeline: Estimator) -> pd.DataFrame:
    """`features` are what the fitted `pipeline` of a native plan gives."""
    encoders = (part[-1] for _, part, _ in pipeline["columns"].transformers_ if hasattr(part, "steps"))
    levels = [known for each in encoders if isinstance(each, OrdinalEncoder) for known in each.categories_]
    named = {}
    for column, codes, known in zip(features, pipeline["native"].codes_, levels, strict=False):
        # The last place is for the code of a gap, which is -1.
        names = np.full(codes.max() + 2, None)
        names[codes] = np.where(np.bincount(codes)[codes] > 1, _POOLED, known[: len(codes)].astype(object))
        named[column] = pd.Series(names[features[column].cat.codes], features.index, object)
    return pd.DataFrame(dict(features.items()) | named)
