"""What the user may say about a table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ipt_engine.messages.errors import unknown
from ipt_engine.reading.options import FileOptions
from ipt_engine.tables.kinds import Kind
from ipt_engine.tables.schema import Schema

_IN_PYTHON = {
    r"--(keep|ignore) COL": r"make_table(X, y, ReadOptions(\1=[COL]))",
    r"--kind .+?=(categorical|date)": r"make_table(X, y, ReadOptions(kinds={COL: '\1'}))",
    r"--max-(\w+)": r"make_table(X, y, limits=Limits(max_\1=N))",
    r"(?:column with )?--target": "y",
}


@dataclass(frozen=True)
class ReadOptions(FileOptions):
    """The user's overrides, for the file and for its columns.

    `keep` restores columns that would be left out, and `ignore` names columns that are not features. Nor is
    `group`, whose rows a search keeps together; '' is none. What was decided about the columns of an
    `earlier` table holds wherever no other option speaks.
    """

    kinds: Mapping[str, Kind | str] = field(default_factory=dict, hash=False)
    keep: Sequence[str] = field(default=(), hash=False)
    ignore: Sequence[str] = field(default=(), hash=False)
    group: str | None = None
    earlier: Schema | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for kind in self.kinds.values():
            if kind not in list(Kind):
                raise unknown("kind", kind, [known.value for known in Kind])


def in_python(message: str) -> str:
    """A message that names options of the command line, for a caller whose table is in memory."""
    for pattern, replacement in _IN_PYTHON.items():
        message = re.sub(pattern, replacement, message)
    return message
