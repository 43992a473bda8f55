"""The WSGI server. Waitress collects each request without holding a thread, so slow clients cost little."""

import json
import logging
import signal
import socket
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from waitress import create_server, wasyncore
from waitress.channel import HTTPChannel
from waitress.task import ErrorTask
from waitress.utilities import Error

from ipt_engine.messages.errors import InputError
from recommender.service.app import create_app
from recommender.service.problems import MEDIA_TYPE, problem
from recommender.service.service import running
from recommender.service.settings import ServiceSettings
from recommender.service.workers import MOST_WAITING

log = logging.getLogger(__name__)

# These stay free for health checks and polling when every place in the pool is taken.
_SPARE_THREADS = 16
_SILENT_SECONDS = 15
_DRAIN_SECONDS = 10


def serve(settings: ServiceSettings, announce: Callable[[str], None]) -> None:
    """Run until Ctrl-C or SIGTERM. `announce` is given the URL once requests are answered."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), closing(_listen(settings)) as listener:
        settings = replace(settings, port=listener.getsockname()[1])
        with running(settings) as service:
            server: Any = create_server(
                create_app(service),
                sockets=[listener],
                threads=settings.workers + MOST_WAITING + _SPARE_THREADS,
                connection_limit=250,
                max_request_body_size=settings.max_upload + 1,
                recv_bytes=1 << 18,
                channel_timeout=2 * _SILENT_SECONDS,
                cleanup_interval=5,
                ident="ipt",
            )
            server.channel_class, server.settings = _Channel, settings
            host = f"[{settings.host}]" if ":" in settings.host else settings.host
            announce(f"http://{host}:{settings.port}/")
            server.run()


def _listen(settings: ServiceSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise InputError(
            f"Cannot listen on {settings.host} port {settings.port}: {cause}. Try another --host or --port."
        ) from error


class _TooSlow(Error):
    code = 408


class _ProblemTask(ErrorTask):
    """What Waitress refuses before the application sees it is a problem too."""

    def execute(self) -> None:
        task: Any = self
        status, limit = task.request.error.code, task.channel.server.settings.max_upload
        detail = {
            408: "The upload stalled or took too long.",
            413: f"The upload has more than {limit:,} bytes. Compress it, or send fewer rows.",
        }.get(
            status, "The request is not valid HTTP." if status < 500 else "The request could not be served."
        )
        body = json.dumps(problem(status, detail)).encode()
        task.status, task.content_length = f"{status} {HTTPStatus(status).phrase}", len(body)
        task.response_headers.append(("Content-Type", MEDIA_TYPE))
        task.channel.refused = True
        task.set_close_on_finish()
        task.write(body)
        log.info("(refused on arrival) %d", status)


class _Channel(HTTPChannel):
    """Adds a deadline for the whole request: Waitress's own timeout starts again with every byte."""

    error_task_class = _ProblemTask
    refused = False
    request: Any
    server: Any
    _arriving: tuple[Any, float] = (None, 0.0)

    def readable(self) -> bool:
        # The event loop asks this at least once a second.
        if self.request is not None and super().readable():
            if self._arriving[0] is not self.request:
                self._arriving = self.request, time.monotonic()
            timeout = self.server.settings.upload_timeout
            silent = time.time() - self.last_activity > _SILENT_SECONDS
            if silent or time.monotonic() - self._arriving[1] > timeout:
                with self.requests_lock:
                    self.request.error = _TooSlow("")
                    self.requests.append(self.request)
                    self.request = None
                    self.server.add_task(self)
        return bool(super().readable())

    def handle_close(self) -> None:
        if self.refused and self.connected and self.socket:
            self.refused = False
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
                _Drain(self.socket.dup(), self.server._map)
        super().handle_close()


class _Drain(wasyncore.dispatcher):
    """Discards the rest of a refused upload. Closing at once would reset the connection, and a client that
    reads only after it has sent everything would never see the reason."""

    def __init__(self, connection: socket.socket, loop: Any) -> None:
        super().__init__(connection, loop)
        self._deadline = time.monotonic() + _DRAIN_SECONDS

    def writable(self) -> bool:
        return time.monotonic() > self._deadline

    def handle_read(self) -> None:
        self.recv(1 << 18)

    def handle_write(self) -> None:
        self.close()

    def handle_close(self) -> None:
        self.close()
