"""What the rules for columns say about one table."""

from collections.abc import Mapping

import numpy as np

from ipt_engine.messages.gains import with_unit
from ipt_engine.messages.phrases import counted
from ipt_engine.methods import Facts, get_method
from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.sequences.constraints import Constraints
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind, Schema
from metadb.metafeatures.measures import ATTRIBUTE_FEATURES, MetaFeatures
from metadb.rules import explanations
from metadb.rules.column_rules import ColumnRule
from metadb.store.records import METRICS

# A step must be expected to gain a twentieth of a point on its one column.
_WORTH_A_STEP = 0.0005
_INFORMATION = ATTRIBUTE_FEATURES.index("information relative to the best column")
_IMPORTANCE = ATTRIBUTE_FEATURES.index("importance in trees")


class ColumnAdvice:
    def __init__(
        self,
        rules: list[ColumnRule],
        schema: Schema,
        features: MetaFeatures,
        facts: Mapping[str | None, Facts],
        cells: Integers,
        metric: str,
        constraints: Constraints,
    ) -> None:
        self._rules = {rule.method: rule for rule in rules if constraints.allows(get_method(rule.method))}
        self._schema, self._attributes, self._facts = schema, features.attributes, facts
        self._cells, self._metric, self._pinned = cells, metric, constraints.pin
        self._places = {column: place for place, column in enumerate(features.columns)}
        self._leaves = {
            method: rule.tree.leaves(features.attributes)[:, 0] for method, rule in self._rules.items()
        }
        self._said: dict[tuple[str, int], str] = {}

    def sequence(self) -> tuple[Sequence, float]:
        """Each column with the one step that promises most, if any does, and the sum of those promises."""
        gains = np.array([np.full(len(self._places), _WORTH_A_STEP), *map(self._gains, self._rules.values())])
        rules, best = [None, *self._rules.values()], gains.argmax(axis=0)
        chosen = {
            column: [rule.step(cell, self._metric)]
            for column, cell, each in zip(self._places, self._cells, best, strict=True)
            if (rule := rules[each])
        }
        return Sequence(self._schema).with_steps(chosen), float(gains.max(axis=0) @ (best > 0))

    def _gains(self, rule: ColumnRule) -> Floats:
        method = get_method(rule.method)
        fits = np.array(
            [
                kind in method.kinds
                and kind is not Kind.TEXT
                and method.applies(self._facts[column])
                and column not in self._pinned
                for column, kind in self._schema.kinds.items()
            ]
        )
        if rule.method == "drop":
            # Each of two twin columns looks droppable, so only those that tell little by themselves may go.
            information = self._attributes[:, _INFORMATION]
            fits &= (information < np.minimum(0.1, information.max())) & (
                self._attributes[:, _IMPORTANCE] < 1
            )
        return np.where(fits, rule.gains(self._attributes, self._cells, self._metric), -np.inf)

    def why(self, column: str, method: str) -> str:
        """The tree's rule for this column or, where the tree promised less, the map's record."""
        rule, place, output = self._rules[method], self._places[column], METRICS.index(self._metric)
        leaf = int(self._leaves[method][place])
        cell, by_tree = self._cells[place], float(rule.tree.value[leaf, output])
        by_map = float(rule.by_map(cell, self._metric))
        if by_map > 2 * by_tree:
            return f"Its neighbours on the map got {with_unit(by_map, self._metric)} from it."
        if (key := (method, leaf)) not in self._said:
            where = explanations.conditions(dict(rule.tree.paths())[leaf])
            cases = f"{counted(rule.tree.rows[leaf], 'attribute')} " + (
                f"where {where}" if where else "that were probed"
            )
            self._said[key] = f"It got {with_unit(by_tree, self._metric)} on the {cases}."
        tuned = rule.step(cell, self._metric) != rule.steps[0]
        return self._said[key] + " Its neighbours on the map did best with this setting." * tuned
