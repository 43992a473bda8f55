"""The few facts about a table that decide where each method is worth trying."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ipt_engine.numerics.arrays import Floats
from ipt_engine.tables.kinds import NUMBERS, Kind
from ipt_engine.tables.schema import Schema
from ipt_engine.tables.target import Target


@dataclass(frozen=True)
class Facts:
    """What decides whether a method is worth trying. `missing` and `distinct` describe the column at
    hand; for a global method, `missing` is the share of rows with a gap."""

    rows: int
    numbers: int
    categories: int
    imbalance: float
    missing: float
    distinct: int = 0
    # The cycles that a date runs through often enough to be learned.
    cycles: tuple[str, ...] = ()
    # In a table in time, the column only says how late it is.
    is_clock: bool = False
    # And the target moves the same way from each period to the next, rather than wandering.
    steady_trend: bool = False
    # How many numbers a model gives for each row: one for a quantity, and else one for each class.
    outputs: int = 2
    # The column's typed cells, in a sample.
    cells: Any = field(default=None, repr=False, compare=False)

    @cached_property
    def values(self) -> Any:
        """The column's distinct values, without gaps."""
        return pd.unique(self.cells[pd.notna(self.cells)])


def anywhere(facts: Facts) -> bool:
    return True


def has_gaps(facts: Facts) -> bool:
    return facts.missing > 0


def many_values(facts: Facts) -> bool:
    return facts.distinct > 2


def may_be_levels(facts: Facts) -> bool:
    """Words that repeat, or whole numbers that repeat often and so may be codes."""
    if facts.cells.dtype == object or facts.distinct < 3:
        return many_values(facts) and facts.distinct < 0.9 * len(facts.cells)
    return facts.distinct < len(facts.cells) / 3 and not (facts.values % 1).any()


def several_columns(facts: Facts) -> bool:
    return facts.numbers + facts.categories > 1


def imbalanced(facts: Facts) -> bool:
    return facts.imbalance >= 1.5


def gather_facts(frame: pd.DataFrame, target: Target, schema: Schema) -> dict[str | None, Facts]:
    """For each column of a typed table, and under None for the whole."""
    gaps = frame.isna().to_numpy()
    numbers = sum(kind in NUMBERS for kind in schema.kinds.values())
    whole = Facts(
        rows=len(target),
        numbers=numbers,
        categories=len(schema.kinds) - numbers,
        imbalance=target.imbalance,
        outputs=target.outputs,
        missing=float(gaps.any(axis=1).mean()),
    )
    facts: dict[str | None, Facts] = {None: whole}
    for (name, column), missing in zip(frame.items(), gaps.mean(axis=0), strict=True):
        distinct = len(pd.unique(column.to_numpy())) - int(missing > 0)
        cycles = (
            _cycles(column.dropna().to_numpy()) if schema.kinds[name] is Kind.DATE and distinct > 1 else ()
        )
        facts[name] = replace(
            whole,
            missing=float(missing),
            distinct=distinct,
            cycles=cycles,
            cells=column.to_numpy(),
            is_clock=name in schema.clocks,
        )
        if name in schema.clocks:
            facts[name] = replace(facts[name], steady_trend=_moves_steadily(target.matrix, column.to_numpy()))
    return facts


def _moves_steadily(Y: Floats, clock: Floats) -> bool:
    """A level that only wanders shows a slope too, but passes this test about one time in fifty."""
    periods = np.array_split(np.argsort(clock, kind="stable"), min(12, len(clock)))
    moves = np.diff([Y[rows].mean(axis=0) for rows in periods], axis=0)
    # Noise in the periods' means cancels from one move to the next, and a wandering level does not.
    noise = 2 * np.mean([Y[rows].var(axis=0) / len(rows) for rows in periods], axis=0)
    spread = np.sqrt(np.maximum(moves.var(axis=0) - noise, 0) / len(moves) + noise / len(moves) ** 2 + 1e-12)
    return bool((np.abs(moves.mean(axis=0)) > 4 * spread).any())


def _cycles(days: Floats) -> tuple[str, ...]:
    """A cycle that is seen only once cannot be told from the passing of time."""
    span, day_numbers = np.ptp(days), np.floor(days)
    shown = {
        "hour": span > 2 and np.ptp(days - day_numbers) > 1 / 24,
        "weekday": span > 14 and np.ptp(day_numbers % 7) > 0 and np.diff(np.unique(day_numbers)).min() < 28,
        "month": span > 550 and np.diff(np.unique(day_numbers)).min() < 360,
    }
    return tuple(cycle for cycle, seen in shown.items() if seen)
