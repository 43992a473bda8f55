"""The tables of each suite, and which of their rows a system may see."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupShuffleSplit, train_test_split

SUITES = ("raw", "clean", "published")
RAW_ROWS = 15_000
# Shorter raw tables get three splits, because one would be too noisy.
_FEW_ROWS = 3000
_TESTED, _TESTED_PUBLISHED = 0.3, 0.2


@dataclass(frozen=True)
class Rows:
    """Classes in `y` are numbered from 0. `order_by` is a column of `X`, and `groups` is not."""

    X: pd.DataFrame
    y: np.ndarray
    task: str
    groups: np.ndarray | None = None
    order_by: str | None = None

    def take(self, rows: np.ndarray) -> Rows:
        groups = None if self.groups is None else self.groups[rows]
        return Rows(self.X.iloc[rows].reset_index(drop=True), self.y[rows], self.task, groups, self.order_by)


@dataclass(frozen=True)
class Dataset:
    """A Parquet file with the target last, of which a sample of `rows` rows is used."""

    suite: str
    path: Path
    rows: int
    task: str = "classification"
    group: str | None = None
    order_by: str | None = None

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def seeds(self) -> range:
        short = self.suite == "raw" and self.rows < _FEW_ROWS and not self.order_by
        return range(3 if short or self.suite == "clean" else 1)

    def read(self) -> Rows:
        frame = pd.read_parquet(self.path)
        frame = frame.iloc[np.sort(np.random.RandomState(0).permutation(len(frame))[: self.rows])]
        if self.order_by:
            frame = frame.dropna(subset=self.order_by).sort_values(self.order_by, kind="stable")
        X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
        y = y.to_numpy(float) if self.task == "regression" else np.unique(y, return_inverse=True)[1]
        groups = pd.factorize(X.pop(self.group))[0] if self.group else None
        return Rows(X, y, self.task, groups, self.order_by)

    def split(self, seed: int) -> tuple[Rows, Rows]:
        """The training rows and the test rows."""
        table = self.read()
        rows = np.arange(len(table.y))
        if self.suite == "published":
            test, train = np.split(
                np.random.RandomState(1).permutation(rows), [int(_TESTED_PUBLISHED * len(rows))]
            )
        elif self.order_by:
            train, test = np.split(rows, [int((1 - _TESTED) * len(rows))])
        elif self.group:
            splitter = GroupShuffleSplit(1, test_size=_TESTED, random_state=seed)
            train, test = next(splitter.split(rows, groups=table.groups))
        else:
            strata = table.y if self.task == "classification" and np.bincount(table.y).min() > 1 else None
            train, test = train_test_split(rows, test_size=_TESTED, random_state=seed, stratify=strata)
        return table.take(train), table.take(test)


def read_suite(suite: str, folder: Path, split: str, most_rows: int | None = None) -> list[Dataset]:
    """In the order of their names. `published` is a split of its own, so it takes no notice of `split`."""
    manifest = pd.read_csv(folder / "manifest.csv", keep_default_na=False).sort_values("name")
    chosen = manifest[manifest.split == (suite if suite == "published" else split)]
    cap = min(most_rows or np.inf, RAW_ROWS if suite == "raw" else np.inf)
    return [
        Dataset(
            suite,
            folder / f"{entry['name']}.parquet",
            min(entry["rows"], cap),
            entry.get("task", "classification"),
            entry.get("group") or None,
            entry.get("order_by") or None,
        )
        for entry in chosen.to_dict("records")
    ]
