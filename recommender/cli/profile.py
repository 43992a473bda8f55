"""`ipt profile`: how a file was read."""

import click

from ipt_engine.reading.options import Limits
from recommender.cli.console import print_json
from recommender.cli.file_options import GivenFile, file_options, limit_options
from recommender.cli.flags import as_flag
from recommender.cli.options import json_option


@click.command()
@json_option
@file_options
@limit_options
def profile(source: GivenFile, limits: Limits, as_json: bool) -> None:
    """Show how FILE was read, what each column was taken for and shows, and the table's meta-features.

    The target may be of any kind. --json adds each column's own meta-features.
    """
    from recommender.views.documents import profile_document

    table = source.read(limits, any_target=True)
    document = profile_document(table, as_flag)
    if as_json:
        print_json(document)
    else:
        from recommender.views.terminal import profile_view, show

        show(profile_view(document, table.schema.reading))
