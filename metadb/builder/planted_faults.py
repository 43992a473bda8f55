"""Copies of a table with the faults of raw data planted in them, which a cleaned corpus has lost."""

from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from ipt_engine.tables import Kind, Table
from metadb.builder.copies import (
    Generator,
    changeable,
    continuous,
    editable,
    generator,
    remade,
    sample,
    skew,
    with_target,
)

MIN_ROWS, MAX_ROWS, MOST_FAULTS = 150, 1200, 3


def faulty_copy(table: Table, name: str, number: int, seed: int, rows: int = MAX_ROWS) -> tuple[str, Table]:
    """Faulty copy `number` of the dataset `name`, and its faults. One that does not apply gives way."""
    rng = generator(seed, name, "fault", str(number))
    copy = sample(table, min(rows, round(_log_uniform(MIN_ROWS, MAX_ROWS, rng))), rng)
    count = int(rng.integers(MOST_FAULTS)) + 1
    drawn = (fault for fault in rng.permutation(list(_FAULTS)) if _FAULTS[fault](copy, rng) is not None)
    chosen, planted = list(islice(drawn, count)), []
    # In the order of `_FAULTS`, so that a skew does not bend a sentinel.
    for fault, plant in _FAULTS.items():
        if fault in chosen and (faulty := plant(copy, rng)) is not None:
            copy = faulty
            planted.append(fault)
    return ", ".join(planted), copy


def _log_uniform(low: float, high: float, rng: Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _few(columns: list[str], rng: Generator) -> list[str]:
    """Few enough for the table to show sound columns beside the faulty ones."""
    count = max(1, round(rng.uniform(0.1, 0.4) * len(columns)))
    return [columns[index] for index in rng.permutation(len(columns))[:count]]


def _integer_codes(table: Table, rng: Generator) -> Table | None:
    """A table with no category of three levels gets one, from the bands of a number."""
    frame, kinds = editable(table), dict(table.schema.kinds)
    categories = [
        name for name, kind in kinds.items() if kind is Kind.CATEGORICAL and frame[name].nunique() > 2
    ]
    if not (columns := _few(categories or continuous(table), rng)):
        return None
    for column in columns:
        cells = frame[column] if categories else np.ceil(frame[column].rank(pct=True) * rng.integers(4, 10))
        codes, levels = pd.factorize(cells)
        frame[column] = np.append(rng.permutation(len(levels)) + 1.0, np.nan)[codes]
        kinds[column] = Kind.NUMERIC
    return remade(table, frame, kinds)


def _outliers(table: Table, rng: Generator) -> Table | None:
    frame = editable(table)
    if not (columns := _few(continuous(table), rng)):
        return None
    for column in columns:
        wild = rng.permutation(len(frame)) < max(2, rng.uniform(0.005, 0.03) * len(frame))
        signs = rng.choice([1, -1 if frame[column].min() < 0 else 1], len(frame))
        distances = _log_uniform(10, 300, rng) * rng.uniform(0.5, 2, len(frame))
        frame[column] += wild * signs * distances * frame[column].std()
    return remade(table, frame, table.schema.kinds)


def _sentinels(table: Table, rng: Generator) -> Table | None:
    frame = editable(table)
    if not (columns := _few(continuous(table), rng)):
        return None
    for column in columns:
        nines = 10 ** max(np.ceil(np.log10(frame[column].abs().max())) + rng.integers(1, 3), 2) - 1
        code = rng.choice([nines, -nines, -1 if frame[column].min() >= 0 else -nines])
        chance = rng.uniform(0.02, 0.2) * (with_target(table, rng) if rng.random() < 0.5 else 1)
        frame[column] = frame[column].mask(rng.random(len(frame)) < chance, code)
    return remade(table, frame, table.schema.kinds)


def _gaps(table: Table, rng: Generator, informative: bool) -> Table | None:
    frame = editable(table)
    if not (columns := _few(changeable(table), rng)):
        return None
    for column in columns:
        chance = rng.uniform(0.05, 0.3) * (with_target(table, rng) ** 1.5 if informative else 1)
        frame[column] = frame[column].mask(rng.random(len(frame)) < chance)
    return remade(table, frame, table.schema.kinds)


def _noise_numbers(table: Table, rng: Generator) -> Table:
    frame, kinds = editable(table), dict(table.schema.kinds)
    for number in range(1, round(_log_uniform(2, 20, rng)) + 1):
        name, noise = f"planted noise {number}", rng.normal(size=len(frame))
        frame[name], kinds[name] = np.exp(noise) if rng.random() < 0.3 else noise, Kind.NUMERIC
    return remade(table, frame, kinds)


def _noise_code(table: Table, rng: Generator) -> Table:
    frame, name = editable(table), "planted noise code"
    levels = max(round(len(frame) / _log_uniform(2, 15, rng)), 10)
    frame[name] = [f"code {code}" for code in rng.integers(levels, size=len(frame))]
    return remade(table, frame, {**table.schema.kinds, name: Kind.CATEGORICAL})


_FAULTS: dict[str, Callable[[Table, Generator], Table | None]] = {
    "skew": skew,
    "integer codes": _integer_codes,
    "outliers": _outliers,
    "sentinels": _sentinels,
    "informative gaps": partial(_gaps, informative=True),
    "plain gaps": partial(_gaps, informative=False),
    "noise numbers": _noise_numbers,
    "noise code": _noise_code,
}
