"""Numbers that are written as words or inside them: ordered levels, "3 beds" and times of day."""

import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.methods.base import WordTransformer
from ipt_engine.methods.curves import Curve, curves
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


class ReadNumber(WordTransformer):
    """The number that `read` finds in each string, and the training rows' median where it finds none."""

    def __init__(self, read: Any = first_number) -> None:
        self.read = read

    def _learn(self, texts: Any) -> tuple[Any, list[str]]:
        return self._filled(self.read, texts), [""]

    @staticmethod
    def _filled(read: Any, texts: Any) -> Any:
        codes, distinct = pd.factorize(texts)
        known = numbers_read(read, np.nan, distinct)[codes]
        return partial(numbers_read, read, np.nanmedian(known) if np.isfinite(known).any() else 0.0)


def numbers_read(read: Any, otherwise: float, texts: Any) -> Floats:
    numbers = np.array([[read(text)] for text in texts], dtype=float)
    return np.where(np.isnan(numbers), otherwise, numbers)


class WordRanks(ReadNumber):
    def _learn(self, texts: Any) -> tuple[Any, list[str]]:
        return self._filled(level_ranks(pd.unique(texts)).get, texts), [""]


def ranked(x: Any, order: dict[str, int]) -> Curve:  # Any other level gets the median rank.
    ranks = pd.Series(order).filter(set(x)).rank(method="dense") - 1
    median = pd.Series(x).map(ranks).median()
    return lambda x: pd.Series(x).map(ranks).fillna(median)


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
    shown=lambda decided: curves(ranked, order=decided),
)
def ordered_words() -> Estimator:
    """Rank levels such as low, medium and high, or 10-19 and 20-29, in their own order."""
    return WordRanks()


def _share_read(read: Any, facts: Facts) -> float:
    return (
        float(np.isfinite([read(cell) for cell in facts.values[:300]]).mean()) if facts.distinct > 4 else 0.0
    )


def first_numbers(x: Any) -> Curve:  # A cell that has none gets the median.
    def found(x: Any) -> pd.Series:
        return pd.Series(x).map(first_number, na_action="ignore").astype(float)

    median = np.nan_to_num(found(x).median())
    return lambda x: found(x).fillna(median)


@method(
    "encoding",
    Stage.BESIDE,
    kinds=_CATEGORICAL | {Kind.TEXT},
    applies=lambda facts: _share_read(first_number, facts) > 0.7,
    shown=partial(curves, first_numbers),
    reads_words=True,
)
def number_in_text() -> Estimator:
    """Add the first number in each cell, such as the 3 of "3 beds"."""
    return ReadNumber()


class TimeOfDay(ReadNumber):
    """The hours since midnight, and the same as a point on a clock face, where 23:59 is next to 00:00."""

    def _learn(self, texts: Any) -> tuple[Any, list[str]]:
        return partial(on_the_clock, self._filled(hours_of, texts)), [
            " hours ÷ 12",
            " sin",
            " cos",
            " sin twice",
            " cos twice",
        ]


def on_the_clock(hours: Any, texts: Any) -> Matrix:
    angles = hours(texts) * np.pi / 12
    return np.hstack(
        [angles / np.pi, *(wave(turns * angles) for turns in (1, 2) for wave in (np.sin, np.cos))]
    )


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
    return TimeOfDay()
