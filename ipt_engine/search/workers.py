"""Processes that measure trials, each with its own cache. A process can be killed, but not a fit."""

import multiprocessing
import sys
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from multiprocessing.connection import wait
from typing import Any

from threadpoolctl import ThreadpoolController

from ipt_engine.fitness.evaluator import Evaluator, Measurement, Trial
from ipt_engine.methods import Method, all_methods, register
from ipt_engine.processes.worker import Worker, WorkerDied
from ipt_engine.sequences.sequence import Sequence

TOO_SLOW = Measurement(failure="It was too slow for the time budget.")
_DIED = Measurement(failure="Its worker process died, perhaps for lack of memory.")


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


class Processes:
    """Trials go to whichever of `jobs` processes is free. One that outlasts its patience is killed."""

    def __init__(self, evaluator: Evaluator, jobs: int) -> None:
        own = [each for each in all_methods() if not each.build.__module__.startswith("ipt_engine.")]
        self._start = partial(Worker, _start_method(), partial(_measurer, evaluator, own))
        self._jobs = jobs
        self._workers: list[Worker] = []
        self._running: dict[Worker, tuple[Trial, float]] = {}
        self._waiting: deque[tuple[Trial, float]] = deque()
        _limits()  # Found once, for forked workers to inherit.

    def submit(self, trial: Trial, patience: float) -> None:
        self._waiting.append((trial, patience))
        self._dispatch()

    def collect(self, timeout: float) -> list[tuple[Trial, Measurement]]:
        """The trials that end within `timeout` seconds, as soon as there is one."""
        ready = wait([worker.connection for worker in self._running], timeout)
        ended = []
        for worker, (trial, deadline) in list(self._running.items()):
            if worker.connection in ready or time.monotonic() > deadline:
                try:
                    ended.append((trial, worker.receive(0)))
                except (TimeoutError, WorkerDied) as error:
                    ended.append((trial, _DIED if isinstance(error, WorkerDied) else TOO_SLOW))
                    self._kill(worker)
                self._running.pop(worker, None)
        self._dispatch()
        return ended

    def abandon(self) -> None:
        """Drop the trials under way. Idle workers keep their caches."""
        self._waiting.clear()
        for worker in list(self._running):
            self._kill(worker)

    def close(self) -> None:
        for worker in list(self._workers):
            self._kill(worker)

    def _dispatch(self) -> None:
        while len(self._workers) < self._jobs and self._waiting:
            self._workers.append(self._start())
        for worker in self._workers:
            if self._waiting and not worker.busy:
                trial, patience = self._waiting.popleft()
                self._running[worker] = trial, time.monotonic() + patience
                # The schema can be large and the worker has it.
                steps = trial.sequence.local_steps, trial.sequence.global_steps, trial.sequence.derived
                worker.send((replace(trial, sequence=None), steps))  # type: ignore[arg-type]

    def _kill(self, worker: Worker) -> None:
        worker.kill()
        self._workers.remove(worker)
        self._running.pop(worker, None)


def start_workers(evaluator: Evaluator, jobs: int, timed: bool) -> InProcess | Processes:
    if (jobs == 1 and not timed) or multiprocessing.current_process().daemon:
        return InProcess(evaluator)
    return Processes(evaluator, jobs)


@cache
def _limits() -> ThreadpoolController:
    # Finding the thread pools takes milliseconds, and by now the evaluator's imports have loaded them.
    return ThreadpoolController()


def _start_method() -> str:
    method = multiprocessing.get_start_method(allow_none=True) or multiprocessing.get_all_start_methods()[0]
    # Linux's default is "forkserver", and a new process spends a short budget on imports.
    return "fork" if method == "fork" or (method != "spawn" and sys.platform == "linux") else "loky"


def _measurer(evaluator: Evaluator, own: list[Method]) -> Callable[[Any], Measurement]:
    """Runs in a new worker, which lacks the user's `own` methods unless it was forked."""
    known = {each.name for each in all_methods()}
    for each in own:
        if each.name not in known:
            register(each)
    _limits().limit(limits=1)
    return lambda sent: evaluator.measure(replace(sent[0], sequence=Sequence(evaluator.schema, *sent[1])))
