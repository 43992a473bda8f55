"""The shapes of the JSON replies that only the service gives."""

from typing import Literal, NotRequired, TypedDict

from recommender.service.jobs import Job
from recommender.views.document_types import SuggestionsDocument


class SearchLink(TypedDict):
    """Whoever knows the id can read and cancel the search."""

    id: str
    url: str


class SuggestionsReply(SuggestionsDocument):
    """What `ipt suggest --json` prints, with `search` if one was started."""

    search: NotRequired[SearchLink]


class SearchReply(Job):
    """A search. `progress` holds the best sequence so far, and `trace` how its lead has changed.

    One that was cancelled while it ran has a `result` too. With a result come the URLs in `downloads`.
    `waiting` counts the searches ahead of it in the queue. `service_stopped` says that it was cancelled
    because the service was shut down. `file` is null if version 0.1.0 ended it.
    """

    downloads: dict[str, str]


class Health(TypedDict):
    status: Literal["ok"]
