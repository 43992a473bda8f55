"""The output of the two commonest steps, without scikit-learn's checks, which take ten times their work.

Each function gives None for an estimator or an input that it does not cover, and the estimator then runs.
"""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ipt_engine.numerics.arrays import Estimator, Floats, Matrix


def standardised(estimator: Estimator, train: Matrix, test: Matrix) -> tuple[Floats, Floats] | None:
    plain = type(estimator) is StandardScaler and estimator.with_mean and estimator.with_std
    if not plain or not _holds_floats(train):
        return None
    # Column-major, so that each column is summed by itself.
    train = np.asfortranarray(train)
    centred = train - (mean := train.mean(axis=0))
    spread = np.sqrt(np.square(centred).mean(axis=0))
    # Gaps, overflows and nearly constant columns are left to the scaler itself.
    if not (np.isfinite(spread) & (spread > 1e-9 * (1 + np.abs(mean)))).all():
        return None
    return centred / spread, (test - mean) / spread


def one_hot(estimator: Estimator, train: Matrix, test: Matrix, dense_up_to: int) -> list[Matrix] | None:
    """For one column of which no level is pooled. A gap is the last level, and an unseen one is all zeros."""
    plain = type(estimator) is OneHotEncoder and estimator.drop is None and estimator.categories == "auto"
    if not plain or estimator.min_frequency or estimator.handle_unknown == "error":
        return None
    if not _holds_floats(train) or train.shape[1] != 1:
        return None
    cells = [np.where(np.isnan(part[:, 0]), np.inf, part[:, 0]) for part in (train, test)]
    if len(levels := np.unique(cells[0])) >= (estimator.max_categories or np.inf):
        return None
    if len(levels) <= dense_up_to:
        return [(levels[:, None] == part).astype(float).T for part in cells]
    encoded = []
    for part in cells:
        places = levels.searchsorted(part).clip(max=len(levels) - 1)
        seen = levels[places] == part
        stored = np.ones(seen.sum()), places[seen], np.append(0, seen.cumsum())
        encoded.append(sparse.csr_matrix(stored, (len(part), len(levels))))
    return encoded


def _holds_floats(matrix: Matrix) -> bool:
    return type(matrix) is np.ndarray and matrix.dtype == float
