"""A sequence seen as decisions: each distinct step, with all the columns that have it."""

from collections import defaultdict
from dataclasses import dataclass

from ipt_engine.methods.step import Step
from ipt_engine.pipeline.derived import Derived
from ipt_engine.sequences.sequence import Sequence


@dataclass(frozen=True)
class Gene:
    """`columns` is `(None,)` for a global step. A gene that makes a `derived` column has that one."""

    step: Step
    columns: tuple[str | None, ...] = (None,)
    derived: Derived | None = None


def genes(sequence: Sequence) -> list[Gene]:
    """Derived columns first, then local genes. Disabled steps count too."""
    columns: dict[Step, dict[str | None, None]] = defaultdict(dict)
    for column, steps in (*sequence.local_steps, (None, sequence.global_steps)):
        for step in steps:
            columns[step][column] = None
    made = [Gene(each.step, (each.name,), each) for each in sequence.derived]
    return made + [Gene(step, tuple(names)) for step, names in columns.items()]


def added(sequence: Sequence, gene: Gene) -> Sequence:
    """A local step takes the place of one of the same method; a global one may stand beside it."""
    if gene.derived:
        return sequence if gene.derived.name in sequence.kinds else sequence.with_derived(gene.derived)

    def others(column: str | None) -> list[Step]:
        return [
            step
            for step in sequence.steps(column)
            if step != gene.step and (column is None or step.method != gene.step.method)
        ]

    return sequence.with_steps({column: [*others(column), gene.step] for column in _places(sequence, gene)})


def replaced(sequence: Sequence, gene: Gene, by: Step | None) -> Sequence:
    """With `by` in the gene's place, or with the gene removed."""
    if gene.derived:
        return sequence.carried_to(sequence.schema, lambda each: each != gene.derived)

    def changed(column: str | None) -> list[Step]:
        steps = (by if step == gene.step else step for step in sequence.steps(column))
        return [step for step in dict.fromkeys(steps) if step is not None]

    return sequence.with_steps({column: changed(column) for column in _places(sequence, gene)})


def _places(sequence: Sequence, gene: Gene) -> list[str | None]:
    """Less any derived column that this sequence lacks."""
    kinds = sequence.kinds
    return [column for column in gene.columns if column is None or column in kinds]
