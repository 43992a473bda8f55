"""What a command prints. No name, cell or path reaches the terminal with its control characters."""

import json
from collections.abc import Iterable

import click

from recommender.views.printable import printable


def note(text: str) -> None:
    """A line beside the answer, so that standard output stays fit for a pipe."""
    click.echo(printable(text), err=True)


def print_lines(lines: Iterable[str]) -> None:
    click.echo("\n".join(map(printable, lines)))


def warning_line(message: Warning | str, *_: object, **__: object) -> str:
    """In place of `warnings.formatwarning`: a library's warning may quote a name or a cell."""
    return f"Warning: {printable(' '.join(str(message).split()))}\n"


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2, allow_nan=False))
