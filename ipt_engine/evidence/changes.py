"""A change to the default: some steps on one column, and the kind of finding that calls for them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from ipt_engine.methods import Stage
from ipt_engine.methods.step import Step, Steps
from ipt_engine.pipeline.derived import Derived
from ipt_engine.sequences.sequence import Sequence

# A column's own encoding, or (by its method's name) one of the additions beside it.
Slot = tuple[str | None, str]
MAIN = ""


@dataclass(frozen=True)
class Change:
    """`column` is None for global steps, and the name of `derived` if the change adds a column."""

    kind: str
    column: str | None
    steps: Steps = ()
    derived: Derived | None = None

    @property
    def slot(self) -> Slot:
        """Of two changes in one slot, the later replaces the earlier."""
        if self.derived or not self.steps:
            return self.column, MAIN
        method = self.steps[-1 if self.steps[0].declaration.stage is Stage.IMPUTATION else 0].declaration
        if self.column is None:
            return None, method.family
        return self.column, method.name if method.stage is Stage.BESIDE else MAIN

    @property
    def is_addition(self) -> bool:
        """Whether it leaves the column's own encoding as it is."""
        return self.slot[1] != MAIN

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.derived.inputs if self.derived else () if self.column is None else (self.column,)

    @property
    def methods(self) -> Steps:
        return (self.derived.step, *self.steps) if self.derived else self.steps

    def multiplied(self, factor: float) -> Self:
        """With its features times `factor`: an addition's own weight, or a further step of the column."""
        if self.is_addition:
            return replace(self, steps=(self.steps[0].having(weight=factor),))
        return replace(self, steps=(*self.steps, Step.of("weight", factor=factor)))

    def applied(self, sequence: Sequence) -> Sequence:
        sequence = sequence.with_derived(*[self.derived] if self.derived else ())
        # A multiplier alone joins the encoding that is there.
        stages = {step.declaration.stage for step in self.steps} | {Stage.WEIGHT}
        replaced = {Stage.WEIGHT} if stages == {Stage.WEIGHT} else stages | {Stage.COLUMN}

        def stays(step: Step) -> bool:
            if not self.is_addition:
                return step.declaration.stage not in replaced
            return Change("", self.column, (step,)).slot != self.slot

        steps = [*filter(stays, present := sequence.steps(self.column)), *self.steps]
        # Made again, it must not reorder the steps, or a search would take the result for a new candidate.
        return sequence if set(steps) == set(present) else sequence.with_steps({self.column: steps})


# Changes that are tried together.
Move = tuple[Change, ...]


def on(kind: str, column: str | None, *steps: Step | str) -> Change:
    return Change(kind, column, tuple(Step.of(step) if isinstance(step, str) else step for step in steps))


def deriving(kind: str, step: Step | str, inputs: tuple[str, ...], *steps: Step | str) -> Change:
    derived = Derived.of(step, *inputs)
    return replace(on(kind, derived.name, *steps), derived=derived)


def composed(start: Sequence, changes: Iterable[Change]) -> Sequence:
    for change in changes:
        start = change.applied(start)
    return start
