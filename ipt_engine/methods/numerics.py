"""The linear algebra and the base classes that several methods share. Exported scripts embed these."""

from typing import Any, Self

import numpy as np
from scipy import linalg, sparse
from scipy.special import chdtrc
from sklearn import config_context
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from ipt_engine.arrays import Floats, Integers, Matrix

# No method yields more cells than this: on very long tables it yields fewer columns.
MAX_CELLS = 100_000_000


class MatrixTransformer(TransformerMixin, BaseEstimator):
    """Checks the input, then leaves the work to `_learn` and `_apply`."""

    def fit(self, X: Matrix, y: Any = None) -> Self:
        self._learn(self._checked(X, reset=True), y)
        return self

    def transform(self, X: Matrix) -> Matrix:
        return self._apply(self._checked(X, reset=False))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return np.asarray(self._names(list(names)), dtype=object)

    def _checked(self, X: Matrix, reset: bool) -> Matrix:
        # scikit-learn's search for column names takes longer than most steps, and an array has none.
        if type(X) is not np.ndarray or X.ndim != 2 or hasattr(self, "feature_names_in_"):
            validate_data(self, X, reset=reset, skip_check_array=True)
        elif reset:
            self.n_features_in_ = X.shape[1]
        elif X.shape[1] != getattr(self, "n_features_in_", None):
            validate_data(self, X, reset=False, skip_check_array=True)
        return sparse.csr_matrix(X) if sparse.issparse(X) else np.asarray(X, dtype=float)

    def _learn(self, X: Matrix, y: Any) -> None:
        pass

    def _apply(self, X: Matrix) -> Matrix:
        raise NotImplementedError

    def _names(self, names: list[str]) -> list[str]:
        return names


class ClassScores(MatrixTransformer):
    """A column for each class, or one for two. `_learn_scores` gives those of the training rows."""

    prefix: str

    def fit(self, X: Matrix, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Matrix, y: Any = None) -> Floats:
        X = self._checked(X, reset=True)
        scores = self._learn_scores(X, y)
        self.width_ = scores.shape[1]
        # Held-out scores of equal rows differ by their own labels, which a tree would read.
        keys = (X @ np.cos(np.arange(X.shape[1]) ** 2 + 1.0)).round(10)
        _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        return np.column_stack([(np.bincount(groups, column) / sizes)[groups] for column in scores.T])

    def _learn_scores(self, X: Matrix, y: Any) -> Floats:
        raise NotImplementedError

    def _names(self, names: list[str]) -> list[str]:
        return [f"{self.prefix} {position + 1}" for position in range(self.width_)]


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


def some_rows(rows: int, most: int) -> Integers:
    """All the positions, or a seeded sample of `most` of them."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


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


def relevance(X: Matrix, Y: Floats) -> Floats:
    """The share of each column's variance that lies between the classes, which `Y` indicates."""
    mean, variance = moments(X)
    counts = np.maximum(Y.sum(axis=0), 1)
    between = (np.asarray(X.T @ Y) / counts - mean[:, None]) ** 2 @ counts / len(Y)
    return np.asarray(between / (variance + 1e-12) * (variance > 1e-12))


def most_relevant(X: Matrix, Y: Floats, most: int) -> Integers:
    """The positions of all columns, or of the `most` that differ most between the classes."""
    if X.shape[1] <= most:
        return np.arange(X.shape[1])
    return np.sort(np.argsort(-relevance(X, Y), kind="stable")[:most])


def clearly_relevant(X: Matrix, Y: Floats, most: int) -> Integers:
    """The positions of all columns or, of more than `most`, the best of those that chance does not explain.

    Among thousands, many look relevant by luck, and a score built on those would repeat the training labels.
    """
    if X.shape[1] <= most:
        return np.arange(X.shape[1])
    shares = relevance(X, Y)
    order = np.argsort(-shares, kind="stable")[:most]
    chances = chdtrc(max(Y.shape[1] - 1, 1), len(Y) * shares[order])
    # Benjamini and Hochberg's rule, for one false discovery in ten.
    passed = np.flatnonzero(chances <= 0.1 * np.arange(1, most + 1) / X.shape[1])
    return np.sort(order[: passed.max(initial=0) + 1])


def ridge(X: Floats, Y: Floats, penalty: float) -> tuple[Floats, Floats]:
    """Ridge regression of centred `Y` on centred `X`: coefficients and leave-one-out predictions."""
    wide = X.shape[1] > len(X)
    gram = X @ X.T if wide else X.T @ X
    # The second term keeps the factorisation possible when rounding swamps the penalty.
    penalty += 10 * float(np.finfo(X.dtype).eps * np.trace(gram))
    gram[np.diag_indices_from(gram)] += penalty
    root = inverse_root(gram)
    Y = Y.astype(X.dtype)
    if wide:
        dual = root.T @ (root @ Y)
        coefficients, residuals = X.T @ dual, penalty * dual
        slack = penalty * np.einsum("ij,ij->j", root, root)
    else:
        whitened = X @ root.T
        coefficients = root.T @ (whitened.T @ Y)
        residuals = Y - X @ coefficients
        slack = 1 - np.einsum("ij,ij->i", whitened, whitened)
    # The mean that centring removed has a leverage of its own.
    return coefficients, Y - residuals / np.maximum(slack - 1 / len(X), 1e-4)[:, None]


def inverse_root(gram: Floats) -> Floats:
    """The lower triangular R for which R'R is the inverse of `gram`."""
    factor = linalg.cholesky(gram, lower=True, check_finite=False)
    (invert,) = linalg.get_lapack_funcs(("trtri",), (factor,))
    return np.asarray(invert(factor, lower=True, overwrite_c=True)[0])


def uncorrelated(X: Floats, threshold: float, most: int) -> Integers:
    """Positions of up to `most` columns, left to right, none correlated above `threshold` with another."""
    centred = X - X.mean(axis=0)
    norms = np.linalg.norm(centred, axis=0)
    unit = np.asfortranarray(centred / np.maximum(norms, 1e-12), dtype=np.float32)
    alike = np.abs(unit.T @ unit) > threshold
    free, kept = norms > 1e-12, list[int]()
    for position in range(X.shape[1]):
        if free[position] and len(kept) < most:
            kept.append(position)
            free &= ~alike[position]
    return np.array(kept or [0])
