"""Refusals and faults, as RFC 9457 problems."""

import traceback
from http import HTTPStatus
from typing import TypedDict

MEDIA_TYPE = "application/problem+json"
FAULT = "The service failed on this request. Its log says where."


class Problem(TypedDict):
    """An RFC 9457 problem. `detail` says in one line what is wrong and, where it can, what to do."""

    type: str
    title: str
    status: int
    detail: str


class Refusal(Exception):
    """Ends a request with a problem. `retry_after` is in seconds."""

    def __init__(self, status: int, detail: str, retry_after: int | None = None) -> None:
        # All three go to the base class, so that a worker can send the exception back.
        super().__init__(status, detail, retry_after)
        self.status, self.detail, self.retry_after = status, detail, retry_after


def problem(status: int, detail: str) -> Problem:
    return {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}


def without_values(error: BaseException) -> str:
    """A traceback for the log. It leaves out the message, which often quotes a cell."""
    return f"{type(error).__qualname__}\n{''.join(traceback.format_tb(error.__traceback__))}".rstrip()
