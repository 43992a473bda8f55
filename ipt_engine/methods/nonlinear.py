"""Non-linear transforms of one column. Each is finite for every input, also outside the training range."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.methods.curves import Curve, applying, curves
from ipt_engine.methods.parameters import Integer, Real
from ipt_engine.methods.registry import Stage, method
from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.numerics.matrices import MAX_CELLS
from ipt_engine.tables.facts import Facts, many_values
from ipt_engine.tables.kinds import NUMBERS

_CURVE: dict[str, Any] = {"kinds": NUMBERS, "applies": many_values}


class Logarithm(MatrixTransformer):
    """log(1 + distance / unit), mirrored below the origin.

    The origin is zero, or the training minimum if that is negative. The unit is `offset` times
    the median distance, so the result does not depend on the column's unit of measurement.
    """

    def __init__(self, offset: float = 0.1) -> None:
        self.offset = offset

    def _learn(self, X: Matrix, y: Any) -> None:
        self.origin_ = np.minimum(X.min(axis=0), 0)
        typical = [np.median(column[column > 0]) if column.any() else 1 for column in (X - self.origin_).T]
        self.unit_ = np.maximum(self.offset * np.array(typical), 1e-100)

    def _apply(self, X: Matrix) -> Matrix:
        distance = (X - self.origin_) / self.unit_
        return np.sign(distance) * np.log1p(np.abs(distance))


def logarithm(x: Floats, offset: float) -> Curve:
    zero = min(x.min(), 0)
    unit = offset * (np.median(x[x > zero] - zero) if x.max() > zero else 1)
    return lambda x: np.sign(x - zero) * np.log1p(abs(x - zero) / unit)


@method(
    "non-linear",
    Stage.COLUMN,
    monotone=True,
    parameters={"offset": Real(0.01, 3, 0.1, True)},
    shown=partial(curves, logarithm),
    **_CURVE,
)
def log(offset: float) -> Estimator:
    """Take the logarithm, which draws in a long upper tail."""
    return Logarithm(offset)


class SignedLogarithm(Logarithm):
    """The same on both sides of zero."""

    def _learn(self, X: Matrix, y: Any) -> None:
        super()._learn(np.abs(X), y)


def signed_logarithm(x: Floats, offset: float) -> Curve:
    unit = offset * (np.median(abs(x[x != 0])) if x.any() else 1)
    return lambda x: np.sign(x) * np.log1p(abs(x) / unit)


@method(
    "non-linear",
    Stage.COLUMN,
    kinds=NUMBERS,
    monotone=True,
    applies=lambda facts: many_values(facts) and facts.values.min() < 0 < facts.values.max(),
    parameters={"offset": Real(0.01, 3, 0.3, True)},
    shown=partial(curves, signed_logarithm),
)
def signed_log(offset: float) -> Estimator:
    """Take the logarithm of the size and keep the sign, which draws in both tails."""
    return SignedLogarithm(offset)


def exponent(X: Floats, rate: float) -> Matrix:
    return np.exp(rate * np.clip(X, -5, 5))


class Exponential(MatrixTransformer):
    """exp(rate × x) of a standardised column, level beyond five standard deviations."""

    def __init__(self, rate: float = 0.5) -> None:
        self.rate = rate

    def _apply(self, X: Matrix) -> Matrix:
        return exponent(X, self.rate)


@method(
    "non-linear",
    Stage.COLUMN,
    monotone=True,
    parameters={"rate": Real(0.2, 2, 0.7, True)},
    shown=lambda rate: make_pipeline(StandardScaler(), applying(exponent, rate=rate)),
    **_CURVE,
)
def exponential(rate: float) -> Estimator:
    """Take the exponential, which draws in a long lower tail."""
    return make_pipeline(StandardScaler(), Exponential(rate))


class Power(MatrixTransformer):
    """x ** exponent, in units of the largest training value. A root keeps the sign of x."""

    def __init__(self, exponent: float = 2) -> None:
        self.exponent = exponent

    def _learn(self, X: Matrix, y: Any) -> None:
        self.unit_ = np.maximum(np.abs(X).max(axis=0), 1e-100)

    def _apply(self, X: Matrix) -> Matrix:
        X = np.clip(X / self.unit_, -100, 100)
        return X**self.exponent if self.exponent >= 1 else np.sign(X) * np.abs(X) ** self.exponent


def nth_power(x: Floats, n: int) -> Curve:
    unit = max(abs(x).max(), 1e-100)
    return lambda x: np.clip(x / unit, -100, 100) ** n


def nth_root(x: Floats, n: int) -> Curve:
    unit = max(abs(x).max(), 1e-100)
    return lambda x: np.sign(x) * np.minimum(abs(x / unit), 100) ** (1 / n)


@method(
    "non-linear", Stage.COLUMN, parameters={"n": Integer(2, 5, 2)}, shown=partial(curves, nth_power), **_CURVE
)
def power(n: int) -> Estimator:
    """Raise to the n-th power."""
    return Power(n)


@method(
    "non-linear",
    Stage.COLUMN,
    monotone=True,
    parameters={"n": Integer(2, 5, 2)},
    shown=partial(curves, nth_root),
    **_CURVE,
)
def root(n: int) -> Estimator:
    """Take the n-th root."""
    return Power(1 / n)


class Clip(MatrixTransformer):
    """Limits each column to its training range, less `share` of the rows at either end."""

    def __init__(self, share: float = 0.0) -> None:
        self.share = share

    def _learn(self, X: Matrix, y: Any) -> None:
        self.low_, self.high_ = np.quantile(X, [self.share, 1 - self.share], axis=0)

    def _apply(self, X: Matrix) -> Matrix:
        return np.clip(X, self.low_, self.high_)


def clipped(x: Floats, share: float = 0) -> Curve:
    low, high = np.quantile(x, [share, 1 - share])
    return lambda x: np.clip(x, low, high)


@method(
    "non-linear",
    Stage.COLUMN,
    monotone=True,
    scaled=True,
    shown=lambda: make_pipeline(curves(clipped), StandardScaler(), PowerTransformer()),
    **_CURVE,
)
def yeo_johnson() -> Estimator:
    """Apply the power transform that makes the column most nearly normal."""
    return make_pipeline(Clip(), StandardScaler(), PowerTransformer())


@method(
    "non-linear",
    Stage.COLUMN,
    monotone=True,
    parameters={"share": Real(0.002, 0.2, 0.02, True)},
    shown=partial(curves, clipped),
    **_CURVE,
)
def clip(share: float) -> Estimator:
    """Pull the most extreme values at either end in to a quantile."""
    return Clip(share)


# SplineTransformer, summed into ramps, loses knots to ties, which changes up to 20% of a table's predictions.
# To take these knots it needs one object a column, and then over ten times as long.
class Ramps(MatrixTransformer):
    """Linear splines: for each stretch between two quantiles, a column that rises from 0 to 1 across it.

    A penalty on these columns' weights is a penalty on the curve's slope, so fitted curves are
    smooth, and the distance between two rows grows with the difference of their ranks. `centred`
    columns give a linear model the same fit, and its solver needs about half the iterations.
    """

    def __init__(self, pieces: int = 6, centred: bool = False) -> None:
        self.pieces = pieces
        self.centred = centred

    def _learn(self, X: Matrix, y: Any) -> None:
        pieces = max(min(self.pieces, 2 * MAX_CELLS // X.size), 1)
        self.knots_ = [self._knots(np.sort(column), pieces) for column in X[:: 1 + len(X) // 50_000].T]
        self.owners_ = np.repeat(np.arange(X.shape[1]), [len(knots) - 1 for knots in self.knots_])
        self.starts_ = np.concatenate([knots[:-1] for knots in self.knots_])
        self.lengths_ = np.maximum(np.concatenate([np.diff(knots) for knots in self.knots_]), 1e-100)
        self.means_ = None
        if self.centred:
            self.means_ = self._apply(X[:: 1 + len(X) // 2000]).mean(axis=0)

    @staticmethod
    def _knots(ordered: Floats, pieces: int) -> Floats:
        def spread_over(values: Floats, count: int) -> Floats:
            return np.asarray(values[np.linspace(0, len(values) - 1, count + 1).round().astype(int)])

        knots = np.unique(spread_over(ordered, pieces))
        if len(knots) <= pieces:
            # Ties took some of the knots, so place those among the remaining values.
            others = ordered[~np.isin(ordered, knots)]
            if len(others):
                knots = np.union1d(knots, spread_over(others, pieces + 2 - len(knots))[1:-1])
        return knots if len(knots) > 1 else np.array([knots[0], np.inf])

    def _apply(self, X: Matrix) -> Matrix:
        ramps = X.T[self.owners_]
        ramps -= self.starts_[:, None]
        ramps /= self.lengths_[:, None]
        np.clip(ramps, 0, 1, out=ramps)
        if self.means_ is not None:
            ramps -= self.means_[:, None]
        return ramps.T

    def _names(self, names: list[str]) -> list[str]:
        return [
            f"{name} ramp {piece + 1} ({knots[piece]:.4g} to {knots[piece + 1]:.4g})"
            for name, knots in zip(names, self.knots_, strict=True)
            for piece in range(len(knots) - 1)
        ]


def ramps(x: Floats, pieces: int) -> Curve:  # Each rises from 0 to 1 between two quantiles.
    rest = np.sort(x[:: 1 + len(x) // 50_000])
    knots = np.unique(rest[np.int_(np.linspace(0, len(rest) - 1, pieces + 1).round())])
    if len(rest := rest[~np.isin(rest, knots)]):  # Ties may have taken some knots.
        places = np.linspace(0, len(rest) - 1, pieces + 3 - len(knots))[1:-1]
        knots = np.union1d(knots, rest[np.int_(places.round())])
    starts, spans = knots[:-1, None], np.diff(knots)[:, None]
    means = ((x[:: 1 + len(x) // 2000] - starts) / spans).clip(0, 1).mean(1)[:, None]
    return lambda x: ((x - starts) / spans).clip(0, 1) - means if len(spans) else 0 * x


def _room_to_widen(facts: Facts) -> bool:
    # On a wider table the splines alone would be thousands of dense columns.
    return many_values(facts) and facts.numbers <= 500


@method(
    "non-linear",
    Stage.COLUMN,
    kinds=NUMBERS,
    applies=_room_to_widen,
    scaled=True,
    monotone=True,
    parameters={"pieces": Integer(2, 64, 6, log=True)},
    width=lambda parameters, given, classes: given * parameters["pieces"],
    shown=partial(curves, ramps),
)
def splines(pieces: int) -> Estimator:
    """Expand into linear splines between quantiles, so that the column's effect can bend."""
    return Ramps(pieces, centred=True)
