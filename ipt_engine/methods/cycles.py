"""What of a date holds on later rows: its hour, its weekday, its month, a steady trend, the latest level."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import FunctionTransformer

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.methods.curves import Curve, applying, curves
from ipt_engine.methods.parameters import Integer
from ipt_engine.methods.registry import Method, Stage, method
from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.tables import Kind
from ipt_engine.tables.kinds import NUMBERS

CYCLES = {
    "hour": [f"{hour} h" for hour in range(24)],
    "weekday": ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"],
    "month": ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
}


def place_in_cycle(days: Floats, cycle: str) -> Floats:
    """From days since 1970 to a position in `CYCLES[cycle]`. Gaps stay."""
    hours = np.floor(np.nan_to_num(days).clip(-1e8, 1e8) * 24 + 1e-6).astype("int64")
    if cycle == "month":
        places = hours.astype("datetime64[h]").astype("datetime64[M]").astype("int64") % 12
    else:
        places = hours % 24 if cycle == "hour" else (hours // 24 + 3) % 7
    return np.where(np.isnan(days), np.nan, places)


class Cycle(MatrixTransformer):
    """A 0/1 column for each place in the cycle or, with `as_number`, one column of the places."""

    def __init__(self, cycle: str = "weekday", as_number: bool = False) -> None:
        self.cycle = cycle
        self.as_number = as_number

    def _learn(self, X: Matrix, y: Any) -> None:
        self.owners_ = np.repeat(np.arange(X.shape[1]), 1 if self.as_number else len(CYCLES[self.cycle]))

    def _apply(self, X: Matrix) -> Matrix:
        places = place_in_cycle(X, self.cycle)
        if self.as_number:
            return np.nan_to_num(places, nan=-1)
        return (places[:, :, None] == np.arange(len(CYCLES[self.cycle]))).reshape(len(X), -1).astype(float)

    def _names(self, names: list[str]) -> list[str]:
        return [
            name + part
            for name in names
            for part in ([""] if self.as_number else [f" {place}" for place in CYCLES[self.cycle]])
        ]


def calendar(days: Floats, part: str, places: range | None = None) -> Matrix:
    hours = pd.to_datetime(np.floor(days.ravel() * 24 + 1e-6), unit="h")
    found = (getattr(hours, part) - (part == "month")).fillna(-1).to_numpy()[:, None]
    return (found == places if places else found).reshape(len(days), -1).astype(float)


def _of_a_date(cycle: str) -> Callable[[Callable[..., Estimator]], Method]:
    def shown(native: bool = False) -> Estimator:
        return applying(
            calendar,
            part=cycle.replace("weekday", "day_of_week"),
            **({} if native else {"places": range(len(CYCLES[cycle]))}),
        )

    return method(
        "encoding",
        Stage.BESIDE,
        kinds=frozenset({Kind.DATE}),
        applies=lambda facts: cycle in facts.cycles,
        scaled=True,
        width=lambda parameters, given, classes: 1 if parameters.get("native") else len(CYCLES[cycle]),
        shown=shown,
    )


@_of_a_date("hour")
def hour(native: bool = False) -> Estimator:
    """Add the hour of the day."""
    return Cycle("hour", as_number=native)


@_of_a_date("weekday")
def weekday(native: bool = False) -> Estimator:
    """Add the day of the week."""
    return Cycle("weekday", as_number=native)


@_of_a_date("month")
def month(native: bool = False) -> Estimator:
    """Add the month of the year."""
    return Cycle("month", as_number=native)


@method(
    "encoding",
    Stage.COLUMN,
    kinds=NUMBERS,
    applies=lambda facts: facts.is_clock and facts.steady_trend,
    shown=lambda: "passthrough",
)
def trend() -> Estimator:
    """Keep the clock itself, for a trend that goes on in later rows."""
    return FunctionTransformer(feature_names_out="one-to-one")


class Periods(MatrixTransformer):
    """Cuts the clock into periods of equally many rows, with a 0/1 column for having reached each.

    Later rows have reached them all, so they get the latest period's level and no trend is extended.
    """

    def __init__(self, periods: int = 8) -> None:
        self.periods = periods

    def _learn(self, X: Matrix, y: Any) -> None:
        shares = np.arange(1, self.periods) / self.periods
        self.starts_ = np.quantile(
            np.nan_to_num(X, nan=np.nanmin(X, initial=0)), shares, axis=0, method="lower"
        ).T
        self.owners_ = np.repeat(np.arange(X.shape[1]), len(shares))

    def _apply(self, X: Matrix) -> Matrix:
        return (~(X[:, :, None] < self.starts_)).reshape(len(X), -1).astype(float)

    def _names(self, names: list[str]) -> list[str]:
        return [
            f"{name} in period {period} or later" for name in names for period in range(2, self.periods + 1)
        ]


def reached(x: Any, periods: int) -> Curve:  # A 0/1 column for the start of each period.
    times = np.nan_to_num(x, nan=np.nanmin(x, initial=0))
    starts = np.quantile(times, np.arange(1, periods) / periods, method="lower")
    return lambda x: np.where(x < starts[:, None], 0.0, 1.0)


@method(
    "encoding",
    Stage.BESIDE,
    kinds=NUMBERS,
    applies=lambda facts: facts.is_clock,
    scaled=True,
    parameters={"periods": Integer(2, 40, 8, log=True)},
    width=lambda parameters, given, classes: parameters["periods"] - 1,
    shown=partial(curves, reached),
)
def latest_level(periods: int) -> Estimator:
    """Give each period its own level, and later rows that of the latest."""
    return Periods(periods)


def on_circles(days: Floats) -> Matrix:
    angles = 2 * np.pi * days[:, :, None] / np.array([365.2425, 7, 1])
    circles = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
    return np.nan_to_num(circles.reshape(len(days), -1).round(9))


class DateParts(MatrixTransformer):
    """The time of year, of week and of day, each as a point on a circle, from days since 1970."""

    def _learn(self, X: Matrix, y: Any) -> None:
        self.owners_ = np.repeat(np.arange(X.shape[1]), 6)

    def _apply(self, X: Matrix) -> Matrix:
        return on_circles(X)

    def _names(self, names: list[str]) -> list[str]:
        cycles = [f"{cycle} {part}" for cycle in ("year", "week", "day") for part in ("sin", "cos")]
        return [f"{name} {cycle}" for name in names for cycle in cycles]


@method(
    "encoding",
    Stage.BESIDE,
    kinds=frozenset({Kind.DATE}),
    applies=lambda facts: not facts.is_clock,
    scaled=True,
    width=lambda parameters, given, classes: 6,
    shown=partial(applying, on_circles),
)
def date_parts() -> Estimator:
    """Add the time of year, of week and of day."""
    return DateParts()
