"""One sequence as the report lays it out: some columns in full, and the rest grouped by their steps."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ipt_engine.evidence.findings import Finding
from ipt_engine.methods.step import Steps
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind, Table
from ipt_engine.tables.kinds import Column
from recommender.views.column_groups import Explained, Group, lay_out, outline
from recommender.views.html.distributions import Distributions, Picture
from recommender.views.remarks import Remark, remarks

# Nobody reads more pictures than this, and a browser is slow to draw thousands.
PICTURED = 40


@dataclass(frozen=True)
class Row:
    """`column` is as it was read, and is None for a derived one, which has `inputs` instead."""

    name: str
    column: Column | None
    group: Group
    before: Picture | None
    after: Picture | None
    dropped: bool
    inputs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Panel:
    outline: str
    rows: tuple[Row, ...]
    rest: tuple[Group, ...]
    table_steps: tuple[Explained, ...]
    target_steps: tuple[Explained, ...]
    remarks: tuple[Remark, ...]


def make_panel(
    sequence: Sequence,
    reasons: tuple[Reason, ...],
    findings: Iterable[Finding],
    table: Table,
    distributions: Distributions,
) -> Panel:
    layout = lay_out(sequence, reasons)
    groups = {name: group for group in layout.groups for name in group.columns}
    pictured = _pictured(layout.groups)
    after = distributions.after(sequence, pictured & table.schema.kinds.keys())
    rows = [
        Row(name, column, groups[name], distributions.before(name), after.get(name), name not in after)
        for column in table.columns
        if (name := column.name) in pictured
    ]
    made = distributions.derived(sequence)
    rows += [
        Row(each.name, None, groups[each.name], None, made.get(each.name), False, each.inputs)
        for each in sequence.derived
        if each.name in pictured
    ]
    return Panel(
        outline(sequence),
        tuple(sorted(rows, key=lambda row: not row.group.steps)),
        _merged({name: group for name, group in groups.items() if name not in pictured}),
        layout.table_steps,
        layout.target_steps,
        tuple(remarks(findings, sequence, reasons)),
    )


def _pictured(groups: tuple[Group, ...]) -> set[str]:
    """Changed columns first, taken from each group in turn so that one large group hides no other."""
    turns = sorted(
        (not group.steps, turn, number, name)
        for number, group in enumerate(groups)
        for turn, name in enumerate(group.columns[:PICTURED])
    )
    return {name for *_, name in turns[:PICTURED]}


def _merged(groups: dict[str, Group]) -> tuple[Group, ...]:
    """Columns with the same steps. Where their reasons differ, the method's own summary stands in."""
    alike: dict[tuple[Kind, Steps, Steps, bool], list[str]] = defaultdict(list)
    for name, group in groups.items():
        alike[group.kind, tuple(each.step for each in group.steps), group.default, group.left_out].append(
            name
        )
    merged = []
    for (kind, _, default, left_out), names in alike.items():
        steps = tuple(
            given[0] if len(set(given)) == 1 else Explained(given[0].step, given[0].step.declaration.summary)
            for given in zip(*(groups[name].steps for name in names), strict=True)
        )
        merged.append(Group(tuple(names), kind, steps, default, left_out))
    return tuple(merged)
