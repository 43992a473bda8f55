"""A corpus from OpenML's datasets and benchmark suites, through openml-python."""

import logging
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pyarrow import parquet, types
lazy import openml

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.reading.arff import read_arff
from ipt_engine.reading.parsers import is_utf8, plain_text
from ipt_engine.tables import Limits
from ipt_engine.tables.target import Task
from ipt_engine.writing.replacement import replacing
from metadb.sources.corpus import Corpus, Source, file_digest
from metadb.sources.isolation import Failed, IsolatedCalls
from metadb.store.provenance import Dataset


def read_openml(
    ids: Iterable[int] = (),
    suites: Iterable[str] = (),
    *,
    only: Collection[str] = (),
    server: str | None = None,
    timeout: float = 600,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Corpus:
    """Download datasets into openml-python's cache. `server` overrides that client's own setting."""
    if find_spec("openml") is None:
        raise InputError("Reading OpenML needs openml-python. Install the 'openml' extra.")
    wanted = list(ids)
    sources, skipped = [], []
    # The client has no timeout of its own, so it runs in a process that can be stopped.
    with closing(IsolatedCalls()) as processes:
        for suite in suites:
            members = processes.call(partial(_members, server), suite, timeout)
            if isinstance(members, Failed):
                raise InputError(f"Cannot get the OpenML suite {suite!r}. Check its id. {members.reason}")
            wanted += members
        wanted = list(dict.fromkeys(wanted))
        for done, number in enumerate(wanted):
            on_progress(done, len(wanted))
            source = processes.call(partial(_download, server), number, timeout)
            if isinstance(source, Failed):
                skipped.append((f"OpenML dataset {number}", source.reason))
            else:
                sources.append(source)
        on_progress(len(wanted), len(wanted))
    names = [source.dataset.name for source in sources]
    if absent := [name for name in only if name not in names]:
        raise unknown("dataset", absent[0], names)
    return Corpus(
        tuple(source for source in sources if not only or source.dataset.name in only), tuple(skipped)
    )


def _client(server: str | None) -> Any:

    logging.disable(logging.WARNING)  # It remarks on every reply that is not compressed.
    if server:
        openml.config.server = server
    return openml


def _members(server: str | None, suite: str) -> list[int]:
    return list(_client(server).study.get_suite(suite).data or ())


def _frame(remote: Any) -> Any:
    if remote.data_file and (remote.format.lower() == "sparse_arff" or not remote.parquet_file):
        # The client's own reader of ARFF knows no dates, and fails on sparse files with pandas 3.
        data = Path(remote.data_file).read_bytes()
        return read_arff(plain_text(data, "utf-8" if is_utf8(data) else "latin-1"), Limits().max_bytes / 8)
    return remote.get_data(include_row_id=True, include_ignore_attribute=True)[0]


def _names(*lists: str | None) -> set[str]:
    """Uploaders write several columns as `a,b`, `a, b` or `"a","b"`."""
    return {name.strip().strip("\"'") for each in lists if each for name in each.split(",")} - {""}


def _download(server: str | None, number: int) -> Source:
    openml = _client(server)
    remote = openml.datasets.get_dataset(number)
    targets = list(_names(remote.default_target_attribute))
    if len(targets) != 1:
        raise InputError(
            f"It has {len(targets)} target columns. Save it in a folder and name one in a manifest."
        )
    # Written once, because a dataset is known by its file's hash and Parquet records its writer's version.
    path = Path(openml.config.get_cache_directory(), "ipt", f"{number}.parquet")
    unwanted = _names(remote.row_id_attribute, *(remote.ignore_attribute or ())) - {*targets}
    if not path.exists() or unwanted.intersection(parquet.read_schema(path).names):
        frame = _frame(openml.datasets.get_dataset(number, download_data=True))
        # Parquet keeps only categories of text, and would give the others back as numbers.
        for name in frame.select_dtypes("category"):
            frame[name] = frame[name].cat.rename_categories(str)
        frame = frame.drop(columns=list(unwanted), errors="ignore")
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as file:
            frame.to_parquet(file, index=False)
    creators = ", ".join(remote.creator) if isinstance(remote.creator, list) else remote.creator
    origin = f"OpenML {number}" + (f" ({creators})" if creators else "")
    # Versions of one dataset share its name, and so its family.
    dataset = Dataset(remote.name, remote.name, file_digest(path), targets[0], origin, remote.licence or "")
    return Source(replace(dataset, task=_task(path, dataset.target)), path)


def _task(path: Path, target: str) -> str:
    """OpenML declares a target of classes as nominal, however they are spelled, and a quantity as numeric."""
    declared = [field.type for field in parquet.read_schema(path) if field.name == target]
    numeric = any(types.is_integer(kind) or types.is_floating(kind) for kind in declared)
    return (Task.REGRESSION if numeric else Task.CLASSIFICATION).value
