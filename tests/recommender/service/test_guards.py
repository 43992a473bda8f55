"""Access, and the limits on size and time."""

import gzip
import http.client
import json
import os
import select
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from functools import partial

import psutil
import pytest
from flask import Flask, request

from ipt_engine.messages.errors import InputError
from recommender.service.access import check_access
from recommender.service.fields import MAX_JSON_BYTES
from recommender.service.problems import Refusal
from recommender.service.service import running
from recommender.service.settings import ServiceSettings
from recommender.service.workers import MOST_WAITING, RequestPool
from tests.recommender.service.serving import CSV, PATIENCE, ROOT, TOKEN, detail
from tests.recommender.views.samples import wide


def test_only_loopback_is_listened_on(server):
    listening = [each.laddr.ip for each in server.process.net_connections() if each.status == "LISTEN"]
    assert listening == ["127.0.0.1"]


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]", 200), ("site.test", 403), ("localhost.site.test", 403), ("[", 400)],
)
def test_the_host_is_checked(server, host, status):
    assert server.get("/v1/methods", headers={"Host": host}).status_code == status


def test_the_origin_is_checked(server):
    assert server.upload(headers={"Origin": server.url}).status_code == 200
    for origin in ("http://site.test", "null", "http://127.0.0.1:1"):
        assert "other sites" in detail(server.upload(headers={"Origin": origin}), 403)


def test_a_named_proxy_is_let_in(strict):
    for headers in ({"Host": "proxy.test"}, {"Origin": "https://proxy.test"}):
        assert strict.get("/v1/methods", headers=headers).status_code == 200


@pytest.mark.parametrize("given", [None, "Bearer", "Bearer wröng", f"Basic {TOKEN}"])
def test_the_token_guards_all_but_the_page_and_health(strict, given):
    headers = {"Authorization": given}
    detail(reply := strict.upload(headers=headers), 401)
    assert reply.headers["WWW-Authenticate"] == "Bearer"
    detail(strict.get(f"/v1/searches/{'0' * 32}/report", headers=headers), 401)
    for path in ("/", "/static/page.js", "/healthz", "/openapi.json"):
        assert strict.get(path, headers=headers).status_code == 200
    assert TOKEN not in strict.log + strict.get("/").text


@pytest.mark.parametrize(
    "given", [{"host": "0.0.0.0"}, {"host": ""}, {"allowed_hosts": ("proxy.test",)}, {"token": "short"}]
)
def test_being_reachable_needs_a_real_token(given):
    with pytest.raises(InputError, match="token"):
        ServiceSettings(**given)


def test_off_loopback_the_token_admits_any_host_name():
    settings = ServiceSettings(host="0.0.0.0", token=TOKEN)
    with Flask(__name__).test_request_context(
        headers={"Host": "lab.test", "Authorization": f"Bearer {TOKEN}"}
    ):
        check_access(request, settings)
    with (
        Flask(__name__).test_request_context(headers={"Host": "lab.test"}),
        pytest.raises(Refusal, match="token"),
    ):
        check_access(request, settings)


def test_a_folder_serves_one_service_and_a_database_must_exist(server, tmp_path):
    with pytest.raises(InputError, match="Another service"), running(ServiceSettings(state=server.state)):
        pass
    with (
        pytest.raises(InputError, match="no meta-database"),
        running(ServiceSettings(state=tmp_path, db=tmp_path / "no")),
    ):
        pass


def test_a_port_in_use_is_explained(server):
    command = [sys.executable, "-m", "recommender", "serve", "--port", str(server.port)]
    ended = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=PATIENCE)
    assert (ended.returncode, ended.stderr.count("\n")) == (2, 1)
    assert f"Cannot listen on 127.0.0.1 port {server.port}" in ended.stderr


def begin_upload(server, length, more=""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=PATIENCE)
    head = f"POST /v1/suggestions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n{more}\r\n"
    connection.sendall(head.encode())
    return connection


def refusal(connection):
    with closing(http.client.HTTPResponse(connection)) as reply:
        reply.begin()
        assert reply.getheader("Content-Type") == "application/problem+json"
        return json.load(reply)["status"]


@pytest.mark.parametrize("more", ["", "Expect: 100-continue\r\n"])
def test_an_oversized_upload_is_refused_before_it_is_sent(strict, more):
    with begin_upload(strict, 10**10, more) as connection:
        assert refusal(connection) == 413


def test_a_client_that_sends_all_of_an_oversized_upload_still_reads_why(strict):
    with begin_upload(strict, 20_000_000) as connection:
        connection.sendall(bytes(20_000_000))
        assert refusal(connection) == 413
    chunks = iter([CSV] * 30)
    assert "200,000 bytes" in detail(strict.request("POST", "/v1/suggestions", data=chunks), 413)


def test_stalled_and_trickling_uploads_are_refused_and_hold_nobody_up(strict):
    with ExitStack() as connections:
        # More than the server has threads.
        stalled = [connections.enter_context(begin_upload(strict, 100_000)) for _ in range(80)]
        assert strict.upload().status_code == 200
        trickling = connections.enter_context(begin_upload(strict, 100_000))
        while not select.select([trickling], [], [], 0.1)[0]:
            trickling.sendall(b"x")
        assert {refusal(each) for each in (*stalled, trickling)} == {408}


def test_a_highly_compressed_upload_is_refused(strict):
    assert strict.upload(gzip.compress(CSV)).json()["rows"] == 400
    packed = gzip.compress(b"a,b\n" + b"1,2\n" * 10_000_000)
    assert "1,000,000 bytes once unpacked" in detail(strict.upload(packed), 413)


def test_a_large_table_must_come_as_a_file(server):
    reply = server.request("POST", "/v1/suggestions", json={"rows": [["x" * MAX_JSON_BYTES]]})
    assert "as a file" in detail(reply, 413)


def test_too_many_columns_are_refused(strict):
    assert "50 columns" in detail(strict.upload(wide(50).to_csv(index=False)), 413)


def test_the_pool_outlives_slow_crashing_and_faulty_tasks(caplog):
    def status_of(task):
        with pytest.raises(Refusal) as refused:
            pool.run(task)
        return refused.value.status

    with closing(RequestPool(1, PATIENCE, os.getpid)) as pool:
        first = pool.run(os.getpid)
        assert status_of(partial(int, "a private cell")) == 500
        assert "ValueError" in caplog.text
        assert "private" not in caplog.text
        assert status_of(partial(os._exit, 1)) == 503
        second = pool.run(os.getpid)
        pool.timeout = 0.05
        assert status_of(partial(time.sleep, PATIENCE)) == 413
        pool.timeout = PATIENCE
        assert len({first, second, pool.run(os.getpid)}) == 3
        assert not psutil.pid_exists(second)

        with ExitStack() as places:
            for _ in range(1 + MOST_WAITING):
                places.enter_context(pool.place())
            with pytest.raises(Refusal, match="Too many"), pool.place():
                pass
    assert status_of(os.getpid) == 503
