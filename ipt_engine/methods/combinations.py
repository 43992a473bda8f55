"""Derived columns beyond plain arithmetic: of two dates, two categories, a group, or a place."""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from ipt_engine.methods.arithmetic import combined
from ipt_engine.methods.curves import Applied, Curve, Curves
from ipt_engine.methods.parameters import Integer
from ipt_engine.methods.registry import Stage, method
from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.numerics.sampling import some_rows
from ipt_engine.tables.kinds import CATEGORIES, Kind

_NUMBER, _DATE = frozenset({Kind.NUMERIC}), frozenset({Kind.DATE})


@method("construction", Stage.DERIVED, takes=(_DATE, _DATE), written="{} − {}", expression="{} - {}")
def days_between() -> Estimator:
    """Count the days from the second date to the first."""
    return FunctionTransformer(combined, kw_args={"operation": np.subtract})


def joined_levels(columns: pd.DataFrame) -> Matrix:
    first, second = columns.astype(object).fillna("?").to_numpy().T
    return first + " & " + second


@method(
    "construction",
    Stage.DERIVED,
    takes=(CATEGORIES, CATEGORIES),
    gives=Kind.CATEGORICAL,
    written="{} & {}",
    expression='{}.fillna("?") + " & " + {}.fillna("?")',
)
def pair() -> Estimator:
    """Make a category of each pair of levels."""
    return FunctionTransformer(joined_levels)


class RankProduct(TransformerMixin, BaseEstimator):
    """The product of two columns' ranks, each from -1 to 1, and 0 for a gap."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.curves_ = list(map(signed_ranks, X.to_numpy().T))
        return self

    def transform(self, X: pd.DataFrame) -> Matrix:
        first, second = (curve(x) for curve, x in zip(self.curves_, X.to_numpy().T, strict=True))
        return first * second


def centred_ranks(column: Floats, quantiles: Floats) -> Floats:
    places = quantiles.searchsorted(column) + quantiles.searchsorted(column, "right")
    return np.where(np.isnan(column), 0, places / len(quantiles) - 1)


def signed_ranks(x: Floats) -> Curve:  # From -1 to 1, and 0 for a gap.
    x = np.random.default_rng(0).choice(x, min(len(x), 20_000), replace=False)
    known = x[np.isfinite(x)] if np.isfinite(x).any() else [0]
    return partial(centred_ranks, quantiles=np.quantile(known, np.linspace(0, 1, 101)))


@method(
    "construction",
    Stage.DERIVED,
    takes=(_NUMBER, _NUMBER),
    written="{} × {} (ranks)",
    shown=lambda: make_pipeline(Curves(signed_ranks), Applied(np.prod, {"axis": 1, "keepdims": True})),
)
def rank_product() -> Estimator:
    """Multiply two columns' centred ranks, so that no extreme row outweighs the rest."""
    return RankProduct()


class LessGroupMean(TransformerMixin, BaseEstimator):
    """The first column less its mean among the training rows that agree in the second."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.means_, self.mean_ = X.iloc[:, 0].groupby(X.iloc[:, 1]).mean(), X.iloc[:, 0].mean()
        return self

    def transform(self, X: pd.DataFrame) -> Matrix:
        return X.iloc[:, 0] - X.iloc[:, 1].map(self.means_).astype(float).fillna(self.mean_)


@method("construction", Stage.DERIVED, takes=(_NUMBER, CATEGORIES), written="{} against its {}")
def against_group() -> Estimator:
    """Subtract from a number the mean of its group."""
    return LessGroupMean()


def rotated(columns: pd.DataFrame, degrees: float) -> Floats:
    return np.asarray(columns.to_numpy() @ [np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


@method(
    "construction",
    Stage.DERIVED,
    takes=(_NUMBER, _NUMBER),
    parameters={"degrees": Integer(1, 179, 45)},
    written="{} {} at {degrees}°",
    expression="{} * np.cos(np.radians({degrees})) + {} * np.sin(np.radians({degrees}))",
)
def rotation(degrees: int) -> Estimator:
    """Measure a position along a slanted axis, on which trees can cut and splines can bend."""
    return FunctionTransformer(rotated, kw_args={"degrees": degrees})


class Places(TransformerMixin, BaseEstimator):
    """The nearest of `count` centres that k-means finds, named by its position."""

    def __init__(self, count: int = 40) -> None:
        self.count = count

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        from sklearn.cluster import KMeans

        points = X.dropna().drop_duplicates().to_numpy()
        points = points[some_rows(len(points), 5000)] if len(points) else np.zeros((1, 2))
        # Starting from rows, and stopping early, keeps places small where rows are dense.
        means = KMeans(min(self.count, len(points)), init="random", n_init=1, max_iter=3, random_state=0)
        with warnings.catch_warnings():  # A centre that no row is nearest to does no harm.
            warnings.filterwarnings("ignore", "Number of distinct clusters")
            self.centres_ = means.fit(points).cluster_centers_
        return self

    def transform(self, X: pd.DataFrame) -> Matrix:
        from scipy.spatial import KDTree

        names = np.array([f"near {first:.6g} {second:.6g}" for first, second in self.centres_], dtype=object)
        return np.where(X.isna().any(axis=1), np.nan, names[KDTree(self.centres_).query(X.fillna(0))[1]])


@method(
    "construction",
    Stage.DERIVED,
    takes=(_NUMBER, _NUMBER),
    gives=Kind.CATEGORICAL,
    parameters={"count": Integer(4, 1000, 40, log=True)},
    written="{count} places by {} {}",
)
def places(count: int) -> Estimator:
    """Cut the map into places of nearby rows, each a level."""
    return Places(count)
