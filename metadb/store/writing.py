"""Writing the meta-database. Each method is one transaction, and repeating it doubles nothing."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, astuple, dataclass, fields, replace
from pathlib import Path
from typing import Any

from metadb.metafeatures.measures import MetaFeatures
from metadb.store import reading
from metadb.store.connection import (
    SCHEMA_VERSION,
    DamageError,
    check_cells,
    check_schema,
    connect,
    damaged,
    explained,
    is_blank,
    schema_version,
    snapshot,
    table_names,
    too_new,
    transaction,
)
from metadb.store.creation import create, migrate
from metadb.store.encoding import (
    pack_effects,
    pack_evidence,
    pack_features,
    pack_learned,
    pack_parameters,
    pack_scores,
)
from metadb.store.provenance import Dataset, Failure, Provenance, Variant, Versions
from metadb.store.reading import VARIANTS
from metadb.store.records import Experience, Learned, Probe, Run

_DATASET = ", ".join(field.name for field in fields(Dataset))


@dataclass(frozen=True)
class Inventory:
    """What is done already. Keys start with a dataset's name, then a variant's label, then a model."""

    rows: Mapping[str, int]
    datasets: Mapping[str, Dataset]
    variants: Mapping[tuple[str, str], Variant]
    outdated: frozenset[tuple[str, str]]
    runs: frozenset[tuple[str, str, str]]
    failures: Mapping[tuple[str, str, str], Failure]


@contextmanager
def open_writer(path: str | Path, versions: Versions, base: Path | None = None) -> Iterator["Writer"]:
    """Open `path`, creating it if need be as a copy of `base`, or bringing it to today's schema.

    Whatever would stop the learning at the end of a long build is reported here, before it starts.
    """
    path = Path(path)
    with explained(path), closing(connect(path, create=True)) as db:
        db.execute("PRAGMA foreign_keys = ON")
        with transaction(db, write=True):
            if is_blank(db):
                create(db, base)
            check_schema(db, path)
            if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise damaged(path, verdict.splitlines()[-1])
            # Learning anew mends the learned arrays.
            check_cells(db, [name for name in table_names(db) if name != "learned"])
            if schema_version(db) < SCHEMA_VERSION:
                migrate(db)
            if db.execute(f"SELECT 1 FROM {VARIANTS} WHERE rows IS NULL").fetchone():
                raise DamageError("a dataset has lost its count of rows")
            reading.changes(db, path)
            reading.check_blobs(db, versions)
            if (
                newest := db.execute("SELECT max(version) FROM layouts").fetchone()[0] or 0
            ) > versions.features:
                raise too_new(path, f"meta-features of version {newest}", versions.features)
        yield Writer(db, path, versions)


class Writer:
    """Made by `open_writer`. Datasets go by the names that `add_datasets` returned."""

    def __init__(self, db: sqlite3.Connection, path: Path, versions: Versions) -> None:
        self._db = db
        self._path = path
        self._versions = versions

    def add_datasets(self, datasets: Iterable[Dataset]) -> list[Dataset]:
        """Each dataset as stored. Known content keeps its name; new content never takes another's."""
        with transaction(self._db, write=True):
            return [self._add_dataset(dataset) for dataset in datasets]

    def _add_dataset(self, dataset: Dataset) -> Dataset:
        query = (
            f"SELECT rows, {_DATASET} FROM datasets WHERE (sha256, target) = (?, ?) ORDER BY name != ?, id"
        )
        found = self._db.execute(query, [dataset.sha256, dataset.target, dataset.name])
        alike = {Dataset(*row): rows is not None for rows, *row in found}
        # What was once read as classes stays so, whatever a guess would make of it today.
        earlier = next((known.task for known, was_read in alike.items() if was_read), "")
        dataset = replace(dataset, task=dataset.task or earlier)
        for known, was_read in alike.items():
            if known.roles == dataset.roles:
                return known
            if known.name == dataset.name and not was_read:  # Its failure was under other roles.
                self._db.execute("DELETE FROM datasets WHERE name = ?", [known.name])
        name, number = dataset.name, 1
        while self._find("datasets", name=name):
            number += 1
            name = f"{dataset.name}#{number}"
        dataset = replace(dataset, name=name)
        self._intern("datasets", **asdict(dataset))
        return dataset

    def add_features(
        self,
        dataset: str,
        variant: Variant,
        features: MetaFeatures,
        *,
        modification: str,
        dataset_rows: int,
        task: str,
    ) -> None:
        """Add a table, or renew its meta-features. If a second writer made it differently, theirs stays."""
        # No revision: a new table has no runs yet, and renewed meta-features show in their layout.
        with transaction(self._db, write=True):
            key = self._find("datasets", name=dataset)
            self._db.execute("UPDATE datasets SET rows = ?, task = ? WHERE id = ?", [dataset_rows, task, key])
            self._db.execute(
                "INSERT INTO variants VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (dataset, label) "
                "DO UPDATE SET layout = excluded.layout, features = excluded.features "
                "WHERE (row_limit, seed) = (excluded.row_limit, excluded.seed)",
                [key, *astuple(variant), modification, self._layout(), pack_features(features)],
            )
            self._forget_failure(key, variant.label, "")

    def add_run(
        self, dataset: str, table: Variant, run: Run, made: Provenance, *, renew: bool = False
    ) -> bool:
        """Whether the run was added. One that is there already stays, unless `renew` is set."""
        with transaction(self._db, write=True):
            key = self._find("datasets", name=dataset)
            variant = self._find("variants", dataset=key, **asdict(table))
            if variant is None:  # A second writer has dropped the table, or sampled other rows for it.
                return False
            if known := self._find("runs", variant=variant, model=run.model):
                if not renew:
                    return False
                self._db.execute("DELETE FROM runs WHERE id = ?", [known])
            added = self._insert(
                "runs",
                variant=variant,
                model=run.model,
                rows=int(run.rows),
                evaluations=int(run.evaluations),
                software=self._intern("software", ipt=made.ipt, scikit_learn=made.scikit_learn),
                cpu_seconds=made.cpu_seconds,
                finished_at=int(time.time()),
                **{f"effort_{name}": value for name, value in (asdict(made)["effort"] or {}).items()},
                **pack_scores(run.baseline),
                **pack_effects(run.best),
            )
            for position, probe in enumerate(run.probes):
                self._insert(
                    "probes",
                    run=added,
                    position=position,
                    change=self._change_id(probe),
                    attribute=self._attribute_id(probe.column),
                    partner=self._attribute_id(probe.partner),
                    **pack_effects(probe.effects),
                    **pack_evidence(probe.evidence),
                )
            self._revise()
            self._forget_failure(key, table.label, run.model)
            return True

    def add_failure(self, failure: Failure) -> None:
        with transaction(self._db, write=True):
            key = self._find("datasets", name=failure.dataset)
            self._forget_failure(key, failure.label, failure.model)
            self._insert("failures", **(asdict(failure) | {"dataset": key}), failed_at=int(time.time()))

    def inventory(self) -> Inventory:
        db = self._db
        with transaction(db):
            tables = db.execute(
                f"SELECT name, label, row_limit, seed, version, names FROM {VARIANTS}"
            ).fetchall()
            failures = db.execute(
                "SELECT name, label, model, reason FROM failures JOIN datasets ON id = dataset "
                "ORDER BY name, label, model"
            ).fetchall()
            return Inventory(
                rows=dict(db.execute("SELECT name, rows FROM datasets WHERE rows IS NOT NULL")),
                datasets={row[0]: Dataset(*row) for row in db.execute(f"SELECT {_DATASET} FROM datasets")},
                variants={row[:2]: Variant(*row[1:4]) for row in tables},
                outdated=frozenset(row[:2] for row in tables if row[4:] != self._versions.layout),
                runs=frozenset(
                    db.execute(
                        f"SELECT name, label, model FROM {VARIANTS} JOIN runs ON variant = variants.id"
                    )
                ),
                failures={row[:3]: Failure(*row) for row in failures},
            )

    def borrow_features(self, base: Path) -> None:
        """Renew outdated meta-features from another database, for the tables that it has too."""
        identity = "sha256, target, task, group_by, order_by, label, row_limit, seed"
        with snapshot(base) as source:
            query = f"SELECT features, {identity} FROM {VARIANTS} WHERE (version, names) = (?, ?)"
            current = source.execute(query, self._versions.layout).fetchall()
        with self._revising():
            layout = self._layout()
            self._db.executemany(
                f"UPDATE variants SET layout = {layout}, features = ? WHERE layout != {layout} "
                f"AND id IN (SELECT variants.id FROM {VARIANTS} "
                f"WHERE ({identity}) = (?, ?, ?, ?, ?, ?, ?, ?))",
                current,
            )

    def check_features(self) -> None:
        reading.check_features(self._db, self._path, self._versions)

    def drop_outdated(self) -> int:
        """Delete the tables whose meta-features are outdated, with their runs. Returns how many."""
        with self._revising():
            return self._db.execute("DELETE FROM variants WHERE layout != ?", [self._layout()]).rowcount

    def relearn(self, learn: Callable[[Sequence[Experience]], Learned], *, force: bool = True) -> bool:
        """Replace all the learned arrays at once. Returns False if there was nothing (new) to learn from."""
        db = self._db
        with transaction(db):
            (revision,) = db.execute("SELECT revision FROM state").fetchone()
            if not force and self._has_learned(revision):
                return False
            experience = reading.experience(db, self._path, self._versions)
            methods = [name for (name,) in db.execute("SELECT DISTINCT method FROM changes") if name]
        if not experience:
            return False
        # No lock is held for the minutes that this takes, so readers go on with the old arrays.
        blobs = pack_learned(learn(experience))
        with transaction(db, write=True):
            # A second writer may have learned from more runs in the meantime.
            if not self._has_learned(revision + 1):
                db.execute("DELETE FROM learned")
                db.executemany("INSERT INTO learned VALUES (?, ?)", blobs.items())
                db.execute(
                    "UPDATE state SET learned_revision = ?, learned_layout = ?, learned_version = ?, "
                    "learned_methods = ?, learned_at = ?",
                    [
                        revision,
                        self._layout(),
                        self._versions.knowledge,
                        json.dumps(methods),
                        int(time.time()),
                    ],
                )
        return True

    def compact(self) -> None:
        self._db.execute("VACUUM")

    def _has_learned(self, revision: int) -> bool:
        query = (
            "SELECT 1 FROM state JOIN layouts ON layouts.id = learned_layout "
            "WHERE learned_revision >= ? AND (learned_version, version, names) = (?, ?, ?)"
        )
        return bool(
            self._db.execute(query, [revision, self._versions.knowledge, *self._versions.layout]).fetchone()
        )

    @contextmanager
    def _revising(self) -> Iterator[None]:
        """A transaction that, if it changes anything, leaves something new to learn from."""
        with transaction(self._db, write=True):
            before = self._db.total_changes
            yield
            if self._db.total_changes > before:
                self._revise()

    def _revise(self) -> None:
        self._db.execute("UPDATE state SET revision = revision + 1")

    def _layout(self) -> int:
        version, names = self._versions.layout
        return self._intern("layouts", version=version, names=names)

    def _attribute_id(self, name: str | None) -> int | None:
        return None if name is None else self._intern("attributes", name=name)

    def _change_id(self, probe: Probe) -> int:
        step = probe.step
        return self._intern(
            "changes",
            kind=probe.kind,
            name=probe.name,
            method=step and step.method,
            parameters=step and pack_parameters(step),
            enabled=step and step.enabled,
        )

    def _forget_failure(self, dataset: int | None, label: str, model: str) -> None:
        self._db.execute(
            "DELETE FROM failures WHERE (dataset, label, model) = (?, ?, ?)", [dataset, label, model]
        )

    def _find(self, table: str, /, **values: Any) -> int | None:
        matches = " AND ".join(f"{column} IS :{column}" for column in values)
        row = self._db.execute(f"SELECT id FROM {table} WHERE {matches} LIMIT 1", values).fetchone()
        return None if row is None else int(row[0])

    def _intern(self, table: str, /, **values: Any) -> int:
        return self._find(table, **values) or self._insert(table, **values)

    def _insert(self, table: str, /, **values: Any) -> int:
        query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return self._db.execute(query, [*values.values()]).lastrowid or 0
