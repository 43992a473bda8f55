"""How wide a sequence's output will be, estimated without fitting anything."""

from collections.abc import Mapping

from ipt_engine.plan import Branch, make_plan
from ipt_engine.sequence import Sequence, Steps


def output_width(sequence: Sequence, levels: Mapping[str, int], classes: int) -> int:
    """`levels` counts each column's distinct values. Ties and small trees make the real width smaller."""

    def through(steps: Steps, width: float, distinct: float = float("inf")) -> float:
        for step in steps:
            if step.method == "one_hot":
                width = distinct
            elif rule := step.declaration.width:
                width = rule(dict(step.parameters), round(width), classes)
                width = min(width, max(distinct - 1, 1)) if step.method == "splines" else width
        return width

    def joined(branches: tuple[Branch, ...]) -> float:
        return sum(through(branch.steps, 1, levels[name]) for branch in branches for name in branch.columns)

    plan = make_plan(sequence)
    added = sum(through(each.steps, joined(each.inputs)) for each in plan.constructions)
    return max(round(through(plan.matrix, joined(plan.branches) + added)), 1)
