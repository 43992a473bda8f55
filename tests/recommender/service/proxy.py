"""A reverse proxy on loopback, which puts a service under a path prefix. A test can watch and delay it."""

import http.client
import threading
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.recommender.service.serving import ENDLESS, PATIENCE

PREFIX = "/tools/ipt"
# It runs before the page's own script, and reports what the browser would only log.
_WATCH = b"""
const report = (words) => navigator.sendBeacon("/fault", String(words));
addEventListener("error", (event) => report(`${event.message} at ${event.filename}:${event.lineno}`));
addEventListener("unhandledrejection", (event) => report(event.reason.stack ?? event.reason));
addEventListener("securitypolicyviolation", (event) => report(`${event.violatedDirective} was broken`));
"""
_NOT_PASSED_ON = {"connection", "content-length", "transfer-encoding", "date", "server"}


class Proxy(ThreadingHTTPServer):
    """While `open` is clear, suggestions wait. While `down`, it answers as if the service were away.

    A search is given a count of `evaluations`, so that when it ends does not depend on the machine's speed.
    """

    request_queue_size = 64

    def __init__(self, service):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.service, self.down, self.open = service, False, threading.Event()
        self.open.set()
        self.evaluations = ENDLESS
        self.requests, self.searches, self.faults = [], [], []
        self.url = f"http://127.0.0.1:{self.server_port}{PREFIX}/"


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        proxy, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/watch.js":
            return self.reply(200, [("Content-Type", "text/javascript")], _WATCH)
        if not self.path.startswith(f"{PREFIX}/"):
            if self.path != "/favicon.ico":
                proxy.faults.append(body.decode() or f"{self.path} is outside the prefix.")
            return self.reply(404)
        path = self.path.removeprefix(PREFIX)
        proxy.requests.append(f"{self.command} {path}")
        if path == "/v1/suggestions":
            proxy.open.wait(PATIENCE)
        try:
            return self.reply(*((502,) if proxy.down else self.passed_on(path, body)))
        except OSError, http.client.HTTPException:
            return self.reply(502)

    do_GET = do_POST = do_DELETE = answer

    def passed_on(self, path, body):
        if (field := b'name="search_seconds"') in body:
            boundary = self.headers.get_boundary().encode()
            count = b'name="search_evaluations"\r\n\r\n%d\r\n--%s\r\n' % (self.server.evaluations, boundary)
            body = body.replace(field, count + b"Content-Disposition: form-data; " + field)
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.service.port, PATIENCE)) as service:
            service.request(self.command, path, body, {**self.headers, "Content-Length": len(body)})
            reply = service.getresponse()
            content = reply.read()
        if started := reply.getheader("Location"):
            self.server.searches.append(started)
        if path == "/":
            content = content.replace(b"<head>", b'<head><script src="/watch.js"></script>')
        return (
            reply.status,
            [each for each in reply.getheaders() if each[0].lower() not in _NOT_PASSED_ON],
            content,
        )

    def reply(self, status, headers=(), content=b""):
        with suppress(OSError):  # The browser may have moved on.
            self.send_response(status)
            for name, value in [*headers, ("Content-Length", len(content))]:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def proxying(service):
    with Proxy(service) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.open.set()
            proxy.shutdown()
