"""`ipt build`: build or extend a meta-database."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskID,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from ipt_engine.messages.errors import InputError
from metadb import builder
from metadb.builder.planning import FULL_ROWS
from metadb.sources import read_folders
from metadb.store.records import Effort
from recommender.cli.console import print_json, print_lines
lazy from metadb.sources.openml import read_openml

_DEFAULT = builder.BuildSettings()
# Runs differ a hundredfold in cost, so rich's half minute of history would make the time left jump about.
_ESTIMATE_SECONDS = 3600
_LOG_LINES = 20


@click.command(context_settings={"show_default": True})
@click.argument("corpus", nargs=-1, type=click.Path(path_type=Path))
@click.option("--db", required=True, type=click.Path(dir_okay=False, path_type=Path), help="File to extend.")
@click.option("--fresh", is_flag=True, help="Start a new file blank, not from the shipped database.")
@click.option("--openml", "ids", type=int, multiple=True, metavar="ID", help="An OpenML dataset. Repeatable.")
@click.option("--suite", "suites", multiple=True, metavar="ID", help="An OpenML suite. Repeatable.")
@click.option("--openml-server", metavar="URL", help="Another OpenML server's XML API.")
@click.option("--only", multiple=True, metavar="NAME", help="Use just this dataset. Repeatable.")
@click.option("--model", "models", multiple=True, default=_DEFAULT.models, help="A model family. Repeatable.")
@click.option("--rows", type=click.IntRange(20), default=Effort.rows, help="Most rows in a run.")
@click.option("--evaluations", type=click.IntRange(0), default=Effort.evaluations, help="Of a run's search.")
@click.option("--columns", type=click.IntRange(0), default=Effort.columns, help="Columns that a run probes.")
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=Effort.seed, help="Of every random choice."
)
@click.option(
    "--copies", type=click.IntRange(0), default=_DEFAULT.copies, help="Modified copies per dataset."
)
@click.option(
    "--faults",
    type=click.IntRange(0),
    default=_DEFAULT.faults,
    help="Copies with planted faults per dataset.",
)
@click.option(
    "--full-share",
    type=click.FloatRange(0, 1),
    default=_DEFAULT.full_share,
    help=f"Share of the datasets above --rows that are also run in full, up to {FULL_ROWS:,} rows.",
)
@click.option("--jobs", type=click.IntRange(1), help="Worker processes.  [default: one per core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 10**6, min_open=True),
    default=_DEFAULT.timeout,
    help="Seconds after which a run is stopped and recorded as failed.",
)
@click.option("--retry", is_flag=True, help="Try again what failed before.")
@click.option("--relearn", is_flag=True, help="No new runs: renew outdated meta-features, then learn.")
@click.option("--drop-outdated", is_flag=True, help="Delete tables whose meta-features cannot be renewed.")
@click.option("--no-learn", is_flag=True, help="Store the runs and leave the rules as they are.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def build(
    corpus: tuple[Path, ...],
    db: Path,
    ids: tuple[int, ...],
    suites: tuple[str, ...],
    openml_server: str | None,
    only: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Build or extend a meta-database from one or more folders CORPUS, or from OpenML.

    Run the same command again to resume: only what is missing is added.
    """
    effort = Effort(**{name: options.pop(name) for name in asdict(Effort())})
    settings = builder.BuildSettings(effort=effort, learn=not options.pop("no_learn"), **options)
    if corpus and (ids or suites):
        raise InputError("Give a folder or OpenML datasets. To use both, run one build for each.")
    if not (corpus or ids or suites or settings.relearn):
        raise InputError("Nothing to build from. Give a folder, --openml ID or --suite ID, or use --relearn.")
    if jobs and scheduler:
        raise InputError("--jobs is for local builds. Leave it out: a cluster uses all its workers' threads.")
    datasets = read_folders(corpus, only if corpus else ())
    with builder.open_workers(jobs, scheduler) as workers, _progress() as show:
        if ids or suites:
            downloading = partial(show, "Downloading")
            datasets = read_openml(
                ids,
                suites,
                only=only,
                server=openml_server,
                timeout=settings.timeout,
                on_progress=downloading,
            )
        report = builder.build(db, datasets, settings, workers, on_progress=show)
    if not report.database.runs and report.failures:
        first = report.failures[0]
        raise InputError(f"No run succeeded; mend the cause and add --retry. {first.dataset}: {first.reason}")
    if not report.database.runs and report.skipped:
        raise InputError("No dataset could be had. {}: {}".format(*report.skipped[0]))
    if as_json:
        print_json(asdict(report))
    else:
        print_lines(_lines(report, db))


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each stage, or in a log file a line now and then."""
    console = Console(stderr=True)
    bars = Progress(
        *("{task.description:<11}", BarColumn(), MofNCompleteColumn()),
        *(TimeElapsedColumn(), "elapsed,", TimeRemainingColumn(), "left"),
        console=console,
        speed_estimate_period=_ESTIMATE_SECONDS,
        refresh_per_second=2,
        disable=not console.is_terminal,
    )
    stages: dict[str, TaskID] = {}

    def show(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            stages[stage] = bars.add_task(stage, total=total)
        bars.update(stages[stage], completed=done)
        if bars.disable and done and done * _LOG_LINES // total > (done - 1) * _LOG_LINES // total:
            console.print(bars.make_tasks_table(bars.tasks[-1:]))

    with bars:
        yield show


def _lines(report: builder.Report, db: Path) -> Iterator[str]:
    yield from (f"Skipped {name}: {reason}" for name, reason in report.skipped)
    failed = defaultdict(list)
    for failure in report.failures:
        failed[failure.dataset, failure.reason].append(f"{failure.label} {failure.model}".strip())
    yield from (f"Failed {name} ({', '.join(parts)}): {reason}" for (name, reason), parts in failed.items())
    if failed:
        yield "Failures are recorded. --retry tries them again."
    if report.dropped:
        yield f"Outdated tables dropped: {report.dropped}."
    rules = "The rules were learned anew." if report.learned else "The rules are unchanged."
    yield f"Runs added: {report.runs}, in {report.seconds:g} s. {rules}"
    held = report.database
    yield f"{db} holds datasets: {held.datasets}, tables: {held.tables}, runs: {held.runs}."
