"""Fills the templates. They escape everything, because a column's name can be anything."""

import math
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ipt_engine.messages.phrases import counted
from ipt_engine.models.scoring import Scoring
from recommender.results import SearchResult, Suggestions
from recommender.views import labels
from recommender.views.column_groups import some_names
from recommender.views.document_types import ProgressDocument
from recommender.views.html import distributions
from recommender.views.html.code import script, snippet
from recommender.views.html.map_picture import draw_atlas
from recommender.views.html.panels import make_panel
from recommender.views.html.progress_chart import Course, Points, draw_course

_MOST_DOTS = 1500


def render_report(answer: Suggestions | SearchResult) -> str:
    """A whole HTML document with no script, which loads nothing and styles nothing outside itself."""
    question = answer.question
    pictures = distributions.Distributions(question.table)
    suggestions = answer if isinstance(answer, Suggestions) else answer.suggestions
    shared = {
        "answer": answer,
        "question": question,
        "table": question.table,
        "legend": pictures.legend,
        "atlas": draw_atlas(suggestions),
        "placements": {each.column: each for each in (suggestions.placements if suggestions else ())},
        "stylesheet": stylesheet(),
    }
    if isinstance(answer, SearchResult):
        return _render(
            "search.html",
            **shared,
            metric=question.scoring,
            panel=make_panel(answer.sequence, answer.reasons, question.table, pictures),
            code=script(answer.sequence, question.model),
            course=_course(answer),
        )
    panels = [
        (
            make_panel(each.sequence, each.reasons, question.table, pictures),
            snippet(each.sequence, question.model),
        )
        for each in answer
    ]
    ends = [end for each in answer for end in (*each.gain_range, each.expected_gain) if math.isfinite(end)]
    scale = min([0, *ends]), max([0.001, *ends])
    # The rules know four metrics, and state their gains in the one nearest to what was asked.
    metric = Scoring(question.scoring).nearest
    return _render("suggestions.html", **shared, metric=metric, panels=panels, scale=scale)


def render_progress(progress: ProgressDocument | None, leads: Points, seconds: float, scoring: str) -> str:
    """A running search of `seconds`, as a fragment for a page that has the `stylesheet`."""
    course = draw_course(leads, progress["seconds"] if progress else 0, seconds, scoring)
    return _render("progress.html", progress=progress, course=course, metric=scoring)


@cache
def stylesheet() -> Markup:
    return Markup((files(__package__) / "templates" / "report.css").read_text(encoding="utf-8"))


def _course(result: SearchResult) -> Course:
    measured = [
        (each, (each.seconds, each.score - each.baseline))
        for each in result.history
        if each.score is not None and each.baseline is not None and math.isfinite(each.score - each.baseline)
    ]
    leads = [point for each, point in measured if each.leads]
    others = [point for _, point in measured[:: len(measured) // _MOST_DOTS + 1]]
    return draw_course(leads, result.seconds, result.seconds, result.question.scoring, others)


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
    words = (labels.amount, counted, labels.in_points, labels.metric_name, labels.model_name)
    templates.filters.update(
        {each.__name__: each for each in (*words, labels.score, labels.signed, some_names)}
    )
    templates.globals["picture_box"] = f"0 0 {distributions.WIDTH} {distributions.HEIGHT}"
    return templates
