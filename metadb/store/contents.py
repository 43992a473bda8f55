"""What a meta-database holds, and whose data that came from."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from metadb.store.connection import decoding, schema_version, snapshot

_STUDIED = "SELECT dataset FROM variants JOIN runs ON runs.variant = variants.id"


@dataclass(frozen=True)
class Summary:
    """What a database holds. `tables` counts datasets and their copies. Times are ISO 8601, in UTC."""

    datasets: int
    families: int
    tables: int
    runs: int
    probes: int
    failures: int
    models: tuple[str, ...]
    schema_version: int
    features_version: int | None
    knowledge_version: int | None
    ipt_versions: tuple[str, ...]
    scikit_learn_versions: tuple[str, ...]
    cpu_seconds: float
    built_at: str | None
    learned_at: str | None


@dataclass(frozen=True)
class Credit:
    dataset: str
    origin: str
    licence: str


def summary(path: str | Path) -> Summary:
    """Works on outdated databases too, so that it can say what they are."""
    with snapshot(Path(path), ["runs", "software", "state", "layouts"]) as db:

        def column(query: str) -> tuple[Any, ...]:
            return tuple(value for (value,) in db.execute(query))

        datasets, families = db.execute(
            f"SELECT count(*), count(DISTINCT family) FROM datasets WHERE id IN ({_STUDIED})"
        ).fetchone()
        tables, runs, seconds, built_at = db.execute(
            "SELECT count(DISTINCT variant), count(*), total(cpu_seconds), max(finished_at) FROM runs"
        ).fetchone()
        features, knowledge, learned_at = db.execute(
            "SELECT version, learned_version, learned_at "
            "FROM state LEFT JOIN layouts ON layouts.id = learned_layout"
        ).fetchone()
        return Summary(
            datasets=datasets,
            families=families,
            tables=tables,
            runs=runs,
            probes=column("SELECT count(*) FROM probes")[0],
            failures=column("SELECT count(*) FROM failures")[0],
            models=column("SELECT DISTINCT model FROM runs ORDER BY 1"),
            schema_version=schema_version(db),
            features_version=features,
            knowledge_version=knowledge,
            ipt_versions=column("SELECT DISTINCT ipt FROM software ORDER BY 1"),
            scikit_learn_versions=column("SELECT DISTINCT scikit_learn FROM software ORDER BY 1"),
            cpu_seconds=round(seconds, 1),
            built_at=_iso(built_at),
            learned_at=_iso(learned_at),
        )


def _iso(seconds: int | None) -> str | None:
    with decoding("a time"):
        return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat()


def credits(path: str | Path) -> list[Credit]:
    """Whose data the database was learned from. An empty licence means that none was stated."""
    with snapshot(Path(path), ["datasets"]) as db:
        query = f"SELECT name, origin, licence FROM datasets WHERE id IN ({_STUDIED}) ORDER BY name"
        return [Credit(*row) for row in db.execute(query)]
