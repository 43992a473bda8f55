"""`ipt serve`: the service and its page."""

import logging
import os
from pathlib import Path
from typing import Any

import click

from ipt_engine.processes.threads import ONE_THREAD
from recommender.service.settings import ServiceSettings

_COUNT = click.IntRange(1)
_POSITIVE = click.FloatRange(0, 10**6, min_open=True)
# Each worker holds its own copy of a table, so a large machine does not get one for every core unasked.
_MOST_WORKERS = 8


@click.command(context_settings={"show_default": True})
@click.option("--host", default=ServiceSettings.host, help="Any address but loopback needs a token.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=ServiceSettings.port, help="0 takes a free one."
)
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
@click.option("--searches", type=_COUNT, default=ServiceSettings.searches, help="Searches that run at once.")
@click.option(
    "--queue", type=click.IntRange(0), default=ServiceSettings.queue, help="Searches that may wait."
)
@click.option(
    "--keep-hours", type=_POSITIVE, default=ServiceSettings.keep_hours, help="Until a result expires."
)
@click.option("--max-upload", type=_COUNT, default=ServiceSettings.max_upload, help="Bytes of a request.")
@click.option(
    "--max-bytes", type=_COUNT, default=ServiceSettings.max_bytes, help="Bytes of a table once unpacked."
)
@click.option("--max-rows", type=_COUNT, default=ServiceSettings.max_rows, help="Rows of a table.")
@click.option("--max-columns", type=_COUNT, default=ServiceSettings.max_columns, help="Columns of a table.")
@click.option("--max-classes", type=_COUNT, default=ServiceSettings.max_classes, help="Classes of a target.")
@click.option(
    "--max-search-seconds", type=_POSITIVE, default=ServiceSettings.max_search_seconds, help="Of a search."
)
@click.option(
    "--upload-timeout",
    type=_POSITIVE,
    default=ServiceSettings.upload_timeout,
    help="Seconds to send a request.",
)
@click.option(
    "--answer-timeout", type=_POSITIVE, default=ServiceSettings.answer_timeout, help="Seconds to answer one."
)
def serve(workers: int | None, **options: Any) -> None:
    """Run the HTTP service and its page until Ctrl-C."""
    # Workers inherit these. Their libraries would otherwise each start a thread for every core.
    os.environ.update(ONE_THREAD)
    from joblib import cpu_count

    settings = ServiceSettings(workers=workers or min(cpu_count(), _MOST_WORKERS), **options)
    from recommender.service import server

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("recommender.service").setLevel(logging.INFO)
    # It reports a queue whenever a thread is slow to wake, though the real queue is the pool's.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server.serve(settings, lambda url: click.echo(f"Serving on {url}"))
