"""The learned rules as the judge of one table's evidence."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ipt_engine.evidence.changes import Change, on
from ipt_engine.evidence.claims import NOMINATED, Claim, Judge
from ipt_engine.methods import Stage
from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.question import Question
from metadb.rules.cases import Circumstances, evidence_of
from metadb.rules.knowledge import Knowledge
from metadb.rules.step_rules import CAUTION, StepRule, rule_for

# The map names a step for a column if its neighbours gained this share of the error from it.
_NOTABLE = 0.006
_MOST_NOMINATED = 4


class RuleJudge(Judge):
    """`attributes` and `cells` follow the table's columns. With no `cells`, the map has no say."""

    def __init__(
        self, knowledge: Knowledge, question: Question, attributes: Floats, cells: Integers | None
    ) -> None:
        table, family = question.table, question.model.family.name
        self._rules, self._map = knowledge.step_rules(family), knowledge.neighbourhoods(family)
        self._kinds = table.schema.kinds
        self._attributes = dict(zip(self._kinds, attributes, strict=True))
        self._cells = {} if cells is None else dict(zip(self._kinds, cells.tolist(), strict=True))
        classes = 0 if table.target.is_quantity else table.target.outputs
        split = question.order is not None, question.groups is not None
        self._known = Circumstances(len(table), len(self._kinds), classes, *split, explained=0.0)

    def meet(self, explained: float) -> None:
        self._known = replace(self._known, explained=explained)

    def worth(self, claim: Claim) -> float:
        # A build has no map to nominate steps, so no tree has seen what becomes of those.
        if claim.name == NOMINATED or not (rule := rule_for(self._rules, claim.kind, claim.name)):
            return super().worth(claim)
        return self._expected(rule, claim) - CAUTION[claim.kind] * claim.error

    def expected(self, claim: Claim) -> tuple[float, float]:
        if not (rule := rule_for(self._rules, claim.kind, claim.name)):
            return super().expected(claim)
        # The rule is linear, and would promise more than all of the error where the evidence is near that.
        return min(self._expected(rule, claim), max(claim.promise, 0.5)), rule.stretch

    def _expected(self, rule: StepRule, claim: Claim) -> float:
        first = claim.changes[0]
        column = next(iter(first.inputs), "")
        record = self._map.record(first.methods[0].method, self._cells.get(column))
        evidence = evidence_of(claim)
        return rule.expected(self._known.describe(evidence, self._attributes.get(column), record), evidence)

    def nominations(self) -> Iterator[list[Change]]:
        """By method, the likeliest first: the setting that did best in each column's neighbourhood."""
        gains: dict[str, dict[Change, float]] = defaultdict(dict)
        for column, cell in self._cells.items():
            record = self._map.gains[:, cell]
            steps = (
                (self._map.steps[place], record[place])
                for place in np.argsort(-record)[: np.sum(record > _NOTABLE)]
            )
            for step, gain in steps:
                if (
                    self._kinds[column] in step.declaration.kinds
                    and step.declaration.stage is not Stage.DERIVED
                ):
                    gains[step.method][on("precedent", column, step)] = gain
                    break
        for its in sorted(gains.values(), key=lambda its: -sum(sorted(its.values())[-_MOST_NOMINATED:])):
            yield sorted(its, key=its.__getitem__, reverse=True)[:_MOST_NOMINATED]
