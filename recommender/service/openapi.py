"""The OpenAPI description, made from the same types that check requests and shape replies."""

from typing import Any

from pydantic import TypeAdapter

from metadb.store.contents import Summary
from recommender.service.answers import ColumnsReply
from recommender.service.fields import JSON_FORMS, QuestionFields, TableFields
from recommender.service.jobs import Download
from recommender.service.problems import MEDIA_TYPE, Problem
from recommender.service.replies import Health, SearchReply, SuggestionsReply
from recommender.service.settings import ServiceSettings
from recommender.views.document_types import MethodsDocument, ProfileDocument

Node = dict[str, Any]

DOWNLOADS: dict[Download, tuple[str, str]] = {
    "sequence": ("sequence.json", "application/json"),
    "script": ("preprocess.py", "text/x-python"),
    "report": ("report.html", "text/html"),
}
_SHAPES = (
    *JSON_FORMS,
    *JSON_FORMS.values(),
    *(
        ColumnsReply,
        Health,
        MethodsDocument,
        Problem,
        ProfileDocument,
        SearchReply,
        SuggestionsReply,
        Summary,
    ),
)
_PROBLEMS = {
    400: "The request is malformed.",
    401: "The token is missing or wrong.",
    403: "The Host or the Origin is not allowed.",
    404: "There is no such search, or it has expired.",
    408: "The upload took too long.",
    409: "The search has no result.",
    413: "The upload or its table is too large.",
    415: "The body is neither a multipart form nor JSON.",
    422: "A field or the table cannot be used.",
    429: "The queue is full.",
    503: "The worker died.",
}
_OF_UPLOADS = (408, 413, 415, 422, 429, 503)
_TEXT = {"schema": {"type": "string"}}
_EXAMPLE_ROWS = [{"age": 20 + 3 * row, "plan": "ab"[row % 2], "left": int(row % 5 > 2)} for row in range(12)]


def describe(settings: ServiceSettings) -> Node:
    schemas = TypeAdapter.json_schemas(
        [(shape, "validation", TypeAdapter(shape)) for shape in _SHAPES],
        ref_template="#/components/schemas/{model}",
    )[1]["$defs"]
    for shape in (QuestionFields, JSON_FORMS[QuestionFields]):
        schemas[shape.__name__]["properties"]["search_seconds"]["maximum"] = settings.max_search_seconds
    for form in JSON_FORMS:
        schemas[form.__name__]["properties"]["file"] = {"type": "string", "format": "binary"}
        schemas[form.__name__]["required"] = ["file"]
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "ipt-recommender",
            "version": "1",
            "description": "Says how to preprocess each column of a table for a model, and why.",
        },
        "paths": _paths(),
        "security": [{"token": []}] if settings.token else [],
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _paths() -> Node:
    suggest = _operation(
        "suggest",
        "Suggest sequences, and perhaps start a search. With `Accept: text/html` the reply is the report.",
        {**_json(SuggestionsReply), "text/html": _TEXT},
        *_OF_UPLOADS,
        requestBody=_body(QuestionFields),
    )
    suggest["responses"]["200"] |= {
        "headers": {"Location": {"description": "The search, if one was started.", **_TEXT}},
        "links": {
            name: {"operationId": name, "parameters": {"id": "$response.body#/search/id"}}
            for name in ("search", "cancel")
        },
    }
    profile = _operation(
        "profile",
        "How a table is read, with its findings and meta-features. It accepts any target.",
        _json(ProfileDocument),
        *_OF_UPLOADS,
        requestBody=_body(TableFields),
    )
    columns = _operation(
        "columns",
        "A table's columns and their kinds. It accepts any target.",
        _json(ColumnsReply),
        *_OF_UPLOADS,
        requestBody=_body(TableFields),
    )
    of_search = {
        "": {
            "get": _operation("search", "A search's status, progress and result.", _json(SearchReply), 404),
            "delete": _operation(
                "cancel", "Stop a search and keep its best so far.", _json(SearchReply), 404
            ),
        },
        "/progress": {
            "get": _operation("progress", "The progress, drawn for the page.", {"text/html": _TEXT}, 404)
        },
    }
    for what, (name, media_type) in DOWNLOADS.items():
        content = {"schema": {"type": "object"}} if what == "sequence" else _TEXT
        of_search[f"/{what}"] = {
            "get": _operation(what, f"The result as {name}.", {media_type: content}, 404, 409)
        }
    id = {
        "name": "id",
        "in": "path",
        "required": True,
        "schema": {"type": "string", "pattern": "^[0-9a-f]{32}$"},
    }
    anything = {"application/json": {"schema": {"type": "object"}}}
    return {
        "/v1/suggestions": {"post": suggest},
        "/v1/profiles": {"post": profile},
        "/v1/columns": {"post": columns},
        **{f"/v1/searches/{{id}}{end}": {"parameters": [id], **verbs} for end, verbs in of_search.items()},
        "/v1/methods": {"get": _operation("methods", "The methods and models.", _json(MethodsDocument))},
        "/v1/metadb": {"get": _operation("metadb", "What the loaded meta-database holds.", _json(Summary))},
        "/healthz": {"get": _operation("health", "Whether the service is up.", _json(Health), security=[])},
        "/openapi.json": {"get": _operation("description", "This description.", anything, security=[])},
        "/": {"get": _operation("page", "The page.", {"text/html": _TEXT}, security=[])},
    }


def _operation(name: str, summary: str, content: Node, *problems: int, **more: Any) -> Node:
    responses: Node = {"200": {"description": "The answer.", "content": content}}
    for status in sorted({400, 401, 403, *problems}):
        responses[str(status)] = {"description": _PROBLEMS[status], "content": {MEDIA_TYPE: _schema(Problem)}}
        if status in (429, 503):
            wait = {"description": "Seconds.", "required": True, "schema": {"type": "integer", "minimum": 1}}
            responses[str(status)]["headers"] = {"Retry-After": wait}
    return {"operationId": name, "summary": summary, "responses": responses, **more}


def _body(form: type[TableFields]) -> Node:
    rows = {**_schema(JSON_FORMS[form]), "example": {"rows": _EXAMPLE_ROWS, "target": "left"}}
    return {"required": True, "content": {"multipart/form-data": _schema(form), "application/json": rows}}


def _json(shape: type) -> Node:
    return {"application/json": _schema(shape)}


def _schema(shape: type) -> Node:
    return {"schema": {"$ref": f"#/components/schemas/{shape.__name__}"}}
