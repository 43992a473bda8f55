"""Worker processes. A thread cannot be stopped in the middle of a huge table; a process can."""

import logging
import multiprocessing
import os
import queue
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from ipt_engine.messages.errors import InputError
from ipt_engine.messages.options import worded
from recommender.service.fields import as_field
from recommender.service.problems import FAULT, Refusal, without_values

log = logging.getLogger(__name__)

# Requests that may wait for a worker. Each holds one of the server's threads.
MOST_WAITING = 48
_PRELOADED = ["recommender.service.answers", "recommender.service.search_job", "ipt_engine.search.run"]


@cache
def _context() -> Any:
    """Forking a process that has threads is unsafe. A fork server has none, and imports everything once."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    return context


class Worker:
    """A process that runs one task at a time, and dies with the service."""

    def __init__(self, prepare: Callable[[], None] | None = None) -> None:
        self._connection, theirs = _context().Pipe()
        # Not a daemon, because a search starts a process of its own.
        self._process = _context().Process(target=_serve, args=(theirs, prepare), daemon=False)
        self._process.start()
        theirs.close()
        self.pid: int = self._process.pid

    def send(self, task: Callable[[], Any]) -> None:
        # A dead worker shows when receiving.
        with suppress(OSError):
            self._connection.send(task)

    def wait(self, seconds: float) -> bool:
        """Whether it has answered or died."""
        try:
            return bool(self._connection.poll(seconds))
        except OSError:
            return True

    def receive(self) -> Any:
        try:
            outcome, value = self._connection.recv()
        except (EOFError, OSError):
            log.error("worker died pid=%d", self.pid)
            raise Refusal(503, "The worker process died, perhaps for lack of memory.", 1) from None
        if outcome == "fault":
            log.error("fault in worker pid=%d: %s", self.pid, value)
            raise Refusal(500, FAULT)
        if outcome == "refusal":
            raise value
        return value

    def kill(self) -> None:
        self._process.kill()
        self._process.join()


class Pool:
    """Lends each request a free worker, and replaces the workers that die or take too long."""

    def __init__(self, size: int, timeout: float, prepare: Callable[[], None]) -> None:
        self.timeout, self._prepare = timeout, prepare
        self._places = threading.BoundedSemaphore(size + MOST_WAITING)
        self._all: set[Worker] = set()
        self._changing, self._closed = threading.Lock(), False
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        for _ in range(size):
            self._idle.put(self._start())

    def wait_until_ready(self) -> None:
        for worker in self._all:
            worker.send(os.getpid)
            worker.receive()

    @contextmanager
    def place(self) -> Iterator[None]:
        """Taken before a request's body is loaded, so that a flood is refused cheaply."""
        if not self._places.acquire(blocking=False):
            raise Refusal(429, "Too many requests are waiting. Try again in a moment.", 1)
        try:
            yield
        finally:
            self._places.release()

    def run(self, task: Callable[[], str]) -> str:
        try:
            worker = self._idle.get(timeout=self.timeout)
        except queue.Empty:
            raise Refusal(429, "Every worker is busy with a large table. Try again later.", 10) from None
        try:
            # An idle worker says nothing, so this one was killed while it waited.
            if worker.wait(0):
                worker = self._replace(worker)
            worker.send(task)
            if not worker.wait(self.timeout):
                worker = self._replace(worker)
                raise Refusal(
                    413, f"The table takes more than the {self.timeout:g} seconds allowed. Send fewer rows."
                )
            answer: str = worker.receive()
            return answer
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        with self._changing:
            self._closed = True
            for worker in self._all:
                worker.kill()

    def _start(self) -> Worker:
        with self._changing:
            # A request that was still waiting would start a worker that nobody ends.
            if self._closed:
                raise Refusal(503, "The service is stopping.", 10)
            self._all.add(worker := Worker(self._prepare))
        log.info("worker started pid=%d", worker.pid)
        return worker

    def _replace(self, worker: Worker) -> Worker:
        worker.kill()
        with self._changing:
            self._all.discard(worker)
        return self._start()


def _serve(connection: Any, prepare: Callable[[], None] | None) -> None:
    # Ctrl-C reaches the whole process group, and the service ends its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Warnings quote cells and column names.
    warnings.simplefilter("ignore")
    threading.Thread(target=_die_with_service, daemon=True).start()
    if prepare:
        _attempt(prepare)
    with suppress(EOFError, OSError):
        while True:
            connection.send(_attempt(connection.recv()))


def _attempt(task: Callable[[], Any]) -> tuple[str, Any]:
    try:
        return "answer", task()
    except Refusal as refusal:
        return "refusal", refusal
    except InputError as error:
        return "refusal", Refusal(422, worded(error, as_field))
    except MemoryError:
        return "refusal", Refusal(413, "The table does not fit in the service's memory. Send fewer rows.")
    except Exception as error:
        return "fault", without_values(error)


def _die_with_service() -> None:
    if service := multiprocessing.parent_process():
        service.join()
        os._exit(1)
