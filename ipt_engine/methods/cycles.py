"""What of a date holds on later rows: its hour, its weekday, its month, a steady trend, the latest level."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import FunctionTransformer

from ipt_engine.methods.curves import Applied, Curve, Curves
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
_PARTS = {"hour": "hour", "weekday": "day_of_week", "month": "month"}


def calendar(days: Floats, part: str, places: range | None = None) -> Matrix:  # From 0, and -1 for a gap.
    hours = np.floor(days.ravel().clip(-1e8, 1e8) * 24 + 1e-6).astype("datetime64[h]")
    found = getattr(pd.DatetimeIndex(hours), part) - (part == "month")
    found = found.fillna(-1).to_numpy()[:, None]
    return (found == places if places else found).reshape(len(days), -1).astype(float)


def place_in_cycle(days: Floats, cycle: str) -> Floats:
    """From days since 1970 to a position in `CYCLES[cycle]`. Gaps stay."""
    return np.asarray(np.where(np.isnan(days), np.nan, calendar(days, _PARTS[cycle]).reshape(days.shape)))


def _in_cycle(cycle: str, as_number: bool) -> Estimator:
    if as_number:
        return Applied(calendar, {"part": _PARTS[cycle]})
    endings = tuple(f" {place}" for place in CYCLES[cycle])
    return Applied(calendar, {"part": _PARTS[cycle], "places": range(len(endings))}, endings)


def _of_a_date(cycle: str) -> Callable[[Callable[..., Estimator]], Method]:
    return method(
        "encoding",
        Stage.BESIDE,
        kinds=frozenset({Kind.DATE}),
        applies=lambda facts: cycle in facts.cycles,
        scaled=True,
        width=lambda parameters, given, classes: 1 if parameters.get("native") else len(CYCLES[cycle]),
    )


@_of_a_date("hour")
def hour(native: bool = False) -> Estimator:
    """Add the hour of the day."""
    return _in_cycle("hour", as_number=native)


@_of_a_date("weekday")
def weekday(native: bool = False) -> Estimator:
    """Add the day of the week."""
    return _in_cycle("weekday", as_number=native)


@_of_a_date("month")
def month(native: bool = False) -> Estimator:
    """Add the month of the year."""
    return _in_cycle("month", as_number=native)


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


def reached(x: Any, periods: int) -> Curve:  # A 0/1 column for the start of each period.
    times = np.nan_to_num(x, nan=np.nanmin(x, initial=0))
    starts = np.quantile(times, np.arange(1, periods) / periods, method="lower")
    return lambda x: np.where(x < starts[:, None], 0.0, 1.0)


def _periods(starts: Floats) -> list[str]:
    return [f" in period {period} or later" for period in range(2, len(starts) + 2)]


@method(
    "encoding",
    Stage.BESIDE,
    kinds=NUMBERS,
    applies=lambda facts: facts.is_clock,
    scaled=True,
    parameters={"periods": Integer(2, 40, 8, log=True)},
    width=lambda parameters, given, classes: parameters["periods"] - 1,
)
def latest_level(periods: int) -> Estimator:
    """Give each period its own level, and later rows that of the latest."""
    return Curves(reached, {"periods": periods}, _periods)


def on_circles(days: Floats) -> Matrix:  # The time of year, of week and of day.
    angles = 2 * np.pi * days[:, :, None] / np.array([365.2425, 7, 1])
    circles = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
    return np.nan_to_num(circles.reshape(len(days), -1).round(9))


@method(
    "encoding",
    Stage.BESIDE,
    kinds=frozenset({Kind.DATE}),
    applies=lambda facts: not facts.is_clock,
    scaled=True,
    width=lambda parameters, given, classes: 6,
)
def date_parts() -> Estimator:
    """Add the time of year, of week and of day."""
    endings = (f" {cycle} {wave}" for cycle in ("year", "week", "day") for wave in ("sin", "cos"))
    return Applied(on_circles, endings=tuple(endings))
