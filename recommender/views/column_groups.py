"""A sequence column by column, with its settings and its default, as the JSON answers give it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ipt_engine.messages.phrases import counted, listed
from ipt_engine.methods import Stage
from ipt_engine.methods.step import Step, Steps
from ipt_engine.pipeline.plan import Branch
from ipt_engine.sequences.genes import genes
from ipt_engine.sequences.reasons import Reason, Worth
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind


@dataclass(frozen=True)
class Explained:
    """A step and why it is there. After a search, `contribution` is what the score loses without it."""

    step: Step
    reason: str
    contribution: float | None = None
    worth: Worth | None = None


@dataclass(frozen=True)
class Group:
    """Columns of one kind that have the same steps for the same reasons.

    `default` holds the parts of the default that they get besides. With no `steps`, that is all they get.
    `left_out` says that their own values do not reach the model, though steps may add others.
    """

    columns: tuple[str, ...]
    kind: Kind
    steps: tuple[Explained, ...]
    default: Steps
    left_out: bool


@dataclass(frozen=True)
class Layout:
    """Groups with steps come first, then those left at the default. Steps are in running order."""

    groups: tuple[Group, ...]
    global_steps: tuple[Explained, ...]


def carried(branches: Iterable[Branch]) -> set[str]:
    """The columns whose own values reach the model, and not only what steps add beside them."""
    own = (each for each in branches if not each.steps or each.steps[0].declaration.stage is not Stage.BESIDE)
    return {name for branch in own for name in branch.columns}


def lay_out(sequence: Sequence, reasons: Iterable[Reason] = ()) -> Layout:
    """A step for which there is no reason, such as a pinned one, is explained by its method's summary."""
    given: dict[tuple[str | None, Step], Explained] = {}
    for reason in reasons:
        its = Explained(reason.step, reason.text, reason.contribution, reason.worth)
        for column in reason.columns or (None,):
            given.setdefault((column, reason.step), its)

    making: dict[str | None, list[Step]] = {each.name: [each.step] for each in sequence.derived}
    for each in sequence.derived:
        text = f"{each.step.declaration.summary} It is made from {listed(each.inputs)}."
        given.setdefault((each.name, each.step), Explained(each.step, text))

    def explained(column: str | None) -> tuple[Explained, ...]:
        steps = (step for step in (*making.get(column, ()), *sequence.steps(column)) if step.enabled)
        return tuple(
            given.get((column, step)) or Explained(step, step.declaration.summary)
            for step in sorted(steps, key=lambda step: step.declaration.stage)
        )

    planned: dict[str, dict[Step, None]] = defaultdict(dict)
    branches = sequence.plan().branches
    kept = carried(branches)
    for branch in branches:
        for name in branch.columns:
            planned[name].update(dict.fromkeys(branch.steps))
    columns = defaultdict(list)
    for name, kind in sequence.kinds.items():
        default = tuple(
            step
            for step in planned[name]
            # A sentinel's flag and an addition's multiplier come with the column's own steps.
            if step.declaration.stage not in (Stage.BESIDE, Stage.WEIGHT)
            and all(step.method != own.method or not own.enabled for own in sequence.steps(name))
        )
        columns[kind, explained(name), default, name not in kept].append(name)
    groups = [Group(tuple(names), *shared) for shared, names in columns.items()]
    return Layout(tuple(sorted(groups, key=lambda group: not group.steps)), explained(None))


def outline(sequence: Sequence) -> str:
    """One line, however many columns there are: "log on 3 columns, pca"."""
    places: dict[str, dict[str, None]] = defaultdict(dict)
    for gene in genes(sequence):
        if gene.step.enabled and not gene.derived:
            places[gene.step.method].update({name: None for name in gene.columns if name is not None})
    parts = [
        f"{method} on {counted(len(columns), 'column')}" if columns else method
        for method, columns in places.items()
    ]
    return ", ".join([*(each.name for each in sequence.derived), *parts]) or "the default"
