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

from ipt_engine.evidence.findings import Finding
from ipt_engine.messages.gains import with_unit
from ipt_engine.messages.phrases import DEFAULTS
from recommender.views.column_groups import Explained, lay_out, outline, some_names
from recommender.views.headlines import Headline, advice_headline, likely, search_headline
from recommender.views.printable import printable
from recommender.views.remarks import Remark, grouped, remarks

if TYPE_CHECKING:
    from ipt_engine.question import Question
    from ipt_engine.reading.options import Reading
    from ipt_engine.sequences.reasons import Reason
    from ipt_engine.sequences.sequence import Sequence
    from metadb.advice.proposals import Advice, AdvisedOutcome, Proposal
    from recommender.views.document_types import ProfileDocument

View = Iterator[RenderableType]

# Where there is no terminal to ask.
_WIDTH = 110
# What fits on a screen or two. --all shows the rest.
_GROUPS_SHOWN = 25
_NAMES_SHOWN = 20
_NAMES_WIDTH = 24


def show(view: View) -> None:
    sys.stdout.write(_rendered(view, Console(width=None if sys.stdout.isatty() else _WIDTH)) + "\n")


def as_text(view: View) -> str:
    return _rendered(view, Console(file=io.StringIO(), width=_WIDTH, color_system=None, force_jupyter=False))


def suggestions_view(advice: Advice[Proposal], in_full: bool = False) -> View:
    """The top suggestion column by column, the other findings, and the ranking."""
    best, *others = advice.proposals
    yield from _heading(advice_headline(advice), advice.question, advice.notices)
    yield from _layout(best.sequence, best.reasons, in_full)
    yield from _remarks("also found in", remarks(advice.findings, best.sequence, best.reasons, in_full))
    if not others:
        return
    ranking = _table("#", "suggestion", "expected gain", "80% range", "columns", "cost")
    for rank, each in enumerate(advice.proposals, 1):
        name = each.name + ("" if each.readable else " (stacked)")
        gain = with_unit(each.expected_gain, each.metric)
        ranking.add_row(
            *map(_text, (str(rank), name, gain, likely(each), f"{each.width:,}", f"{each.cost:.1f}×"))
        )
    yield from ("", ranking)
    for rank, each in enumerate(others if in_full else (), 2):
        yield ""
        yield from suggestion_view(each, in_full, f"{rank}. ")


def suggestion_view(suggestion: Proposal, in_full: bool = False, prefix: str = "") -> View:
    gain = f"expected gain {with_unit(suggestion.expected_gain, suggestion.metric)} ({likely(suggestion)})"
    size = f"about {suggestion.width:,} columns, {suggestion.cost:.1f}× the default's cost"
    yield _text(f"{prefix}{suggestion.name}: {gain}, {size}", "bold")
    yield from _layout(suggestion.sequence, suggestion.reasons, in_full)


def search_view(result: AdvisedOutcome, in_full: bool = False) -> View:
    yield from _heading(search_headline(result), result.question, result.notices)
    yield from _layout(result.sequence, result.reasons, in_full)
    yield from _remarks("also found in", remarks(result.findings, result.sequence, result.reasons, in_full))
    start = "from nothing" if result.advice is None else "from the suggestions"
    yield from ("", _text(f"Tried {result.evaluations:,} candidates in {result.seconds:.1f} s, {start}."))
    yield _text(f"Best: {outline(result.sequence)}; about {result.width:,} columns")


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
    found = (Finding(tuple(each["columns"]), each["kind"], each["text"]) for each in profile["findings"])
    yield from _remarks("found in", grouped(found, in_full=True))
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


def _heading(headline: Headline, question: Question, notices: Iterable[str]) -> View:
    table = question.table
    what = "a quantity" if table.target.is_quantity else f"{len(table.classes):,} classes"
    size = f"{len(table):,} rows, {len(table.schema.features):,} features, {what} ({question.task})"
    size += f", in time by {table.schema.order_by!r}" if table.schema.order_by else ""
    asked = f"Target {table.schema.target!r}, model {question.model.name}, scoring {question.scoring.name}"
    yield from (_text(headline.claim, "bold"), _text(headline.support), _text(f"{asked}: {size}.", "dim"))
    yield from _notices(notices)


def _notices(notices: Iterable[str]) -> View:
    return (_text(f"Note: {notice}", "yellow") for notice in notices)


def _remarks(title: str, found: list[Remark]) -> View:
    table = _table(title, "finding")
    table.columns[0].max_width = _NAMES_WIDTH
    for each in found:
        table.add_row(_text(each.about), _text(each.text))
    yield from ("", table) if found else ()


def _layout(sequence: Sequence, reasons: Iterable[Reason], in_full: bool) -> View:
    layout, table = lay_out(sequence, reasons), _table("column", "why", "step")
    table.columns[0].max_width = table.columns[2].max_width = _NAMES_WIDTH
    changed = [group for group in layout.groups if group.steps or group.left_out]
    hidden = [] if in_full else changed[_GROUPS_SHOWN:]
    said: set[object] = set()

    def add(names: str, steps: tuple[Explained, ...]) -> None:
        for position, each in enumerate(steps):
            # A column's finding is said once, and so is what a method does, unless nothing else is left.
            finding, summary, rest = each.reason.partition(each.step.declaration.summary)
            fresh = (
                text for key, text in (((names, finding), finding), (summary, summary)) if key not in said
            )
            why = " ".join(filter(None, map(str.strip, (*fresh, rest)))) or summary or finding
            said.update([(names, finding), summary])
            # The space lets a long step wrap between its name and its parameters.
            step = str(each.step).replace("(", " (", 1)
            table.add_row(_text("" if position else names), _text(why), _text(step, "cyan"))

    for group in changed[: len(changed) - len(hidden)]:
        names = some_names(group.columns, len(group.columns) if in_full else _NAMES_SHOWN)
        add(names, group.steps)
        if not group.steps:
            table.add_row(_text(names), _text(group.remark, "dim"), _text("left out", "dim"))
    add("(whole table)", layout.table_steps)
    add(f"{layout.target} (the target)", layout.target_steps)
    yield ""
    if table.rows:
        yield table
    if hidden:
        count = sum(len(group.columns) for group in hidden)
        yield _text(f"{count:,} more columns have steps of their own. --all and --json show them.")
    plain = tuple(
        name for group in layout.groups if not (group.steps or group.left_out) for name in group.columns
    )
    if plain:
        names = some_names(plain, len(plain) if in_full else _NAMES_SHOWN)
        yield _text(f"Left at the default: {names}.")
        yield _text(f"The default is {DEFAULTS[sequence.schema.default]}.", "dim")
