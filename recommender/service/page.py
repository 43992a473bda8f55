"""The page: a form around the report's own templates and style."""

import base64
import hashlib

from flask import render_template

from ipt_engine.messages.gains import metric_name
from ipt_engine.models.catalogue import MODELS
from ipt_engine.models.scoring import TASK_METRICS
from recommender.service.settings import ServiceSettings
from recommender.views.html.rendering import stylesheet

_SEARCH_SECONDS = 10


def render_page(settings: ServiceSettings) -> str:
    return render_template(
        "page.html",
        stylesheet=stylesheet(),
        models=MODELS.values(),
        metrics=[
            (each.__name__, metric_name(each.__name__), task)
            for task, metrics in TASK_METRICS.items()
            for each in metrics
        ],
        seconds=min(_SEARCH_SECONDS, settings.max_search_seconds),
        max_seconds=settings.max_search_seconds,
        max_upload=settings.max_upload,
        needs_token=settings.token is not None,
    )


def content_policy() -> str:
    """If a column's name ever did become markup, the browser would still run and fetch nothing for it."""
    digest = base64.b64encode(hashlib.sha256(stylesheet().encode()).digest()).decode()
    return (
        f"default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{digest}'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
