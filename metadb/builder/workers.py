"""Where tasks run: on this machine's cores, or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

from joblib import cpu_count

from metadb.builder.isolation import Failed, Processes
from metadb.builder.tasks import Characterised, Studied, Task

Work: TypeAlias = Callable[[Task], Characterised | Studied]
Outcome: TypeAlias = Characterised | Studied | Failed


@dataclass(frozen=True)
class Workers:
    """`slots` says how many tasks can run at once, which on a cluster changes as machines come and go."""

    submit: Callable[[Work, Task, float], Future[Outcome]]
    slots: Callable[[], int]

    def run(self, work: Work, tasks: Iterable[Task], timeout: float) -> Iterator[tuple[Task, Outcome]]:
        """Outcomes as they finish. Tasks start in order, few enough ahead for a cluster to keep to it."""
        waiting = iter(tasks)
        started: dict[Future[Outcome], Task] = {}
        while True:
            # Twice the slots, so that no worker waits while a result is being stored.
            for task in islice(waiting, max(0, 2 * self.slots() - len(started))):
                started[self.submit(work, task, timeout)] = task
            if not started:
                return
            for future in wait(started, return_when=FIRST_COMPLETED).done:
                yield started.pop(future), future.result()


def open_workers(jobs: int | None = None, scheduler: str | None = None) -> AbstractContextManager[Workers]:
    """`jobs` local processes (one per core by default), or the Dask cluster at `scheduler`."""
    if scheduler is None:
        return _local_workers(jobs or cpu_count())
    from metadb.builder.cluster import cluster_workers

    return cluster_workers(scheduler)


@contextmanager
def _local_workers(jobs: int) -> Iterator[Workers]:
    # The threads only wait for the processes, which are killed first so that stopping is prompt.
    with ThreadPoolExecutor(jobs) as threads, closing(Processes()) as processes:
        yield Workers(lambda *call: threads.submit(processes.call, *call), lambda: jobs)
