import errno
import os
import stat
import sys
from pathlib import Path

import pytest

from ipt_engine.writing.replacement import replacing

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "file").write_bytes(b"earlier")
    return tmp_path / "file"


def write(path, content=b"new", then=None):
    with replacing(path) as file:
        file.write(content)
        if then:
            raise then


def test_an_interrupted_write_leaves_only_the_earlier_file(old):
    for path in (old, old.with_name("other")):
        with pytest.raises(KeyboardInterrupt):
            write(path, then=KeyboardInterrupt)
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], b"earlier")


def test_permissions_are_kept_and_a_new_file_gets_the_usual_ones(old):
    write(new := old.with_name("n" * 255))
    assert new.stat().st_mode == old.stat().st_mode
    old.chmod(0o640)
    os.utime(old, (0, 0))
    write(old)
    assert (stat.S_IMODE(old.stat().st_mode), old.read_bytes()) == (0o640, b"new")
    assert old.stat().st_mtime > 0


def test_the_owner_is_kept_and_a_read_only_file_is_respected(old):
    if os.geteuid() == 0:
        os.chown(old, 1234, 5678)
        write(old)
        assert (old.stat().st_uid, old.stat().st_gid) == (1234, 5678)
    else:
        old.chmod(0o444)
        with pytest.raises(PermissionError):
            write(old)
        assert old.read_bytes() == b"earlier"


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("content", [b"new", b"longer than the earlier one"])
def test_links_stay_links(old, link, content):
    link(old, other := old.with_name("link"))
    write(other, content)
    assert (old.read_bytes(), other.samefile(old), len(list(old.parent.iterdir()))) == (content, True, 2)


def test_a_file_that_cannot_be_renamed_over_is_written_in_place_or_not_at_all(old, monkeypatch):
    def busy(*_):
        raise OSError(errno.EBUSY, "Device or resource busy")

    def fill(source, file):
        file.write(source.read(2))
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "replace", busy)
    write(old)
    monkeypatch.setattr("shutil.copyfileobj", fill)
    with pytest.raises(OSError, match="No space"):
        write(old, b"much longer")
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], b"new")


def test_a_pipe_and_an_open_descriptor_are_written_to(old):
    os.mkfifo(pipe := old.with_name("pipe"))
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert (reader.read(), pipe.is_fifo()) == (b"new", True)
    with old.open("ab") as file:
        write(f"/dev/fd/{file.fileno()}")
    assert old.read_bytes() == b"earliernew"


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent/file"):
        write(tmp_path / "absent" / "file")
