import shutil

import pytest

from metadb.store import SHIPPED
from tests.recommender.service.serving import TOKEN, serving


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """As it comes, but with room for only one waiting search."""
    with serving(tmp_path_factory.mktemp("service"), "--workers", 2, "--queue", 1) as started:
        yield started


@pytest.fixture(scope="session")
def strict(tmp_path_factory):
    """With a token, a database of its own and low limits."""
    folder = tmp_path_factory.mktemp("strict")
    db = shutil.copyfile(SHIPPED, folder / "own.sqlite")
    limits = ["--max-upload", 200_000, "--max-bytes", 1_000_000, "--max-columns", 50, "--upload-timeout", 3]
    options = ["--workers", 1, "--db", db, "--allow-host", "proxy.test", *limits]
    with serving(folder, *options, token=TOKEN) as started:
        started.db = db
        yield started
