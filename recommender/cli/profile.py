"""`ipt profile`: how a file was read."""

import click

from recommender.cli.options import json_option
from recommender.cli.reading import GivenFile, GivenLimits, file_options, limit_options
from recommender.cli.writing import print_json


@click.command()
@json_option
@file_options
@limit_options
def profile(source: GivenFile, limits: GivenLimits, as_json: bool) -> None:
    """Show how FILE was read, what each column was taken for, and the table's meta-features.

    The target may be of any kind. --json adds each column's own meta-features.
    """
    from recommender.documents import profile_document

    table = source.read(limits, any_target=True)
    document = profile_document(table)
    if as_json:
        print_json(document)
    else:
        from recommender.terminal import profile_view, show

        show(profile_view(document, table.schema.reading))
