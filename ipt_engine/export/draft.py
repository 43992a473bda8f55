"""A script in the making: the names that it uses, its lists of columns, and what it has said."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ipt_engine.export.expressions import Name, express, listing, quoted
from ipt_engine.export.layout import filled
from ipt_engine.export.namespace import Namespace, NotExportable
from ipt_engine.messages.errors import InputError

_OWN_NAMES = ("GAPS", "X", "y", "folds", "scores", "build_pipeline", "read", "read_rows")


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


@contextmanager
def refusing(what: str) -> Iterator[None]:
    try:
        yield
    except NotExportable as error:
        raise InputError(f"{what} cannot be exported, because {error}.") from None
