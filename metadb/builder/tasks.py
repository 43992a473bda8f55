"""A unit of a build's work, and how a worker does it."""

import time
from dataclasses import dataclass, field, replace
from functools import lru_cache

from ipt_engine.messages.errors import InputError
from ipt_engine.messages.options import without_remedies
from ipt_engine.tables import ReadOptions, Table, read_table
from ipt_engine.tables.row_roles import in_time
from metadb.builder.copies import generator, modified_copy, sample
from metadb.builder.planted_faults import faulty_copy
from metadb.builder.procedures import Procedures
from metadb.metafeatures.measures import MetaFeatures
from metadb.sources import Source
from metadb.store.provenance import COPY, FAULT, Provenance, Variant
from metadb.store.records import Effort, Run


@dataclass(frozen=True)
class BuildTask:
    """Study one table with `model` or, if that is '', characterise it.

    `content` is the source's file. It travels with the task, because a worker may be on another machine.
    """

    source: Source
    variant: Variant
    model: str
    effort: Effort
    content: bytes = field(default=b"", repr=False)

    @property
    def key(self) -> tuple[str, str, str]:
        return self.source.dataset.name, self.variant.label, self.model


@dataclass(frozen=True)
class Characterised:
    features: MetaFeatures
    modification: str
    dataset_rows: int
    task: str


@dataclass(frozen=True)
class Studied:
    run: Run
    provenance: Provenance


def perform(procedures: Procedures, task: BuildTask) -> Characterised | Studied:
    whole = _read(task.source, task.content)
    modification, table = _variant(whole, task.source.dataset.name, task.variant)
    if not task.model:
        return Characterised(
            procedures.characterise(table), modification, len(whole), whole.target.task.value
        )
    effort = replace(task.effort, rows=task.variant.row_limit)
    start = time.process_time()
    run = procedures.study(table, task.model, effort)
    return Studied(run, Provenance.here(effort, round(time.process_time() - start, 3)))


def _variant(whole: Table, name: str, variant: Variant) -> tuple[str, Table]:
    label = variant.made_as
    for prefix, copy in ((COPY, modified_copy), (FAULT, faulty_copy)):
        if label.startswith(prefix):
            return copy(whole, name, int(label.removeprefix(prefix)), variant.seed, variant.row_limit)
    return "", sample(whole, variant.row_limit, generator(variant.seed, name, label))


# A dataset's tasks come one after another, a task for each model.
@lru_cache(maxsize=1)
def _read(source: Source, content: bytes) -> Table:
    dataset = source.dataset
    options = ReadOptions(task=dataset.task or None, group=dataset.group_by)
    try:
        table = read_table(content, dataset.target or None, options, name=source.path.name)
        return in_time(table, dataset.order_by)[0] if dataset.order_by else table
    except InputError as error:  # A build takes no other options for reading.
        raise InputError(without_remedies(error)) from None
