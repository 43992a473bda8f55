"""Non-linear transforms of one column. Each is finite for every input, also outside the training range."""

from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.methods.curves import Applied, Curve, Curves
from ipt_engine.methods.lambdas import learned
from ipt_engine.methods.parameters import Integer, Real
from ipt_engine.methods.registry import Stage, method
from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.numerics.matrices import MAX_CELLS
from ipt_engine.tables.facts import Facts, many_values
from ipt_engine.tables.kinds import NUMBERS

_CURVE: dict[str, Any] = {"kinds": NUMBERS, "applies": many_values}


def logarithm(x: Floats, offset: float = 0.01) -> Curve:  # The offset is a share of the median.
    zero = x.min(initial=0)
    unit = max(offset * np.median(x[x > zero] - zero if x.max() > zero else 1), 1e-100)
    return lambda x: np.sign(x - zero) * np.log1p(abs(x - zero) / unit)


@method("non-linear", Stage.COLUMN, monotone=True, parameters={"offset": Real(0.01, 3, 0.1, True)}, **_CURVE)
def log(offset: float) -> Estimator:
    """Take the logarithm, which draws in a long upper tail."""
    return Curves(logarithm, {"offset": offset})


def signed_logarithm(x: Floats, offset: float) -> Curve:
    unit = max(offset * np.median(abs(x[x != 0]) if x.any() else 1), 1e-100)
    return lambda x: np.sign(x) * np.log1p(abs(x) / unit)


@method(
    "non-linear",
    Stage.COLUMN,
    kinds=NUMBERS,
    monotone=True,
    applies=lambda facts: many_values(facts) and facts.values.min() < 0 < facts.values.max(),
    parameters={"offset": Real(0.01, 3, 0.3, True)},
)
def signed_log(offset: float) -> Estimator:
    """Take the logarithm of the size and keep the sign, which draws in both tails."""
    return Curves(signed_logarithm, {"offset": offset})


def exponent(X: Floats, rate: float) -> Matrix:  # It is level beyond five standard deviations.
    return np.exp(rate * np.clip(X, -5, 5))


@method("non-linear", Stage.COLUMN, monotone=True, parameters={"rate": Real(0.2, 2, 0.7, True)}, **_CURVE)
def exponential(rate: float) -> Estimator:
    """Take the exponential, which draws in a long lower tail."""
    return make_pipeline(StandardScaler(), Applied(exponent, {"rate": rate}))


def nth_power(x: Floats, n: int) -> Curve:
    unit = max(abs(x).max(), 1e-100)
    return lambda x: np.clip(x / unit, -100, 100) ** n


def nth_root(x: Floats, n: int = 2) -> Curve:
    unit = max(abs(x).max(), 1e-100)
    return lambda x: np.sign(x) * np.minimum(abs(x / unit), 100) ** (1 / n)


@method("non-linear", Stage.COLUMN, parameters={"n": Integer(2, 5, 2)}, **_CURVE)
def power(n: int) -> Estimator:
    """Raise to the n-th power."""
    return Curves(nth_power, {"n": n})


@method("non-linear", Stage.COLUMN, monotone=True, parameters={"n": Integer(2, 5, 2)}, **_CURVE)
def root(n: int) -> Estimator:
    """Take the n-th root."""
    return Curves(nth_root, {"n": n})


def clipped(x: Floats, share: float = 0) -> Curve:
    low, high = np.quantile(x, [share, 1 - share])
    return lambda x: x.clip(low, high)


@method("non-linear", Stage.COLUMN, monotone=True, scaled=True, **_CURVE)
def yeo_johnson() -> Estimator:
    """Apply the power transform that makes the column most nearly normal."""
    return make_pipeline(Curves(clipped), StandardScaler(), PowerTransformer())


@method(
    "non-linear", Stage.COLUMN, monotone=True, parameters={"share": Real(0.002, 0.2, 0.02, True)}, **_CURVE
)
def clip(share: float) -> Estimator:
    """Pull the most extreme values at either end in to a quantile."""
    return Curves(clipped, {"share": share})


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
        found = [learned(ramps(x, pieces)) for x in X.T]
        for each, x in zip(found, X.T, strict=True):
            if not len(each["spans"]):  # A constant column gets one ramp that never rises.
                each.update(starts=[[x[0]]], spans=[[np.inf]], means=[[0.0]])
        self.owners_ = np.repeat(np.arange(X.shape[1]), [len(each["spans"]) for each in found])
        self.starts_, self.spans_, self.means_ = (
            np.vstack([each[key] for each in found]) for key in ("starts", "spans", "means")
        )

    def _apply(self, X: Matrix) -> Matrix:
        # All columns at once and in place, because a search does this more often than anything else.
        rises = X.T[self.owners_]
        rises -= self.starts_
        rises /= self.spans_
        np.clip(rises, 0, 1, out=rises)
        if self.centred:
            rises -= self.means_
        return rises.T

    def _names(self, names: list[str]) -> list[str]:
        pieces = 1 + np.arange(len(self.owners_)) - self.owners_.searchsorted(self.owners_)
        stretches = zip(self.owners_, pieces, self.starts_.flat, self.spans_.flat, strict=True)
        return [
            f"{names[owner]} ramp {piece} ({start:.4g} to {start + span:.4g})"
            for owner, piece, start, span in stretches
        ]


def ramps(x: Floats, pieces: int = 6) -> Curve:  # Each rises from 0 to 1 between two quantiles.
    rest = np.sort(x[:: 1 + len(x) // 50_000])
    knots = np.unique(rest[np.int_(np.linspace(0, len(rest) - 1, pieces + 1).round())])
    if len(knots) <= pieces and len(rest := rest[~np.isin(rest, knots)]):  # From ties.
        places = np.linspace(0, len(rest) - 1, pieces + 3 - len(knots))[1:-1]
        knots = np.union1d(knots, rest[np.int_(places.round())])
    starts, spans = knots[:-1, None], np.diff(knots)[:, None].clip(1e-100)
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
    shown=lambda pieces: Curves(ramps, {"pieces": pieces}),
)
def splines(pieces: int) -> Estimator:
    """Expand into linear splines between quantiles, so that the column's effect can bend."""
    return Ramps(pieces, centred=True)
