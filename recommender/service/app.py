"""The Flask application: what surrounds every endpoint."""

import json
import logging
import time

from flask import Flask, Response, g, request
from werkzeug.exceptions import HTTPException

from recommender.service.access import check_access
from recommender.service.endpoints import add_endpoints
from recommender.service.page import content_policy
from recommender.service.problems import FAULT, MEDIA_TYPE, Refusal, problem, without_values
from recommender.service.service import Service

log = logging.getLogger(__name__)


def create_app(service: Service) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = service.settings.max_upload
    # A step can be rejected for every column, each in a field of its own.
    app.config["MAX_FORM_PARTS"] += service.settings.max_columns
    app.url_map.merge_slashes = False
    add_endpoints(app, service)
    app.register_error_handler(Exception, _as_problem)
    headers = {
        "Content-Security-Policy": content_policy(),
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "same-origin",
        "Cache-Control": "no-store",
    }

    @app.before_request
    def admit() -> None:
        g.started = time.perf_counter()
        check_access(request, service.settings)

    @app.after_request
    def finish(response: Response) -> Response:
        response.headers.update(headers)
        # The rule and not the path, which holds a search's id or whatever else the client wrote.
        route = f"{request.method} {request.url_rule}" if request.url_rule else "(no route)"
        milliseconds = 1000 * (time.perf_counter() - g.started)
        log.info(
            "%s %d ms=%.1f bytes=%d", route, response.status_code, milliseconds, request.content_length or 0
        )
        return response

    return app


def _as_problem(error: Exception) -> Response:
    headers = {}
    if isinstance(error, Refusal):
        status, detail = error.status, error.detail
        if error.retry_after:
            headers["Retry-After"] = str(error.retry_after)
        if status == 401:
            headers["WWW-Authenticate"] = "Bearer"
    elif isinstance(error, HTTPException):
        status, detail = error.code or 500, error.description or error.name
        headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
    else:
        log.error("fault: %s", without_values(error))
        status, detail = 500, FAULT
    return Response(json.dumps(problem(status, detail)), status, headers, MEDIA_TYPE)
