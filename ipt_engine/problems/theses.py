"""The classification problems on which the theses' methods are tried.

Each generator returns a DataFrame and its labels, and draws new rows for each `seed`.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ipt_engine.messages.errors import unknown

FAULTS = ("missing", "imbalanced", "non-linear", "outliers")


def planted_faults(
    faults: Collection[str] = FAULTS, rows: int = 400, seed: int = 0
) -> tuple[pd.DataFrame, pd.Series]:
    """Synthetic, after Čepek's artificial problems: four columns whose noisy sum decides the class.

    With no `faults` a linear model is the best there is. The same `seed` gives the same rows beneath.

    - missing: the highest 40% of `a` and the lowest 40% of `b` went unrecorded.
    - imbalanced: one row in twelve is positive, and not one in two.
    - non-linear: `c` and `d` are recorded as exp(4 × value).
    - outliers: 2% of the cells are a thousand times too large, and of either sign.
    """
    for fault in set(faults) - set(FAULTS):
        raise unknown("fault", fault, FAULTS)
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, 4))
    total = values.sum(axis=1) + random.normal(scale=0.5, size=rows)
    labels = total > np.quantile(total, 11 / 12 if "imbalanced" in faults else 1 / 2)
    if "missing" in faults:
        values[values[:, 0] > ndtri(0.6), 0] = np.nan
        values[values[:, 1] < ndtri(0.4), 1] = np.nan
    if "non-linear" in faults:
        values[:, 2:] = np.exp(4 * values[:, 2:])
    if "outliers" in faults:
        wild = random.random(values.shape) < 0.02
        values[wild] *= random.choice([-1000, 1000], wild.sum())
    return _problem(pd.DataFrame(values, columns=list("abcd")), labels)


def long_servedio(rows: int = 800, noise: float = 0.1, seed: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    """Synthetic: Long and Servedio's problem, on which label noise defeats boosting with a convex loss.

    The majority of 21 votes of ±1 is the class. In a quarter of the rows all are right; in a quarter
    the first 11; and in half, 5 of the first 11 and 6 of the last 10. A share `noise` of labels is flipped.
    """
    random = np.random.default_rng(seed)
    kinds = random.choice(3, rows, p=[0.25, 0.25, 0.5])
    first = random.permuted(np.arange(11) < np.array([11, 11, 5])[kinds, None], axis=1)
    last = random.permuted(np.arange(10) < np.array([10, 0, 6])[kinds, None], axis=1)
    labels = random.random(rows) < 0.5
    votes = np.where(np.hstack([first, last]) == labels[:, None], 1.0, -1.0)
    return _problem(pd.DataFrame(votes).add_prefix("vote_"), labels ^ (random.random(rows) < noise))


def noise_columns(
    rows: int = 1000, useful: int = 10, noise: int = 100, seed: int = 0
) -> tuple[pd.DataFrame, pd.Series]:
    """Synthetic: columns `useful_*`, whose means differ by class, shuffled among `noise_*` that do not."""
    random = np.random.default_rng(seed)
    labels = random.random(rows) < 0.5
    values = random.normal(size=(rows, useful + noise))
    values[:, :useful] += 0.7 * labels[:, None]
    names = [*(f"useful_{n}" for n in range(useful)), *(f"noise_{n}" for n in range(noise))]
    # One order for every seed, so that another seed gives more rows of the same table.
    order = np.random.default_rng(0).permutation(len(names))
    return _problem(pd.DataFrame(values, columns=names).iloc[:, order], labels)


def _problem(frame: pd.DataFrame, labels: object) -> tuple[pd.DataFrame, pd.Series]:
    return frame, pd.Series(labels, name="class", dtype=int)
