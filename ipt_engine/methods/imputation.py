"""Imputation: filling gaps from the column itself or from the rest of the row."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils.validation import validate_data

from ipt_engine.methods.parameters import Integer, Real
from ipt_engine.methods.registry import Stage, method
from ipt_engine.methods.rows import keep_rows, sampler
from ipt_engine.numerics.arrays import Estimator, Matrix
from ipt_engine.numerics.matrices import small_batches
from ipt_engine.numerics.sampling import some_rows
from ipt_engine.tables.facts import Facts, has_gaps
from ipt_engine.tables.kinds import CATEGORIES, NUMBERS
from ipt_engine.tables.typed_columns import TableTransformer

_LOCAL: dict[str, Any] = {"applies": has_gaps}


def _simple(strategy: str, **options: Any) -> Estimator:
    from sklearn.impute import SimpleImputer

    return SimpleImputer(strategy=strategy, keep_empty_features=True, **options)


@method("imputation", Stage.IMPUTATION, kinds=NUMBERS, **_LOCAL)
def mean() -> Estimator:
    """Fill gaps with the mean."""
    return _simple("mean")


@method("imputation", Stage.IMPUTATION, kinds=NUMBERS, **_LOCAL)
def median() -> Estimator:
    """Fill gaps with the median."""
    return _simple("median")


@method(
    "imputation",
    Stage.IMPUTATION,
    kinds=NUMBERS | CATEGORIES,
    shown=lambda: _simple("most_frequent"),
    **_LOCAL,
)
def mode() -> Estimator:
    """Fill gaps with the commonest value."""
    return CommonValue()


@method("imputation", Stage.IMPUTATION, kinds=NUMBERS, parameters={"value": Real(-1e3, 1e3, 0)}, **_LOCAL)
def constant(value: float) -> Estimator:
    """Fill gaps with a fixed number."""
    return _simple("constant", fill_value=value)


@method(
    "imputation", Stage.IMPUTATION, kinds=NUMBERS | CATEGORIES, parameters={"rank": Real(0, 1, 0)}, **_LOCAL
)
def donor(rank: float) -> Estimator:
    """Fill gaps with another instance's value: the one at a given rank, from lowest (0) to highest (1)."""
    return CommonValue(rank=rank)


class CommonValue(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fills numbers or categories with the commonest value, or with the one at `rank` in sorted order."""

    def __init__(self, rank: float | None = None) -> None:
        self.rank = rank

    def fit(self, X: Matrix, y: Any = None) -> Self:
        validate_data(self, X, skip_check_array=True)
        self.values_ = [self._choose(column[~pd.isna(column)]) for column in np.asarray(X).T]
        return self

    def _choose(self, known: Any) -> Any:
        if not len(known):
            return "" if known.dtype == object else 0.0
        if self.rank is not None:
            return np.sort(known)[round(self.rank * (len(known) - 1))]
        values, counts = np.unique(known, return_counts=True)
        return values[counts.argmax()]

    def transform(self, X: Matrix) -> Matrix:
        cells = np.asarray(X)
        return np.where(pd.isna(cells), np.array(self.values_, dtype=cells.dtype), cells)


@method("imputation", Stage.BESIDE, kinds=NUMBERS, applies=has_gaps, scaled=True)
def missing_indicator() -> Estimator:
    """Add a column that marks the gaps."""
    from sklearn.impute import MissingIndicator

    return MissingIndicator(features="all")


class FromOtherColumns(OneToOneFeatureMixin, TableTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Fills a table's numeric gaps with `imputer`, which learns on a standardised, bounded sample."""

    def __init__(self, imputer: Estimator, max_rows: int = 2000, max_columns: int = 100) -> None:
        self.imputer = imputer
        self.max_rows = max_rows
        self.max_columns = max_columns

    def fit(self, X: Matrix, y: Any = None) -> Self:
        validate_data(self, X, skip_check_array=True)
        numbers = X.select_dtypes("float").iloc[some_rows(len(X), self.max_rows)]
        numbers = numbers.loc[:, numbers.std() > 0].iloc[:, : self.max_columns]
        self.mean_, self.spread_ = numbers.mean(), numbers.std()
        if len(self.mean_):
            self.imputer_ = clone(self.imputer).fit(((numbers - self.mean_) / self.spread_).to_numpy())
        return self

    def transform(self, X: Matrix) -> Matrix:
        names = list(self.mean_.index)
        values = X[names].to_numpy(dtype=float, copy=True)
        rows = np.isnan(values).any(axis=1)
        if rows.any():
            mean, spread = self.mean_.to_numpy(), self.spread_.to_numpy()
            with small_batches():
                known = np.clip((values[rows] - mean) / spread, -1e3, 1e3)
                guesses = np.asarray(self.imputer_.transform(known))
            values[rows] = np.where(np.isnan(values[rows]), guesses * spread + mean, values[rows])
        filled = X.copy()
        filled[names] = values
        return filled


def _numbers_with_gaps(facts: Facts) -> bool:
    return facts.missing > 0 and facts.numbers > 1


@method(
    "imputation",
    Stage.IMPUTATION,
    applies=_numbers_with_gaps,
    parameters={"neighbours": Integer(1, 20, 5, log=True)},
)
def nearest_neighbours(neighbours: int) -> Estimator:
    """Fill numeric gaps from the most similar rows."""
    from sklearn.impute import KNNImputer

    return FromOtherColumns(KNNImputer(n_neighbors=neighbours))


@method("imputation", Stage.IMPUTATION, applies=_numbers_with_gaps)
def iterative() -> Estimator:
    """Fill numeric gaps by regressing each column on the others."""
    return FromOtherColumns(ChainedRegressions(), max_columns=40)


class ChainedRegressions(TransformerMixin, BaseEstimator):
    """scikit-learn's experimental IterativeImputer, for one round over the columns."""

    def fit(self, X: Matrix, y: Any = None) -> Self:
        from sklearn.experimental import enable_iterative_imputer  # noqa: F401
        from sklearn.impute import IterativeImputer
        from sklearn.linear_model import Ridge

        self.imputer_ = IterativeImputer(Ridge(), max_iter=1, tol=1e9, min_value=-10, max_value=10).fit(X)
        return self

    def transform(self, X: Matrix) -> Matrix:
        # It skips the regressions if every cell is missing, which would make a row depend on its company.
        return self.imputer_.transform(np.vstack([X, np.zeros(X.shape[1])]))[:-1]


def complete_rows(X: Matrix, y: Any, tolerance: float) -> tuple[Matrix, Any]:
    return keep_rows(X, y, np.asarray(X.isna().mean(axis=1) <= tolerance))


@method(
    "imputation",
    Stage.ROW_FILTER,
    applies=has_gaps,
    changes_rows=True,
    parameters={"tolerance": Real(0, 0.5, 0)},
)
def drop_rows(tolerance: float) -> Estimator:
    """Leave out training rows in which more than a given share of the cells is missing."""
    return sampler(complete_rows, tolerance=tolerance)
