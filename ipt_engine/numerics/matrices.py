"""The linear algebra that several methods share."""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn import config_context

from ipt_engine.numerics.arrays import Floats, Matrix

# No method yields more cells than this: on very long tables it yields fewer columns.
MAX_CELLS = 100_000_000


def without_twin(Y: Floats) -> Floats:
    """Columns by class, less the first of two, which would mirror the second."""
    return Y[:, 1:] if Y.shape[1] == 2 else Y


def dense(X: Matrix) -> Floats:
    return np.asarray(X.toarray() if sparse.issparse(X) else X)


def unframed(X: Matrix) -> Matrix:
    """Something whose rows can be taken by position, even where `set_output` made it a DataFrame."""
    return X if sparse.issparse(X) else np.asarray(X)


def small_batches() -> Any:
    """A context in which scikit-learn computes distances 32 MB at a time, and not a gigabyte."""
    return config_context(working_memory=32)


def indicators(y: Any) -> Floats:
    """One 0/1 column per class."""
    classes, codes = np.unique(np.asarray(y), return_inverse=True)
    return np.asarray(codes[:, None] == np.arange(len(classes)), dtype=float)


def moments(X: Matrix) -> tuple[Floats, Floats]:
    """Each column's mean and variance."""
    if not sparse.issparse(X):
        return X.mean(axis=0), X.var(axis=0)
    mean = np.asarray(X.mean(axis=0)).ravel()
    return mean, np.maximum(np.asarray(X.multiply(X).mean(axis=0)).ravel() - mean**2, 0)


def inverse_root(gram: Floats) -> Floats:
    """The lower triangular R for which R'R is the inverse of `gram`."""
    factor = linalg.cholesky(gram, lower=True, check_finite=False)
    (invert,) = linalg.get_lapack_funcs(("trtri",), (factor,))
    return np.asarray(invert(factor, lower=True, overwrite_c=True)[0])


def squared_distances(X: Floats, landmarks: Floats) -> Floats:
    distances = X @ (-2 * landmarks.T)
    distances += np.einsum("ij,ij->i", X, X)[:, None]
    distances += np.einsum("ij,ij->i", landmarks, landmarks)
    return np.asarray(np.maximum(distances, 0, out=distances))


def similarities(distances: Floats, gamma: float) -> Floats:
    # The floor keeps single precision out of the subnormal numbers, which are very slow.
    return np.asarray(np.exp(np.maximum(distances * -gamma, -20)))
