"""`ipt serve`: the service and its page."""

import logging
import os
from pathlib import Path
from typing import Any

import click
lazy from joblib import cpu_count

from ipt_engine.processes.threads import ONE_THREAD
from recommender.cli.options import Decorator
from recommender.service.settings import ServiceSettings
lazy from recommender.service import server

_COUNT = click.IntRange(1)
_POSITIVE = click.FloatRange(0, 10**6, min_open=True)
# Each worker holds its own copy of a table, so a large machine does not get one for every core unasked.
_MOST_WORKERS = 8


def _setting(flag: str, kind: Any, help: str) -> Decorator:
    """An option whose default is that of the setting with its name."""
    default = getattr(ServiceSettings, flag.removeprefix("--").replace("-", "_"))
    return click.option(flag, type=kind, default=default, help=help)


@click.command(context_settings={"show_default": True})
@_setting("--host", click.STRING, "Any address but loopback needs a token.")
@_setting("--port", click.IntRange(0, 65535), "0 takes a free one.")
@click.option(
    "--token", envvar="IPT_TOKEN", show_envvar=True, help="What clients must send as their bearer token."
)
@click.option(
    "--allow-host", "allowed_hosts", multiple=True, metavar="NAME", help="A proxy's name. Repeatable."
)
@click.option("--db", type=click.Path(dir_okay=False, path_type=Path), help="A meta-database of your own.")
@click.option(
    "--state",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder that keeps searches.  [default: one for each port, in the user's state folder]",
)
@click.option("--workers", type=_COUNT, help=f"Processes that suggest.  [default: cores, to {_MOST_WORKERS}]")
@_setting("--searches", _COUNT, "Searches that run at once.")
@_setting("--queue", click.IntRange(0), "Searches that may wait.")
@_setting("--keep-hours", _POSITIVE, "Until a result expires.")
@_setting("--max-upload", _COUNT, "Bytes of a request.")
@_setting("--max-bytes", _COUNT, "Bytes of a table once unpacked.")
@_setting("--max-rows", _COUNT, "Rows of a table.")
@_setting("--max-columns", _COUNT, "Columns of a table.")
@_setting("--max-classes", _COUNT, "Classes of a target.")
@_setting("--max-search-seconds", _POSITIVE, "Of a search.")
@_setting("--upload-timeout", _POSITIVE, "Seconds to send a request.")
@_setting("--answer-timeout", _POSITIVE, "Seconds to answer one.")
def serve(workers: int | None, **options: Any) -> None:
    """Run the HTTP service and its page until Ctrl-C."""
    # Workers inherit these. Their libraries would otherwise each start a thread for every core.
    os.environ.update(ONE_THREAD)
    settings = ServiceSettings(workers=workers or min(cpu_count(), _MOST_WORKERS), **options)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("recommender.service").setLevel(logging.INFO)
    # It reports a queue whenever a thread is slow to wake, though the real queue is the pool's.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server.serve(settings, lambda url: click.echo(f"Serving on {url}"))
