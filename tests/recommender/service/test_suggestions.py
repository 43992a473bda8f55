import io
import json
import re
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import psutil
import pytest

from ipt_engine.question import pose
from ipt_engine.tables import read_table
from metadb.store import SHIPPED, read_learned, summary
from metadb.store.encoding import pack_learned
from recommender.report import render_report
from recommender.service.fields import as_field
from recommender.suggesting import suggest_for
from recommender.views.documents import methods_document, suggestions_document
from tests.recommender.service.serving import CSV, detail, eventually
from tests.recommender.views.samples import customers


def in_the_library(target=None, db=None, readable=True, **question):
    table = read_table(CSV, target, name="table.csv")
    return suggest_for(pose(table, wording=as_field, readable=readable, **question), db)


def test_the_service_answers_as_the_library_does(server):
    reply = server.upload(target="left", model="knn", scoring="roc_auc", readable="false")
    expected = in_the_library("left", model="knn", scoring="roc_auc", readable=False)
    assert reply.json() == suggestions_document(expected.advice)


def test_the_columns_are_those_of_the_profile(server):
    columns, profile = (
        server.upload(path=path, target="income", ignore="noise").json()
        for path in ("/v1/columns", "/v1/profiles")
    )
    assert (columns["target"], columns["task"]) == ("income", "regression")
    for short, whole in zip(columns["columns"], profile["columns"], strict=True):
        assert short.items() <= whole.items()


def test_a_client_that_wants_html_gets_the_report(server):
    reply = server.upload(target="left", headers={"Accept": "text/html"})
    assert reply.headers["Content-Type"] == "text/html; charset=utf-8"
    assert reply.text == render_report(in_the_library("left"))


@pytest.mark.parametrize("orient", ["records", "split"])
def test_json_rows_get_the_same_steps_as_a_file(server, orient):
    table = json.loads(customers().to_json(orient=orient))
    body = {"rows": table} if orient == "records" else {"rows": table["data"], "columns": table["columns"]}
    reply = server.request("POST", "/v1/suggestions", json={**body, "target": "left"}).json()
    from_file = server.upload(target="left").json()
    assert [each["groups"] for each in reply["suggestions"]] == [
        each["groups"] for each in from_file["suggestions"]
    ]


def test_parquet_is_known_by_its_content(server):
    content = io.BytesIO()
    customers().to_parquet(content)
    assert server.upload(content.getvalue(), name="../../table.csv").json()["rows"] == 400


def test_a_target_named_with_a_digit_stays_a_name(server):
    content = customers().iloc[:, ::-1].to_csv(index=False, header=False)
    assert server.upload(content, target="0", header="false").json()["target"] == "0"


def test_reading_options_reach_the_reader(server):
    reply = server.upload(
        path="/v1/profiles", target="income", ignore=["age", "noise"], kind="calls=categorical"
    )
    used = {column["name"]: column["kind"] for column in reply.json()["columns"] if column["used"]}
    assert used == {"calls": "categorical", "plan": "categorical", "left": "boolean"}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"target": "lefts"}, "Closest: 'left'"),
        ({"target": "noise", "model": "logistic"}, "'noise'"),
        ({"content": "a,b\n1,x\n2,x\n3,x\n"}, "class"),
        ({"content": ""}, "empty"),
        ({"content": b"\x80\x04N."}, "it is a pickle"),
        ({"model": "sklearn.svm.SVC"}, "Unknown model"),
        ({"scoring": "acuracy"}, "Closest: 'accuracy'"),
        ({"readable": "perhaps"}, "`readable`"),
        ({"target": ["age", "left"]}, "`target`"),
        ({"db": "other.sqlite"}, "Unknown field 'db'"),
        ({"search_seconds": "nan"}, "`search_seconds`"),
        ({"search_seconds": 601}, "at most 600"),
        ({"reject": "age=spline"}, "Closest: 'splines'"),
        ({"reject": "spline"}, "Closest: 'splines'"),
        ({"separator": "many", "wording": "page"}, "“Separator” takes"),
        ({"kind": "plan=date", "wording": "page"}, "“Kind” under “Columns” cannot"),
    ],
)
def test_bad_input_gets_a_problem_in_words(server, fields, words):
    assert words in detail(server.upload(**fields), 422)


def test_a_path_is_not_a_file(server, tmp_path):
    (tmp_path / "table.csv").write_bytes(CSV)
    reply = server.request("POST", "/v1/suggestions", files={"file": (None, str(tmp_path / "table.csv"))})
    assert "uploaded file" in detail(reply, 422)


@pytest.mark.parametrize(
    ("media_type", "body", "status"),
    [
        ("application/json", "{", 400),
        ("application/json", "[]", 422),
        ("application/json", '{"rows": [1]}', 422),
        ("text/csv", "a,b", 415),
        ("multipart/form-data", "no boundary", 422),
    ],
)
def test_a_malformed_body_gets_a_problem(server, media_type, body, status):
    detail(server.request("POST", "/v1/suggestions", {"Content-Type": media_type}, data=body), status)


def test_unknown_paths_and_methods_get_problems(server):
    detail(server.get("/v2"), 404)
    detail(reply := server.get("/v1/suggestions"), 405)
    assert "POST" in reply.headers["Allow"]


def test_the_catalogue_and_the_database_are_described(server):
    assert server.get("/healthz").json() == {"status": "ok"}
    assert server.get("/v1/methods").json() == methods_document()
    assert server.get("/v1/metadb").json()["runs"] == summary(SHIPPED).runs


def test_the_log_has_timings_and_nothing_from_the_table(server):
    assert "private" in detail(
        server.upload("private_a,private_b\n1,private\n2,private\n", name="private"), 422
    )
    assert re.search(r"POST /v1/suggestions 422 ms=\d+\.\d bytes=\d+", server.log)
    assert "private" not in server.log


def test_a_killed_worker_is_replaced(strict):
    worker = psutil.Process(int(re.findall(r"worker started pid=(\d+)", strict.log)[-1]))
    worker.kill()
    eventually(lambda: not worker.is_running())
    assert strict.upload().json()["rows"] == 400


@pytest.fixture
def rebuilt(tmp_path):
    """The shipped database with its clusters renumbered, as a new build would leave them."""
    path = shutil.copyfile(SHIPPED, tmp_path / "rebuilt.sqlite")
    learned = read_learned(path)
    blobs = pack_learned({**learned, "map/clusters": learned["map/clusters"] + 1})
    with closing(sqlite3.connect(path)) as db, db:
        db.executemany("REPLACE INTO learned VALUES (?, ?)", blobs.items())
        db.execute("UPDATE state SET learned_at = 0")
    return path


def test_a_rebuilt_database_is_picked_up_and_no_request_fails(strict, rebuilt):
    before, done = strict.upload().json(), Event()
    after = suggestions_document(in_the_library(db=rebuilt).advice)
    assert after != before

    def keep_asking():
        answers = [strict.upload().json()]
        while not done.is_set():
            answers.append(strict.upload().json())
        return answers

    with ThreadPoolExecutor() as threads:
        asking = threads.submit(keep_asking)
        try:
            strict.db.unlink()
            assert strict.upload().json() == before
            strict.db.write_bytes(rebuilt.read_bytes()[:5000])
            assert strict.upload().json() == before
            strict.db.write_bytes(rebuilt.read_bytes())
            eventually(lambda: strict.upload().json() == after)
        finally:
            done.set()
    assert all(answer in (before, after) for answer in asking.result())
    assert strict.get("/v1/metadb").json()["learned_at"] == "1970-01-01T00:00:00+00:00"
