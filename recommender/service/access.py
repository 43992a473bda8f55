"""Who may ask. A web page that the user visits can reach loopback too, so that alone is no protection."""

import hmac
from urllib.parse import urlsplit

from flask import Request

from recommender.service.problems import Refusal
from recommender.service.settings import ServiceSettings, is_loopback

# These hold nothing of anyone's, and the page must load before it can ask for the token.
OPEN_ENDPOINTS = frozenset({"page", "static", "health", "description"})


def check_access(request: Request, settings: ServiceSettings) -> None:
    host, allowed = request.headers.get("Host", ""), {name.lower() for name in settings.allowed_hosts}
    name = _hostname(f"//{host}")
    # Another name that leads here is DNS rebinding. Elsewhere the names are not known, and the token guards.
    if is_loopback(settings.host) and not (is_loopback(name) or name in allowed):
        raise Refusal(403, "The service does not answer to this host name. Start it with --allow-host NAME.")
    origin = request.headers.get("Origin")
    if (
        origin is not None
        and origin.partition("://")[2].lower() != host.lower()
        and _hostname(origin) not in allowed
    ):
        raise Refusal(403, "Pages of other sites may not use the service.")
    if settings.token is not None and request.endpoint not in OPEN_ENDPOINTS:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not given:
            raise Refusal(401, "The service needs its token. Send it as `Authorization: Bearer TOKEN`.")
        if not hmac.compare_digest(given.strip().encode(), settings.token.encode()):
            raise Refusal(401, "That is not the service's token.")


def _hostname(url: str) -> str:
    try:
        return "" if "@" in url else urlsplit(url).hostname or ""
    except ValueError:
        return ""
