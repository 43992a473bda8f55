"""One fact about a table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """`text` is about the `columns`. It leaves out the name of a single one, which is shown beside it."""

    columns: tuple[str, ...]
    kind: str
    text: str
