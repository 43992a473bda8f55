"""The few facts about a table that decide where each method is worth trying."""

from dataclasses import dataclass, replace

import pandas as pd

from ipt_engine.tables import Schema
from ipt_engine.tables.kinds import NUMBERS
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


def gather_facts(frame: pd.DataFrame, target: Target, schema: Schema) -> dict[str | None, Facts]:
    """For each column of a typed table, and under None for the whole."""
    gaps = frame.isna().to_numpy()
    numbers = sum(kind in NUMBERS for kind in schema.kinds.values())
    whole = Facts(
        rows=len(target),
        numbers=numbers,
        categories=len(schema.kinds) - numbers,
        imbalance=target.imbalance,
        missing=float(gaps.any(axis=1).mean()),
    )
    facts: dict[str | None, Facts] = {None: whole}
    for (name, column), missing in zip(frame.items(), gaps.mean(axis=0), strict=True):
        distinct = len(pd.unique(column.to_numpy())) - int(missing > 0)
        facts[name] = replace(whole, missing=float(missing), distinct=distinct)
    return facts
