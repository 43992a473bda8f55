"""The few facts about a table that decide where each method is worth trying."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ipt_engine.numerics.arrays import Integers
from ipt_engine.tables import Schema
from ipt_engine.tables.kinds import NUMBERS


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


def anywhere(facts: Facts) -> bool:
    return True


def has_gaps(facts: Facts) -> bool:
    return facts.missing > 0


def many_values(facts: Facts) -> bool:
    return facts.distinct > 2


def several_columns(facts: Facts) -> bool:
    return facts.numbers + facts.categories > 1


def imbalanced(facts: Facts) -> bool:
    return facts.imbalance >= 1.5


def gather_facts(frame: pd.DataFrame, y: Integers, schema: Schema) -> dict[str | None, Facts]:
    """For each column of a typed table, and under None for the whole."""
    gaps, counts = frame.isna().to_numpy(), np.bincount(y)
    numbers = sum(kind in NUMBERS for kind in schema.kinds.values())
    whole = Facts(
        rows=len(y),
        numbers=numbers,
        categories=len(schema.kinds) - numbers,
        imbalance=float(counts.max() / counts[counts > 0].min()),
        missing=float(gaps.any(axis=1).mean()),
    )
    facts: dict[str | None, Facts] = {None: whole}
    for (name, column), missing in zip(frame.items(), gaps.mean(axis=0), strict=True):
        distinct = len(pd.unique(column.to_numpy())) - int(missing > 0)
        facts[name] = replace(whole, missing=float(missing), distinct=distinct)
    return facts
