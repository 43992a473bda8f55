"""Columns with one fault each, and sound ones.

A maker draws its settings before any row, so that more rows of one seed follow the same formula.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from ipt_engine.numerics.arrays import Floats


@dataclass(frozen=True)
class Part:
    """`columns` as they are recorded, and their `effect` on the target, which is linear in the `features`."""

    columns: dict[str, Any]
    features: dict[str, Any]
    effect: Floats


def _single(name: str, cells: Any, feature: str, effect: Any) -> Part:
    effect = np.asarray(effect, dtype=float)
    return Part({name: cells}, {feature: effect}, effect)


def _uneven(random: Generator, levels: int, rows: int, power: float) -> Any:
    """Levels of which a few are common and many rare."""
    weights = np.arange(1, levels + 1) ** -power
    return random.choice(levels, rows, p=weights / weights.sum())


def skew(random: Generator, rows: int) -> Part:
    median, spread = 10 ** random.uniform(2, 4.7), random.uniform(1.0, 1.8)
    income = np.round(median * random.lognormal(0, spread, rows), 2) + 0.01
    return _single("income", income, "log income", np.log(income))


def outliers(random: Generator, rows: int) -> Part:
    """A slipped decimal point, or another unit, in a few rows."""
    mean, wrong, factor = random.uniform(20, 200), random.uniform(0.005, 0.03), random.choice([10, 100, 1000])
    true = random.normal(mean, mean / 6, rows).round(1)
    return _single(
        "pressure", np.where(random.random(rows) < wrong, true * factor, true), "true pressure", true
    )


def spike(random: Generator, rows: int) -> Part:
    """Those with no balance at all are not like those with a small one."""
    empty, scale, jump = random.uniform(0.15, 0.6), 10 ** random.uniform(1, 3), random.uniform(1.5, 3)
    none = random.random(rows) < empty
    balance = np.where(none, 0, scale * random.gamma(4, 0.5, rows)).round(2)
    features = {"balance": balance, "no balance": none}
    return Part({"balance": balance}, features, balance / scale + (2 + jump) * none)


def sentinel(random: Generator, rows: int) -> Part:
    code, unknown, shift = random.choice([-999, -99, 999, 9999]), random.uniform(0.03, 0.2), random.normal()
    years, coded = random.gamma(5, 3, rows).clip(0, 45).round(), random.random(rows) < unknown
    features = {"known years": np.where(coded, 15, years), "years unknown": coded}
    return Part({"years": np.where(coded, code, years)}, features, np.where(coded, shift, (years - 15) / 6.7))


def informative_gaps(random: Generator, rows: int) -> Part:
    missing, shift = random.uniform(0.08, 0.4), random.choice([-1, 1]) * random.uniform(2, 4)
    assets, gaps = random.normal(size=rows), random.random(rows) < missing
    features = {"known assets": np.where(gaps, 0, assets), "assets missing": gaps}
    cells = np.where(gaps, np.nan, (5_000 + 900 * assets).round())
    return Part({"assets": cells}, features, np.where(gaps, shift, 0.5 * assets))


def curve(random: Generator, rows: int) -> Part:
    """A valley, a hump, a band or a wave."""
    shape, turn = random.integers(4), random.uniform(40, 58)
    age = random.uniform(18, 80, rows).round()
    away = (age - turn) / 10
    effect = (away**2, np.exp(-(away**2)), np.abs(away) < 1.2, np.sin(1.6 * away))[shape]
    return _single("age", age, "curve of age", effect)


def codes(random: Generator, rows: int) -> Part:
    levels = int(random.choice([8, 15, 40, 100]))
    numbers = np.sort(random.choice(90_000, levels, replace=False)) + 10_000
    numbers = random.permutation(numbers if levels > 20 else np.arange(1, levels + 1))
    effects = random.normal(size=levels)
    drawn = _uneven(random, levels, rows, 0.5)
    return _single("district", numbers[drawn], "effect of district", effects[drawn])


def many_levels(random: Generator, rows: int) -> Part:
    effects = random.normal(size=random.integers(80, 400))
    drawn = _uneven(random, len(effects), rows, 0.8)
    return _single("seller", [f"S{level:03}" for level in drawn], "effect of seller", effects[drawn])


_PRAISE = ["excellent", "friendly", "quick", "reliable", "helpful", "perfect"]
_BLAME = ["broken", "late", "rude", "faulty", "refund", "awful"]
_FILLER = (
    "the order was and my parcel it with service after a delivery for staff item this very again box on "
    "phone week shop price they we had of to arrived called said product"
)


def text(random: Generator, rows: int) -> Part:
    length, telling = random.uniform(5, 18), random.uniform(0.1, 0.25)
    vocabulary = np.array([*_PRAISE, *_BLAME, *_FILLER.split()])
    tones = np.zeros(len(vocabulary))
    tones[:12] = np.repeat([1, -1], 6) * random.uniform(0.6, 1.4, 12)
    chances = np.where(tones != 0, telling / 12, (1 - telling) / (len(vocabulary) - 12))
    lengths = 3 + random.poisson(length, rows)
    words = np.split(random.choice(len(vocabulary), lengths.sum(), p=chances), lengths.cumsum()[:-1])
    cells = [" ".join(vocabulary[each]).capitalize() for each in words]
    return _single("comment", cells, "tone of comment", [tones[each].sum() for each in words])


def cycle(random: Generator, rows: int) -> Part:
    """The hour, the weekend or the season."""
    which, peak = random.integers(3), random.random()
    moments = pd.Timestamp("2019-01-01") + pd.to_timedelta(random.integers(4 * 365 * 1440, size=rows), "min")
    turn = np.asarray(moments.hour / 24 if which == 0 else moments.month / 12)
    effect = moments.day_of_week >= 5 if which == 1 else np.cos(2 * np.pi * (turn - peak))
    return _single("opened", moments, f"{('hour', 'weekday', 'month')[which]} of opened", effect)


def drift(random: Generator, rows: int) -> Part:
    """Rows are in time. Prices creep up, and the target's level jumps once and stays."""
    change, rise, days = random.uniform(0.35, 0.6), random.uniform(1.5, 3), random.integers(200, 500)
    time = np.sort(random.random(rows))
    recorded = pd.Timestamp("2022-01-01") + pd.to_timedelta((time * days).astype(int), "D")
    price = (50 + 5 * (random.normal(size=rows) + rise * time)).round(2)
    features = {"price": price, "after the change": time > change}
    return Part({"recorded": recorded, "price": price}, features, price / 15 + 2 * (time > change))


def redundant(random: Generator, rows: int) -> Part:
    error = random.choice([0, 0.5, 2])
    kilograms = random.normal(75, 12, rows).round(1)
    pounds = (2.2046 * kilograms + random.normal(0, error, rows)).round()
    return Part({"weight_kg": kilograms, "weight_lb": pounds}, {"weight_kg": kilograms}, kilograms)


def uninformative(random: Generator, rows: int) -> Part:
    cells = random.normal(100, 15, rows) if random.random() < 0.5 else random.uniform(0, 1, rows)
    return Part({"lottery": cells.round(3)}, {}, np.zeros(rows))


def ratio(random: Generator, rows: int) -> Part:
    """Both amounts grow with the size of the household, which itself tells nothing."""
    spread = random.uniform(0.5, 0.9)
    size = random.lognormal(0, spread, rows)
    earnings = (3_000 * size * random.lognormal(0, 0.2, rows)).round() + 1
    debt = (earnings * random.beta(3, 4, rows)).round()
    return Part({"debt": debt, "earnings": earnings}, {"debt ÷ earnings": debt / earnings}, debt / earnings)


def product(random: Generator, rows: int) -> Part:
    """A change in rate helps or hurts, in proportion to a position that may be long or short."""
    lean = random.uniform(0, 0.7)
    position, change = random.normal(lean, 1, (2, rows))
    position, change = (100 * position).round(), change.round(2)
    columns = {"position": position, "rate_change": change}
    return Part(columns, {"position × rate_change": position * change}, position * change)


_SCALES = (
    ("low", "medium", "high"),
    ("very low", "low", "medium", "high", "very high"),
    ("poor", "fair", "good", "very good", "excellent"),
    ("never", "rarely", "sometimes", "often", "always"),
    ("strongly disagree", "disagree", "neutral", "agree", "strongly agree"),
    ("0-9", "10-19", "20-29", "30-39", "40-49", "50-59", "60-69", "70+"),
)


def ordered_words(random: Generator, rows: int) -> Part:
    scale = np.array(_SCALES[random.integers(len(_SCALES))])
    ranks = random.choice(len(scale), rows, p=random.dirichlet(np.full(len(scale), 6)))
    return _single("grade", scale[ranks], "rank of grade", ranks)


def sound(random: Generator, rows: int, place: int) -> Part:
    """Columns that the default handles, each with a straight effect: six sorts in turn."""
    sort = ("height", "region", "score", "visits", "temperature", "member")[place % 6]
    name = sort if place < 6 else f"{sort}_{place // 6 + 1}"
    if sort == "region":
        effects = random.permutation(np.linspace(-1, 1, random.integers(3, 6)))
        drawn = _uneven(random, len(effects), rows, 0.5)
        cells = np.array(["north", "south", "east", "west", "centre"])[drawn]
        return _single(name, cells, f"effect of {name}", effects[drawn])
    size = random.random()
    draw: dict[str, Callable[[], Any]] = {
        "height": lambda: random.normal(170, 6 + 6 * size, rows).round(1),
        "score": lambda: random.uniform(0, 10 + 90 * size, rows).round(2),
        "visits": lambda: random.poisson(1 + 4 * size, rows),
        "temperature": lambda: random.normal(20 * size, 8, rows).round(1),
        "member": lambda: random.random(rows) < 0.2 + 0.6 * size,
    }
    values = draw[sort]()
    if sort == "temperature":
        gaps = random.random(rows) < 0.1
        return _single(name, np.where(gaps, np.nan, values), name, np.where(gaps, 20 * size, values))
    return _single(name, values, name, values)


MAKERS: dict[str, Callable[[Generator, int], Part]] = {
    maker.__name__.replace("_", "-"): maker
    for maker in (
        *(skew, outliers, spike, sentinel, informative_gaps, curve, codes, many_levels, text, cycle),
        *(redundant, uninformative, ratio, product, ordered_words, drift),
    )
}
