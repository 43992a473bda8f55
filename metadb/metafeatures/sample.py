"""The bounded sample that meta-features are computed from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ipt_engine.methods import NUMBERS
from ipt_engine.numerics.arrays import Floats, Integers, Mask
from ipt_engine.tables import Table
from ipt_engine.tables.target import Target

SAMPLE_ROWS = 600


@dataclass(frozen=True, eq=False)
class MeasuredRows:
    """The typed rows that meta-features are computed from, and how many the whole table has."""

    frame: pd.DataFrame
    target: Target
    categorical: Integers
    table_rows: int


def draw_sample(table: Table) -> MeasuredRows:
    # Shuffled, because landmarks hold rows out by position.
    rows = np.random.default_rng(0).permutation(table.target.sample(SAMPLE_ROWS))
    categorical = np.flatnonzero([kind not in NUMBERS for kind in table.schema.kinds.values()])
    return MeasuredRows(table.take(rows).typed(), table.target.take(rows), categorical, len(table))


def as_numbers(sample: MeasuredRows) -> tuple[Floats, Mask]:
    """Numbers with their gaps at the median, and levels numbered from the commonest; and where gaps were."""
    frame, values = sample.frame, np.empty(sample.frame.shape, order="F")
    numeric = np.setdiff1d(np.arange(frame.shape[1]), sample.categorical)
    values[:, numeric] = frame.iloc[:, numeric].to_numpy(dtype=float)
    gaps = np.zeros(frame.shape, dtype=bool)
    gaps[:, numeric] = np.isnan(values[:, numeric])
    for position in np.flatnonzero(gaps.any(axis=0)):
        known = values[~gaps[:, position], position]
        values[gaps[:, position], position] = np.median(known) if len(known) else 0
    for position, cells in zip(
        sample.categorical, frame.iloc[:, sample.categorical].to_numpy().T, strict=True
    ):
        codes = pd.factorize(cells)[0] + 1
        gaps[:, position] = codes == 0
        values[:, position] = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]
    return values, gaps
