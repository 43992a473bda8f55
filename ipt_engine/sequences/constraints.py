"""What the user allows in a sequence."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from ipt_engine.methods import Method, Stage, get_method
from ipt_engine.methods.step import Step
from ipt_engine.pipeline.derived import Derived
from ipt_engine.reading.cells import plain_spelling
from ipt_engine.sequences.sequence import Sequence

type Pins = Mapping[str | Derived, Iterable[Step | str]] | Mapping[str, Iterable[Step | str]]


@dataclass(frozen=True)
class Constraints:
    """`pin` fixes the whole subsequence of some columns; an empty one keeps the column's default.

    `methods`, if given, are the only methods to use. Every sequence has the `derived` columns. The stacked
    methods in `inherited` are allowed although steps are `readable`. Each pair in `rejected` is a column
    and a method that it may not have, or a derived column and the method that may not make it.
    """

    readable: bool = False
    exclude: Collection[str] = ()
    methods: Collection[str] | None = None
    pin: Mapping[str, Iterable[Step]] = field(default_factory=dict)
    derived: tuple[Derived, ...] = ()
    inherited: Collection[str] = ()
    rejected: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def of(
        cls, readable: bool, exclude: Collection[str], methods: Collection[str] | None, pin: Pins | None
    ) -> Self:
        """As users give them: a name may stand for a list of one, and for its step. A pin's
        column is a name or a `Derived`."""

        def listed(given: Any) -> tuple[Any, ...]:
            return (given,) if isinstance(given, str | Step) else tuple(given)

        pinned = {
            column.name if isinstance(column, Derived) else plain_spelling(column): tuple(
                Step.of(step) if isinstance(step, str) else step for step in listed(steps)
            )
            for column, steps in (pin or {}).items()
        }
        derived = tuple(column for column in pin or () if isinstance(column, Derived))
        return cls(readable, listed(exclude), None if methods is None else listed(methods), pinned, derived)

    def __post_init__(self) -> None:
        for name in (*self.exclude, *(self.methods or ()), *(method for _, method in self.rejected)):
            get_method(name)

    def allows(self, method: Method, column: str | None = None) -> bool:
        return not (
            method.name in self.exclude
            or (column, method.name) in self.rejected
            or (self.methods is not None and method.name not in self.methods)
            or (self.readable and not method.readable and method.name not in (self.methods or self.inherited))
            # It would fill a pinned column's gaps before that column's own imputer saw them.
            or (method.stage is Stage.IMPUTATION and not method.is_local and self._pins_imputer)
        )

    @property
    def _pins_imputer(self) -> bool:
        return any(
            step.declaration.stage is Stage.IMPUTATION for steps in self.pin.values() for step in steps
        )

    def _keeps(self, column: Derived) -> bool:
        pinned = {each.name: each for each in self.derived}
        if column.name in pinned:
            return pinned[column.name] == column
        return self.allows(column.step.declaration, column.name)

    def impose(self, sequence: Sequence) -> Sequence:
        """The sequence without the steps that are not allowed, and with those that are pinned."""
        if refused := [each for each in sequence.derived if not self._keeps(each)]:
            sequence = sequence.carried_to(sequence.schema, lambda each: each not in refused)
        sequence = sequence.with_derived(*self.derived)
        subsequences = (*sequence.local_steps, (None, sequence.global_steps))
        allowed = {
            column: [step for step in steps if self.allows(step.declaration, column)]
            for column, steps in subsequences
            if not all(self.allows(step.declaration, column) for step in steps)
        }
        return sequence.with_steps({**allowed, **self.pin}) if allowed or self.pin else sequence
