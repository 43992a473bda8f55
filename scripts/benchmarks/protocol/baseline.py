"""The baseline that skill is measured against, in plain scikit-learn and none of the product's code."""

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

from scripts.benchmarks.protocol.measuring import Fitted
from scripts.benchmarks.protocol.models import scorable
from scripts.benchmarks.protocol.suites import Rows

_ONE_HOT_COLUMNS, _NATIVE_LEVELS = 30, 250


def _plain_column(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "M":
        return (column - pd.Timestamp(0, tz=column.dt.tz)) / pd.Timedelta(days=1)
    if column.dtype.kind in "iuf":
        return column.astype(float)
    return column.astype("str").fillna("<NA>")


def _plain(X: pd.DataFrame) -> pd.DataFrame:
    """Only floats and strings."""
    return pd.DataFrame({name: _plain_column(X[name]) for name in X})


def _kinds(X: pd.DataFrame) -> tuple[list[str], list[str]]:
    """The numbers and the strings. A column with no number at all is left out, as boosting cannot bin it."""
    numbers = list(_plain(X[:1]).select_dtypes("number"))
    return [name for name in numbers if X[name].notna().any()], [name for name in X if name not in numbers]


def _encoded(X: pd.DataFrame, for_numbers, for_strings):
    numbers, strings = _kinds(X)
    parts = [("numbers", for_numbers, numbers), ("strings", for_strings, strings)]
    return make_pipeline(FunctionTransformer(_plain), ColumnTransformer(parts, sparse_threshold=0))


def one_hot(X: pd.DataFrame, scaler=None):
    """Medians for gaps, then `scaler` or standard scaling. Strings are one-hot, with rare levels pooled."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), scaler or StandardScaler())
    strings = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=_ONE_HOT_COLUMNS, sparse_output=False
    )
    return _encoded(X, numbers, strings)


def baseline(train: Rows, model) -> Fitted:
    if "categorical_features" in model.get_params():
        numbers, strings = _kinds(train.X)
        model.set_params(categorical_features=[False] * len(numbers) + [True] * len(strings))
        codes = OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=_NATIVE_LEVELS
        )
        encoding = _encoded(train.X, "passthrough", codes)
    else:
        encoding = one_hot(train.X)
    return Fitted(make_pipeline(encoding, scorable(model)).fit(train.X, train.y))
