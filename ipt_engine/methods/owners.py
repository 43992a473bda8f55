"""Which of its inputs each output of a fitted method comes from."""

import numpy as np
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from ipt_engine.numerics.arrays import Estimator, Integers


def owners(fitted: Estimator) -> Integers | None:
    """For each output its input's position, or a row of positions. None if the method does not say."""
    if isinstance(fitted, OneHotEncoder) and fitted.drop is None:
        rare = getattr(fitted, "infrequent_categories_", [None] * fitted.n_features_in_)
        pooled = [0 if levels is None else len(levels) - 1 for levels in rare]
        widths = np.subtract([len(levels) for levels in fitted.categories_], pooled)
    elif isinstance(fitted, TargetEncoder):
        widths = np.array(len(fitted.encodings_) // fitted.n_features_in_)
    else:
        return getattr(fitted, "owners_", None)
    return np.repeat(np.arange(fitted.n_features_in_), widths)
