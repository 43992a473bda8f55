"""`ipt suggest`: instant suggestions."""

import click

from ipt_engine.messages.errors import InputError
from ipt_engine.reading.options import Limits
from recommender.cli.console import print_json
from recommender.cli.file_options import GivenFile, file_options, limit_options
from recommender.cli.outputs import GivenOutputs, check_outputs, output_options
from recommender.cli.question_options import GivenQuestion, question_options
lazy from recommender import suggesting
lazy from recommender.views.documents import suggestions_document
lazy from recommender.views.terminal import show, suggestions_view


@click.command()
@question_options
@output_options
@click.option(
    "--pick",
    type=click.IntRange(1),
    default=1,
    metavar="RANK",
    help="The suggestion that --out and --script save.",
)
@click.option("--all", "in_full", is_flag=True, help="Show every suggestion and every column in full.")
@file_options
@limit_options
def suggest(
    source: GivenFile,
    limits: Limits,
    question: GivenQuestion,
    outputs: GivenOutputs,
    pick: int,
    in_full: bool,
) -> None:
    """Say at once how to prepare each column of FILE for a model, and why.

    FILE is delimited text (also compressed), ARFF, KEEL, Parquet, xlsx or JSON, or - for standard input.
    """
    check_outputs(outputs.files, [source.file, question.db])

    suggestions = suggesting.suggest_for(question.pose(source, limits), question.db)
    if pick > len(suggestions):
        raise InputError(f"--pick {pick} is beyond the last suggestion, number {len(suggestions)}.")
    outputs.save(suggestions, suggestions[pick - 1].sequence, suggestions.advice.question.model.name)
    if outputs.as_json:
        print_json(suggestions_document(suggestions.advice))
    else:
        show(suggestions_view(suggestions.advice, in_full))
        outputs.offer_script(ranked=len(suggestions) > 1)
