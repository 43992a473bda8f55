"""What the person who runs the service can set. It imports nothing heavy, because `ipt --help` reads it."""

import ipaddress
import re
from dataclasses import dataclass, field
from pathlib import Path

from ipt_engine.messages.errors import InputError

SHORTEST_TOKEN = 8


@dataclass(frozen=True)
class ServiceSettings:
    """`workers` answer suggestions and `searches` run at once. `queue` more searches may wait.

    `max_upload` bounds a request's body, and `max_bytes` the table once it is decompressed.
    """

    host: str = "127.0.0.1"
    port: int = 8000
    token: str | None = field(default=None, repr=False)
    allowed_hosts: tuple[str, ...] = ()
    db: Path | None = None
    state: Path | None = None
    workers: int = 2
    searches: int = 1
    queue: int = 8
    keep_hours: float = 24
    max_upload: int = 100_000_000
    max_bytes: int = 200_000_000
    max_rows: int = 2_000_000
    max_columns: int = 20_000
    max_classes: int = 1_000
    max_search_seconds: float = 600
    upload_timeout: float = 120
    answer_timeout: float = 60

    def __post_init__(self) -> None:
        if self.token is None and (self.allowed_hosts or not is_loopback(self.host)):
            where = self.allowed_hosts[0] if self.allowed_hosts else self.host
            raise InputError(
                f"Other machines could reach {where!r}, so it needs a token. Set IPT_TOKEN or --token."
            )
        if self.token is not None and not re.fullmatch(
            rf"[\w.~+/-]{{{SHORTEST_TOKEN},}}=*", self.token, re.A
        ):
            raise InputError(f"The token must be {SHORTEST_TOKEN} or more letters, digits or any of -._~+/")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
