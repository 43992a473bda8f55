"""The endpoints. `openapi` describes them."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial

from flask import Flask, Response, request

from metadb.store import SHIPPED, summary
from recommender.service import answers
from recommender.service.fields import QuestionFields, TableFields, read_request
from recommender.service.jobs import Download, Job
from recommender.service.openapi import DOWNLOADS, describe
from recommender.service.page import render_page
from recommender.service.problems import Refusal
from recommender.service.replies import SearchLink, SearchReply
from recommender.service.scheduler import STOP_SECONDS
from recommender.service.service import Service
from recommender.service.settings import ServiceSettings
from recommender.views.documents import methods_document
from recommender.views.html.rendering import render_progress

_JSON, _HTML = "application/json", "text/html"


def add_endpoints(app: Flask, service: Service) -> None:
    settings, jobs = service.settings, service.jobs

    @app.get("/")
    def page() -> str:
        return render_page(settings)

    @app.get("/healthz")
    def health() -> Response:
        return _json({"status": "ok"})

    @app.get("/openapi.json")
    def description() -> Response:
        return _json(describe(settings))

    @app.get("/v1/methods")
    def methods() -> Response:
        return _json(methods_document())

    @app.get("/v1/metadb")
    def metadb() -> Response:
        return _json(asdict(summary(service.database.current() or SHIPPED)))

    @app.post("/v1/profiles")
    def profile() -> Response:
        return _describe_table(service, answers.profile)

    @app.post("/v1/columns")
    def columns() -> Response:
        return _describe_table(service, answers.columns)

    @app.post("/v1/suggestions")
    def suggestions() -> Response:
        with service.pool.place():
            return _suggest(service, answers.Upload(*read_request(request, QuestionFields)))

    @app.get("/v1/searches/<id>")
    def search(id: str) -> Response:
        return _search_reply(jobs.job(id))

    @app.delete("/v1/searches/<id>")
    def cancel(id: str) -> Response:
        jobs.cancel(id)
        # Waiting for it to stop lets the reply carry the best that it found.
        deadline = time.monotonic() + STOP_SECONDS + 1
        while (job := jobs.job(id))["status"] == "running" and time.monotonic() < deadline:
            time.sleep(0.05)
        return _search_reply(job)

    @app.get("/v1/searches/<id>/progress")
    def progress(id: str) -> str:
        job = jobs.job(id)
        trace = [(point["seconds"], point["gain"]) for point in job["trace"]]
        return render_progress(job["progress"], trace, job["seconds"], job["scoring"])

    def download(what: Download, id: str) -> Response:
        # The name is fixed, so nothing from the table reaches a header.
        name, media_type = DOWNLOADS[what]
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(jobs.download(id, what), headers=headers, mimetype=media_type)

    for what in DOWNLOADS:
        app.add_url_rule(f"/v1/searches/<id>/{what}", what, partial(download, what))


def _describe_table(
    service: Service, work: Callable[[answers.Upload[TableFields], ServiceSettings], str]
) -> Response:
    with service.pool.place():
        upload = answers.Upload(*read_request(request, TableFields))
        return Response(service.pool.run(partial(work, upload, service.settings)), mimetype=_JSON)


def _suggest(service: Service, upload: answers.Upload[QuestionFields]) -> Response:
    settings, seconds = service.settings, upload.fields.search_seconds
    room = settings.searches + settings.queue
    if seconds > settings.max_search_seconds:
        raise Refusal(422, f"`search_seconds` may be at most {settings.max_search_seconds:g}.")
    if seconds:
        service.jobs.check_room(room)
    as_html = request.accept_mimetypes.best_match([_JSON, _HTML]) == _HTML
    body, metric = service.pool.run(
        partial(answers.suggestions, upload, settings, service.database.current(), as_html)
    )
    response = Response(body, mimetype=_HTML if as_html else _JSON, headers={"Vary": "Accept"})
    if seconds:
        id = service.jobs.add(upload, metric, room)
        service.scheduler.wake()
        link: SearchLink = {"id": id, "url": _url(id)}
        response.location = link["url"]
        if not as_html:
            response.set_data(json.dumps({**json.loads(body), "search": link}))
    return response


def _search_reply(job: Job) -> Response:
    downloads: dict[str, str] = {what: f"{_url(job['id'])}/{what}" for what in DOWNLOADS if job["result"]}
    reply: SearchReply = {**job, "downloads": downloads}
    return _json(reply)


def _url(id: str) -> str:
    return f"/v1/searches/{id}"


def _json(document: object) -> Response:
    # Flask's own encoder sorts keys, which would reorder a sequence's columns.
    return Response(json.dumps(document), mimetype=_JSON)
