"""What each step gained, alone and within the searches' winners, in each neighbourhood of the map."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ipt_engine.methods.step import Step
from ipt_engine.numerics.arrays import Floats
from metadb.rules.attribute_map import SIDE, AttributeMap
from metadb.rules.cases import Measured
from metadb.store.records import Learned

# One huge gain must not make a neighbourhood's record.
_LARGEST = 0.1
# A setting with fewer probes than this counts towards its method's default.
_OWN_RECORD = 30


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """`gains` has a row for each of `steps` and a column for each cell, in shares of the squared error."""

    steps: tuple[Step, ...]
    gains: Floats

    def stored(self, family: str) -> Learned:
        steps = np.array([json.dumps(step.to_dict()) for step in self.steps], dtype=str)
        return {f"{family}/map/steps": steps, f"{family}/map/gains": self.gains.astype(np.float16)}

    @classmethod
    def load(cls, learned: Learned, family: str) -> Neighbourhoods:
        steps = (Step.from_dict(json.loads(each)) for each in learned[f"{family}/map/steps"])
        return cls(tuple(steps), learned[f"{family}/map/gains"].astype(float))

    @cached_property
    def by_method(self) -> dict[str, Floats]:
        """For each cell, the gain of the method's best setting there."""
        best: dict[str, Floats] = {}
        for step, gains in zip(self.steps, self.gains, strict=True):
            best[step.method] = np.maximum(best.get(step.method, gains), gains)
        return best

    def record(self, method: str, cell: int | None) -> float:
        return 0.0 if cell is None or method not in self.by_method else float(self.by_method[method][cell])


def learn_neighbourhoods(probes: Sequence[Measured], attribute_map: AttributeMap) -> Neighbourhoods:
    usable = [
        (step, each)
        for each in probes
        if each.probe.kind in ("step", "contribution")
        and each.attribute is not None
        and (step := each.probe.step)
    ]
    counts, sharing = Counter(step for step, _ in usable), defaultdict(list)
    for step, each in usable:
        sharing[step if counts[step] >= _OWN_RECORD else Step.of(step.method)].append(each)
    gains = [
        attribute_map.record(
            np.array([each.attribute for each in its]),
            np.clip([each.gain for each in its], -_LARGEST, _LARGEST),
        )
        for its in sharing.values()
    ]
    return Neighbourhoods(tuple(sharing), np.reshape(gains, (len(sharing), SIDE * SIDE)))
