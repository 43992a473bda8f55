"""What is predicted, in each of the forms that splits, methods and scores need."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.numerics.matrices import indicators
from ipt_engine.numerics.sampling import stratified_rows

# A quantity is split and sampled in this many bands of equally many rows.
_BANDS = 5


class Task(StrEnum):
    CLASSIFICATION = "classification"
    REGRESSION = "regression"


def is_quantity(y: Any) -> bool:
    """Pipelines and searches hand their steps a quantity as floats, and classes as anything else."""
    return bool(np.asarray(y).dtype.kind == "f")


def target_matrix(y: Any) -> Floats:
    """A 0/1 column for each class, or a quantity standardised and kept within four deviations."""
    if not is_quantity(y):
        return indicators(y)
    values = np.asarray(y, dtype=float).reshape(-1, 1)
    return np.asarray(np.clip((values - values.mean()) / (values.std() or 1), -4, 4))


@dataclass(frozen=True, eq=False)
class Target:
    """`y` has each row's place among the `classes` or, where those are None, its number."""

    y: NDArray[Any]
    classes: NDArray[Any] | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def is_quantity(self) -> bool:
        return self.classes is None

    @property
    def task(self) -> Task:
        return Task.REGRESSION if self.is_quantity else Task.CLASSIFICATION

    @property
    def labels(self) -> NDArray[Any]:
        """Each row's value as the user knows it."""
        return self.y if self.classes is None else np.asarray(self.classes[self.y])

    @cached_property
    def strata(self) -> Integers:
        """The parts that a sample or a split keeps in proportion: classes, or bands from low to high."""
        if not self.is_quantity or not len(self):
            return self.y.astype(int, copy=False)
        cuts = np.quantile(self.y[:: 1 + len(self) // 20_000], np.arange(1, _BANDS) / _BANDS)
        return np.asarray(np.unique(cuts).searchsorted(self.y))

    @property
    def matrix(self) -> Floats:
        """What supervised methods and the evidence read."""
        return target_matrix(self.y)

    @property
    def outputs(self) -> int:
        """How many numbers a model gives for each row."""
        return 1 if self.classes is None else len(self.classes)

    @property
    def imbalance(self) -> float:
        counts = np.bincount(self.strata)
        return 1.0 if self.is_quantity else float(counts.max() / counts[counts > 0].min())

    def take(self, rows: Any) -> Self:
        return replace(self, y=self.y[rows])

    def sample(self, most: int, seed: int = 0) -> Integers:
        """Sorted positions of at most `most` rows, stratified."""
        return np.arange(len(self)) if len(self) <= most else stratified_rows(self.strata, most, seed)
