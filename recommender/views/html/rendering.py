"""Fills the templates. They escape everything, because a column's name can be anything."""

import math
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ipt_engine.messages import gains
from ipt_engine.messages.phrases import DEFAULTS, counted
from ipt_engine.search.outcome import Outcome
from metadb.advice.proposals import Advice, AdvisedOutcome, Proposal
from recommender.views.alternatives import keys
from recommender.views.column_groups import some_names
from recommender.views.document_types import ProgressDocument
from recommender.views.headlines import advice_headline, search_headline
from recommender.views.html import distributions
from recommender.views.html.code import script
from recommender.views.html.map_picture import draw_atlas
from recommender.views.html.panels import make_panel
from recommender.views.html.progress_chart import Course, Points, draw_course

_MOST_DOTS = 1500


def render_advice(advice: Advice[Proposal]) -> str:
    table, model, proposals = advice.question.table, advice.question.model, advice.proposals
    pictures = distributions.Distributions(table)
    panels = [
        (
            make_panel(each.sequence, each.reasons, advice.findings, table, pictures),
            script(each.sequence, model),
        )
        for each in proposals
    ]
    ends = [end for each in proposals for end in (*each.gain_range, each.expected_gain) if math.isfinite(end)]
    scale = min([0, *ends]), max([0.001, *ends])
    return _report(
        "suggestions.html",
        advice,
        advice,
        pictures,
        headline=advice_headline(advice),
        metric=proposals[0].metric,
        panels=panels,
        keys=keys(proposals),
        scale=scale,
    )


def render_search(result: AdvisedOutcome) -> str:
    question, pictures = result.question, distributions.Distributions(result.question.table)
    return _report(
        "search.html",
        result,
        result.advice,
        pictures,
        headline=search_headline(result),
        metric=question.scoring.name,
        panel=make_panel(result.sequence, result.reasons, result.findings, question.table, pictures),
        code=script(result.sequence, question.model),
        course=_course(result),
    )


def _report(
    template: str,
    answer: Advice[Proposal] | Outcome,
    advice: Advice[Proposal] | None,
    pictures: distributions.Distributions,
    **values: Any,
) -> str:
    return _render(
        template,
        answer=answer,
        question=answer.question,
        table=answer.question.table,
        default=DEFAULTS[answer.question.table.schema.default],
        legend=pictures.legend,
        atlas=draw_atlas(advice),
        placements={each.column: each for each in (advice.placements if advice else ())},
        stylesheet=stylesheet(),
        **values,
    )


def render_progress(progress: ProgressDocument | None, leads: Points, seconds: float, scoring: str) -> str:
    """A running search of `seconds`, as a fragment for a page that has the `stylesheet`."""
    course = draw_course(leads, progress["seconds"] if progress else 0, seconds, scoring)
    return _render("progress.html", progress=progress, course=course, metric=scoring)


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
    return draw_course(leads, result.seconds, result.seconds, result.question.scoring.name, others)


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
    words = (gains.amount, counted, gains.in_points, gains.is_loss, gains.metric_name)
    templates.filters.update(
        {each.__name__: each for each in (*words, gains.score, gains.signed, some_names)}
    )
    templates.globals["picture_box"] = f"0 0 {distributions.WIDTH} {distributions.HEIGHT}"
    return templates
