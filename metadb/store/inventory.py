"""What a meta-database holds already, so that a build can leave it out."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, fields

from metadb.store.provenance import Dataset, Failure, Variant, Versions
from metadb.store.reading import VARIANTS

DATASET_COLUMNS = ", ".join(field.name for field in fields(Dataset))


@dataclass(frozen=True)
class Inventory:
    """What is done already. Keys start with a dataset's name, then a variant's label, then a model."""

    rows: Mapping[str, int]
    datasets: Mapping[str, Dataset]
    variants: Mapping[tuple[str, str], Variant]
    outdated: frozenset[tuple[str, str]]
    runs: frozenset[tuple[str, str, str]]
    failures: Mapping[tuple[str, str, str], Failure]


def take_inventory(db: sqlite3.Connection, versions: Versions) -> Inventory:
    tables = db.execute(f"SELECT name, label, row_limit, seed, version, names FROM {VARIANTS}").fetchall()
    failures = db.execute(
        "SELECT name, label, model, reason FROM failures JOIN datasets ON id = dataset "
        "ORDER BY name, label, model"
    ).fetchall()
    return Inventory(
        rows=dict(db.execute("SELECT name, rows FROM datasets WHERE rows IS NOT NULL")),
        datasets={row[0]: Dataset(*row) for row in db.execute(f"SELECT {DATASET_COLUMNS} FROM datasets")},
        variants={row[:2]: Variant(*row[1:4]) for row in tables},
        outdated=frozenset(row[:2] for row in tables if row[4:] != versions.layout),
        runs=frozenset(
            db.execute(f"SELECT name, label, model FROM {VARIANTS} JOIN runs ON variant = variants.id")
        ),
        failures={row[:3]: Failure(*row) for row in failures},
    )
