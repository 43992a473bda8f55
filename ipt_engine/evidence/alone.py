"""What each column tells of the target by itself."""

import numpy as np
from scipy.special import chdtrc
from scipy.stats import rankdata

from ipt_engine.evidence.sample import Sample
from ipt_engine.numerics.arrays import Floats
from ipt_engine.numerics.relevance import relevance
from ipt_engine.tables.kinds import NUMBERS


def chances_alone(sample: Sample, Y: Floats, names: list[str]) -> dict[str, float]:
    """For each column alone, the chance of its looking so telling if it were noise."""
    numbers = [name for name in names if sample.schema.kinds[name] in NUMBERS]
    cells = np.array([sample.facts[name].cells for name in numbers]).reshape(len(numbers), len(Y)).T
    ranks = rankdata(np.nan_to_num(cells, nan=-np.inf), axis=0) - (len(Y) + 1) / 2
    freedom = max(Y.shape[1] - 1, 1)
    # Copies of a row are no new evidence.
    fresh = sample.folds.independent_rows / len(Y)
    shares = relevance(ranks, Y) + relevance(np.abs(ranks), Y)
    chances = dict(zip(numbers, chdtrc(2 * freedom, fresh * len(Y) * shares), strict=True))
    even = (Y - Y.mean(axis=0)) / np.sqrt((Y * Y).mean(axis=0))
    for name in (name for name in names if name not in chances):
        codes = sample.codes(name)
        between = sum(np.sum(np.bincount(codes, each) ** 2 / np.bincount(codes)) for each in even.T)
        chances[name] = chdtrc(max(int(codes.max()), 1) * freedom, fresh * between)
    return chances
