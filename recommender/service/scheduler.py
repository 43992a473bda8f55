"""Takes searches from the queue, gives each a worker, and sees that each one ends."""

import logging
import math
import threading
import time
from functools import partial

from ipt_engine.processes.worker import Worker
from recommender.service.jobs import Jobs, Status
from recommender.service.problems import FAULT, Refusal, without_values
from recommender.service.search_job import run_job
from recommender.service.served_database import ServedDatabase
from recommender.service.settings import ServiceSettings
from recommender.service.workers import answer_of, start_worker

log = logging.getLogger(__name__)

# A search that is asked to stop has this long to write its result. It needs seconds on 5,000 columns.
STOP_SECONDS = 20
_WATCH_SECONDS = 0.1
_IDLE_SECONDS = 5


class Scheduler:
    def __init__(self, jobs: Jobs, database: ServedDatabase, settings: ServiceSettings) -> None:
        self._jobs, self._database, self._settings = jobs, database, settings
        self._queued = threading.Semaphore(0)
        self._closing = threading.Event()
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(settings.searches)]
        for thread in self._threads:
            thread.start()

    def wake(self) -> None:
        self._queued.release()

    def close(self) -> None:
        """Running searches end with their best so far. Queued ones wait for the next start."""
        self._closing.set()
        self._queued.release(len(self._threads))
        for thread in self._threads:
            thread.join()

    def _work(self) -> None:
        unended = None
        while not self._closing.is_set():
            try:
                # After a fault such as a full disk, this is tried until it can be written.
                if unended:
                    self._jobs.end(unended, "failed", error=FAULT)
                self._jobs.expire()
                unended, seconds = self._jobs.claim() or (None, 0)
                if unended:
                    self._run(unended, seconds)
                    unended = None
                else:
                    self._queued.acquire(timeout=_IDLE_SECONDS)
            except Exception as error:
                log.error("fault in the scheduler: %s", without_values(error))
                self._closing.wait(1)

    def _run(self, id: str, seconds: float) -> None:
        started, worker = time.monotonic(), start_worker()
        # Knowing an id is what allows reading its result, so the log has only the start of it.
        log.info("search started id=%s pid=%d", id[:6], worker.pid)
        status: Status
        files, error = None, None
        try:
            worker.send(partial(run_job, id, self._jobs, self._settings, self._database.current()))
            answered = self._watch(id, worker, seconds)
            status, files = answer_of(worker) if answered else ("cancelled", None)
        except Refusal as refusal:
            status, error = "failed", refusal.detail
        finally:
            worker.kill()
        self._jobs.end(id, status, files, error)
        log.info("search %s id=%s seconds=%.1f", status, id[:6], time.monotonic() - started)

    def _watch(self, id: str, worker: Worker, seconds: float) -> bool:
        """Wait for the worker's answer. False if the search was cancelled and there will be none."""
        # Reading the table and writing the report come on top of the budget.
        deadline = time.monotonic() + seconds + 2 * self._settings.answer_timeout
        stop_by = math.inf
        while not worker.wait(_WATCH_SECONDS):
            if self._closing.is_set():
                self._jobs.cancel(id, by_service=True)
            stopping, begun = self._jobs.signs(id)
            if stopping:
                stop_by = min(stop_by, time.monotonic() + STOP_SECONDS)
                if not begun or time.monotonic() > stop_by:
                    return False
            elif time.monotonic() > deadline:
                raise Refusal(413, "The search ran far over its time and was stopped.")
        return True
