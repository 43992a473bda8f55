"""A labelled table with a decision about every column."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from ipt_engine.numerics.arrays import Integers
from ipt_engine.tables.kinds import Column
from ipt_engine.tables.schema import Schema
from ipt_engine.tables.target import Target


@dataclass(frozen=True, eq=False)
class Table:
    """The labelled rows of a table. `labelled` are their places in the input.

    `classes[y]` are their labels or, for a quantity, `y` their numbers and `classes` None.

    `raw` has every column but the target, as it came. `columns` describes them all, with the target.
    `telling` are the features that predict the target almost perfectly on their own.
    `file` is the name of the file that it was read from, if that has one.
    """

    raw: pd.DataFrame
    target: Target
    labelled: Integers
    schema: Schema
    columns: tuple[Column, ...]
    notices: tuple[str, ...] = ()
    telling: tuple[str, ...] = ()
    file: str = ""

    def __len__(self) -> int:
        return len(self.target)

    @property
    def y(self) -> NDArray[Any]:
        return self.target.y

    @property
    def classes(self) -> Any:
        return self.target.classes

    @property
    def unlabelled(self) -> int:
        """How many rows of the input were left out for want of a label."""
        return next(column.missing for column in self.columns if column.name == self.schema.target)

    def take(self, rows: Any) -> Table:
        """Some rows, by positions, a mask or a slice, under the same schema and classes."""
        raw = self.raw.iloc[rows].reset_index(drop=True)
        return replace(self, raw=raw, target=self.target.take(rows), labelled=self.labelled[rows])

    def typed(self) -> pd.DataFrame:
        """The used columns as a pipeline's later steps see them."""
        return self.schema.transformer().transform(self.raw)
