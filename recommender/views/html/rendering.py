"""Fills the templates. They escape everything, because a column's name can be anything."""

import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ipt_engine.messages import gains
from ipt_engine.messages.phrases import counted, listed
from ipt_engine.search.outcome import Outcome
from metadb.advice.proposals import Advice, AdvisedOutcome, Proposal
from recommender.views import headlines
from recommender.views.alternatives import alternatives
from recommender.views.document_types import ProgressDocument
from recommender.views.error_shares import default_error, percent
from recommender.views.html import charts
from recommender.views.html.code import script
from recommender.views.html.column_pictures import ColumnPictures
from recommender.views.html.map_picture import draw_atlas
from recommender.views.html.progress_chart import Course, Points, draw_course
from recommender.views.notes import names, search_notes, suggestion_notes

_MOST_DOTS = 1500


def render_advice(advice: Advice[Proposal]) -> str:
    panels = [
        (alternative, each.sequence, suggestion_notes(each, advice.findings))
        for alternative, each in zip(alternatives(advice), advice.proposals, strict=True)
    ]
    return _report(
        "suggestions.html",
        advice,
        advice,
        headline=headlines.advice_headline(advice),
        terms=headlines.advice_terms(advice, any(notes.has_worths for *_, notes in panels)),
        panels=panels,
    )


def render_search(result: AdvisedOutcome) -> str:
    notes = search_notes(result)
    return _report(
        "search.html",
        result,
        result.advice,
        headline=headlines.search_headline(result),
        terms=headlines.search_terms(result, notes.has_worths),
        effort=headlines.effort(result, warm=result.advice is not None),
        sequence=result.sequence,
        notes=notes,
        course=_course(result),
    )


def _report(
    template: str, answer: Advice[Proposal] | Outcome, advice: Advice[Proposal] | None, **values: Any
) -> str:
    question = answer.question
    return _render(
        template,
        answer=answer,
        question=question,
        table=question.table,
        facts=headlines.facts(question),
        splitting=headlines.splitting(question),
        pictures=ColumnPictures(question.table),
        atlas=draw_atlas(advice),
        placements=advice.placements if advice else (),
        stylesheet=stylesheet(),
        **values,
    )


def render_progress(progress: ProgressDocument | None, leads: Points, seconds: float, scoring: str) -> str:
    """A running search of `seconds`, as a fragment for a page that has the `stylesheet`."""
    error = default_error(progress["baseline_score"] if progress else None, scoring)
    course = draw_course(leads, progress["seconds"] if progress else 0, seconds, error)
    leader = _changed(progress["sequence"]) if progress else ""
    return _render(
        "progress.html", progress=progress, course=course, metric=scoring, error=error, leader=leader
    )


def _changed(sequence: Mapping[str, Any]) -> str:
    """What a stored sequence touches."""
    names = dict.fromkeys([*sequence["local"], *(each["name"] for each in sequence.get("derived", ()))])
    places = [listed(list(names), quoted=False)] if names else []
    if sequence["global"]:
        places.append("the table as a whole")
    return f"changes to {', and to '.join(places)}" if places else "the default"


@cache
def stylesheet() -> Markup:
    return Markup((files(__package__) / "templates" / "report.css").read_text(encoding="utf-8"))


def _course(result: Outcome) -> Course:
    measured = [
        (each, (each.seconds, each.score - each.baseline))
        for each in result.history
        if each.score is not None and each.baseline is not None and math.isfinite(each.score - each.baseline)
    ]
    leads = [point for each, point in measured if each.leads]
    others = [point for _, point in measured[:: len(measured) // _MOST_DOTS + 1]]
    error = default_error(measured[-1][0].baseline if measured else None, result.question.scoring.name)
    return draw_course(leads, result.seconds, result.seconds, error, others)


def _render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("recommender.views.html"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    words = (counted, gains.metric_name, gains.score, gains.signed, names, percent)
    templates.filters.update({each.__name__: each for each in words})
    templates.globals.update(chart_width=charts.WIDTH, script=script)
    return templates
