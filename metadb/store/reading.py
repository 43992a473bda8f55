"""Reading the meta-database. Each function sees one consistent state of it."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ipt_engine.messages.errors import InputError
from ipt_engine.methods import get_method
from ipt_engine.methods.step import Step
from metadb.store.connection import (
    EVIDENCE_COLUMNS,
    DamageError,
    build_command,
    decoding,
    explained,
    snapshot,
    too_new,
)
from metadb.store.encoding import (
    EFFECT_COLUMNS,
    unpack_array,
    unpack_effects,
    unpack_evidence,
    unpack_features,
    unpack_scores,
    verified,
)
from metadb.store.provenance import ORIGINAL, Variant, Versions
from metadb.store.records import STORED_METRICS, Experience, Learned, Probe, Run

VARIANTS = "variants JOIN datasets ON datasets.id = dataset JOIN layouts ON layouts.id = layout"
_HAS_RUNS = "variants.id IN (SELECT variant FROM runs)"


class _LazyArrays(Mapping[str, NDArray[Any]]):
    """Decompresses an array when it is first used: one answer needs only one model's share."""

    def __init__(self, path: Path, blobs: dict[str, bytes]) -> None:
        self._path = path
        self._blobs = blobs
        self._arrays: dict[str, NDArray[Any]] = {}

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._arrays:
            with explained(self._path):
                if name not in self._blobs:
                    raise DamageError(f"the learned array {name!r} is missing")
                self._arrays[name] = unpack_array(self._blobs[name])
        return self._arrays[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self._blobs else default

    def __contains__(self, name: object) -> bool:
        return name in self._blobs

    def __iter__(self) -> Iterator[str]:
        return iter(self._blobs)

    def __len__(self) -> int:
        return len(self._blobs)


def read_learned(path: str | Path, versions: Versions | None = None) -> Learned:
    """The arrays of the last finished learning. The file is closed again on return."""
    path, versions = Path(path), versions or Versions.current()
    with snapshot(path, ["state", "layouts", "learned"]) as db:
        state = db.execute(
            "SELECT version, names, learned_version, learned_methods "
            "FROM state JOIN layouts ON layouts.id = learned_layout"
        ).fetchone()
        relearn = f"Run `ipt build --db {path} --relearn`."
        if state is None:
            raise InputError(f"Nothing has been learned from {path} yet. {relearn}")
        features, names, knowledge, methods = state
        if knowledge is None:
            raise DamageError("its rules have no version")
        if knowledge > versions.knowledge:
            raise too_new(path, f"rules of version {knowledge}", versions.knowledge)
        if (features, names) != versions.layout:
            raise _other_features(path, features, versions, "")
        if knowledge < versions.knowledge:
            raise InputError(f"The rules in {path} are outdated (version {knowledge}). {relearn}")
        with decoding("the list of methods"):
            for method in json.loads(methods):
                _check_method(method, path)
        return _LazyArrays(path, verified(dict(db.execute("SELECT name, array FROM learned"))))


def read_experience(path: str | Path, versions: Versions | None = None) -> list[Experience]:
    """Every studied table with its runs, in an order that does not depend on how the build went.

    A dataset's own sample has its name, and its other tables are named like `iris~copy-1`.
    """
    with snapshot(Path(path)) as db:
        return experience(db, Path(path), versions or Versions.current())


def experience(db: sqlite3.Connection, path: Path, versions: Versions) -> list[Experience]:
    check_features(db, path, versions)
    columns = "variants.id, name, label, row_limit, seed, family, features, task, group_by, order_by"
    query = f"SELECT {columns} FROM {VARIANTS} WHERE {_HAS_RUNS}"
    tables = db.execute(f"{query} ORDER BY name, label != ?, label", [ORIGINAL]).fetchall()
    runs = _runs(db, path)
    return [
        Experience(
            name if label == ORIGINAL else f"{name}~{label}",
            family,
            unpack_features(blob, versions),
            tuple(runs[key]),
            task,
            group_by,
            order_by,
            dataset=name,
            is_copy=Variant(label, row_limit, seed).is_copy,
        )
        for key, name, label, row_limit, seed, family, blob, task, group_by, order_by in tables
    ]


def check_features(db: sqlite3.Connection, path: Path, versions: Versions) -> None:
    query = f"SELECT count(*), min(name), max(version) FROM {VARIANTS} WHERE {_HAS_RUNS}"
    count, name, version = db.execute(f"{query} AND (version, names) != (?, ?)", versions.layout).fetchone()
    if count:
        raise _other_features(path, version, versions, f" (tables: {count}, the first {name!r})")


def check_blobs(db: sqlite3.Connection, versions: Versions) -> None:
    query = f"SELECT features FROM {VARIANTS} WHERE (version, names) = (?, ?)"
    for (blob,) in db.execute(query, versions.layout):
        unpack_features(blob, versions)


def _runs(db: sqlite3.Connection, path: Path) -> dict[int, list[Run]]:
    effects = ", ".join(EFFECT_COLUMNS)
    known = changes(db, path)
    attributes = dict(db.execute("SELECT id, name FROM attributes"))
    probes = defaultdict(list)
    for run, change, attribute, partner, *values in db.execute(
        f"SELECT run, change, attribute, partner, {effects}, {', '.join(EVIDENCE_COLUMNS)} "
        "FROM probes ORDER BY run, position"
    ):
        kind, name, step = known[change]
        measured = unpack_effects(values[: len(EFFECT_COLUMNS)])
        evidence = unpack_evidence(values[len(EFFECT_COLUMNS) :])
        probes[run].append(
            Probe(kind, name, attributes.get(attribute), step, measured, evidence, attributes.get(partner))
        )
    runs = defaultdict(list)
    for run, variant, model, rows, evaluations, *values in db.execute(
        f"SELECT id, variant, model, rows, evaluations, {', '.join(STORED_METRICS)}, {effects} "
        "FROM runs ORDER BY model"
    ):
        baseline = unpack_scores(values[: len(STORED_METRICS)])
        best = unpack_effects(values[len(STORED_METRICS) :])
        runs[variant].append(Run(model, rows, evaluations, baseline, best, tuple(probes[run])))
    return runs


def changes(db: sqlite3.Connection, path: Path) -> dict[int, tuple[Any, str, Step | None]]:
    """Each stored change as its kind, name and step. Raises if this installation cannot make a step."""
    return {
        key: (kind, name, None if method is None else _step(method, parameters, enabled, path))
        for key, kind, name, method, parameters, enabled in db.execute("SELECT * FROM changes")
    }


def _step(method: str, parameters: str, enabled: int, path: Path) -> Step:
    _check_method(method, path)
    if enabled is None:
        raise DamageError(f"a step of {method} is neither enabled nor disabled")
    try:
        with decoding(f"the parameters of {method}"):
            return Step.from_dict(
                {"method": method, "parameters": json.loads(parameters), "enabled": enabled}
            )
    except InputError as error:
        raise InputError(
            f"{path} holds a step that this version cannot make: {error} "
            "Use the version that built it, or build a new file."
        ) from error


def _check_method(method: str, path: Path) -> None:
    try:
        get_method(method)
    except InputError as error:
        raise InputError(
            f"{path} uses the unknown method {method!r}. Register that method first, "
            "upgrade ipt-recommender, or build a new file."
        ) from error


def _other_features(path: Path, found: int, versions: Versions, which: str) -> InputError:
    if found > versions.features:
        return too_new(path, f"meta-features of version {found}", versions.features)
    return InputError(
        f"The meta-features in {path} are outdated{which}. Run `{build_command(path, '--relearn')}` on the "
        "corpus they came from, and add --drop-outdated to delete what no corpus holds."
    )
