"""Answers as text. Every string goes through `_text`, so none is read as markup or as an escape."""

import io
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator

from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from ipt_engine.evidence.findings import Finding
from ipt_engine.messages.phrases import counted
from metadb.advice.offers import PINNED
from recommender.views import headlines
from recommender.views.alternatives import alternatives, price
from recommender.views.lines import Line, Row
from recommender.views.notes import Notes, finding_lines, names, search_notes, suggestion_notes
from recommender.views.printable import printable
lazy from ipt_engine import tables
lazy from ipt_engine.question import Question
lazy from metadb.advice.proposals import Advice, AdvisedOutcome, Proposal
lazy from recommender.views.document_types import ProfileDocument

View = Iterator[RenderableType]

# Where there is no terminal to ask.
_WIDTH = 100
# What fits on a screen or two. --all shows the rest.
_ROWS_SHOWN, _OTHERS_SHOWN, _CLEANING_SHOWN = 12, 3, 2
_NAMES_IN_A_CELL, _NAMES_IN_A_LINE = 4, 16
_EVERY = sys.maxsize
_REST = "The report and --all show"
# The most that names and steps may take of a line, which leaves half of it to the finding.
_NAMES_WIDTH, _STEP_WIDTH = 20, 21


def show(view: View) -> None:
    sys.stdout.write(_rendered(view, Console(width=None if sys.stdout.isatty() else _WIDTH)) + "\n")


def as_text(view: View) -> str:
    return _rendered(view, Console(file=io.StringIO(), width=_WIDTH, color_system=None, force_jupyter=False))


def suggestions_view(advice: Advice[Proposal], in_full: bool = False) -> View:
    notes, offered = suggestion_notes(advice.proposals[0], advice.findings, in_full), alternatives(advice)
    yield from _heading(headlines.advice_headline(advice), advice.question)
    yield from _notes(notes, in_full)
    yield _text(headlines.advice_terms(advice, notes.has_worths), "dim")
    yield from _notices(advice.notices)
    others = [(rank, each) for rank, each in enumerate(offered[1:], 2) if each.headline]
    # The default alone is no news: the opening has compared with it.
    if others:
        ranking = _table("#", "suggestion", "gain", "price")
        for rank, each in enumerate(offered, 1):
            ranking.add_row(*map(_text, (str(rank), each.name, each.gain, each.price)))
        yield from ("", ranking)
    for rank, each in others if in_full else ():
        yield from ("", _text(f"{rank}. {each.name.capitalize()}: {' '.join(each.headline or ())}", "bold"))
        yield from _notes(suggestion_notes(advice.proposals[rank - 1], in_full=True), in_full)


def suggestion_view(suggestion: Proposal) -> View:
    if count := sum(max(len(each.columns), 1) for each in suggestion.reasons if each.remark != PINNED):
        claim, support = headlines.suggestion_headline(suggestion, count)
        yield from (_text(claim, "bold"), _text(f"{support} It has {price(suggestion)}."))
    else:
        yield _text(f"{suggestion.name.capitalize()}: {price(suggestion)}.", "bold")
    yield from _notes(suggestion_notes(suggestion), in_full=False)


def search_view(result: AdvisedOutcome, in_full: bool = False) -> View:
    notes = search_notes(result, in_full)
    yield from _heading(headlines.search_headline(result), result.question)
    yield from _notes(notes, in_full)
    yield _text(headlines.search_terms(result, notes.has_worths), "dim")
    yield _text(headlines.effort(result, warm=result.advice is not None), "dim")
    yield from _notices(result.notices)


def profile_view(profile: ProfileDocument, table: tables.Table, in_full: bool = False) -> View:
    """What was found, and then how each column was read."""
    found = [Finding(tuple(each["columns"]), each["kind"], each["text"]) for each in profile["findings"]]
    used = {table.schema.target, *table.schema.kinds}
    found = [each for each in found if each.kind != "cleaning" or not used.isdisjoint(each.columns)]
    size = f"{counted(profile['rows'], 'row')} and {counted(len(profile['columns']), 'column')}"
    task = f"Predicting {profile['target']} is {headlines.task_name(table)}."
    yield _text(f"{table.file or 'The table'} has {size}. {task}", "bold")
    if table.schema.reading:
        yield _text(f"Read as {table.schema.reading}.")
    yield from _findings("finding", finding_lines(found, in_full), in_full)
    alike: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for each in profile["columns"]:
        gaps = f"{each['missing']:,}" if each["missing"] else ""
        role = "" if each["used"] or each["name"] == profile["target"] else "left out: "
        alike[each["kind"], gaps, role + each["reason"]].append(each["name"])
    columns = _table("column", "kind", "missing", "why")
    columns.columns[0].max_width = 2 * _NAMES_WIDTH
    for cells, its in alike.items():
        columns.add_row(*map(_text, (names(its, _EVERY if in_full else _NAMES_IN_A_LINE), *cells)))
    yield from ("", columns)
    if in_full and profile["meta_features"]:
        measures = _table("meta-feature", "value")
        for name, value in profile["meta_features"].items():
            measures.add_row(_text(name), _text("undefined" if value is None else f"{value:.3g}"))
        yield from ("", measures)
    yield ""
    yield from _notices(profile["notices"])
    if not in_full:
        yield _text("--all shows every finding and the table's meta-features.", "dim")


def _rendered(view: View, console: Console) -> str:
    with console.capture() as captured:
        for part in view:
            # In a file or a pipe a sentence stays on one line, for grep to find.
            console.print(part, soft_wrap=isinstance(part, Text) and not console.is_terminal)
    return "\n".join(line.rstrip() for line in captured.get().splitlines()).rstrip()


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _table(*titles: str) -> Table:
    columns = (Column(title, overflow="fold") for title in titles)
    return Table(*columns, box=None, pad_edge=False, header_style="dim underline")


def _heading(headline: headlines.Headline, question: Question) -> View:
    asked = ", ".join(headlines.facts(question))
    asked = f"{question.table.file}: {asked}." if question.table.file else f"{asked}."
    yield from (_text(headline.claim, "bold"), _text(headline.support), _text(asked, "dim"))
    if splitting := headlines.splitting(question):
        yield _text(splitting, "dim")


def _notices(notices: Iterable[str]) -> View:
    return (_text(f"Note: {notice}", "yellow") for notice in notices)


def _notes(notes: Notes, in_full: bool) -> View:
    for line in notes.leaks:
        yield _text(f"Check {names(line.columns)} first. {line.why}", "red")
    rows, others = notes.rows[: _EVERY if in_full else _ROWS_SHOWN], notes.others
    if rows:
        yield from ("", _steps(rows, notes.has_worths, in_full))
    if hidden := [name for row in notes.rows[len(rows) :] for name in row.columns or ["(whole table)"]]:
        yield _text(f"More changes go to {names(dict.fromkeys(hidden), _NAMES_IN_A_CELL)}. {_REST} them.")
    yield from _findings("also found", others[: _EVERY if in_full else _OTHERS_SHOWN], in_full)
    if not in_full and (more := sum(len(line.members) or 1 for line in others[_OTHERS_SHOWN:])):
        yield _text(f"{_REST} {counted(more, 'more finding')}.", "dim")
    yield ""
    if notes.sound:
        yield _text(notes.sound_line(_EVERY if in_full else _NAMES_IN_A_LINE))
    if notes.cleaning:
        yield _text(notes.cleaning_line(_EVERY if in_full else _CLEANING_SHOWN))


def _steps(rows: list[Row], has_worths: bool, in_full: bool) -> Table:
    table = _table("column", "finding", "step")
    table.columns[0].max_width, table.columns[2].max_width = _NAMES_WIDTH, _STEP_WIDTH
    if has_worths:
        table.add_column("worth", overflow="fold", justify="right", max_width=len("under 1%"))
    for row in rows:
        for place, (line, worth) in enumerate(row.lines):
            why = line.why
            if line.finding and (in_full or not worth):
                why += f" {line.remark}"
            step = _text("; ".join(each.words for each in line.actions), "cyan")
            about = _text("") if place else _about(line, in_full)
            figure = [_text(worth, "green")] if has_worths else []
            table.add_row(about, _text(why), step, *figure)
    return table


def _findings(title: str, lines: list[Line], in_full: bool) -> View:
    table = _table("column", title)
    table.columns[0].max_width = _NAMES_WIDTH
    for line in lines:
        table.add_row(_about(line, in_full), _text(line.why))
    yield from ("", table) if lines else ()


def _about(line: Line, in_full: bool) -> Text:
    about = names(line.columns, _EVERY if in_full else _NAMES_IN_A_CELL) or "(whole table)"
    return _text(f"{about} (the target)" if line.is_of_target else about, "bold")
