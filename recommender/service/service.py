"""The parts of a running service, started and stopped together."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_state_path

from ipt_engine.messages.errors import InputError
from recommender.service.answers import warm_up
from recommender.service.jobs import Jobs
from recommender.service.scheduler import Scheduler
from recommender.service.served_database import ServedDatabase
from recommender.service.settings import ServiceSettings
from recommender.service.workers import RequestPool


@dataclass(frozen=True)
class Service:
    settings: ServiceSettings
    database: ServedDatabase
    pool: RequestPool
    jobs: Jobs
    scheduler: Scheduler


@contextmanager
def running(settings: ServiceSettings) -> Iterator[Service]:
    # By port, so that a restart finds its results and two services do not meet.
    folder = (settings.state or user_state_path("ipt-recommender") / f"port-{settings.port}").resolve()
    with ExitStack() as parts:
        parts.callback(_lock(folder).release)
        jobs = Jobs(folder, settings.keep_hours * 3600)
        jobs.recover()
        database = ServedDatabase(settings.db, folder / "served-metadb.sqlite")
        prepare = partial(warm_up, database.current())
        pool = parts.enter_context(closing(RequestPool(settings.workers, settings.answer_timeout, prepare)))
        pool.wait_until_ready()
        scheduler = parts.enter_context(closing(Scheduler(jobs, database, settings)))
        yield Service(settings, database, pool, jobs, scheduler)


def _lock(folder: Path) -> BaseFileLock:
    """Recovery takes every running search for dead, so only one service may use a folder."""
    lock = FileLock(folder / "service.lock", blocking=False)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another service keeps its searches in {folder}. Choose another --state.") from None
    except OSError as error:
        raise InputError(
            f"Cannot keep searches in {folder}: {error.strerror}. Choose another --state."
        ) from None
    return lock
