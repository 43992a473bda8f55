"""The page: a form around the report's own templates and style."""

import base64
import hashlib

from flask import render_template

from ipt_engine.messages.gains import metric_name
from ipt_engine.models.catalogue import MODELS
from ipt_engine.models.row_metrics import TASK_METRICS
from ipt_engine.tables import Kind
from recommender.service.controls import LABELS, USES, VALUES
from recommender.service.settings import ServiceSettings
from recommender.views.html.rendering import stylesheet

_SEARCH_SECONDS = 10


def render_page(settings: ServiceSettings) -> str:
    models = [{"name": each.name, "title": each.title, "task": each.task} for each in MODELS.values()]
    metrics = [
        {"name": each.__name__, "title": metric_name(each.__name__), "task": task}
        for task, of_task in TASK_METRICS.items()
        for each in of_task
    ]
    return render_template(
        "page.html",
        stylesheet=stylesheet(),
        settings=settings,
        labels=LABELS,
        values=VALUES,
        uses=USES,
        kinds=[kind for kind in Kind if kind.usable],
        seconds=min(_SEARCH_SECONDS, settings.max_search_seconds),
        for_script={
            "needsToken": settings.token is not None,
            "maxUpload": settings.max_upload,
            "catalogue": {"model": models, "scoring": metrics},
        },
    )


def content_policy() -> str:
    """If a column's name ever did become markup, the browser would still run and fetch nothing for it."""
    digest = base64.b64encode(hashlib.sha256(stylesheet().encode()).digest()).decode()
    return (
        f"default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{digest}'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
