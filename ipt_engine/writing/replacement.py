"""Writing a file so that a failure leaves what was there before."""

import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


@contextmanager
def replacing(path: str | Path) -> Iterator[IO[bytes]]:
    """Like `open(path, "wb")`, but the file changes only once the block has ended well.

    Links, permissions and the owner are kept. A device, a pipe or an open descriptor is written to directly.
    """
    old = os.stat(path) if os.path.exists(path) else None
    descriptor = old and _descriptor(Path(path), old)
    if descriptor is not None or (old and not stat.S_ISREG(old.st_mode)):
        with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    if old:
        os.close(os.open(path, os.O_WRONLY))  # Renaming would not notice that the file is read-only.
    folder = target.parent if not old or os.access(target.parent, os.W_OK) else Path(tempfile.gettempdir())
    draft = folder / f".ipt-{secrets.token_hex(8)}.part"
    try:
        draft.touch(0o600 if old else 0o666, exist_ok=False)  # The old file may be private.
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())  # Some file systems report a full disk only now.
        if not old:
            draft.replace(target)
        elif not _renamed(draft, target, old):
            _copy_over(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _descriptor(path: Path, status: os.stat_result) -> int | None:
    """The open file that a name such as /dev/stdout stands for. Opening it anew would undo a shell's `>>`."""
    named = path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd")
    for descriptor in [int(path.name)] if named else [1, 2]:
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), status):
                return descriptor
    return None


def _renamed(draft: Path, target: Path, old: os.stat_result) -> bool:
    """False where no new file can take the old one's place: it has other names or owners, or is mounted."""
    if old.st_nlink > 1 or draft.parent != target.parent:
        return False
    try:
        if ((new := draft.stat()).st_uid, new.st_gid) != (old.st_uid, old.st_gid):
            os.chown(draft, old.st_uid, old.st_gid)
        shutil.copystat(target, draft)
        os.utime(draft)
        draft.replace(target)
    except OSError:
        return False
    return True


def _copy_over(draft: Path, target: Path) -> None:
    """The part beyond the old end goes first: only that needs new room, and it can be taken back."""
    size = target.stat().st_size
    with draft.open("rb") as source:
        source.seek(size)
        try:
            with target.open("ab") as file:
                shutil.copyfileobj(source, file)
        except BaseException:
            os.truncate(target, size)
            raise
        source.seek(0)
        with target.open("r+b") as file:
            shutil.copyfileobj(source, file)
            file.truncate()
