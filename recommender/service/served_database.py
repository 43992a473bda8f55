"""The meta-database that is being served."""

import logging
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

from ipt_engine.messages.errors import InputError
from metadb.rules.knowledge import file_version
from metadb.store import read_learned
from metadb.store.connection import snapshot

log = logging.getLogger(__name__)


class ServedDatabase:
    """Serves the last usable state of `source` from a copy, so that it can be deleted, overwritten or built
    afresh while requests arrive. None stands for the shipped database, which does not change."""

    def __init__(self, source: Path | None, copy: Path) -> None:
        self._source, self._copy = source, copy
        self._renewing = threading.Lock()
        if source:
            self._seen = file_version(source)
            self._take(source)

    def current(self) -> Path | None:
        if self._source is None:
            return None
        # While one request renews the copy, the others go on with the old one.
        if self._renewing.acquire(blocking=False):
            try:
                if (version := file_version(self._source)) != self._seen:
                    self._seen = version
                    self._take(self._source)
                    log.info("meta-database renewed")
            except (InputError, OSError) as error:
                log.warning("keeping the earlier meta-database: %s", error)
            finally:
                self._renewing.release()
        return self._copy

    def _take(self, source: Path) -> None:
        read_learned(source)
        draft = self._copy.with_suffix(".new")
        draft.unlink(missing_ok=True)
        with snapshot(source) as db, closing(sqlite3.connect(draft)) as copy:
            db.backup(copy)
        # The source may have changed since it was checked.
        read_learned(draft)
        draft.replace(self._copy)
