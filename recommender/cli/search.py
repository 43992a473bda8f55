"""`ipt search`: a search that starts from the suggestions."""

from dataclasses import replace
from pathlib import Path

import click

from ipt_engine.messages.errors import InputError
from ipt_engine.reading.options import Limits
from recommender.cli.console import note, print_json
from recommender.cli.file_options import GivenFile, file_options, limit_options
from recommender.cli.options import INPUT, OUTPUT
from recommender.cli.outputs import GivenOutputs, check_outputs, output_options
from recommender.cli.question_options import GivenQuestion, question_options
from recommender.cli.saved_options import resume_options, with_saved_methods
lazy from ipt_engine.search.settings import SearchSettings
lazy from metadb import builder
lazy from metadb.builder.runs import record
lazy from metadb.store import summary
lazy from recommender import searching
lazy from recommender.cli.progress import showing_progress
lazy from recommender.cli.sequence_file import load_saved
lazy from recommender.results import SearchResult
lazy from recommender.views.documents import search_document
lazy from recommender.views.terminal import search_view, show

_DEFAULT_SECONDS = 10.0


@click.command()
@click.option(
    "--time",
    "seconds",
    type=float,
    metavar="SECONDS",
    help=f"The time budget.  [default: {_DEFAULT_SECONDS:g}, or none with --evaluations]",
)
@click.option("--evaluations", type=int, metavar="N", help="Stop after this many candidates.")
@click.option("--cold", is_flag=True, help="Start from nothing, not from the suggestions.")
@click.option(
    "--resume",
    type=INPUT,
    metavar="SEQUENCE.json",
    is_eager=True,
    callback=resume_options,
    help="Go on from a saved sequence, with its columns and options.",
)
@click.option("--seed", type=int, default=0, show_default=True, help="Of every random choice.")
@click.option("--jobs", type=int, default=1, show_default=True, help="Worker processes; -1 for all cores.")
@click.option(
    "--strategy", default="genetic", show_default=True, metavar="NAME", help="How sequences are explored."
)
@click.option(
    "--optimiser", default="one-change", show_default=True, metavar="NAME", help="How parameters are tuned."
)
@click.option("--remember", type=OUTPUT, metavar="DB", help="Add what was found to this meta-database.")
@question_options
@output_options
@click.option("--all", "in_full", is_flag=True, help="Show every column in full.")
@file_options
@limit_options
def search(
    source: GivenFile,
    limits: Limits,
    question: GivenQuestion,
    outputs: GivenOutputs,
    seconds: float | None,
    evaluations: int | None,
    cold: bool,
    resume: Path | None,
    seed: int,
    jobs: int,
    strategy: str,
    optimiser: str,
    remember: Path | None,
    in_full: bool,
) -> None:
    """Measure sequences on FILE, starting from the suggestions, and report the gain over the default.

    Ctrl-C stops the search and prints the best so far.
    """
    if cold and resume:
        raise InputError("--cold starts from nothing and --resume from a sequence. Give one of them.")
    check_outputs(outputs.files, [source.file, resume, question.db])
    check_outputs({"--remember": remember}, [source.file, resume, *outputs.files.values()])

    if remember and remember.exists() and remember.stat().st_size:
        summary(remember)  # It refuses a file that is no meta-database, and better now than after the search.
    saved = load_saved(resume) if resume else None
    if saved and saved.model:
        question = replace(question, model=saved.model_name(question.model))
    budget = _DEFAULT_SECONDS if seconds is None and evaluations is None else seconds
    settings = SearchSettings(budget, evaluations, strategy, optimiser, jobs, seed)
    asked = question.pose(source, limits, saved.sequence.schema if saved else None)
    if saved:
        asked = with_saved_methods(asked, saved.sequence)
    with showing_progress(asked.scoring.name) as progress:
        result = searching.search_for(
            asked, settings, saved.sequence if saved else not cold, question.db, progress
        )
    try:
        outputs.save(result, result.sequence, asked.model.name)
    finally:
        # A full disk must not cost the answer of a long search.
        _print(result, outputs, in_full)
    if remember:
        _remember(result, remember, source.file)


def _print(result: SearchResult, outputs: GivenOutputs, in_full: bool) -> None:

    if outputs.as_json:
        print_json(search_document(result))
    else:
        show(search_view(result, in_full))
        outputs.offer_script()


def _remember(result: SearchResult, db: Path, file: Path) -> None:
    if result.interrupted or not result.comparison:
        note(f"The search did not finish, so nothing was added to {db}.")
        return

    note(f"Measuring what to remember in {db} ...")
    table = result.question.table
    model = result.question.model.family.name_for(result.question.task)
    builder.remember(db, file.name, table, record(table, model, result.sequence, result.evaluations))
    note(f"Remembered. Use it with --db {db}.")
