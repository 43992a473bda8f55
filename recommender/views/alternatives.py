"""What sets the suggestions of one answer apart."""

from collections.abc import Sequence

from metadb.advice.proposals import Proposal


def keys(proposals: Sequence[Proposal]) -> list[str]:
    """A key for each, which names the same suggestion in the answer to a slightly different question."""
    readable = iter(("best", "shortest"))
    return [
        "default"
        if each.name in ("default", "pinned steps only")
        else next(readable, each.name)
        if each.readable
        else each.name
        for each in proposals
    ]
