"""What a sequence remembers of its table: the columns, their kinds and how the file was read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any

from ipt_engine.reading.options import Reading
from ipt_engine.tables.kinds import Kind
from ipt_engine.tables.typed_columns import TypedColumns


@dataclass(frozen=True, eq=False)
class Schema:
    """`features` are the used columns in table order, and `names` all columns but the target.

    `forms` says how a column's cells are written, where that is not the plain way. `target_position` is the
    target's place among the columns of a file. A search keeps together the rows that agree in `group`.
    """

    features: tuple[tuple[str, Kind], ...]
    target: str = "target"
    names: tuple[str, ...] = ()
    identifiers: tuple[str, ...] = ()
    forms: tuple[tuple[str, str], ...] = ()
    reading: Reading | None = None
    target_position: int | None = None
    group: str | None = None

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return dict(self.features)

    def transformer(self) -> TypedColumns:
        """The unfitted first step of a pipeline over such tables."""
        kinds = {name: kind.value for name, kind in self.features}
        names = None if self.names == tuple(kinds) else list(self.names)
        return TypedColumns(kinds, dict(self.forms) or None, names or None)

    def to_dict(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "kinds": {name: kind.value for name, kind in self.features},
            "names": list(self.names),
            "identifiers": list(self.identifiers),
            "forms": dict(self.forms),
            "reading": asdict(self.reading) if self.reading else None,
            "target_position": self.target_position,
            "group": self.group,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Schema:
        return cls(
            features=tuple((name, Kind(kind)) for name, kind in stored["kinds"].items()),
            target=stored["target"],
            names=tuple(stored.get("names", ())),
            identifiers=tuple(stored.get("identifiers", ())),
            forms=tuple(stored.get("forms", {}).items()),
            reading=Reading(**stored["reading"]) if stored.get("reading") else None,
            target_position=stored.get("target_position"),
            group=stored.get("group"),
        )

    # A search compares and hashes one schema thousands of times. A string remembers its hash, and is
    # equal to itself at once.
    @cached_property
    def _identity(self) -> str:
        return repr([getattr(self, field.name) for field in fields(self)])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schema) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)
