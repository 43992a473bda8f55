"""The options that a sequence file keeps, so that a resumed search answers the same question."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

# Which columns are used, and as what, is kept in the sequence itself.
_KEPT = (
    *("scoring", "readable", "exclude", "methods", "pins", "group", "order_by"),
    *("separator", "encoding", "decimal", "header", "skip_rows", "sheet", "day_first"),
)


def given_options() -> dict[str, Any]:
    """Those of the running command that did not keep their defaults."""
    context = click.get_current_context()
    return {
        name: context.params[name]
        for name in _KEPT
        if context.get_parameter_source(name) not in (None, ParameterSource.DEFAULT)
    }


def resume_options(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """The callback of an eager option: what the file keeps becomes the default of the other options."""
    if path:
        from recommender.cli.saved import load_saved

        saved = load_saved(path)
        kept = {name: saved.options[name] for name in _KEPT if name in saved.options}
        context.default_map = {**kept, "target": saved.sequence.schema.target}
    return path
