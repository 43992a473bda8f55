"""The search's bookkeeping: the budget, the trials under way and the history."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable

import numpy as np

from ipt_engine.fitness.evaluator import Measurement, Trial
from ipt_engine.search.outcome import Evaluation, Progress
from ipt_engine.search.rounds import Round
from ipt_engine.search.settings import SearchSettings
from ipt_engine.search.workers import InProcess, Processes
from ipt_engine.sequences.sequence import Sequence

_PROGRESS_SECONDS = 0.1


class Stopped(Exception):
    """The search's `stop` event was set."""


class TrialQueue:
    """Hands trials to the workers, and takes them back while there is time."""

    def __init__(
        self,
        workers: InProcess | Processes,
        settings: SearchSettings,
        started: float,
        start: Sequence,
        report: Callable[[Progress], None] | None,
    ) -> None:
        self.budget = settings.time_budget or math.inf
        self.max_evaluations = settings.max_evaluations or math.inf
        self.max_cells, self.cells = settings.max_cells, 0
        self.history: list[Evaluation] = []
        self.fitted: set[Sequence] = set()
        self.pending: deque[Trial] = deque()
        self._workers = workers
        self._ended: dict[Trial, Measurement] = {}
        self._started = started
        self._report, self._stop = report, settings.stop
        self._reported = -math.inf
        self._leading = Evaluation(start, "complete", 0.0)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def submit(self, trial: Trial, patience: float = math.inf) -> None:
        self.pending.append(trial)
        self._workers.submit(trial, patience)

    def receive(self, until: float) -> tuple[Trial, Measurement] | None:
        """The next trial to end, or None after `until` seconds. With no clock they come in the order sent."""
        while True:
            self._tick()
            if self._stop and self._stop.is_set():
                raise Stopped
            trial = next(iter(self._ended), None) if self.budget < math.inf else self.pending[0]
            if trial in self._ended:
                self.pending.remove(trial)
                self.fitted.add(trial.sequence)
                self.cells += self._ended[trial].cells
                return trial, self._ended.pop(trial)
            if self.elapsed >= until:
                return None
            self._ended.update(self._workers.collect(min(until - self.elapsed, _PROGRESS_SECONDS)))

    def abandon(self) -> None:
        self.pending.clear()
        self._ended.clear()
        self._workers.abandon()

    def measure(self, trials: Iterable[Trial], until: float) -> dict[Sequence, Measurement]:
        """Those of the trials that end in time, in the order given."""
        trials, ended = list(trials), {}
        for trial in trials:
            self.submit(trial)
        while self.pending and (received := self.receive(until)):
            ended[received[0]] = received[1]
        self.abandon()
        return {trial.sequence: ended[trial] for trial in trials if trial in ended}

    def record(self, sequence: Sequence, measurement: Measurement, round: Round, leads: bool = False) -> None:
        if measurement.failure:
            self.history.append(Evaluation(sequence, "failed", self.elapsed, failure=measurement.failure))
            return
        round.tried.add(sequence)
        finished = len(measurement.scores)
        baseline = float(np.concatenate(round.baseline.scores[:finished]).mean())
        complete = finished == len(round.splits)
        entry = Evaluation(
            sequence,
            "complete" if complete else "raced out",
            self.elapsed,
            measurement.score,
            baseline,
            leads,
        )
        self.history.append(entry)
        self._leading = entry if leads else self._leading

    def report_progress(self) -> None:
        if self._report:
            self._reported = seconds = self.elapsed
            fraction = min(max(seconds / self.budget, len(self.fitted) / self.max_evaluations), 1.0)
            best = self._leading
            self._report(
                Progress(fraction, seconds, len(self.fitted), best.sequence, best.score, best.baseline)
            )

    def _tick(self) -> None:
        if self.elapsed - self._reported >= _PROGRESS_SECONDS:
            self.report_progress()
