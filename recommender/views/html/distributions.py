"""Small pictures of columns before and after their steps, fitted on a sample."""

import warnings
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ipt_engine.fitness.feature_cache import Features
from ipt_engine.fitness.folds import Folds, Split
from ipt_engine.messages.phrases import counted
from ipt_engine.methods import CATEGORIES, NUMBERS
from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.numerics.matrices import dense
from ipt_engine.pipeline.plan import Branch, Plan
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind, Table
from ipt_engine.tables.target import Target
from recommender.views.column_groups import only_adds

WIDTH, HEIGHT = 120, 40
# More classes than this cannot be told apart in so small a picture. The last colour takes the rest.
COLOURS = 5
_SAMPLE_ROWS = 1000
_BINS = 20
_CURVES = 10
_CURVE_POINTS = 41


@dataclass(frozen=True)
class Picture:
    """`bars` has one SVG path for each colour, and `curves` one for each output column.

    `ends` go under its two ends, or one of them under its middle. `description` says what it shows.
    """

    description: str
    ends: tuple[str, ...]
    bars: tuple[str, ...] = ()
    curves: tuple[str, ...] = ()


class Distributions:
    """Pictures of one table. Sequences that give a column the same steps share their fitting."""

    def __init__(self, table: Table) -> None:
        self._kinds = table.schema.kinds
        chosen = table.target.sample(_SAMPLE_ROWS)
        sample = table.take(chosen)
        self._frame = sample.typed()
        colours, self.legend = _by_band(table.target) if table.target.is_quantity else _by_class(table)
        self._colours = colours[chosen]
        rows = np.arange(len(sample))
        self._split = Split(0, 0, len(rows))
        folds = Folds(self._frame, sample.target, rows, len(rows), given=((rows, rows[:1]),))
        self._features = Features(folds, table.schema)

    def before(self, name: str) -> Picture | None:
        cells, kind = self._frame[name], self._kinds[name]
        if kind in CATEGORIES:
            return self._levels(cells)
        if kind is Kind.TEXT:
            lengths = self._histogram(cells.str.len().to_numpy(float))
            return lengths and replace(lengths, description="Text lengths", ends=("text length",))
        picture = self._histogram(cells.to_numpy(float))
        if picture and kind is Kind.DATE:
            days = np.array([cells.min(), cells.max()]).astype("datetime64[D]")
            years = tuple(str(day) for day in days.astype("datetime64[M]"))
            return replace(picture, description=f"Dates from {days[0]} to {days[1]}", ends=years)
        return picture

    def after(self, sequence: Sequence, names: Collection[str]) -> dict[str, Picture | None]:
        """What each column's own steps make of it. A dropped column is absent.

        A clock that is left out is shown by the first thing that is added from it.
        """
        pictures: dict[str, Picture | None] = {}
        for branch in sorted(sequence.plan().branches, key=only_adds):
            shown = tuple(name for name in branch.columns if name in names and name not in pictures)
            if not shown or all(step.method == "native_categories" for step in branch.steps):
                pictures |= {name: self.before(name) for name in shown}
                continue
            pictures |= dict.fromkeys(shown)
            # A step that fails on this sample costs its pictures, not the report.
            with suppress(ValueError), warnings.catch_warnings(action="ignore"):
                # One call fits them all, and leaves each column in the cache.
                self._outputs([Branch(shown, branch.steps)])
                outputs = self._outputs([Branch((name,), branch.steps) for name in shown])
                for name, output in zip(shown, outputs, strict=True):
                    pictures[name] = self._of_output(name, output, only_adds(branch))
        return pictures

    def derived(self, sequence: Sequence) -> dict[str, Picture | None]:
        """The values of each derived column, before any steps of its own."""
        frame, pictures = self._frame.copy(deep=False), {}
        for each in sequence.derived:
            with suppress(ValueError, KeyError), warnings.catch_warnings(action="ignore"):
                cells = frame[each.name] = each.build().fit_transform(frame[list(each.inputs)])[each.name]
                pictures[each.name] = (
                    self._levels(cells) if each.kind in CATEGORIES else self._histogram(cells.to_numpy(float))
                )
        return pictures

    def _outputs(self, branches: list[Branch]) -> list[Floats]:
        blocks = self._features.prepare(Plan((), tuple(branches), (), ()), self._split)[0]
        return [np.asarray(dense(block.train), float) for block in blocks]

    def _of_output(self, name: str, output: Floats, added: bool) -> Picture | None:
        width = counted(output.shape[1], "column")
        if output.shape[1] <= 1:
            return self._histogram(output.ravel())
        if self._kinds[name] in NUMBERS and not added:
            curves = _curves(self._frame[name].to_numpy(float), output)
            return Picture(
                f"{width}, each drawn from the lowest value to the highest", (width,), curves=curves
            )
        if output.all():
            first = self._histogram(output[:, 0])
            return first and replace(first, ends=(f"first of {width}",))
        counts = np.array([(output[self._colours == colour] != 0).sum(axis=0) for colour in range(COLOURS)])
        commonest = np.argsort(-counts.sum(axis=0), kind="stable")[:_BINS]
        return Picture(f"{width}, and how many rows each marks", (width,), _bars(counts[:, commonest], True))

    def _levels(self, cells: pd.Series) -> Picture | None:
        codes, levels = pd.factorize(cells, sort=True)
        if not len(levels):
            return None
        counts = self._counts(codes, len(levels))
        commonest = np.argsort(-counts.sum(axis=0), kind="stable")[:_BINS]
        names = ", ".join(str(level)[:40] for level in levels[commonest[:5]])
        caption = counted(len(levels), "level")
        return Picture(f"Commonest first: {names}", (caption,), _bars(counts[:, commonest], True))

    def _histogram(self, values: Floats) -> Picture | None:
        known = np.isfinite(values)
        if not known.any():
            return None
        low, high = float(values[known].min()), float(values[known].max())
        places = np.minimum(_unit(values, low, high) * _BINS, _BINS - 1)
        counts = self._counts(np.where(known, places, -1).astype(int), _BINS)
        ends = brief(low), brief(high)
        return Picture(f"Values from {ends[0]} to {ends[1]}", ends, _bars(counts, False))

    def _counts(self, places: Integers, size: int) -> Integers:
        """Rows by colour and place. A place of -1 is a gap."""
        cells = (self._colours * size + places)[places >= 0]
        return np.bincount(cells, minlength=COLOURS * size).reshape(COLOURS, size)


def _by_class(table: Table) -> tuple[Integers, list[str]]:
    """Each row's colour, and what each colour stands for."""
    by_size = np.argsort(-np.bincount(table.y), kind="stable")
    legend = [str(label) for label in table.classes[by_size[:COLOURS]]]
    if len(by_size) > COLOURS:
        legend[-1] = f"{len(by_size) - COLOURS + 1:,} others"
    return np.minimum(np.argsort(by_size), COLOURS - 1)[table.y], legend


def _by_band(target: Target) -> tuple[Integers, list[str]]:
    colours = np.minimum(np.unique(target.strata, return_inverse=True)[1], COLOURS - 1)
    ends = pd.Series(target.y).groupby(colours).agg(["min", "max"]).to_numpy()
    return colours, [" to ".join(dict.fromkeys(map(brief, pair))) for pair in ends]


def _unit(values: Floats, low: float, high: float) -> Floats:
    return (values - low) / (high - low) if high > low else np.full_like(values, 0.5)


def _bars(counts: Integers, apart: bool) -> tuple[str, ...]:
    totals = np.maximum(counts.sum(axis=0), 1)
    # A bar of a few rows stays visible, because a long thin tail is often the point.
    heights = counts / totals * np.maximum(HEIGHT * totals / totals.max(), 1.5)
    bottoms = HEIGHT - heights.cumsum(axis=0) + heights
    step = min(WIDTH / counts.shape[1], WIDTH / 5)
    width, left = step * (0.75 if apart else 0.88), (WIDTH - step * counts.shape[1]) / 2
    return tuple(
        "".join(
            f"M{left + (place + 0.5) * step - width / 2:.1f} {bottoms[colour, place]:.1f}"
            f"h{width:.1f}v-{heights[colour, place]:.1f}h-{width:.1f}z"
            for place in np.flatnonzero(counts[colour])
        )
        for colour in range(COLOURS)
    )


def _curves(values: Floats, output: Floats) -> tuple[str, ...]:
    """Each output against the input's rank, which spreads a skewed column over the whole width."""
    ranked = np.argsort(values)[: max(int(np.isfinite(values).sum()), 1)]
    rows = ranked[np.linspace(0, len(ranked) - 1, _CURVE_POINTS).astype(int)]
    rises = output[rows] - output[rows].min(axis=0)
    heights = _unit(rises[:, :_CURVES], 0, float(rises.max()))
    across = np.linspace(0, WIDTH, _CURVE_POINTS)
    return tuple(
        "M"
        + " ".join(f"{x:g},{HEIGHT - 1 - (HEIGHT - 2) * y:.1f}" for x, y in zip(across, curve, strict=True))
        for curve in heights.T
    )


def brief(value: float) -> str:
    """Three significant digits at most, short enough to go under a small picture."""
    rounded = float(f"{value:.3g}")
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(rounded) < 1000 * size and abs(rounded) >= 1e4:
            return f"{rounded / size:g}{suffix}".replace("-", "−")
    return f"{rounded + 0:g}".replace("-", "−")
