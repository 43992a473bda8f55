"""Samples and modified copies of a table. Copies show the learner troubles that a corpus has too few of."""

import hashlib
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.tables import Kind, ReadOptions, Table, make_table
from ipt_engine.tables.row_roles import in_time

# Small enough for a copy to cost a fraction of its original, large enough to measure anything on.
MIN_ROWS, MAX_ROWS = 60, 600
# A class needs one row to train on and one to test on.
_ROWS_PER_CLASS = 2
# A sample of nearly all the rows would repeat the original's results.
_LARGEST_SHARE = 0.7
# Below this many rows a thinned class says nothing about resampling: SMOTE wants 6 to train on.
_SMALLEST_MINORITY = 8
# Columns with fewer distinct values are codes or flags, whose shape does not matter.
_CONTINUOUS_VALUES = 10

Generator = np.random.Generator


def generator(seed: int, *names: str) -> Generator:
    """Random numbers that depend on the seed and the names alone, in any process and in any order of work."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr((seed, *names)).encode()).digest()))


def sample(table: Table, rows: int, rng: Generator) -> Table:
    """At most `rows` rows in their order, stratified, with two of every class if there is room."""
    return table if len(table) <= rows else table.take(_stratified(table.target.strata, rows, rng))


def _stratified(y: Integers, size: int, rng: Generator) -> Integers:
    # Each class is spread evenly over (0, 1) in random order, so every prefix has the classes' shares.
    place = np.empty(len(y))
    for label in np.unique(y):
        members = rng.permutation(np.flatnonzero(y == label))
        rank = np.arange(len(members))
        place[members] = np.where(rank < _ROWS_PER_CLASS, rank - _ROWS_PER_CLASS, (rank + 0.5) / len(members))
    return np.sort(np.argsort(place, kind="stable")[:size])


def modified_copy(table: Table, name: str, number: int, seed: int, rows: int = MAX_ROWS) -> tuple[str, Table]:
    """Copy `number` (from 1) of the dataset `name`, and what was done to it.

    Odd copies have fewer rows: small tables are common in use and cheap to study. Even ones take the
    other modifications in turn. One that does not apply to the table gives way to the next.
    """
    rng, rows = generator(seed, name, str(number)), min(rows, MAX_ROWS)
    if number % 2 and (smaller := _fewer_rows(table, rows, rng)) is not None:
        return "fewer rows", smaller
    kinds = list(_MODIFICATIONS)
    # Odd copies that end up here go round the other way, so as not to repeat their even neighbours.
    turn = (
        int(generator(seed, name).integers(len(kinds))) + (-(number + 1) if number % 2 else number - 2) // 2
    )
    small = sample(table, rows, rng)
    attempts = (kinds[(turn + step) % len(kinds)] for step in range(len(kinds)))
    return next((kind, copy) for kind in attempts if (copy := _MODIFICATIONS[kind](small, rng)) is not None)


def _fewer_rows(table: Table, rows: int, rng: Generator) -> Table | None:
    least = max(MIN_ROWS, 2 * _ROWS_PER_CLASS * table.target.outputs)
    most = min(rows, _LARGEST_SHARE * len(table))
    if most < least:
        return None
    return sample(table, round(np.exp(rng.uniform(np.log(least), np.log(most)))), rng)


def _missing_values(table: Table, rng: Generator) -> Table:
    frame = editable(table)
    for column in _some(changeable(table), rng):
        chance = np.full(len(frame), rng.uniform(0.05, 0.3))
        if rng.random() < 0.5:
            # Real gaps often depend on the target, and only then is their position worth keeping.
            chance *= with_target(table, rng)
        frame[column] = frame[column].mask(rng.random(len(frame)) < chance)
    return remade(table, frame, table.schema.kinds)


def with_target(table: Table, rng: Generator) -> Floats:
    """For each row, a factor around 1 that depends on its class or its band of the target."""
    strata = table.target.strata
    return rng.uniform(0.2, 1.8, strata.max() + 1 if table.target.is_quantity else len(table.classes))[strata]


def skew(table: Table, rng: Generator) -> Table | None:
    frame = editable(table)
    if not (columns := continuous(table)):
        return None
    for column in _some(columns, rng):
        standard = (frame[column] - frame[column].mean()) / frame[column].std()
        frame[column] = np.exp(rng.uniform(1, 2) * standard.clip(-5, 5))
    return remade(table, frame, table.schema.kinds)


def _noise_columns(table: Table, rng: Generator) -> Table:
    """Shuffled columns of the table itself, so that only the target can tell them from real ones."""
    frame, kinds = editable(table), dict(table.schema.kinds)
    count = int(np.clip(rng.uniform(0.5, 2) * len(kinds), 2, 30))
    for number, position in enumerate(rng.integers(len(kinds), size=count), start=1):
        column = frame.columns[position]
        noise = f"{column} (noise {number})"
        frame[noise], kinds[noise] = frame[column].array.take(rng.permutation(len(frame))), kinds[column]
    return remade(table, frame, kinds)


def _imbalance(table: Table, rng: Generator) -> Table | None:
    if table.target.is_quantity:
        return None
    counts = np.bincount(table.y)
    share = rng.uniform(0.1, 0.3)
    kept = np.ones(len(table), dtype=bool)
    for label in np.argsort(counts, kind="stable")[:-1]:
        size = max(_SMALLEST_MINORITY, round(share * counts[label]))
        kept[rng.permutation(np.flatnonzero(table.y == label))[size:]] = False
    if kept.all() or kept.sum() < MIN_ROWS:
        return None
    return table.take(np.flatnonzero(kept))


def changeable(table: Table) -> list[str]:
    """A copy keeps its original's time, so the clocks stay as they are."""
    return [name for name in table.schema.kinds if name not in table.schema.clocks]


def continuous(table: Table) -> list[str]:
    frame = table.typed()
    numeric = [name for name in changeable(table) if table.schema.kinds[name] is Kind.NUMERIC]
    return [name for name in numeric if frame[name].nunique() >= _CONTINUOUS_VALUES]


def _some(columns: list[str], rng: Generator) -> list[str]:
    count = max(1, round(rng.uniform(0.3, 0.8) * len(columns)))
    return [columns[index] for index in rng.permutation(len(columns))[:count]]


def editable(table: Table) -> pd.DataFrame:
    """The used columns, ready to change. Dates stay as written, or they would come back as numbers."""
    frame = table.typed().copy()
    for name, kind in table.schema.kinds.items():
        if kind is Kind.DATE:
            frame[name] = table.raw[name]
    return frame


def remade(table: Table, frame: pd.DataFrame, kinds: Mapping[str, Kind]) -> Table:
    frame = frame.dropna(axis="columns", how="all")  # A sparse column may have no value in these rows.
    kinds = {name: kinds[name] for name in frame}
    group, order_by = table.schema.group, table.schema.order_by
    beside = [name for name in (group, order_by) if name and name not in frame]
    frame = pd.concat([frame, table.raw[beside]], axis="columns")
    # Kinds are not guessed again: a few hundred rows would guess worse than the whole dataset did.
    options = ReadOptions(kinds=kinds, keep=list(kinds), ignore=beside, group=group, task=table.target.task)
    copy = make_table(frame, table.target.labels, options)
    return in_time(copy, order_by)[0] if order_by else copy


_MODIFICATIONS: dict[str, Callable[[Table, Generator], Table | None]] = {
    "missing values": _missing_values,
    "skew": skew,
    "noise columns": _noise_columns,
    "imbalance": _imbalance,
}
