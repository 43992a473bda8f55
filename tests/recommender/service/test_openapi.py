"""The service against its own description."""

import re
from types import SimpleNamespace

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings

from recommender.service.app import create_app
from recommender.service.openapi import describe
from recommender.service.settings import ServiceSettings
from tests.recommender.service.serving import PATIENCE, SHORT

OPERATIONS = [
    (path, method.upper())
    for path, item in describe(ServiceSettings())["paths"].items()
    for method in item
    if method != "parameters"
]


@pytest.fixture(scope="module")
def schema(strict):
    return schemathesis.openapi.from_dict(strict.get("/openapi.json").json())


def test_the_description_is_valid_and_names_every_route(schema):
    schema.validate()
    routes = {
        (re.sub("<(.+)>", r"{\1}", rule.rule), method)
        for rule in create_app(SimpleNamespace(settings=ServiceSettings(), jobs=None)).url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.endpoint != "static"
    }
    assert routes == set(OPERATIONS)


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
@pytest.mark.parametrize(
    ("path", "method"), [each for each in OPERATIONS if each[1] == "POST" or "{" in each[0]]
)
def test_generated_requests_get_described_replies(strict, schema, path, method, mode):
    @given(schema[path][method].as_strategy(generation_mode=mode))
    @settings(
        max_examples=25 if method == "POST" else 4,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    def check(case):
        # No schema can say which bytes are a table, so a request that fits it may still be refused.
        excluded = [schemathesis.checks.positive_data_acceptance]
        reply = case.call_and_validate(
            base_url=strict.url, headers=strict.headers, excluded_checks=excluded, timeout=PATIENCE
        )
        if started := reply.headers.get("location"):
            strict.request("DELETE", started[0])

    check()


def test_real_answers_are_as_described(strict, schema):
    """Generated requests seldom hold a table and never guess an id."""
    started = strict.upload(**SHORT)
    url = started.json()["search"]["url"]
    replies = [
        ("/v1/suggestions", "POST", started),
        ("/v1/searches/{id}", "GET", strict.get(url)),
        ("/v1/profiles", "POST", strict.upload(path="/v1/profiles")),
        ("/v1/columns", "POST", strict.upload(path="/v1/columns")),
    ]
    assert strict.ended(url)["status"] == "done"
    for path, method in OPERATIONS:
        if method != "POST":
            replies.append((path, method, strict.request(method, path.format(id=url[-32:]))))
    for path, method, reply in replies:
        assert reply.status_code == 200
        schema[path][method].validate_response(reply)
        media_types = schema.raw_schema["paths"][path][method.lower()]["responses"]["200"]["content"]
        assert reply.headers["Content-Type"].partition(";")[0] in media_types
