"""Processes that measure trials, each with its own cache. A process can be killed, but not a fit."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from multiprocessing.connection import wait
from typing import Any

import cloudpickle
from threadpoolctl import ThreadpoolController

from ipt_engine.fitness.evaluator import Evaluator, Measurement, Trial
from ipt_engine.methods import all_methods, register
from ipt_engine.sequences.sequence import Sequence

TOO_SLOW = Measurement(failure="It was too slow for the time budget.")


class InProcess:
    """Measures in the caller's process: for one job with no deadline, and where no child may be started."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._waiting: deque[tuple[Trial, float]] = deque()

    def submit(self, trial: Trial, patience: float) -> None:
        self._waiting.append((trial, patience))

    def collect(self, timeout: float) -> list[tuple[Trial, Measurement]]:
        trial = self._waiting.popleft()[0]
        with _limits().limit(limits=1):
            return [(trial, self._evaluator.measure(trial))]

    def abandon(self) -> None:
        self._waiting.clear()

    close = abandon


@dataclass(eq=False)
class _Worker:
    process: Any
    connection: Any
    trial: Trial | None = None
    deadline: float = float("inf")


class Processes:
    """Trials go to whichever of `jobs` processes is free. One that outlasts its patience is killed."""

    def __init__(self, evaluator: Evaluator, jobs: int) -> None:
        self._context, self._load = _starter(evaluator)
        self._jobs = jobs
        self._workers: list[_Worker] = []
        self._waiting: deque[tuple[Trial, float]] = deque()

    def submit(self, trial: Trial, patience: float) -> None:
        self._waiting.append((trial, patience))
        self._dispatch()

    def collect(self, timeout: float) -> list[tuple[Trial, Measurement]]:
        """The trials that end within `timeout` seconds, as soon as there is one."""
        busy = [worker for worker in self._workers if worker.trial]
        ready = wait([worker.connection for worker in busy], timeout)
        ended = []
        for worker in busy:
            trial, measurement = worker.trial, None
            if worker.connection in ready:
                try:
                    measurement, worker.trial = worker.connection.recv(), None
                except (EOFError, OSError):
                    measurement = Measurement(failure="Its worker process died, perhaps for lack of memory.")
            elif time.monotonic() > worker.deadline:
                measurement = TOO_SLOW
            if trial and measurement:
                ended.append((trial, measurement))
                if worker.trial:
                    self._kill(worker)
        self._dispatch()
        return ended

    def abandon(self) -> None:
        """Drop the trials under way. Idle workers keep their caches."""
        self._waiting.clear()
        for worker in [worker for worker in self._workers if worker.trial]:
            self._kill(worker)

    def close(self) -> None:
        for worker in list(self._workers):
            self._kill(worker)

    def _dispatch(self) -> None:
        while len(self._workers) < self._jobs and self._waiting:
            ours, theirs = self._context.Pipe()
            process = self._context.Process(
                target=_serve, args=(theirs, self._load, os.getpid()), daemon=True
            )
            process.start()
            theirs.close()
            self._workers.append(_Worker(process, ours))
        for worker in self._workers:
            if self._waiting and not worker.trial:
                worker.trial, patience = self._waiting.popleft()
                worker.deadline = time.monotonic() + patience
                sequence = worker.trial.sequence
                # The schema can be large and the worker has it. A dead worker shows when collecting.
                with suppress(OSError):
                    worker.connection.send(
                        (replace(worker.trial, sequence=None), sequence.local_steps, sequence.global_steps)  # type: ignore[arg-type]
                    )

    def _kill(self, worker: _Worker) -> None:
        self._workers.remove(worker)
        with suppress(OSError):
            os.kill(worker.process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        worker.process.join()
        worker.connection.close()


def start_workers(evaluator: Evaluator, jobs: int, timed: bool) -> InProcess | Processes:
    if (jobs == 1 and not timed) or multiprocessing.current_process().daemon:
        return InProcess(evaluator)
    return Processes(evaluator, jobs)


@cache
def _limits() -> ThreadpoolController:
    # Finding the thread pools takes milliseconds, and by now the evaluator's imports have loaded them.
    return ThreadpoolController()


def _starter(evaluator: Evaluator) -> tuple[Any, Callable[[], Evaluator]]:
    """The way to start a worker, and the function that gives it its evaluator."""
    method = multiprocessing.get_start_method(allow_none=True) or multiprocessing.get_all_start_methods()[0]
    # Linux's default is "forkserver" from Python 3.14, and a new process spends a short budget on imports.
    if method == "fork" or (method != "spawn" and sys.platform == "linux"):
        _limits()
        return multiprocessing.get_context("fork"), lambda: evaluator
    # Unlike spawn, loky does not run the user's script again, so that needs no __main__ guard.
    from joblib.externals.loky.backend import get_context

    own = [each for each in all_methods() if not each.build.__module__.startswith("ipt_engine.")]
    return get_context("loky"), partial(_unpack, cloudpickle.dumps((evaluator, own)))


def _unpack(payload: bytes) -> Evaluator:
    evaluator: Evaluator
    evaluator, methods = cloudpickle.loads(payload)
    known = {each.name for each in all_methods()}
    for each in methods:
        if each.name not in known:
            register(each)
    return evaluator


def _serve(connection: Any, load: Callable[[], Evaluator], parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    evaluator = load()
    with _limits().limit(limits=1), suppress(EOFError, OSError):
        while True:
            trial, local_steps, global_steps = connection.recv()
            sequence = Sequence(evaluator.schema, local_steps, global_steps)
            connection.send(evaluator.measure(replace(trial, sequence=sequence)))


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.3)
    os._exit(1)
