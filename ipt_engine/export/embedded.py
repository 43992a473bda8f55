"""Classes and functions whose source a script holds. They are short forms of the pipeline's own."""

from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import wrap_non_picklable_objects as picklable
from scipy.sparse import csr_matrix, issparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.extmath import softmax

from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.tables.labels import encode_labels, file_labels


class Curves(FunctionTransformer):  # Its function learns a curve from each column.
    def fit(self, X: Floats, y: Any = None) -> Self:
        self.curves_ = [picklable(self.func(x, **self.kw_args or {})) for x in X.T]
        return self

    def transform(self, X: Floats) -> Floats:
        return np.vstack([f(x) for f, x in zip(self.curves_, X.T, strict=True)]).T


class MatrixTransformer(TransformerMixin, BaseEstimator):
    def fit(self, X: Matrix, y: Any = None) -> Self:
        self._learn(self._checked(X), y)
        return self

    def transform(self, X: Matrix) -> Matrix:
        return self._apply(self._checked(X))

    def _checked(self, X: Matrix, reset: bool = False) -> Matrix:
        return csr_matrix(X) if issparse(X) else np.asarray(X, dtype=float)


def bounded(X: Matrix) -> Matrix:  # So that a wild value cannot overflow a later step.
    return X.minimum(1e6).maximum(-1e6) if issparse(X) else X.clip(-1e6, 1e6)


class Smeared(TransformedTargetRegressor):
    """Averages the inverse over held-out errors, as a plain one predicts too little."""

    def fit(self, X: Matrix, y: Any) -> Self:
        y = np.asarray(y, dtype=float)
        z = super().fit(X, y).transformer_.transform(y[:, None]).ravel()
        folds = KFold(3, shuffle=True, random_state=0)
        tests = [test for _, test in folds.split(y)]  # Some 5,000 rows are enough.
        rows = np.hstack(tests[: 1 + np.cumsum([*map(len, tests)]).searchsorted(5000)])
        held_out = cross_val_predict(self.regressor, X, z, cv=folds)[rows]
        self.errors_ = np.sort(z[rows] - held_out).repeat(25).reshape(25, -1).mean(1)
        self.range_, self.lowest_ = (z.min(), z.max()), y.min()
        self.factor_ = (y[rows] - y.min()).sum() / self._rise(held_out).sum()
        return self

    def predict(self, X: Matrix) -> Any:
        return self.lowest_ + self.factor_ * self._rise(self.regressor_.predict(X))

    def _rise(self, z: Floats) -> Any:  # Above the training range it goes on in a straight line.
        (low, high), back = self.range_, self.transformer_.inverse_transform
        z, step = z[:, None] + self.errors_, (high - low) / 1000
        slope = np.ptp(back([[high - step], [high]])) / step
        inside = back(z.clip(low, high).reshape(-1, 1)).reshape(z.shape)
        return (inside + slope * (z - high).clip(0)).mean(axis=1) - self.lowest_


class EmptyAsZero(TransformerMixin, BaseEstimator):
    """Histogram boosting fails on a column in which its training rows have no value."""

    def fit(self, X: Matrix, y: Any = None) -> Self:
        X = pd.DataFrame(X)
        self.empty_ = X.columns[X.isna().all() & (X.dtypes != "category")]
        return self

    def transform(self, X: Matrix) -> pd.DataFrame:
        return pd.DataFrame(X).fillna(dict.fromkeys(self.empty_, 0.0))


class Categories(TransformerMixin, BaseEstimator):
    """The first `count` columns as categories, in which levels beyond `most` merge."""

    def __init__(self, *, count: int, most: float = np.inf) -> None:
        self.count, self.most = count, most

    def fit(self, X: Floats, y: Any = None) -> Self:
        self.empty_, self.codes_ = np.isnan(X).all(axis=0), []
        for x in X.T[: self.count]:
            sizes = np.bincount(x[x >= 0].astype(int), minlength=1)
            ranks = np.argsort(np.argsort(-sizes, kind="stable"))
            ranks = ranks if len(ranks) > self.most else np.sort(ranks)
            self.codes_.append(pd.Series(ranks).clip(upper=self.most - 1))
        return self

    def transform(self, X: Floats) -> pd.DataFrame:
        table = pd.DataFrame(np.where(self.empty_, 0.0, X)).add_prefix("x")
        for name, codes in zip(table, self.codes_, strict=False):
            table[name] = pd.Categorical(table[name].map(codes), np.unique(codes))
        return table


def gaps_as_level(table: pd.DataFrame) -> pd.DataFrame:
    for name, column in table.select_dtypes("category").items():
        last = len(column.cat.categories)
        table[name] = column.cat.add_categories(last).fillna(last)
    return table


class AddColumn(TransformerMixin, BaseEstimator):
    def __init__(self, name: str, method: Estimator, inputs: list[str]) -> None:
        self.name, self.method, self.inputs = name, method, inputs

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None) -> pd.DataFrame:
        self.method_ = clone(self.method)
        values = self.method_.fit_transform(X[self.inputs], y)
        return X.assign(**{self.name: np.ravel(values)})

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(**{self.name: np.ravel(self.method_.transform(X[self.inputs]))})


class Numbered(ClassifierMixin, BaseEstimator):
    """Shows a classifier its classes as 0, 1, 2 and so on."""

    def __init__(self, classifier: Estimator) -> None:
        self.classifier = classifier

    def fit(self, X: Matrix, y: Any) -> Self:
        self.classes_, numbers = np.unique(y, return_inverse=True)
        self.classifier_ = clone(self.classifier).fit(X, numbers)
        return self

    def predict(self, X: Matrix) -> Any:
        return self.classes_[self.classifier_.predict(X)]

    def predict_proba(self, X: Matrix) -> Any:
        return self.classifier_.predict_proba(X)

    def score(self, X: Matrix, y: Any) -> Any:
        return np.mean(self.predict(X) == np.asarray(y))


def mean_auc(model: Estimator, X: Matrix, y: Any) -> Any:  # Over the classes that y has, if it has several.
    if len(present := np.unique(y)) == 1:
        return np.nan
    if hasattr(model, "predict_proba"):
        support = model.predict_proba(X)
    else:
        margins = model.decision_function(X)
        support = softmax(2 * margins if margins.ndim > 1 else np.c_[-margins, margins])
    judged = present[1:] if len(present) == 2 else present
    areas = [roc_auc_score(y == c, support @ (model.classes_ == c)) for c in judged]
    return np.mean(areas)


def log_likelihood(model: Estimator, X: Matrix, y: Any) -> Any:  # The model may have seen other classes.
    own = model.predict_proba(X) * (np.asarray(y)[:, None] == model.classes_)
    return np.log(own.sum(axis=1).clip(np.finfo(float).eps)).mean()


def tidy_labels(cells: pd.Series, form: str = "", from_file: bool = True) -> pd.Series:
    """Each row's class, or a gap."""
    codes, classes = (file_labels if from_file else encode_labels)(cells, form)
    return pd.Series(classes[codes], cells.index, object).where(codes >= 0)
