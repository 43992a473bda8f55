"""Options that several commands share. Each bundle reaches a command as one value."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
db_option = click.option("--db", type=INPUT, help="A meta-database.  [default: the shipped one]")
task_option = click.option(
    "--task",
    type=click.Choice(["classification", "regression"]),
    help="Whether the target holds classes or a quantity.  [default: by the model, metric or target]",
)
saved_model_option = click.option(
    "--model", metavar="NAME", help="The model.  [default: the one the sequence was found for]"
)


def bundle(name: str, kind: type[Any], *options: Decorator) -> Decorator:
    """Declare `options`, and pass their values as the argument `name`: a dataclass with a field for each."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(command)
        def gathered(**given: Any) -> Any:
            value = kind(**{field.name: given.pop(field.name) for field in fields(kind)})
            return command(**given, **{name: value})

        declared: Callable[..., Any] = gathered
        for option in reversed(options):
            declared = option(declared)
        return declared

    return decorate


def split_commas(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    """For a repeatable option whose values never hold a comma, so that `a,b` can mean both."""
    return tuple(name.strip() for each in given for name in each.split(",") if name.strip())
