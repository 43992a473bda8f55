"""Long-lived workers, shared between threads."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ipt_engine.processes.worker import Worker


class PoolClosed(Exception):
    """A worker that was started now would never be ended."""


class Pool:
    """Starts `size` workers, and more when all are lent. One that dies or comes back busy is replaced."""

    def __init__(self, start: Callable[[], Worker], size: int = 0) -> None:
        self._start, self._lock, self._closed = start, threading.Lock(), False
        self._lent: set[Worker] = set()
        self.idle = [start() for _ in range(size)]

    @contextmanager
    def lend(self) -> Iterator[Worker]:
        """The worker that was last used, for the sake of its cache."""
        with self._lock:
            if self._closed:
                raise PoolClosed
            self._lent.add(worker := self._sound(self.idle.pop()) if self.idle else self._start())
        try:
            yield worker
        finally:
            with self._lock:
                self._lent.remove(worker)
                if not self._closed:
                    self.idle.append(self._sound(worker))

    def release_idle(self) -> None:
        with self._lock:
            while self.idle:
                self.idle.pop().kill()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in [*self.idle, *self._lent]:
                worker.kill()

    def _sound(self, worker: Worker) -> Worker:
        # An idle worker says nothing unless it has died.
        if worker.busy or worker.wait(0):
            worker.kill()
            return self._start()
        return worker
