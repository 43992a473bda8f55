"""The paired difference between two candidates that were scored on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ipt_engine.numerics.arrays import Floats


@dataclass(frozen=True)
class Difference:
    """A mean paired difference and its standard error."""

    mean: float
    error: float


def difference(new: Sequence[Floats], old: Sequence[Floats], independent: float = 1.0) -> Difference:
    """Over the splits that both have. `independent` is the share of the terms that are not repeats."""
    terms = np.concatenate([ours - theirs for ours, theirs in zip(new, old, strict=False)])
    if not len(terms):
        return Difference(0.0, np.inf)
    count = len(terms) * independent
    mean = terms.sum() / len(terms)
    variance = max(terms @ terms / len(terms) - mean**2, 0)
    return Difference(float(mean), float(np.sqrt(variance / (count - 1))) if count > 1 else np.inf)
