"""Answers as tables of text. Every string goes through `_text`, so none is read as markup or as an escape."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from ipt_engine.messages.gains import amount, is_loss, metric_name, score, signed, with_unit
from recommender.views.column_groups import Explained, Layout, lay_out, outline, some_names
from recommender.views.printable import printable

if TYPE_CHECKING:
    from ipt_engine.question import Question
    from ipt_engine.reading.options import Reading
    from ipt_engine.search.outcome import Outcome
    from metadb.advice.proposals import Advice, Proposal
    from recommender.views.document_types import ProfileDocument

View = Iterator[RenderableType]

# Where there is no terminal to ask.
_WIDTH = 110
# What fits on a screen or two. --all shows the rest.
_DETAILED_SUGGESTIONS = 3
_GROUPS_SHOWN = 25
_NAMES_SHOWN = 20


def show(view: View) -> None:
    sys.stdout.write(_rendered(view, Console(width=None if sys.stdout.isatty() else _WIDTH)) + "\n")


def as_text(view: View) -> str:
    return _rendered(view, Console(file=io.StringIO(), width=_WIDTH, color_system=None, force_jupyter=False))


def suggestions_view(advice: Advice[Proposal], in_full: bool = False) -> View:
    """The ranking, then the first few suggestions and the best readable one column by column."""
    yield from _heading(advice.question, advice.notices)
    suggestions = advice.proposals
    ranking = _table("#", "suggestion", "expected gain", "80% range", "columns", "cost", "readable")
    for rank, each in enumerate(suggestions, 1):
        cells = (
            with_unit(each.expected_gain, each.metric),
            _range(each),
            f"{each.width:,}",
            f"{each.cost:.1f}×",
        )
        ranking.add_row(*map(_text, (str(rank), each.name, *cells, "yes" if each.readable else "no")))
    yield from ("", ranking)
    readable = next((each for each in suggestions if each.readable), None)
    for rank, each in enumerate(suggestions, 1):
        if in_full or rank <= _DETAILED_SUGGESTIONS or each is readable:
            yield ""
            yield from suggestion_view(each, in_full, f"{rank}. ")


def suggestion_view(suggestion: Proposal, in_full: bool = False, prefix: str = "") -> View:
    gain = f"expected gain {with_unit(suggestion.expected_gain, suggestion.metric)} ({_range(suggestion)})"
    size = f"about {suggestion.width:,} columns, {suggestion.cost:.1f}× the default's cost"
    yield _text(f"{prefix}{suggestion.name}: {gain}, {size}", "bold")
    yield from _layout(lay_out(suggestion.sequence, suggestion.reasons), in_full)


def search_view(result: Outcome, advice: Advice[Proposal] | None, in_full: bool = False) -> View:
    yield from _heading(result.question, result.notices)
    start = "from nothing" if advice is None else "from the suggestions"
    yield from ("", _text(f"Tried {result.evaluations:,} candidates in {result.seconds:.1f} s, {start}."))
    if result.score is not None and result.baseline_score is not None:
        metric, gain = result.question.scoring.name, result.score - result.baseline_score
        line = f"Expected {metric_name(metric)} on new rows is {score(result.score, metric)}"
        line += f", against the default's {score(result.baseline_score, metric)}"
        if not result.sequence.is_default:
            line += f": {'' if is_loss(metric) else 'a gain of '}{with_unit(gain, metric)}"
            line += f" (± {amount(result.gain_error or 0, metric)})"
        yield _text(f"{line}.", "bold")
    yield from ("", _text(f"Best: {outline(result.sequence)}; about {result.width:,} columns", "bold"))
    yield from _layout(lay_out(result.sequence, result.reasons), in_full)


def profile_view(profile: ProfileDocument, reading: Reading | None) -> View:
    size = f"{profile['rows']:,} rows, {len(profile['columns']):,} columns"
    size += f", target {profile['target']!r} ({profile['task']})."
    yield _text(f"{size} Read as {reading}." if reading else size, "bold")
    yield from _notices(profile["notices"])
    columns = _table("column", "kind", "missing", "feature", "why")
    for each in profile["columns"]:
        cells = (each["name"], each["kind"], f"{each['missing']:,}", "yes" if each["used"] else "no")
        columns.add_row(*map(_text, (*cells, each["reason"])))
    yield from ("", columns)
    if profile["meta_features"]:
        measures = _table("meta-feature", "value")
        for name, value in profile["meta_features"].items():
            measures.add_row(_text(name), _text("undefined" if value is None else f"{value:.3g}"))
        yield from ("", measures)


def _rendered(view: View, console: Console) -> str:
    with console.capture() as captured:
        for part in view:
            # A sentence stays on one line, for the terminal to wrap and for grep to find.
            console.print(part, soft_wrap=isinstance(part, Text))
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _table(*titles: str) -> Table:
    columns = (Column(title, overflow="fold") for title in titles)
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)


def _range(suggestion: Proposal) -> str:
    return " to ".join(signed(end, suggestion.metric) for end in suggestion.gain_range)


def _heading(question: Question, notices: Iterable[str]) -> View:
    table = question.table
    what = "a quantity" if table.target.is_quantity else f"{len(table.classes):,} classes"
    size = f"{len(table):,} rows, {len(table.schema.features):,} features, {what} ({question.task})"
    size += f", in time by {table.schema.order_by!r}" if table.schema.order_by else ""
    asked = f"Target {table.schema.target!r}, model {question.model.name}, scoring {question.scoring.name}"
    yield _text(f"{asked}: {size}.", "bold")
    yield from _notices(notices)


def _notices(notices: Iterable[str]) -> View:
    return (_text(f"Note: {notice}", "yellow") for notice in notices)


def _layout(layout: Layout, in_full: bool) -> View:
    table = _table("columns", "steps", "why")
    table.expand = True
    for column, share in zip(table.columns, (3, 3, 5), strict=True):
        column.ratio = share
    changed = [group for group in layout.groups if group.steps]
    hidden = [] if in_full else changed[_GROUPS_SHOWN:]
    for group in [*changed[: len(changed) - len(hidden)], *layout.groups[len(changed) :]]:
        names = some_names(group.columns, len(group.columns) if in_full else _NAMES_SHOWN)
        _add_steps(table, names, group.steps)
        if group.remark:
            cells = ("left out" if group.left_out else "none", group.remark)
            table.add_row(_text("" if group.steps else names), *(_text(cell, "dim") for cell in cells))
        elif not group.steps:
            steps = " → ".join(step.method for step in group.default)
            table.add_row(_text(names), _text(steps, "dim"), _text("The default.", "dim"))
    _add_steps(table, "(whole table)", layout.table_steps)
    _add_steps(table, f"{layout.target} (the target)", layout.target_steps)
    yield table
    if hidden:
        count = sum(len(group.columns) for group in hidden)
        yield _text(f"{count:,} more columns have steps of their own. --all and --json show them.")


def _add_steps(table: Table, names: str, steps: tuple[Explained, ...]) -> None:
    for position, each in enumerate(steps):
        # The space lets a long step wrap between its name and its parameters.
        step = str(each.step).replace("(", " (", 1)
        table.add_row(_text("" if position else names), _text(step, "cyan"), _text(each.reason))
