"""How wide and how costly a sequence will be, estimated without fitting anything."""

from collections.abc import Mapping
from math import prod

from ipt_engine.methods.encoding import MAX_LEVELS
from ipt_engine.methods.step import Steps
from ipt_engine.models.families import ModelFamily
from ipt_engine.pipeline.plan import Branch
from ipt_engine.reading.cells import distinct_cells
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind, Table

_COUNTED_ROWS = 20_000


def count_levels(table: Table, sampled: Mapping[str, int]) -> dict[str, int]:
    """Distinct values by column, from those `sampled`. A sample misses many levels of a large category."""
    stride = 1 + len(table) // _COUNTED_ROWS
    large = [
        name for name, kind in table.schema.kinds.items() if kind is Kind.CATEGORICAL and sampled[name] > 30
    ]
    counted = {name: len(distinct_cells(table.raw[name].iloc[::stride])[1]) for name in large}
    return {**sampled, **{name: min(count, MAX_LEVELS) for name, count in counted.items()}}


def output_width(sequence: Sequence, levels: Mapping[str, int], classes: int) -> int:
    """`levels` counts each column's distinct values. Ties and small trees make the real width smaller."""

    def through(steps: Steps, width: float, distinct: float = float("inf")) -> float:
        for step in steps:
            if step.method in ("one_hot", "codes", "add_codes"):
                width = distinct
            elif rule := step.declaration.width:
                width = rule(dict(step.parameters), round(width), classes)
                width = min(width, max(distinct - 1, 1)) if step.method == "splines" else width
        return width

    def joined(branches: tuple[Branch, ...]) -> float:
        return sum(
            through(branch.steps, 1, levels.get(name, 1)) for branch in branches for name in branch.columns
        )

    for column in sequence.derived:
        levels = {**levels, column.name: min(prod(levels[name] for name in column.inputs), MAX_LEVELS)}
    plan = sequence.plan()
    added = sum(through(each.steps, joined(each.inputs)) for each in plan.constructions)
    return max(round(through(plan.matrix, joined(plan.branches) + added)), 1)


_WORK_PER_TREE, _WORK_PER_LANDMARK, _WORK_PER_GLOBAL_STEP = 0.08, 0.012, 0.5


def global_work(sequence: Sequence) -> float:
    """Roughly what the global steps cost, in units of a small default logistic pipeline."""
    given = [dict(step.parameters) for step in sequence.global_steps if step.enabled]
    trees, landmarks = (sum(int(each.get(name, 0)) for each in given) for name in ("trees", "landmarks"))
    return _WORK_PER_GLOBAL_STEP * len(given) + _WORK_PER_TREE * trees + _WORK_PER_LANDMARK * landmarks


def relative_cost(
    sequence: Sequence, width: int, default_width: int, rows: int, family: ModelFamily
) -> float:
    """Roughly how many times the default's fitting time the sequence needs."""
    price, power = family.price_of_work
    steps = global_work(sequence) * price * (rows / 1000) ** power
    # Leaves are sparse and fixed costs are large, so time grows more slowly than width.
    return float(f"{((width + 30) / (default_width + 30)) ** 0.43 + steps:.2g}")
