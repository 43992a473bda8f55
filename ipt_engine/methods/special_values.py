"""Single values that mean something else than the rest: codes for "unknown", and spikes such as zero."""

from functools import partial
from typing import Any

import numpy as np

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.methods.curves import Curve, curves
from ipt_engine.methods.registry import Stage, method
from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.numerics.special_values import find_sentinels, find_spike
from ipt_engine.tables import Kind
from ipt_engine.tables.facts import Facts

_NUMERIC: dict[str, Any] = {"kinds": frozenset({Kind.NUMERIC}), "monotone": True}


class Flag(MatrixTransformer):
    """1 where a column has one of the values that `find` picks from its training rows."""

    def __init__(self, find: Any) -> None:
        self.find = find

    def _learn(self, X: Matrix, y: Any) -> None:
        self.values_ = [np.atleast_1d(self.find(column)) for column in X.T]

    def _apply(self, X: Matrix) -> Matrix:
        return np.array(
            [np.isin(column, values) for column, values in zip(X.T, self.values_, strict=True)], float
        ).T

    def _names(self, names: list[str]) -> list[str]:
        listed = (
            " or ".join(f"{value:.10g}" for value in values if np.isfinite(value)) for values in self.values_
        )
        return [
            f"{name} is {values or 'no special value'}" for name, values in zip(names, listed, strict=True)
        ]


class FillFlagged(Flag):
    """Puts the median of the other values in place of the flagged ones, and of gaps."""

    def _learn(self, X: Matrix, y: Any) -> None:
        super()._learn(X, y)
        others = (
            column[np.isfinite(column) & ~np.isin(column, values)]
            for column, values in zip(X.T, self.values_, strict=True)
        )
        self.medians_ = np.array([np.median(column) if len(column) else 0.0 for column in others])

    def _apply(self, X: Matrix) -> Matrix:
        return np.where(np.isnan(X) | (super()._apply(X) > 0), self.medians_, X)

    def _names(self, names: list[str]) -> list[str]:
        return names


def flag(x: Floats, find: Any) -> Curve:
    values = find(x)
    return lambda x: np.isin(x, values).astype(float)


def fill_flagged(x: Floats, find: Any) -> Curve:
    codes = find(x)
    others = x[np.isfinite(x) & ~np.isin(x, codes)]
    median = np.median(others) if len(others) else 0.0
    return lambda x: np.where(np.isnan(x) | np.isin(x, codes), median, x)


def _has_sentinel(facts: Facts) -> bool:
    return len(find_sentinels(facts.cells)) > 0


@method(
    "imputation",
    Stage.IMPUTATION,
    applies=_has_sentinel,
    adds="sentinel_flag",
    shown=partial(curves, fill_flagged, find=find_sentinels),
    **_NUMERIC,
)
def sentinel() -> Estimator:
    """Treat a code such as −999 as missing, fill it with the median, and flag it."""
    return FillFlagged(find_sentinels)


@method(
    "imputation",
    Stage.BESIDE,
    applies=lambda facts: False,
    scaled=True,
    shown=partial(curves, flag, find=find_sentinels),
    **_NUMERIC,
)
def sentinel_flag() -> Estimator:
    """Add a column that marks a code such as −999. It comes with `sentinel`."""
    return Flag(find_sentinels)


@method(
    "non-linear",
    Stage.BESIDE,
    applies=lambda facts: not np.isnan(find_spike(facts.cells)),
    scaled=True,
    shown=partial(curves, flag, find=find_spike),
    **_NUMERIC,
)
def spike_flag() -> Estimator:
    """Add a column that marks the one very common value, such as zero."""
    return Flag(find_spike)
