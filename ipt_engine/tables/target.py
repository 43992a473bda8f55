"""What is predicted, in each of the forms that splits, methods and scores need."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.numerics.matrices import indicators
from ipt_engine.numerics.sampling import stratified_rows


@dataclass(frozen=True, eq=False)
class Target:
    """`y` has each row's place among the `classes`."""

    y: Integers
    classes: NDArray[Any]

    def __len__(self) -> int:
        return len(self.y)

    @property
    def labels(self) -> NDArray[Any]:
        """Each row's value as the user knows it."""
        return np.asarray(self.classes[self.y])

    @property
    def strata(self) -> Integers:
        """The parts that a sample or a split keeps in proportion."""
        return self.y

    @property
    def matrix(self) -> Floats:
        """What supervised methods and the evidence read: a column for each class that has rows."""
        return indicators(self.y)

    @property
    def outputs(self) -> int:
        """How many numbers a model gives for each row."""
        return len(self.classes)

    @property
    def imbalance(self) -> float:
        counts = np.bincount(self.strata)
        return float(counts.max() / counts[counts > 0].min())

    def take(self, rows: Any) -> Self:
        return replace(self, y=self.y[rows])

    def sample(self, most: int, seed: int = 0) -> Integers:
        """Sorted positions of at most `most` rows, stratified."""
        return stratified_rows(self.strata, most, seed)
