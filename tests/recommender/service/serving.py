"""A real `ipt serve` on a free loopback port, and a client for it."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import requests

from tests.recommender.views.samples import customers

ROOT = Path(__file__).parents[3]
TOKEN = "a-token-for-tests"
CSV = customers().to_csv(index=False).encode()
# Only a failing test waits this long.
PATIENCE = 180
# Without a count of candidates, a search ends early once it has stopped gaining.
ENDLESS = 10**9
# A search that ends by its count of candidates, however slow the machine, and one that outlasts any test.
SHORT = {"search_seconds": 600, "search_evaluations": 6}
LONG = {"search_seconds": 600, "search_evaluations": ENDLESS}


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
    return value


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def detail(reply, status):
    """The words of a problem, once its form is checked."""
    assert (reply.status_code, reply.headers["Content-Type"]) == (status, "application/problem+json")
    problem = reply.json()
    assert problem.keys() == {"type", "title", "status", "detail"}
    assert problem["status"] == status
    assert "\n" not in problem["detail"]
    return problem["detail"]


class Server:
    def __init__(self, folder, *options, token=None):
        self.state, self._log = folder / "state", folder / "log"
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        command = [sys.executable, "-m", "recommender", "serve", "--port", 0, "--state", self.state, *options]
        with self._log.open("w") as log:
            self.process = psutil.Popen(
                list(map(str, command)),
                cwd=ROOT,
                env={**os.environ, "IPT_TOKEN": token or ""},
                stdout=log,
                stderr=subprocess.STDOUT,
            )

    @property
    def log(self):
        return self._log.read_text()

    def wait_until_serving(self):
        eventually(lambda: "Serving on" in self.log or self.process.poll() is not None)
        found = re.search(r"Serving on (http://127\.0\.0\.1:(\d+))", self.log)
        assert found, self.log
        self.url, self.port = found[1], int(found[2])

    def request(self, method, path, headers=None, **options):
        with requests.Session() as session:
            session.trust_env = False
            headers = {**self.headers, **(headers or {})}
            return session.request(method, self.url + path, headers=headers, timeout=PATIENCE, **options)

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def upload(self, content=CSV, name="table.csv", path="/v1/suggestions", headers=None, **fields):
        return self.request("POST", path, headers, files={"file": (name, content)}, data=fields)

    def search(self, budget, content=CSV, **fields):
        reply = self.upload(content, **budget, **fields)
        assert reply.status_code == 200, reply.text
        return reply.json()["search"]["url"]

    def ended(self, url):
        return eventually(
            lambda: (job := self.get(url).json())["status"] not in ("queued", "running") and job
        )

    def measuring(self, url):
        return eventually(lambda: (job := self.get(url).json())["trace"] and job)

    def worker_of(self, url):
        return psutil.Process(int(re.search(rf"search started id={url[-32:][:6]} pid=(\d+)", self.log)[1]))

    @property
    def uploads(self):
        return [path.name for path in (self.state / "uploads").iterdir()]


@contextmanager
def serving(folder, *options, token=None):
    """Every server must also stop cleanly, and take its processes with it."""
    server = Server(folder, *options, token=token)
    try:
        server.wait_until_serving()
        yield server
        if server.process.poll() is None:
            family = server.process.children(recursive=True)
            server.process.terminate()
            assert server.process.wait(PATIENCE) == 0
            eventually(lambda: not any(map(alive, family)))
    finally:
        if server.process.poll() is None:
            server.process.kill()
            server.process.wait()
