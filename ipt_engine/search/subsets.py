"""Feature selection among many columns, by a regression of fitness on which columns were kept."""

import math
from collections.abc import Mapping
from random import Random

import numpy as np

from ipt_engine.methods.step import Step
from ipt_engine.search.space import Space
from ipt_engine.sequences.genes import Gene, added
from ipt_engine.sequences.sequence import Sequence

# Among more columns than this, what dropping a few does to the score is lost in the noise.
_MANY_COLUMNS = 30
# Selection then starts with this many subsets of this share. Smaller subsets showed more of each column.
_SCREENS, _SCREEN_SHARE = 100, 0.08


def selects_among_many(space: Space) -> bool:
    return space.selects_only and len(space.places["drop"]) > _MANY_COLUMNS


def next_subset(space: Space, fitness: Mapping[Sequence, float], random: Random) -> Sequence:
    """At first a random one, and then the columns whose presence went with a high fitness."""
    columns = space.places["drop"]
    tried = {sequence: value for sequence, value in fitness.items() if math.isfinite(value)}
    if len(tried) < min(len(columns), _SCREENS):
        kept = set(random.sample(range(len(columns)), math.ceil(_SCREEN_SHARE * len(columns))))
    else:
        bare = np.array([[not sequence.steps(column) for column in columns] for sequence in tried])
        has, values = bare - bare.mean(axis=0), np.array(list(tried.values()))
        # A ridge regression, shaken a little so that the subsets differ.
        worth = has.T @ np.linalg.solve(has @ has.T + 5 * np.eye(len(has)), values - values.mean())
        worth += 0.3 * worth.std() * np.array([random.gauss(0, 1) for _ in columns])
        kept = set(np.argsort(-worth)[: math.ceil(np.sum(worth > 0) * random.uniform(0.1, 0.5))])
    dropped = tuple(column for place, column in enumerate(columns) if place not in kept)
    return added(space.start, Gene(Step.of("drop"), dropped))
