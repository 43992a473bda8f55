"""Where tasks run: on this machine's cores, or on a cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import groupby

from joblib import cpu_count

from metadb.builder.cluster import open_cluster
from metadb.builder.tasks import BuildTask, Characterised, Studied
from metadb.sources.isolation import Failed, IsolatedCalls

type Work = Callable[[BuildTask], Characterised | Studied]
type TaskResult = Characterised | Studied | Failed


@dataclass(frozen=True)
class Workers:
    """`slots` says how many tasks can run at once, which on a cluster changes as machines come and go."""

    submit: Callable[[Work, BuildTask, float], Future[TaskResult]]
    slots: Callable[[], int]

    def run(
        self, work: Work, tasks: Iterable[BuildTask], timeout: float
    ) -> Iterator[tuple[BuildTask, TaskResult]]:
        """Outcomes as they finish. A table's tasks follow one another, so they meet its worker's cache."""
        tables = (deque(its) for _, its in groupby(tasks, key=lambda task: task.key[:2]))
        started: dict[Future[TaskResult], tuple[BuildTask, deque[BuildTask]]] = {}
        freed: list[deque[BuildTask]] = []

        def next_table() -> deque[BuildTask]:
            while freed:
                if table := freed.pop():
                    return table
            # At the end, an idle worker helps with another's table.
            return next(tables, None) or max((rest for _, rest in started.values()), key=len, default=deque())

        finished: list[tuple[BuildTask, Future[TaskResult]]] = []
        while True:
            # Workers are fed first, so that none waits while a result is stored. If the next file cannot be
            # read, what has finished is still handed out.
            try:
                slots = self.slots()
                while len(started) < slots and (table := next_table()):
                    task = table.popleft()
                    started[self.submit(work, task, timeout)] = task, table
            finally:
                yield from ((task, future.result()) for task, future in finished)
            if not started:
                return
            finished = []
            for future in wait(started, return_when=FIRST_COMPLETED).done:
                task, table = started.pop(future)
                finished.append((task, future))
                freed.append(table)


@contextmanager
def open_workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """`jobs` local processes (one per core by default), or the Dask cluster at `scheduler`."""
    if scheduler is not None:
        with open_cluster(scheduler) as (submit, slots):
            yield Workers(submit, slots)
        return
    count = jobs or cpu_count()
    # The threads only wait for the processes, which are killed first so that stopping is prompt.
    with ThreadPoolExecutor(count) as threads, closing(IsolatedCalls()) as processes:
        yield Workers(lambda *call: threads.submit(processes.call, *call), lambda: count)
