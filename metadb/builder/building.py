"""A build from start to end. Each result is stored as it arrives, so a build can stop anywhere."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ipt_engine.messages.errors import InputError
from metadb.builder.planning import BuildSettings, runs_to_make, suited_to_no_model, tables_to_characterise
from metadb.builder.procedures import Procedures
from metadb.builder.tasks import BuildTask, Characterised, Studied, perform
from metadb.builder.workers import TaskResult, Workers
from metadb.sources import Corpus, Source
from metadb.sources.isolation import Failed
from metadb.store import SHIPPED, summary
from metadb.store.contents import Summary
from metadb.store.provenance import Failure
from metadb.store.writing import Writer, open_writer


@dataclass(frozen=True)
class Report:
    """What one call did. `failures` has the corpus's failures from earlier calls too."""

    characterised: int
    runs: int
    dropped: int
    learned: bool
    seconds: float
    failures: tuple[Failure, ...]
    skipped: tuple[tuple[str, str], ...]
    database: Summary


def build(
    path: str | Path,
    corpus: Corpus,
    settings: BuildSettings,
    workers: Workers,
    *,
    procedures: Procedures | None = None,
    base: Path = SHIPPED,
    on_progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
) -> Report:
    """Add to `path` what it lacks of `corpus`, then learn. A new file starts as a copy of `base`."""
    start, path, procedures = time.monotonic(), Path(path), procedures or Procedures.standard()
    if corpus.skipped and not corpus.sources:
        raise InputError("No dataset could be had. {}: {}".format(*corpus.skipped[0]))
    if settings.relearn:
        summary(path)  # A mistyped name must not become a new database.
    inherited = None if settings.fresh else usable_base(base, path)
    added = Counter[type]()
    # Not recorded as failures: the fault is not the dataset's, so the next build tries them unasked.
    lost: dict[str, str] = {}
    with open_writer(path, procedures.versions, inherited) as writer:

        def work_through(stage: str, tasks: list[BuildTask]) -> None:
            if tasks:
                on_progress(stage, 0, len(tasks))
            outcomes = workers.run(partial(perform, procedures), _loaded(tasks, lost), settings.timeout)
            done = 0
            for done, (task, outcome) in enumerate(outcomes, start=1):
                added[type(outcome)] += _store(writer, task, outcome)
                on_progress(stage, done, len(tasks))
            if done < len(tasks):
                on_progress(stage, len(tasks), len(tasks))

        sources = _register(writer, corpus.sources)
        if inherited and writer.inventory().outdated:
            writer.borrow_features(inherited)
        first = tables_to_characterise(sources, writer.inventory(), settings)
        work_through("Reading", first)
        second = tables_to_characterise(sources, writer.inventory(), settings)
        tried = {task.key for task in first}
        work_through("Copying", [task for task in second if task.key not in tried])
        dropped = writer.drop_outdated() if settings.drop_outdated else 0
        if settings.learn:
            writer.check_features()  # Now, and not after hours of runs.
        work_through("Studying", runs_to_make(sources, writer.inventory(), settings))

        learned = False
        if settings.learn:
            on_progress("Learning", 0, 1)
            learned = writer.relearn(procedures.learn, force=settings.relearn)
            on_progress("Learning", 1, 1)
        if learned or dropped or added:
            writer.compact()
        names, held = {source.dataset.name for source in sources}, writer.inventory()
        failures = tuple(failure for failure in held.failures.values() if failure.dataset in names)
    return Report(
        characterised=added[Characterised],
        runs=added[Studied],
        dropped=dropped,
        learned=learned,
        seconds=round(time.monotonic() - start, 1),
        failures=failures,
        skipped=(*corpus.skipped, *lost.items(), *suited_to_no_model(sources, held, settings)),
        database=summary(path),
    )


def usable_base(base: Path, path: Path) -> Path | None:
    """None where there is nothing to inherit, as when the shipped database itself is being built."""
    return base if base.exists() and base.resolve() != path.resolve() else None


def _register(writer: Writer, sources: Iterable[Source]) -> list[Source]:
    """The sources under their stored names, with one for all files of the same content."""
    given = list(sources)
    stored = writer.add_datasets(source.dataset for source in given)
    named = {dataset: replace(source, dataset=dataset) for source, dataset in zip(given, stored, strict=True)}
    return list(named.values())


def _loaded(tasks: Iterable[BuildTask], lost: dict[str, str]) -> Iterator[BuildTask]:
    """The tasks with their files' content. A dataset whose file has gone or changed is noted in `lost`."""
    for task in tasks:
        if (name := task.source.dataset.name) not in lost:
            try:
                yield replace(task, content=task.source.read())
            except InputError as error:
                lost[name] = str(error)


def _store(writer: Writer, task: BuildTask, outcome: TaskResult) -> bool:
    name, label, model = task.key
    match outcome:
        case Failed(reason):
            writer.add_failure(Failure(name, label, model, reason))
        case Characterised(features, modification, rows, found):
            writer.add_features(
                name, task.variant, features, modification=modification, dataset_rows=rows, task=found
            )
        case Studied(run, provenance):
            return writer.add_run(name, task.variant, run, provenance)
    return True
