"""Tables with known faults among sound columns, for either task."""

import zlib
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.numerics.arrays import Floats
from ipt_engine.problems import columns
from ipt_engine.tables.target import Task

PLANTABLE = (*columns.MAKERS, "leak", "multiplicative")
# The rest change the whole problem: how rows are split, what is left to learn, or the target's scale.
CURABLE = tuple(fault for fault in PLANTABLE if fault not in ("drift", "leak", "multiplicative"))
# The deviation of a faulty column's effect, where the noise has 1.
STRENGTHS = {"faint": 0.15, "clear": 0.5, "strong": 1.0}
_SOUND_STRENGTH = 0.35
_KINDS = {"ratio": "interaction", "product": "interaction", "multiplicative": "target"}


@dataclass(frozen=True, eq=False)
class Planted:
    """`faults` gives the columns of each planted fault, and `sound` those that have none.

    `ideal` has the true formula's features for the same rows: a linear model on them is the best there is.
    """

    X: pd.DataFrame
    y: pd.Series
    faults: dict[str, tuple[str, ...]]
    sound: tuple[str, ...]
    order_by: str | None
    ideal: pd.DataFrame

    @property
    def expected(self) -> list[tuple[str, tuple[str, ...]]]:
        """The kind of finding that names each fault, with the fault's columns."""
        return [(_KINDS.get(fault, fault), names) for fault, names in self.faults.items()]


def planted_table(
    faults: Collection[str] = CURABLE,
    task: str = "classification",
    strength: str | float = "clear",
    rows: int = 4000,
    sound: int = 6,
    seed: int = 0,
) -> Planted:
    """Synthetic: the target is a noisy sum of one effect for each fault and each `sound` column.

    `faults` are among `PLANTABLE`, and `strength` is in `STRENGTHS` or a number. Each `seed` has its own
    formula, so hold out some of the rows to test on. A "multiplicative" target is the exponential of the sum.

    >>> planted_table(["sentinel", "ratio"], "regression").faults
    {'sentinel': ('years',), 'ratio': ('debt', 'earnings')}
    """
    _check(faults, task, strength)
    size = STRENGTHS[strength] if isinstance(strength, str) else strength

    def stream(name: str) -> Generator:
        """One for each part, so that adding a fault leaves the other columns as they were."""
        return np.random.default_rng([seed, zlib.crc32(name.encode())])

    faulty = {name: make(stream(name), rows) for name, make in columns.MAKERS.items() if name in faults}
    healthy = {f"sound {n}": columns.sound(stream(f"sound {n}"), rows, n) for n in range(sound)}
    signal = np.zeros(rows)
    for name, part in (faulty | healthy).items():
        weight = stream(f"sign of {name}").choice([-1, 1]) * (size if name in faulty else _SOUND_STRENGTH)
        signal += weight * (part.effect - part.effect.mean()) / (part.effect.std() or 1)
    parts = [*faulty.values(), *healthy.values()]
    cells = {name: values for part in parts for name, values in part.columns.items()}
    ideal = {name: values for part in parts for name, values in part.features.items()}
    planted = {name: tuple(part.columns) for name, part in faulty.items()}

    random = stream("target")
    if task == Task.CLASSIFICATION:
        event = random.uniform(0.2, 0.5)
        total = signal + random.logistic(scale=np.sqrt(3) / np.pi, size=rows)
        y = (total > np.quantile(total, 1 - event)).astype(int)
    elif "multiplicative" in faults:
        scale = random.uniform(0.9, 1.2) / np.sqrt(signal.var() + 1)
        y = (200 * np.exp(scale * (signal + random.normal(size=rows)))).round(2)
        ideal, planted["multiplicative"] = {"product of the effects": np.exp(scale * signal)}, ("outcome",)
    else:
        y = (500 + 20 * (signal + random.normal(size=rows))).round(2)
    if "leak" in faults:
        cells["settled"], planted["leak"] = _leak(stream("leak"), y, task), ("settled",)
    X = pd.DataFrame(cells, index=pd.RangeIndex(rows))
    return Planted(
        X.iloc[:, stream("order").permutation(X.shape[1])],
        pd.Series(y, name="outcome"),
        planted,
        tuple(name for part in healthy.values() for name in part.columns),
        "recorded" if "drift" in faults else None,
        pd.DataFrame(ideal, index=X.index).astype(float),
    )


def _check(faults: Collection[str], task: str, strength: str | float) -> None:
    for fault in set(faults) - set(PLANTABLE):
        raise unknown("fault", fault, PLANTABLE)
    if task not in list(Task):
        raise unknown("task", task, [known.value for known in Task])
    if isinstance(strength, str) and strength not in STRENGTHS:
        raise unknown("strength", strength, list(STRENGTHS))
    if "multiplicative" in faults and task != Task.REGRESSION:
        raise InputError("Only a quantity can be multiplicative. Use task='regression'.")


def _leak(random: Generator, y: Floats, task: str) -> Floats:
    """An amount that is only known once the outcome is."""
    if task == Task.REGRESSION:
        return np.asarray(
            0.8 * y + random.normal(0, 0.02 * np.median(np.abs(y - np.median(y))), len(y))
        ).round(2)
    paid = (y == 1) ^ (random.random(len(y)) < 0.003)
    return np.where(paid, random.uniform(50, 500, len(y)), 0).round(2)
