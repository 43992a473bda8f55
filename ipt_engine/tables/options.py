"""What the user may say about a table, and the record of how a file was read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.tables.kinds import Kind

if TYPE_CHECKING:
    from ipt_engine.tables.schema import Schema

_IN_PYTHON = {
    r"--(keep|ignore) COL": r"make_table(X, y, ReadOptions(\1=[COL]))",
    r"--kind .+?=(categorical|date)": r"make_table(X, y, ReadOptions(kinds={COL: '\1'}))",
    r"--max-(\w+)": r"make_table(X, y, limits=Limits(max_\1=N))",
    r"(?:column with )?--target": "y",
}
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


@dataclass(frozen=True)
class ReadOptions:
    """The user's overrides. Whatever is None is worked out from the data.

    `skip_rows` counts the lines above the header. `keep` restores columns that would be left out, and
    `ignore` names columns that are not features. Nor is `group`, whose rows a search keeps together; '' is
    none. What was decided about the columns of an `earlier` table holds wherever no other option speaks.
    """

    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    sheet: str | None = None
    day_first: bool | None = None
    kinds: Mapping[str, Kind | str] = field(default_factory=dict, hash=False)
    keep: Sequence[str] = field(default=(), hash=False)
    ignore: Sequence[str] = field(default=(), hash=False)
    group: str | None = None
    earlier: "Schema | None" = None

    def __post_init__(self) -> None:
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator.lower(), self.separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
                raise InputError(f"--separator takes one character, 'tab' or 'space', not {separator!r}.")
            object.__setattr__(self, "separator", separator)
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        if self.skip_rows is not None and self.skip_rows < 0:
            raise InputError(f"--skip-rows takes a count of lines, not {self.skip_rows}.")
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except (LookupError, ValueError):
                raise InputError(f"Unknown --encoding {self.encoding!r}. Try utf-8 or cp1252.") from None
        for kind in self.kinds.values():
            if kind not in list(Kind):
                raise unknown("kind", kind, [known.value for known in Kind])


def in_python(message: str) -> str:
    """A message that names options of the command line, for a caller whose table is in memory."""
    for pattern, replacement in _IN_PYTHON.items():
        message = re.sub(pattern, replacement, message)
    return message
