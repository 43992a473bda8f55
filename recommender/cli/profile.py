"""`ipt profile`: how a file was read."""

import click

from ipt_engine.reading.options import Limits
from recommender.cli.console import print_json
from recommender.cli.file_options import GivenFile, file_options, limit_options
from recommender.cli.flags import as_flag
from recommender.cli.options import json_option
lazy from recommender.views.documents import profile_document
lazy from recommender.views.terminal import profile_view, show


@click.command()
@json_option
@click.option("--all", "in_full", is_flag=True, help="Show every finding, and the table's meta-features.")
@file_options
@limit_options
def profile(source: GivenFile, limits: Limits, as_json: bool, in_full: bool) -> None:
    """Show how FILE was read, and what each column was taken for and shows.

    The target may be of any kind. --json has the meta-features of the table and of each column.
    """

    table = source.read(limits, any_target=True)
    document = profile_document(table, as_flag)
    if as_json:
        print_json(document)
    else:
        show(profile_view(document, table, in_full))
