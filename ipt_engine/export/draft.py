"""A script in the making: the names that it uses, its lists of columns, and its comments."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ipt_engine.export.expressions import Name, express, listing, quoted
from ipt_engine.export.namespace import Namespace, NotExportable
from ipt_engine.messages.errors import InputError

# The length of a line, as ruff formats by default.
WIDTH = 88
_SKIP = "  # fmt: skip"
_OWN_NAMES = ("GAPS", "X", "y", "folds", "scores", "build_pipeline", "read", "read_rows")
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z0-9])")
_CONCLUSION = re.compile(r", so (?!that).*")


class ScriptDraft:
    def __init__(self) -> None:
        self.namespace = Namespace(reserved=_OWN_NAMES)
        self._lists: dict[tuple[str, ...], str] = {}
        self._tables: dict[tuple[str, ...], str] = {}
        self._said: set[str] = set()

    def express(self, value: Any) -> str:
        return express(value, self.namespace)

    def constant(self, columns: Sequence[str], title: str) -> str:
        """The name of a list at the top of the script."""
        if (key := tuple(columns)) not in self._lists:
            self._lists[key] = self.namespace.fresh(title.upper())
        return self._lists[key]

    def table(self, entries: dict[str, int], title: str) -> Name:
        """The name of a dictionary at the top of the script."""
        key = tuple(f"{quoted(each)}: {number:d}" for each, number in entries.items())
        if key not in self._tables:
            self._tables[key] = self.namespace.fresh(title)
        return Name(self._tables[key])

    def is_news(self, text: str) -> bool:
        """True the first time that it is asked, so that nothing is said twice."""
        known = text in self._said
        self._said.add(text)
        return not known

    def listed(self, columns: Sequence[str]) -> str:
        return self._lists.get(tuple(columns)) or listing(columns)

    def in_any_order(self, columns: Sequence[str], title: str, room: int) -> str:
        """A list of at most `room` characters, put together from those at the top where it can be."""
        left, items = dict.fromkeys(columns), []
        for names, name in sorted(self._lists.items(), key=lambda each: -len(each[0])):
            if left.keys() >= set(names):
                items.append(f"*{name}")
                left = {each: None for each in left if each not in names}
        if left and len(", ".join([*items, *map(quoted, left)])) + 2 > room:
            items.append(f"*{self.constant(list(left), title)}")
        else:
            items += map(quoted, left)
        return items[0][1:] if len(items) == 1 and items[0][0] == "*" else f"[{', '.join(items)}]"

    def constants(self) -> list[str]:
        lists = [filled(f"{name} = [", list(map(quoted, names)), "]") for names, name in self._lists.items()]
        return lists + [filled(f"{name} = {{", list(entries), "}") for entries, name in self._tables.items()]


def filled(opening: str, items: list[str], closing: str) -> str:
    """A statement whose items fill their lines, where the formatter would give each a line of its own."""
    if len(whole := f"{opening}{', '.join(items)}{closing}") <= WIDTH:
        return whole
    # They line up after the bracket, unless a plain indent spares a line.
    margins = len(opening), len(opening) - len(opening.lstrip()) + 4
    lines = min((_wrapped(opening, items, closing, " " * each) for each in margins), key=len)
    return "\n".join(lines)


def _wrapped(opening: str, items: list[str], closing: str, margin: str) -> list[str]:
    lines = [opening + items[0]]
    for position, item in enumerate(items[1:], 2):
        ending = len(closing + _SKIP) if position == len(items) else 1
        if len(lines[-1]) + len(item) + 2 + ending <= WIDTH:
            lines[-1] += f", {item}"
        else:
            lines[-1:] = [f"{lines[-1]},", margin + item]
    return [*lines[:-1], lines[-1] + closing + _SKIP]


def gist(finding: str) -> str:
    """Its first sentence, without an afterthought or the conclusion, which the step shows."""
    return (
        _CONCLUSION.sub(".", _SENTENCE_END.split(finding)[0]).partition(", while ")[0].removesuffix(".") + "."
    )


def comment(text: str, depth: int = 1) -> list[str]:
    """Lines for the body of a function, or `depth` levels in. No character of the text can end one."""
    text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    wrapped = textwrap.wrap(
        text, WIDTH - 4 * depth - 2, max_lines=2, placeholder=" …", break_on_hyphens=False
    )
    return [f"# {line}" for line in wrapped]


def indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" for line in lines]


@contextmanager
def refusing(what: str) -> Iterator[None]:
    try:
        yield
    except NotExportable as error:
        raise InputError(f"{what} cannot be exported, because {error}.") from None
