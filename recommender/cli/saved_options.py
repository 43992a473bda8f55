"""The options that a sequence file keeps, so that a resumed search answers the same question."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from recommender.cli.console import note
lazy from ipt_engine.question import Question
lazy from ipt_engine.sequences.sequence import Sequence
lazy from ipt_engine.sequences.stored_form import wrong_field
lazy from recommender.cli.sequence_file import load_saved

# The task, which columns are used, as what, and which one groups the rows, are kept in the sequence itself.
_KEPT = (
    *("scoring", "readable", "exclude", "methods", "pins", "order_by"),
    *("separator", "encoding", "decimal", "header", "skip_rows", "sheet", "day_first"),
)
_TYPES = {"boolean": (bool, "true or false"), "integer": (int, "a whole number")}


def given_options() -> dict[str, Any]:
    """Those of the running command that did not keep their defaults."""
    context = click.get_current_context()
    return {
        name: context.params[name]
        for name in _KEPT
        if context.get_parameter_source(name) not in (None, ParameterSource.DEFAULT)
        and context.params[name] is not None
    }


def with_saved_methods(question: Question, saved: Sequence) -> Question:
    """A file that says readable may hold discriminants, which version 0.1.0 counted as such. They stay."""
    if click.get_current_context().get_parameter_source("readable") is not ParameterSource.DEFAULT_MAP:
        return question
    methods = {step.method for _, step in saved}
    return replace(question, constraints=replace(question.constraints, inherited=tuple(sorted(methods))))


def _check_type(option: click.Parameter, value: object) -> None:
    """click would turn a value of another type into text, or fail on it."""

    kind, wanted = _TYPES.get(option.type.name, (str, "text"))
    values = value if option.multiple else [value]
    if not isinstance(values, list) or any(type(each) is not kind for each in values):
        wanted = f"a list of {wanted}" if option.multiple else wanted
        raise wrong_field(f"options.{option.name}", f"it should be {wanted}")


def resume_options(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    """The callback of an eager option: what the file keeps becomes the default of the other options."""
    if path:
        saved = load_saved(path)
        kept = {name: saved.options[name] for name in _KEPT if saved.options.get(name) is not None}
        for each in context.command.params:
            if each.name in kept:
                _check_type(each, kept[each.name])
        schema = saved.sequence.schema
        if schema.order_by:
            kept["order_by"] = schema.order_by
        if not saved.sequence.readable:
            kept.setdefault("readable", False)
        if kept:
            note(f"Saved options, where no others are given: {kept}")
        # Labels that came from Python without a name say nothing about this file.
        named = schema.reading or schema.target != "target"
        context.default_map = {**kept, "target": schema.target if named else None}
    return path
