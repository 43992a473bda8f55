"""Numbers that are written as words or inside them: ordered levels, "3 beds" and times of day."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.methods.curves import Curve, Curves
from ipt_engine.methods.registry import Stage, method
from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.tables import Kind
from ipt_engine.tables.facts import Facts

_CATEGORICAL = frozenset({Kind.CATEGORICAL})
# Each from low to high. Words joined by "/" rank alike.
_WORD_SCALES = (
    "none, very low, low/lo, moderate/medium/med/mid/average/normal, high/hi, very high/vhigh, extreme",
    (
        "very poor/very bad/terrible, poor/bad, below average, fair/average/ok, above average, good, "
        "very good, great, excellent/outstanding"
    ),
    "tiny/xs, small/s/short, medium/med/m, large/big/l/long, very large/extra large/xl, huge/xxl",
    "never, very rarely, rarely/seldom, occasionally, sometimes, often/frequently, very often, always",
    "never, yearly, quarterly, monthly, weekly, daily",
    (
        "strongly disagree, disagree, somewhat disagree, neutral/neither agree nor disagree, somewhat agree, "
        "agree, strongly agree"
    ),
    (
        "very dissatisfied, dissatisfied, somewhat dissatisfied, neutral, somewhat satisfied, satisfied, "
        "very satisfied"
    ),
    "none/absent, slight/mild/minor, moderate, severe/major, very severe/critical",
    "not at all, not much/a little, some/somewhat, a lot/very, extremely",
    "beginner/novice/junior, intermediate/middle, advanced/senior, expert",
    "zero, one/first, two/second, three/third, four/fourth, five/fifth, six, seven, eight, nine, ten",
    "bronze, silver, gold, platinum",
    "none, primary, secondary/high school, some college, bachelor/bachelors, master/masters, doctorate/phd",
)
_RANKS = [
    {word: rank for rank, words in enumerate(scale.split(", ")) for word in words.split("/")}
    for scale in _WORD_SCALES
]
_NUMERAL = re.compile(r"(?:(?<!\w)-)?\d+(?:,\d{3})*(?:\.\d+)?")
_BELOW, _ABOVE = r"<|under|below|less than|up to", r">|\+|over|above|more"
_RANGE = re.compile(rf"\d\D{{0,2}}(?:-|–|to|,)\D{{0,2}}\d|{_BELOW}|{_ABOVE}")
_TIME = re.compile(r"(\d\d?):(\d\d)(?::\d\d(?:\.\d+)?)? ?(?:([ap])\.?m\.?)?")


def first_number(text: str) -> float:
    found = _NUMERAL.search(text)
    return min(float(found[0].replace(",", "")), 1e30) if found else np.nan


def mixes_units(ranges: Any) -> bool:
    """As "6-12 months" and "2-5 years" do, or "500-1k", so that their numbers cannot be compared."""
    words = {word.rstrip("s") for level in ranges for word in re.findall(r"\d ?([a-z]+)", level.lower())}
    numbers = ([first_number(each) for each in _NUMERAL.findall(level)] for level in ranges)
    units = words - {"to", "or", "and", "plu", "over", "but"}
    return len(units) > 1 or any(each != sorted(each) for each in numbers)


def level_ranks(levels: Any) -> dict[str, float]:
    """The levels that are on one scale, or are ranges, with their ranks. Empty unless nearly all are."""
    spelled = {level: re.sub(r"[\s_-]+", " ", level.lower()) for level in levels if level}
    # In "(50,100]" the comma does not mark thousands.
    written = {level: level.replace(",", ", ") if level[0] in "([" else level for level in spelled}
    ranges = {
        level: first_number(written[level]) - 1e-6 * bool(re.search(_BELOW, level))
        for level in spelled
        if _NUMERAL.search(level)
    }
    if (
        sum(bool(_RANGE.search(level)) for level in ranges) <= len(ranges) / 2
        or len(spelled) > 50
        or mixes_units([written[level] for level in ranges])
    ):
        ranges = {}
    scales: list[dict[str, Any]] = [
        {level: ranks[word] for level, word in spelled.items() if word in ranks} for ranks in _RANKS
    ]
    best: dict[str, Any] = max([ranges, *scales], key=len)
    order = sorted(set(best.values()))
    if len(order) < max(3, len(best) - 1) or len(best) < len(spelled) - 1:
        return {}
    return {level: float(order.index(value)) for level, value in best.items()}


def hours_of(text: str) -> float:
    if not (found := _TIME.fullmatch(text.lower())):
        return np.nan
    hour = int(found[1]) % 12 + 12 * (found[3] == "p") if found[3] else int(found[1])
    return hour + int(found[2]) / 60 if hour <= 24 else np.nan


def numbers_read(x: Any, read: Any) -> Matrix:
    codes, texts = pd.factorize(x)
    return np.array([*map(read, texts), np.nan], dtype=float)[codes]


def usual(numbers: Floats) -> float:
    return float(np.nanmedian(numbers)) if np.isfinite(numbers).any() else 0.0


def ranked(x: Any, order: dict[str, int]) -> Curve:  # Any other level gets the median rank.
    ranks = pd.Series(order).filter(set(x)).rank(method="dense") - 1
    median = pd.Series(x).map(ranks).median()
    return lambda x: pd.Series(x).map(ranks).fillna(median)


def word_ranks(x: Any) -> Curve:
    read = level_ranks(pd.factorize(x)[1]).get
    median = usual(numbers_read(x, read))
    return lambda x: np.nan_to_num(numbers_read(x, read), nan=median)


def _order(levels: Any) -> dict[str, int]:
    return {
        level: int(rank) for level, rank in sorted(level_ranks(levels).items(), key=lambda each: each[::-1])
    }


@method(
    "encoding",
    Stage.COLUMN,
    kinds=_CATEGORICAL,
    applies=lambda facts: facts.distinct <= 50 and bool(level_ranks(facts.values)),
    reads_words=True,
    decides=_order,
    shown=lambda decided: Curves(ranked, {"order": decided}),
)
def ordered_words() -> Estimator:
    """Rank levels such as low, medium and high, or 10-19 and 20-29, in their own order."""
    return Curves(word_ranks)


def _share_read(read: Any, facts: Facts) -> float:
    return (
        float(np.isfinite([read(cell) for cell in facts.values[:300]]).mean()) if facts.distinct > 4 else 0.0
    )


def first_numbers(x: Any) -> Curve:  # A cell that has none gets the median.
    median = usual(numbers_read(x, first_number))
    return lambda x: np.nan_to_num(numbers_read(x, first_number), nan=median)


@method(
    "encoding",
    Stage.BESIDE,
    kinds=_CATEGORICAL | {Kind.TEXT},
    applies=lambda facts: _share_read(first_number, facts) > 0.7,
    reads_words=True,
)
def number_in_text() -> Estimator:
    """Add the first number in each cell, such as the 3 of "3 beds"."""
    return Curves(first_numbers)


def on_the_clock(hours: Floats) -> Matrix:  # On a clock face, 23:59 is next to 00:00.
    angles = hours * np.pi / 12
    waves = [wave(turns * angles) for turns in (1, 2) for wave in (np.sin, np.cos)]
    return [angles / np.pi, *waves]


def times_of_day(x: Any) -> Curve:  # A cell that has none gets the median.
    median = usual(numbers_read(x, hours_of))
    return lambda x: on_the_clock(np.nan_to_num(numbers_read(x, hours_of), nan=median))


def _clock_endings(median: float) -> list[str]:
    return [" hours ÷ 12", " sin", " cos", " sin twice", " cos twice"]


@method(
    "encoding",
    Stage.COLUMN,
    kinds=_CATEGORICAL,
    applies=lambda facts: _share_read(hours_of, facts) > 0.9,
    scaled=True,
    reads_words=True,
    width=lambda parameters, given, classes: 5,
)
def time_of_day() -> Estimator:
    """Read times such as 14:30 as places on the clock."""
    return Curves(times_of_day, endings=_clock_endings)
