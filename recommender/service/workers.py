"""The service's worker processes, and the refusal that a client gets for each way in which one fails."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from ipt_engine.processes.pool import Pool, PoolClosed
from ipt_engine.processes.worker import Worker, WorkerDied
from recommender.service.problems import FAULT, Refusal, without_values

log = logging.getLogger(__name__)

# Requests that may wait for a worker. Each holds one of the server's threads.
MOST_WAITING = 48
_PRELOADED = ["recommender.service.answers", "recommender.service.search_job", "ipt_engine.search.run"]


class _Fault(Exception):
    """A worker's traceback, for the log."""


def start_worker(prepare: Callable[[], object] = os.getpid) -> Worker:
    # Forking a process that has threads is unsafe. A fork server has none, and imports everything once.
    method = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "loky"
    multiprocessing.set_forkserver_preload(_PRELOADED)
    # Not a daemon, because a search starts a process of its own.
    return Worker(method, partial(_set_up, prepare), daemon=False)


def answer_of(worker: Worker, timeout: float | None = None) -> Any:
    try:
        return worker.receive(timeout)
    except TimeoutError:
        detail = f"The table takes more than the {timeout:g} seconds allowed. Send fewer rows."
        raise Refusal(413, detail) from None
    except WorkerDied:
        log.error("worker died pid=%d", worker.pid)
        raise Refusal(503, "The worker process died, perhaps for lack of memory.", 1) from None
    except _Fault as fault:
        log.error("fault in worker pid=%d: %s", worker.pid, fault)
        raise Refusal(500, FAULT) from None


class RequestPool(Pool):
    """Gives each request one of `size` workers, and limits how many may wait and for how long."""

    def __init__(self, size: int, timeout: float, prepare: Callable[[], None]) -> None:
        def start() -> Worker:
            worker = start_worker(prepare)
            log.info("worker started pid=%d", worker.pid)
            return worker

        super().__init__(start, size)
        self.timeout = timeout
        self._places = threading.BoundedSemaphore(size + MOST_WAITING)
        self._free = threading.BoundedSemaphore(size)

    def wait_until_ready(self) -> None:
        for worker in self.idle:
            worker.call(os.getpid)

    @contextmanager
    def place(self) -> Iterator[None]:
        """Taken before a request's body is loaded, so that a flood is refused cheaply."""
        if not self._places.acquire(blocking=False):
            raise Refusal(429, "Too many requests are waiting. Try again in a moment.", 1)
        try:
            yield
        finally:
            self._places.release()

    def run[Answer](self, task: Callable[[], Answer]) -> Answer:
        if not self._free.acquire(timeout=self.timeout):
            raise Refusal(429, "Every worker is busy with a large table. Try again later.", 10)
        try:
            with self.lend() as worker:
                worker.send(task)
                answer: Answer = answer_of(worker, self.timeout)
                return answer
        except PoolClosed:
            raise Refusal(503, "The service is stopping.", 10) from None
        finally:
            self._free.release()


def _set_up(prepare: Callable[[], object]) -> Callable[[Any], Any]:
    # What fails here fails again in a request, where it is reported.
    with suppress(Exception):
        prepare()
    return _attempt


def _attempt(task: Callable[[], Any]) -> Any:
    try:
        return task()
    except Refusal:
        raise
    except MemoryError:
        raise Refusal(413, "The table does not fit in the service's memory. Send fewer rows.") from None
    except Exception as error:
        raise _Fault(without_values(error)) from None
