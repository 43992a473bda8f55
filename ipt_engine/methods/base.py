"""The base classes of the methods that scikit-learn lacks."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from ipt_engine.numerics.arrays import Matrix


class MatrixTransformer(TransformerMixin, BaseEstimator):
    """Checks the input, then leaves the work to `_learn` and `_apply`."""

    _dtype: type | None = float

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
        return sparse.csr_matrix(X) if sparse.issparse(X) else np.asarray(X, dtype=self._dtype)

    def _learn(self, X: Matrix, y: Any) -> None:
        pass

    def _apply(self, X: Matrix) -> Matrix:
        raise NotImplementedError

    def _names(self, names: list[str]) -> list[str]:
        return names


class WordTransformer(TransformerMixin, BaseEstimator):
    """Treats each column of strings by itself, and each distinct string once. A gap is an empty string.

    `_learn` gives a function from strings to a matrix, and what each of its columns adds to the input's name.
    """

    def fit(self, X: Matrix, y: Any = None) -> Self:
        validate_data(self, X, skip_check_array=True)
        self.learned_ = [self._learn(column) for column in self._strings(X)]
        self.owners_ = np.repeat(np.arange(X.shape[1]), [len(names) for _, names in self.learned_])
        return self

    def transform(self, X: Matrix) -> Matrix:
        columns = zip(self.learned_, map(pd.factorize, self._strings(X)), strict=True)
        parts = [work(distinct)[codes] for (work, _), (codes, distinct) in columns]
        if sparse.issparse(parts[0]):
            return sparse.hstack(parts, format="csr")
        # Column-major, as a script has it: the layout decides how a scaler's sums are rounded.
        return np.asfortranarray(np.hstack(parts))

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        pairs = zip(
            OneToOneFeatureMixin.get_feature_names_out(self, input_features), self.learned_, strict=True
        )
        return np.array([name + ending for name, (_, endings) in pairs for ending in endings], dtype=object)

    @staticmethod
    def _strings(X: Matrix) -> Any:
        cells = np.asarray(X, dtype=object)
        return np.where(pd.isna(cells), "", cells).T

    def _learn(self, texts: Any) -> tuple[Any, list[str]]:
        raise NotImplementedError
