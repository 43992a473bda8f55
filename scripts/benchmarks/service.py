"""Load a fresh `ipt serve` on loopback with uploads of 1,000 rows and 20 features.

The clients share the machine with the service. Memory is the resident size of all the service's processes.
"""

import http.client
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import make_classification
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

ROOT = Path(__file__).parents[2]
TABLES = 20
MEMORY_READINGS = 5

Form = tuple[str, bytes]


def form(seed: int, **fields: object) -> Form:
    X, y = make_classification(1000, 20, n_informative=8, random_state=seed)
    content = io.BytesIO(pd.DataFrame(X.round(4)).add_prefix("x").assign(y=y).to_csv(index=False).encode())
    return encode_multipart({"file": FileStorage(content, "table.csv"), "target": "y", **fields})


@contextmanager
def service() -> Iterator[tuple[psutil.Process, int]]:
    with tempfile.TemporaryDirectory() as state:
        command = [sys.executable, "-m", "recommender", "serve", "--port", "0", "--state", state]
        environment = {**os.environ, "IPT_TOKEN": ""}
        with subprocess.Popen(
            command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as process:
            try:
                if not (announced := process.stdout.readline()):
                    raise SystemExit("The service did not start. Run `ipt serve` to see why.")
                yield psutil.Process(process.pid), urlsplit(announced.split()[-1]).port
            finally:
                process.terminate()


def send(port: int, method: str, path: str, upload: Form | None = None) -> tuple[int, bytes]:
    headers = {"Content-Type": f"multipart/form-data; boundary={upload[0]}"} if upload else {}
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, upload and upload[1], headers)
        reply = connection.getresponse()
        return reply.status, reply.read()


def load(port: int, forms: list[Form], requests: int, clients: int) -> tuple[list[float], float]:
    """Each reply's milliseconds, NaN for an error, and the seconds that all took."""

    def timed(number: int) -> float:
        started = time.perf_counter()
        try:
            status = send(port, "POST", "/v1/suggestions", forms[number % len(forms)])[0]
        except OSError, http.client.HTTPException:
            return np.nan
        return 1000 * (time.perf_counter() - started) if status == 200 else np.nan

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as threads:
        return list(threads.map(timed, range(requests))), time.perf_counter() - started


def print_row(what: str, clients: int, times: list[float], seconds: float) -> None:
    median, high = np.nanpercentile(times, [50, 95])
    print(
        f"| {what} | {clients} | {len(times):,} | {np.isnan(times).sum()} | {median:.0f} | {high:.0f} "
        f"| {len(times) / seconds:.1f} |",
        flush=True,
    )


def megabytes(process: psutil.Process) -> float:
    return sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 1e6


def main(requests: int = 500, clients: int = 16) -> None:
    forms, few = [form(seed) for seed in range(TABLES)], max(requests // 25, 10)
    print("| load | clients | requests | errors | median, ms | 95th percentile, ms | per second |")
    print("| --- " * 7 + "|")
    with service() as (process, port):
        print_row("idle", 1, *load(port, forms, few, 1))

        search = json.loads(send(port, "POST", "/v1/suggestions", form(0, search_seconds=600))[1])["search"][
            "url"
        ]
        deadline = time.monotonic() + 60
        while not json.loads(send(port, "GET", search)[1])["trace"] and time.monotonic() < deadline:
            time.sleep(0.1)
        for count in (1, 2):
            print_row("while a search runs", count, *load(port, forms, few, count))
        if json.loads(send(port, "DELETE", search)[1])["status"] != "cancelled":
            raise SystemExit("The search ended early, so those rows do not count.")

        times, seconds, memory = [], 0.0, []
        for _ in range(MEMORY_READINGS):
            part, taken = load(port, forms, max(requests // MEMORY_READINGS, 1), clients)
            times, seconds = times + part, seconds + taken
            memory.append((len(times), megabytes(process)))
        print_row("saturated", clients, times, seconds)
    print("\n| after requests | memory, MB |\n| --- | --- |")
    for count, size in memory:
        print(f"| {count:,} | {size:.0f} |")
