"""The rows that findings are measured on."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ipt_engine.evidence.findings.figures import Writer, apart, date, joined, number, plain, quoted, share
from ipt_engine.messages.phrases import counted
from ipt_engine.numerics.arrays import Floats, Integers, Mask
from ipt_engine.numerics.sampling import some_rows
from ipt_engine.numerics.special_values import find_sentinels
from ipt_engine.tables import Kind, Table
from ipt_engine.tables.inference.identifiers import holds_codes
from ipt_engine.tables.kinds import CATEGORIES

_MOST_ROWS, _MOST_CELLS, _FEWEST_ROWS = 20_000, 1_000_000, 500


class SurveyedRows:
    """A bounded, uniform sample of the `whole` table. Figures from only a part of it are `about` right."""

    def __init__(self, whole: Table) -> None:
        self.whole, self.schema, self.kinds = whole, whole.schema, whole.schema.kinds
        most = min(_MOST_ROWS, max(_MOST_CELLS // max(len(self.kinds), 1), _FEWEST_ROWS))
        self.partial = len(whole) > most
        self.table = whole.take(some_rows(len(whole), most)) if self.partial else whole
        self.about = "about " if self.partial else ""
        self.frame = self.table.typed()
        self.numeric = [name for name, kind in self.kinds.items() if kind is Kind.NUMERIC]
        self.categorical = [name for name, kind in self.kinds.items() if kind in CATEGORIES]
        self._places = {name: place for place, name in enumerate(self.numeric)}
        self._levels: dict[str, tuple[Integers, NDArray[Any]]] = {}

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def numbers(self) -> Floats:
        """A row for each numeric column."""
        return np.ascontiguousarray(self.frame[self.numeric].to_numpy(float).T)

    @cached_property
    def ascending(self) -> Floats:
        """`numbers` with each column in order, and its gaps last."""
        return np.sort(self.numbers, axis=1)

    @cached_property
    def sentinels(self) -> dict[str, Floats]:
        """The codes for "unknown", in the columns that have any."""
        found = {}
        for name, values, known in zip(
            self.numeric, self.ascending, np.isfinite(self.ascending).sum(axis=1).tolist(), strict=True
        ):
            # Codes repeat, so most columns are cleared by their outermost values.
            repeats = min(len(set(end.tolist())) for end in (values[:5], values[:known][-5:])) <= 3
            if repeats and len(codes := find_sentinels(values)):
                found[name] = codes
        return found

    @cached_property
    def measured(self) -> Floats:
        """`numbers`, with gaps in the place of sentinels."""
        values = self.numbers.copy() if self.sentinels else self.numbers
        for name, codes in self.sentinels.items():
            column = values[self._places[name]]
            column[np.isin(column, codes)] = np.nan
        return values

    def values(self, name: str) -> Floats:
        """A column of numbers or dates, without its sentinels."""
        if name in self._places:
            return np.asarray(self.measured[self._places[name]])
        return np.asarray(self.frame[name].to_numpy(float))

    def in_order(self, name: str) -> Floats:
        """The known ones among `values`, ascending."""
        plain = name in self._places and name not in self.sentinels
        values = self.ascending[self._places[name]] if plain else np.sort(self.values(name))
        return np.asarray(values[: values.searchsorted(np.nan)])

    def levels(self, name: str) -> tuple[Integers, NDArray[Any]]:
        """Each row's place among the column's distinct values, or -1 for a gap, and those values."""
        if name not in self._levels:
            cells = self.frame[name].to_numpy()
            self._levels[name] = pd.factorize(
                np.where(cells == "", np.nan, cells) if self.kinds[name] is Kind.TEXT else cells
            )
        return self._levels[name]

    def is_empty(self, name: str) -> bool:
        return (
            bool(np.isnan(self.values(name)).all()) if name in self._places else not len(self.levels(name)[1])
        )

    def level(self, name: str, code: int) -> str:
        """One of `levels`, as the table first spells it."""
        codes, levels = self.levels(name)
        if self.kinds[name] in (Kind.NUMERIC, Kind.DATE):
            return self.writer(name)(levels[code], 7).replace(",", "")
        return quoted(str(self.table.raw[name].iloc[int(np.argmax(codes == code))]).strip())

    def writer(self, name: str) -> Writer:
        if self.kinds[name] is Kind.DATE:
            return date
        values = self.in_order(name)
        years = len(values) and 1800 <= values[len(values) // 2] <= values[-1] <= 2100
        return plain if years or self.holds_codes(name) else number

    def holds_codes(self, name: str) -> bool:
        return self.kinds[name] is Kind.NUMERIC and holds_codes(name, self.values(name))

    def part(self, count: int, total: int, noun: str = "row") -> str:
        """As "12% of the rows" or, for a handful, "3 rows"."""
        if count < 10 and not self.partial:
            return counted(count, noun)
        return f"{self.about}{share(count / total)} of the {noun}s"

    def count(self, distinct: int, noun: str) -> str:
        """A number of different things, of which the whole table may have more."""
        return f"{'at least ' if self.partial else ''}{counted(distinct, noun)}"

    def outcome(self, groups: Integers) -> Floats:
        """One number a row: the target, or whether it is the class that `groups` tell most about."""
        y = self.table.y
        return y if self.table.target.is_quantity else (y == self._telling_class(groups)).astype(float)

    def _telling_class(self, groups: Integers) -> int:
        y, classes, known = self.table.y, self.table.target.outputs, groups >= 0
        if classes == 2:
            # The rarer class is the event, and between two common ones the later: "yes", "true" or 1.
            return int(y.mean() < 0.7)
        cells = (groups.max(initial=0) + 1) * classes
        counts = np.bincount(groups[known] * classes + y[known], minlength=cells).reshape(-1, classes)
        sizes = np.maximum(counts.sum(axis=1, keepdims=True), 1)
        return int(((counts - sizes * counts.sum(axis=0) / sizes.sum()) ** 2 / sizes).sum(axis=0).argmax())

    def compare(self, groups: Integers, places: dict[int, str]) -> str:
        """A clause on the target in some of the `groups` of rows, each named by its phrase in `places`."""
        places = {code: place for code, place in places.items() if (groups == code).any()}
        subject, figures = self.figures(groups, list(places))
        parts = [f"{figure} {place}" for figure, place in zip(figures, places.values(), strict=True)]
        return f"{subject} is {self.about}{joined(parts)}" if parts else ""

    def figures(self, groups: Integers, codes: list[int]) -> tuple[str, list[str]]:
        """What is measured of the target, and its value in each of these `groups`."""
        outcome, name = self.outcome(groups), self.schema.target
        means = [float(outcome[groups == code].mean()) for code in codes]
        if self.table.target.is_quantity:
            return f"the average of {name}", apart(means)
        label = quoted(self.table.classes[self._telling_class(groups)])
        return f"the share of {label} in {name}", apart(means, share, 2)

    def contrast(self, rows: Mask, among: Mask | bool = True) -> str:
        """A clause on the target in these rows, and in the others `among` some."""
        if not rows.any() or not (among & ~rows).any():
            return ""
        return self.compare(np.where(among, rows, -1), {1: "in those rows", 0: "in the others"})


def sentences(*clauses: str) -> str:
    return " ".join(f"{clause[0].upper()}{clause[1:]}." for clause in clauses if clause)
