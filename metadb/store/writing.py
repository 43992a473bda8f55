"""Writing the meta-database. Each method is one transaction, and repeating it doubles nothing."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, astuple, replace
from pathlib import Path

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
from metadb.store.inventory import DATASET_COLUMNS, Inventory, take_inventory
from metadb.store.provenance import Dataset, Failure, Provenance, Variant, Versions
from metadb.store.reading import VARIANTS
from metadb.store.records import Experience, Learned, Probe, Run
from metadb.store.rows import find, find_or_insert, insert


@contextmanager
def open_writer(path: str | Path, versions: Versions, base: Path | None = None) -> Iterator[Writer]:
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
            newest = db.execute("SELECT max(version) FROM layouts").fetchone()[0] or 0
            if newest > versions.features:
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
            f"SELECT rows, {DATASET_COLUMNS} FROM datasets WHERE (sha256, target) = (?, ?) "
            "ORDER BY name != ?, id"
        )
        found = self._db.execute(query, [dataset.sha256, dataset.target, dataset.name])
        alike = {Dataset(*row): rows is not None for rows, *row in found}
        # A dataset keeps the task with which it was first read, even if today's guess would differ.
        earlier = next((known.task for known, was_read in alike.items() if was_read), "")
        dataset = replace(dataset, task=dataset.task or earlier)
        for known, was_read in alike.items():
            if known.roles == dataset.roles:
                return known
            if known.name == dataset.name and not was_read:  # It failed with another task, group or order.
                self._db.execute("DELETE FROM datasets WHERE name = ?", [known.name])
        name, number = dataset.name, 1
        while find(self._db, "datasets", name=name):
            number += 1
            name = f"{dataset.name}#{number}"
        dataset = replace(dataset, name=name)
        find_or_insert(self._db, "datasets", **asdict(dataset))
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
            key = find(self._db, "datasets", name=dataset)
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
            key = find(self._db, "datasets", name=dataset)
            variant = find(self._db, "variants", dataset=key, **asdict(table))
            if variant is None:  # A second writer has dropped the table, or sampled other rows for it.
                return False
            if known := find(self._db, "runs", variant=variant, model=run.model):
                if not renew:
                    return False
                self._db.execute("DELETE FROM runs WHERE id = ?", [known])
            added = insert(
                self._db,
                "runs",
                variant=variant,
                model=run.model,
                rows=int(run.rows),
                evaluations=int(run.evaluations),
                software=find_or_insert(self._db, "software", ipt=made.ipt, scikit_learn=made.scikit_learn),
                cpu_seconds=made.cpu_seconds,
                finished_at=int(time.time()),
                **{f"effort_{name}": value for name, value in (asdict(made)["effort"] or {}).items()},
                **pack_scores(run.baseline),
                **pack_effects(run.best),
            )
            for position, probe in enumerate(run.probes):
                insert(
                    self._db,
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
            key = find(self._db, "datasets", name=failure.dataset)
            self._forget_failure(key, failure.label, failure.model)
            insert(self._db, "failures", **(asdict(failure) | {"dataset": key}), failed_at=int(time.time()))

    def inventory(self) -> Inventory:
        with transaction(self._db):
            return take_inventory(self._db, self._versions)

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
        return find_or_insert(self._db, "layouts", version=version, names=names)

    def _attribute_id(self, name: str | None) -> int | None:
        return None if name is None else find_or_insert(self._db, "attributes", name=name)

    def _change_id(self, probe: Probe) -> int:
        step = probe.step
        return find_or_insert(
            self._db,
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
