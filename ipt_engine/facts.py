"""The few facts about a table that decide where each method is worth trying."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ipt_engine.arrays import Integers
from ipt_engine.methods import NUMBERS, Facts
from ipt_engine.tables import Schema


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
