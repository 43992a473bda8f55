"""What a sequence remembers of its table: the columns, their kinds and how the file was read."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, Literal

from ipt_engine.reading.cells import form_parts
from ipt_engine.reading.options import Reading
from ipt_engine.tables.appearance import Appearance
from ipt_engine.tables.kinds import Kind
from ipt_engine.tables.target import Task
from ipt_engine.tables.typed_columns import TypedColumns


@dataclass(frozen=True, eq=False)
class Schema:
    """`features` are the used columns in table order, and `names` all columns but the target.

    `forms` says how a column's cells are written, where that is not the plain way. `target_position` is the
    target's place among the columns of a file. A search keeps together the rows that agree in `group`.

    The rest comes from the question. Rows are in time by the column `order_by`, whose kind and form are
    `order_form`, and `clocks` are the features that only say how late it is. `default` is what a column
    without steps gets: it is filled, scaled or one-hot encoded, or for a booster passed as it is.

    `unvarying` columns were left out only for being constant or empty. `summary_levels` are levels such as
    "average", which do not start a footer. Without `spelled_labels`, 001 is the class 1 and NA is no class.
    Only an exported script depends on `appearance`, which sequences of format 1 lack.
    """

    features: tuple[tuple[str, Kind], ...]
    target: str = "target"
    names: tuple[str, ...] = ()
    identifiers: tuple[str, ...] = ()
    forms: tuple[tuple[str, str], ...] = ()
    reading: Reading | None = None
    target_position: int | None = None
    group: str | None = None
    task: Task = Task.CLASSIFICATION
    order_by: str | None = None
    order_form: tuple[str, ...] = ()
    clocks: tuple[str, ...] = ()
    default: Literal["standard", "native"] = "standard"
    unvarying: tuple[str, ...] = ()
    summary_levels: tuple[str, ...] = ()
    spelled_labels: bool = True
    appearance: Appearance | None = field(default=None, compare=False, repr=False)

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return dict(self.features)

    @property
    def target_decimal(self) -> str | None:
        """The decimal mark of a quantity, and None for classes."""
        return dict(self.forms).get(self.target, ".") if self.task is Task.REGRESSION else None

    @property
    def label_form(self) -> str:
        """The markers of gaps, such as "na", that are classes."""
        return "" if self.task is Task.REGRESSION else dict(self.forms).get(self.target, "")

    @property
    def spelled(self) -> dict[str, tuple[str, ...]]:
        """The columns that a parser must keep as text, and the codes whose spelling it must not lose."""
        levels = [name for name, kind in self.features if kind is Kind.CATEGORICAL]
        if self.spelled_labels and self.task is Task.CLASSIFICATION:
            levels.append(self.target)
        exact = [n for n, form in self.forms if {"na", "spelled"} & form_parts(form).keys()]
        return {"verbatim": (*self.identifiers, *exact), "codes": tuple(levels)}

    def transformer(self) -> TypedColumns:
        """The unfitted first step of a pipeline over such tables."""
        kinds = {name: kind.value for name, kind in self.features}
        names = None if self.names == tuple(kinds) else list(self.names)
        return TypedColumns(
            kinds, {name: form for name, form in self.forms if name in kinds} or None, names or None
        )

    def order_transformer(self) -> TypedColumns:
        """What gives the column that orders the rows, as numbers."""
        name, (kind, form) = str(self.order_by), self.order_form
        return TypedColumns({name: kind}, {name: form} if form else None, list(self.names))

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
            "task": self.task.value,
            "order_by": self.order_by,
            "order_form": list(self.order_form),
            "clocks": list(self.clocks),
            "default": self.default,
            "unvarying": list(self.unvarying),
            "summary_levels": list(self.summary_levels),
            "spelled_labels": self.spelled_labels,
            "appearance": asdict(self.appearance) if self.appearance else None,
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
            task=Task(stored.get("task", Task.CLASSIFICATION)),
            order_by=stored.get("order_by"),
            order_form=tuple(stored.get("order_form", ())),
            clocks=tuple(stored.get("clocks", ())),
            default=stored.get("default", "standard"),
            unvarying=tuple(stored.get("unvarying", ())),
            summary_levels=tuple(stored.get("summary_levels", ())),
            spelled_labels=stored.get("spelled_labels", False),
            appearance=Appearance(**stored["appearance"]) if stored.get("appearance") else None,
        )

    # A search compares and hashes one schema thousands of times. A string remembers its hash, and is
    # equal to itself at once.
    @cached_property
    def _identity(self) -> str:
        return repr([getattr(self, each.name) for each in fields(self) if each.compare])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Schema) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)
