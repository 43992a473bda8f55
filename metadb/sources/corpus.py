"""A corpus: datasets, and the files that hold them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ipt_engine.messages.errors import InputError
from metadb.store.provenance import Dataset


@dataclass(frozen=True)
class Source:
    dataset: Dataset
    path: Path

    def read(self) -> bytes:
        content = _read(self.path)
        if hashlib.sha256(content).hexdigest() != self.dataset.sha256:
            raise InputError(f"{self.path} changed during the build. Run the same command again.")
        return content


@dataclass(frozen=True)
class Corpus:
    """`skipped` has a name and a reason for each dataset that was asked for and cannot be had."""

    sources: tuple[Source, ...] = ()
    skipped: tuple[tuple[str, str], ...] = ()


def file_digest(path: Path) -> str:
    return hashlib.sha256(_read(path)).hexdigest()


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
