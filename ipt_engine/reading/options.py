"""What the user may say about a file, its limits, and the record of how one was read."""

from dataclasses import dataclass
from typing import Any

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.messages.options import Message, Option

_FORMAT_NAMES = {
    "csv": "delimited text",
    "arff": "ARFF",
    "parquet": "Parquet",
    "excel": "workbook",
    "json": "JSON",
}
EITHER_MARK = Message("{} or {}", Option("decimal", "."), Option("decimal", ","))
EITHER_ORDER = Message("{} or {}", Option("day_first", True), Option("day_first", False))
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


@dataclass(frozen=True)
class FileOptions:
    """Whatever is None is worked out from the file. `skip_rows` counts the lines above the header."""

    separator: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    sheet: str | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator.lower(), self.separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
                raise _refusal("separator", "one character, 'tab' or 'space'", separator)
            object.__setattr__(self, "separator", separator)
        if self.decimal not in (None, ".", ","):
            raise _refusal("decimal", "'.' or ','", self.decimal)
        if self.skip_rows is not None and self.skip_rows < 0:
            raise _refusal("skip_rows", "a count of lines", self.skip_rows)
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except LookupError, ValueError:
                raise _refusal("encoding", "a name such as utf-8 or cp1252", self.encoding) from None


def _refusal(option: str, wanted: str, given: object) -> InputError:
    return InputError(Message("{} takes {}, not {!r}.", Option(option), wanted, given))


@dataclass(frozen=True)
class Limits:
    """The largest input accepted. `max_bytes` also holds after decompression."""

    max_bytes: int = 4_000_000_000
    max_rows: int = 20_000_000
    max_columns: int = 100_000
    max_classes: int = 1_000

    def check(self, what: str, count: int) -> None:
        """Refuse a `count` of "bytes", "rows", "columns" or "classes" above its limit."""
        limit = getattr(self, f"max_{what}")
        if count > limit:
            excess = "The table has more than {:,} {}. Raise the limit with {}."
            raise InputError(Message(excess, limit, what, Option(f"max_{what}")))


@dataclass(frozen=True)
class Reading:
    """How a file was read. Fields that its format does not need keep their defaults.

    `format` is "csv", "arff", "parquet", "excel" or "json". A separator of " " stands for any run of white
    space, and a `decimal` of None for a file that does not show its mark. `skip_rows` lines come before the
    header, and `units_rows` between it and the data. With `row_names` the header lacks its first field.
    `spare_columns` counts the empty ones that end each row of a file with no header.
    """

    format: str
    compression: str | None = None
    encoding: str | None = None
    separator: str | None = None
    quote: str = '"'
    escape: str | None = None
    decimal: str | None = None
    header: bool = True
    skip_rows: int = 0
    units_rows: int = 0
    row_names: bool = False
    spare_columns: int = 0
    sheet: str | None = None
    sheets: int = 0

    def __post_init__(self) -> None:
        if self.format not in _FORMAT_NAMES:
            raise unknown("file format", self.format, _FORMAT_NAMES)

    @property
    def typed_by_people(self) -> bool:
        """Whether the format has room for titles, totals and empty rows."""
        return self.format in ("csv", "excel")

    def delimited(self) -> dict[str, Any]:
        """The arguments of `read_delimited`."""
        names = ("separator", "quote", "escape", "decimal", "header", "skip_rows", "units_rows", "row_names")
        return {name: getattr(self, name) for name in names}

    def __str__(self) -> str:
        parts = [
            _FORMAT_NAMES[self.format],
            self.compression,
            self.encoding,
            self.separator and f"separator {self.separator!r}",
            self.sheet and f"sheet {self.sheet!r}",
            self.decimal == "," and "decimal comma",
            not self.header and "no header",
            self.skip_rows and f"{self.skip_rows} line(s) skipped",
        ]
        return ", ".join(part for part in parts if isinstance(part, str))
