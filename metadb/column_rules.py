"""One pruned decision tree for each local method and classifier family, and the map's record beside it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipt_engine.arrays import Floats, Integers, Mask
from metadb.records import METRICS, Experience, Learned
from metadb.som import AttributeMap
from metadb.trees import Trees

# One huge gain must not make a rule by itself. Log loss moves about three times as far as the others.
_CLIP = np.array([0.03, 0.03, 0.03, 0.1])
_MAX_DEPTH, _MIN_LEAF, _FOLDS = 4, 20, 5


@dataclass(frozen=True, eq=False)
class ColumnRule:
    """Both `tree` and `record`, the latter by the map's cell, give a gain in each of `METRICS`."""

    method: str
    tree: Trees
    record: Floats

    @classmethod
    def load(cls, learned: Learned, family: str, method: str) -> "ColumnRule":
        prefix = f"{family}/columns/{method}"
        return cls(method, Trees.load(learned, prefix), learned[f"{prefix}/record"])

    def gains(self, attributes: Floats, cells: Integers, metric: str, map_share: float) -> Floats:
        place = METRICS.index(metric)
        by_tree, by_map = self.tree.predict(attributes)[:, place], self.record[cells, place]
        return np.asarray((1 - map_share) * by_tree + map_share * by_map)


def learn_column_rules(experience: Sequence[Experience], family: str, attribute_map: AttributeMap) -> Learned:
    cases = defaultdict(list)
    for table in experience:
        rows = dict(zip(table.features.columns, table.features.attributes, strict=True))
        for probe in (probe for run in table.runs if run.model == family for probe in run.probes):
            if probe.kind == "step" and probe.column in rows:
                effects = [
                    probe.effects[metric].gain if metric in probe.effects else 0.0 for metric in METRICS
                ]
                cases[probe.name].append((rows[probe.column], np.clip(effects, -_CLIP, _CLIP), table.family))
    learned = {f"{family}/columns/methods": np.array(sorted(cases), dtype=str)}
    for method, its_cases in cases.items():
        attributes, gains, families = map(np.array, zip(*its_cases, strict=True))
        prefix = f"{family}/columns/{method}"
        learned |= _pruned_tree(attributes, gains, families).stored(prefix)
        learned[f"{prefix}/record"] = attribute_map.record(attributes, gains).astype(np.float32)
    return learned


def family_folds(families: NDArray[Any], count: int = _FOLDS) -> list[Mask]:
    """Masks of the rows to leave out in turn. Related datasets are left out together."""
    numbers = np.unique(families, return_inverse=True)[1]
    return [numbers % count == fold for fold in range(min(count, numbers.max() + 1)) if numbers.any()]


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
    tree = grown(np.ones(len(gains), dtype=bool), int(errors.argmin()))
    return replace(tree, value=(tree.value * _CLIP).astype(np.float32))
