"""One split of the typed table, held as an array for each column."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ipt_engine.fitness.blocks import Block
from ipt_engine.methods import CATEGORIES
from ipt_engine.numerics.arrays import Integers, Matrix
from ipt_engine.tables import Kind


@dataclass(frozen=True, eq=False)
class SplitColumns:
    """The columns of one split after the steps that work on the typed table.

    `levels` holds what each category's numbers stand for. `definitions` says how each derived column was
    made, because two sequences may give one name to different columns.
    """

    key: Hashable
    columns: dict[str, Block]
    levels: dict[str, Matrix]
    y: Integers
    seconds: float
    definitions: dict[str, Hashable] = field(default_factory=dict)

    def words(self, name: str, block: Block) -> Block:
        """A category's numbers as its levels again."""
        if name not in self.levels:
            return block
        levels = np.append(self.levels[name], np.nan)
        train, test = (levels[np.nan_to_num(part, nan=-1).astype(int)] for part in (block.train, block.test))
        return Block(train, test, block.seconds)

    def typed(self, names: tuple[str, ...]) -> Block:
        """These columns as the typed table has them."""

        def column(name: str) -> pd.Series:
            block = self.words(name, self.columns[name])
            cells = np.vstack([block.train, block.test]).ravel()
            return pd.Series(cells, dtype=cells.dtype)

        frame = pd.DataFrame({name: column(name) for name in names})
        return Block(frame.iloc[: len(self.y)], frame.iloc[len(self.y) :])

    @property
    def size(self) -> int:
        return sum(block.size for block in self.columns.values())


def as_arrays(frame: pd.DataFrame, kinds: Mapping[str, Kind]) -> tuple[dict[str, Matrix], dict[str, Matrix]]:
    """The cells of the columns in `kinds`, and the levels of those that are categories."""
    cells, levels = {}, {}
    for name, kind in kinds.items():
        if kind in CATEGORIES:
            codes, levels[name] = pd.factorize(frame[name].to_numpy(), sort=True)
            cells[name] = np.where(codes < 0, np.nan, codes)
        else:
            cells[name] = frame[name].to_numpy(dtype=object if kind is Kind.TEXT else float)
    return cells, levels


def cut(cells: dict[str, Matrix], train: Integers, test: Integers) -> dict[str, Block]:
    return {name: Block(values[train, None], values[test, None]) for name, values in cells.items()}
