"""One pruned decision tree for each local method and classifier family, and the map's record beside it."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ipt_engine.methods.step import Step
from ipt_engine.numerics.arrays import Floats, Integers, Mask
from metadb.metafeatures.measures import plain
from metadb.rules.attribute_map import AttributeMap
from metadb.rules.trees import Trees
from metadb.store.records import METRICS, Experience, Learned

# One huge gain must not make a rule by itself. Log loss moves about three times as far as the others.
_CLIP = np.array([0.03, 0.03, 0.03, 0.1])
_MAX_DEPTH, _MIN_LEAF, _FOLDS = 4, 20, 5
# Each level of a tree must remove half a percent of the error, or pure noise would sometimes earn one.
_LEVEL_PRICE = 1.005


@dataclass(frozen=True, eq=False)
class ColumnRule:
    """Both `tree` and `record`, the latter by the map's cell, give a gain in each of `METRICS`.

    Those are for the first of `steps`, the method's default. `leads` has the map's record of how far
    each of `steps` was ahead of it.
    """

    method: str
    tree: Trees
    record: Floats
    steps: tuple[Step, ...]
    leads: Floats

    @classmethod
    def load(cls, learned: Learned, family: str, method: str) -> "ColumnRule":
        prefix = f"{family}/columns/{method}"
        steps = tuple(Step.of(method, **json.loads(each)) for each in learned[f"{prefix}/settings"])
        record, leads = learned[f"{prefix}/record"], learned[f"{prefix}/leads"]
        return cls(method, Trees.load(learned, prefix), record, steps, leads)

    def step(self, cell: int, metric: str) -> Step:
        """With the parameters that did best in this neighbourhood."""
        return self.steps[self.leads[:, cell, METRICS.index(metric)].argmax()]

    def by_map(self, cells: Integers, metric: str) -> Floats:
        """What the best of `steps` gained in the neighbourhood of each cell."""
        place = METRICS.index(metric)
        return np.asarray(self.record[cells, place] + self.leads[:, cells, place].max(axis=0))

    def gains(self, attributes: Floats, cells: Integers, metric: str) -> Floats:
        """The map's neighbourhood and the tree have an equal say."""
        return (self.tree.predict(attributes)[:, METRICS.index(metric)] + self.by_map(cells, metric)) / 2


class _Case(NamedTuple):
    """One attribute, and what each setting of one method gained on it."""

    attribute: Floats
    family: str
    gains: dict[Step, Floats]


def _cases(experience: Sequence[Experience], family: str) -> dict[str, list[_Case]]:
    cases: dict[str, dict[tuple[int, str], _Case]] = defaultdict(dict)
    for number, table in enumerate(experience):
        rows = dict(zip(table.features.columns, table.features.attributes, strict=True))
        for probe in (probe for run in table.runs if run.model == family for probe in run.probes):
            if probe.kind == "step" and probe.step and probe.column in rows:
                gains = [probe.effects[metric].gain if metric in probe.effects else 0.0 for metric in METRICS]
                new = _Case(rows[probe.column], table.family, {})
                case = cases[probe.name].setdefault((number, probe.column), new)
                case.gains[probe.step] = np.clip(gains, -_CLIP, _CLIP)
    usable = {
        method: [case for case in its.values() if Step.of(method) in case.gains]
        for method, its in cases.items()
    }
    return {method: its for method, its in usable.items() if its}


def learn_column_rules(experience: Sequence[Experience], family: str, attribute_map: AttributeMap) -> Learned:
    cases = _cases(experience, family)
    learned = {f"{family}/columns/methods": np.array(sorted(cases), dtype=str)}
    for method, its in cases.items():
        prefix, default = f"{family}/columns/{method}", Step.of(method)
        attributes, families = np.array([case.attribute for case in its]), np.array([c.family for c in its])
        gains = np.array([case.gains[default] for case in its])
        steps = list(dict.fromkeys([default, *(step for case in its for step in case.gains)]))
        leads = (
            np.array([case.gains.get(step, case.gains[default]) for case in its]) - gains for step in steps
        )
        records = np.array(
            [attribute_map.record(plain(attributes), each) for each in (gains, *leads)], np.float32
        )
        learned |= _pruned_tree(attributes, gains, families).stored(prefix)
        learned[f"{prefix}/settings"] = np.array([json.dumps(dict(step.parameters)) for step in steps])
        learned[f"{prefix}/record"], learned[f"{prefix}/leads"] = records[0], records[1:]
    return learned


def family_folds(families: NDArray[Any]) -> list[Mask]:
    """Masks of the rows to leave out in turn. Related datasets are left out together."""
    numbers = np.unique(families, return_inverse=True)[1]
    return [numbers % _FOLDS == fold for fold in range(min(_FOLDS, int(numbers.max()) + 1)) if numbers.any()]


def _pruned_tree(attributes: Floats, gains: Floats, families: NDArray[Any]) -> Trees:
    """Cut at the depth that best predicts families left out; perhaps at the root."""
    from sklearn.tree import DecisionTreeRegressor

    def grown(rows: Mask, depth: int) -> Trees:
        tree = DecisionTreeRegressor(
            max_depth=max(depth, 1), min_samples_leaf=_MIN_LEAF if depth else len(gains)
        )
        tree.set_params(random_state=0).fit(attributes[rows], gains[rows] / _CLIP)
        return Trees.of([tree])

    errors = np.zeros(_MAX_DEPTH + 1)
    for out in family_folds(families):
        tree = grown(~out, _MAX_DEPTH)
        levels = list(tree.walk(attributes[out]))
        for depth in range(_MAX_DEPTH + 1):
            errors[depth] += np.sum(
                (tree.value[levels[min(depth, len(levels) - 1)][:, 0]] - gains[out] / _CLIP) ** 2
            )
    tree = grown(
        np.ones(len(gains), dtype=bool), int((errors * _LEVEL_PRICE ** np.arange(len(errors))).argmin())
    )
    return replace(tree, value=(tree.value * _CLIP).astype(np.float32))
