"""What a command prints beside its answer, and an answer as JSON."""

import json

import click

from recommender.views.printable import printable


def note(text: str) -> None:
    """A line beside the answer, so that standard output stays fit for a pipe."""
    click.echo(printable(text), err=True)


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))
