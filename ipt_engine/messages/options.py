"""Messages that name an option, which each interface words in its own way."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Option:
    """An option under its name in Python, perhaps with the `value` to give it and the `column` it is for."""

    name: str
    value: Any = None
    column: str | None = None


type Wording = Callable[[Option], str]

_ARGUMENTS = ("db", "groups", "order_by", "target", "task")


def as_argument(option: Option) -> str:
    """As a caller in Python would write it."""
    if option == Option("target"):
        return "y or read_table's target"
    value = "..." if option.value is None else repr(option.value)
    if option.column is not None:
        value = f"[{option.column!r}]" if option.value is None else f"{{{option.column!r}: {value}}}"
    holder = "Limits" if option.name.startswith("max_") else "ReadOptions"
    return f"{option.name}={value}" if option.name in _ARGUMENTS else f"{holder}({option.name}={value})"


class Message(str):
    """`template.format(*parts)`, worded for Python. Users' text belongs in the parts, never the template.

    >>> Message("{!r} is left out. {} restores it.", "id", Option("keep", column="id"))
    "'id' is left out. ReadOptions(keep=['id']) restores it."
    """

    template: str
    parts: tuple[Any, ...]

    def __new__(cls, template: str, *parts: Any) -> Self:
        message = super().__new__(cls, template.format(*(worded(part, as_argument) for part in parts)))
        message.template, message.parts = template, parts
        return message

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.template, *self.parts


def without_remedies(said: Any) -> str:
    """For a reader who can give no option: the sentences that name none, and always the first."""
    first, *others = re.split(r"(?<=\.) (?=[A-Z\0])", worded(said, lambda option: "\0"))
    return " ".join([first.replace("\0", "an option"), *(each for each in others if "\0" not in each)])


def worded(said: Any, wording: Wording) -> Any:
    """A message, an error or an option as text in `wording`. Anything else is returned as it is."""
    if isinstance(said, Exception):
        return str(worded(said.args[0], wording) if said.args else said)
    if isinstance(said, Message):
        return said.template.format(*(worded(part, wording) for part in said.parts))
    return wording(said) if isinstance(said, Option) else said
