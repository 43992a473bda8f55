"""The chart of a search: the lead over the default, against time.

Leads are drawn and not scores, because the splits are renewed and the default's score moves with them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

Points = Sequence[tuple[float, float]]

# With nothing to show yet, the axis spans a hundredth.
_LEAST_SPAN = 0.01


@dataclass(frozen=True)
class Course:
    """Positions are percentages from the top left, so that the chart stretches and its text does not."""

    line: str
    area: str
    dots: str
    end: tuple[float, float] | None
    zero: float
    in_shares: bool
    gains: tuple[tuple[float, str], ...]
    times: tuple[tuple[float, str], ...]


def draw_course(
    leads: Points, now: float, seconds: float, error: float | None, candidates: Points = ()
) -> Course:
    """`leads` and `candidates` are (seconds, gain). The line runs to `now` and the axis to `seconds`.

    Gains are drawn as shares of the default's `error`, or as they are if that is not known.
    """
    leads, candidates = (
        [(moment, gain / (error or 1)) for moment, gain in its] for its in (leads, candidates)
    )
    seconds = max(seconds, now, 0.001)
    gains = [gain for _, gain in leads]
    # In a metric of the user's own, a hundredth may be a lot.
    least = 0 if error else max(map(abs, gains), default=0)
    high = 1.1 * max([least or _LEAST_SPAN, *gains])
    low = min([-high * (0.6 if candidates else 0.15), *(1.1 * gain for gain in gains)])

    def x(moment: float) -> float:
        return round(100 * min(moment / seconds, 1), 2)

    def y(gain: float) -> float:
        return round(100 * (high - gain) / (high - low), 2)

    line = area = ""
    if leads:
        steps = "".join(f"H{x(moment)}V{y(gain)}" for moment, gain in leads[1:])
        line = f"M{x(leads[0][0])} {y(leads[0][1])}{steps}H{x(now)}"
        area = f"{line}V{y(0)}H{x(leads[0][0])}z"
    unit, sign = (100, "%") if error else (1, "")
    return Course(
        line,
        area,
        "".join(f"M{x(moment)} {y(gain)}h.01" for moment, gain in candidates if low <= gain <= high),
        (x(now), y(gains[-1])) if gains else None,
        y(0),
        error is not None,
        tuple(
            (y(tick), f"{unit * tick:,.10g}{sign}".replace("-", "−")) for tick in _ticks(low, high) if tick
        ),
        tuple((x(tick), f"{tick:g} s") for tick in _ticks(0, seconds)),
    )


def _ticks(low: float, high: float) -> list[float]:
    power = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 6)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]
