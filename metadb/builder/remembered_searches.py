"""Adding a finished search to a meta-database."""

import hashlib
from pathlib import Path

from pandas.util import hash_pandas_object

from ipt_engine.tables import Table
from metadb.builder.building import usable_base
from metadb.builder.procedures import Procedures
from metadb.store import SHIPPED
from metadb.store.provenance import REMEMBERED, Dataset, Provenance, Variant
from metadb.store.records import Run
from metadb.store.writing import open_writer


def remember(
    db_path: str | Path,
    name: str,
    table: Table,
    run: Run,
    *,
    procedures: Procedures | None = None,
    base: Path = SHIPPED,
) -> None:
    """Add `run`, then relearn. It replaces an earlier search of the same table with the same model,
    task, groups and order.

    A new file starts as a copy of `base`.
    """
    path, procedures = Path(db_path), procedures or Procedures.standard()
    name, rows = Path(name).name, len(table)
    variant = Variant(REMEMBERED, rows, seed=0)
    features = procedures.characterise(table)
    with open_writer(path, procedures.versions, usable_base(base, path)) as writer:
        (dataset,) = writer.add_datasets([_dataset(name, table)])
        writer.add_features(
            dataset.name, variant, features, modification="", dataset_rows=rows, task=dataset.task
        )
        writer.add_run(dataset.name, variant, run, Provenance.here(), renew=True)
        writer.relearn(procedures.learn, force=False)


def _dataset(name: str, table: Table) -> Dataset:
    return Dataset(
        name,
        name,
        _digest(table),
        origin="a remembered search",
        task=table.target.task.value,
        group_by=table.schema.group or "",
        order_by=table.schema.order_by or "",
    )


def _digest(table: Table) -> str:
    digest = hashlib.sha256(repr(list(table.raw.columns)).encode())
    digest.update(hash_pandas_object(table.raw.astype(str), index=False).to_numpy().tobytes())
    digest.update(table.y.astype("<f8" if table.target.is_quantity else "<i8").tobytes())
    return digest.hexdigest()
