"""Today's service, started on the state that version 0.1.0 left, and asked as that version's manual says."""

import hashlib
import json
import runpy
import shutil

import pytest
from pydantic import TypeAdapter

from recommender import Sequence
from recommender.service.replies import SearchReply
from tests.promises.release import MANUAL, STORED, unpacked
from tests.recommender.manual import beside_the_examples, blocks, curl
from tests.recommender.service.serving import serving

THEN = json.loads((STORED / "jobs.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    shutil.copytree(STORED / "state" / "uploads", folder / "state" / "uploads")
    (folder / "state" / "jobs.sqlite").write_bytes(unpacked("state/jobs.sqlite"))
    with serving(folder, "--workers", 1) as server:
        yield server


def within(now, then):
    """`now` without the fields that were added since `then`."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: within(value, then[key]) for key, value in now.items() if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(within, now, then, strict=True))
    return now


@pytest.mark.parametrize("status", ["done", "cancelled"])
def test_an_ended_search_has_the_same_result_and_downloads(server, status):
    url, then = THEN[status]["url"], THEN[status]["reply"]
    assert within(server.get(url).json(), then) == then
    assert TypeAdapter(SearchReply).validate_python(server.get(url).json())["status"] == status
    for name, digest in THEN[status]["sha256"].items():
        assert hashlib.sha256(server.get(f"{url}/{name}").content).hexdigest() == digest, name
    fragment = server.get(f"{url}/progress")
    assert (fragment.status_code, fragment.headers["Content-Type"].split(";")[0]) == (200, "text/html")


def test_the_queued_search_runs_as_it_was_asked(server, tmp_path):
    url = THEN["queued"]["url"]
    job = server.ended(url)
    assert (job["status"], job["scoring"]) == ("done", "balanced_accuracy"), job["error"]
    file = server.get(f"{url}/sequence")
    assert (file.json()["model"], file.json()["options"]["readable"]) == ("knn", False)
    (tmp_path / "sequence.json").write_bytes(file.content)
    assert list(Sequence.load(tmp_path / "sequence.json").schema.kinds) == ["amount", "level", "colour"]


def test_the_manuals_requests(server, tmp_path):
    [(_, code)] = blocks(MANUAL / "docs" / "http.md", "sh")
    start, poll, download = code.splitlines()
    with beside_the_examples(MANUAL, tmp_path):
        # The count of candidates spares the suite the ten seconds.
        search = json.loads(curl(f"{start} -F search_evaluations=3", server))["search"]
        server.ended(search["url"])
        job = json.loads(curl(poll.replace("ID", search["id"], 1), server))
        assert (job["status"], job["result"]["score"] > 0.9) == ("done", True)
        curl(download.replace("ID", search["id"], 1), server)
        script = runpy.run_path("preprocess.py")
        X, y = script["read"]("examples/wine.csv")
    assert script["build_pipeline"]().fit(X, y).score(X, y) > 0.95


def test_the_other_endpoints(server):
    for path in ("/healthz", "/openapi.json", "/", "/v1/metadb"):
        assert server.get(path).status_code == 200, path
    assert {"logistic", "knn", "boosting"} <= set(server.get("/v1/methods").json()["models"])
    rows = [[age, "yes" if age > 50 else "no"] for age in range(20, 80) for _ in range(2)]
    records = [{"age": age, "left": left} for age, left in rows]
    for table in ({"rows": records}, {"columns": ["age", "left"], "rows": rows}):
        reply = server.request("POST", "/v1/suggestions", json={"target": "left", **table})
        assert reply.json()["suggestions"][0]["rank"] == 1
    assert "colour" in server.upload((STORED / "train.csv").read_bytes(), path="/v1/profiles").text
