"""Which rows train and which test: the sample, its folds, and their renewal."""

from dataclasses import dataclass, field
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from sklearn.model_selection import GroupKFold, check_cv

from ipt_engine.fitness.row_copies import number_copies, unseen_rows
from ipt_engine.messages.errors import InputError
from ipt_engine.numerics.arrays import Integers
from ipt_engine.question import Question
from ipt_engine.tables import Table
from ipt_engine.tables.target import Target

FOLDS = 5
# A search holds at most this much of a table. The pipeline is later fitted on all of it.
MAX_SAMPLE_ROWS = 60_000
MAX_SAMPLE_CELLS = 3_000_000
MIN_SAMPLE_ROWS = 1000
# With this many test rows a gain of one point stands clear of the noise, so more folds add little.
ENOUGH_TEST_ROWS = 2500


class Split(NamedTuple):
    """One fold of one shuffle of the sample, training on at most `rows` rows.

    `tested` limits its test rows, where that limit should not follow from the training rows.
    """

    shuffle: int
    fold: int
    rows: int
    tested: int = 0

    @property
    def most_tested(self) -> int:
        return self.tested or max(1500, self.rows // 2)


@dataclass(frozen=True, eq=False)
class Folds:
    """A typed sample and the ways to split it. Rows with the same number in `groups` stay together.

    `given` holds the user's own splits, which are never renewed. `copies` numbers the rows that
    repeat one another, where `groups` may part them.
    """

    frame: pd.DataFrame
    target: Target
    groups: Integers
    independent_rows: int
    given: tuple[tuple[Integers, Integers], ...] = ()
    seed: int = 0
    copies: Integers | None = None
    _made: dict[Split, tuple[Integers, Integers]] = field(default_factory=dict, repr=False)

    @property
    def count(self) -> int:
        return len(self.given) or min(FOLDS, int(self.groups.max()) + 1)

    @property
    def searched(self) -> int:
        """How many folds the search scores on. On a long table the others stay unseen until the end."""
        needed = max(2, -(-ENOUGH_TEST_ROWS * self.count // len(self.target)))
        return needed if needed <= self.count - 2 and not self.given else self.count

    @property
    def training_rows(self) -> int:
        return max(len(train) for train, _ in self.given) if self.given else len(self.target) * 4 // 5 + 1

    def for_search(self, renewal: int, rows: int) -> tuple[Split, ...]:
        shuffle = renewal if self.searched == self.count and not self.given else 0
        return tuple(Split(shuffle, fold, rows) for fold in range(self.searched))

    def for_check(self, renewal: int, rows: int) -> tuple[Split, ...]:
        if self.searched == self.count:
            return self.for_search(renewal, rows)
        return tuple(Split(0, fold, rows) for fold in range(self.searched, self.count))

    def rows(self, split: Split) -> tuple[Integers, Integers]:
        if split not in self._made:
            train, test = self.given[split.fold] if self.given else self._deal(split)
            self._made[split] = (
                train[self.target.take(train).sample(split.rows, split.fold)],
                test[self.target.take(test).sample(split.most_tested, split.fold)],
            )
        return self._made[split]

    def dealt(self, count: int, random: np.random.Generator) -> Integers:
        """Each row's part. Dealing groups out class by class stratifies them, even a class of one row."""
        labels = self.target.strata[np.unique(self.groups, return_index=True)[1]]
        return np.asarray((np.argsort(np.lexsort((random.random(len(labels)), labels))) % count)[self.groups])

    def _deal(self, split: Split) -> tuple[Integers, Integers]:
        tested = self.dealt(self.count, np.random.default_rng([self.seed, split.shuffle])) == split.fold
        train, test = np.flatnonzero(~tested), np.flatnonzero(tested)
        unseen = test if self.copies is None else unseen_rows(train, test, self.copies)
        return train, unseen if len(unseen) else test


def make_folds(question: Question, seed: int = 0, most: int | None = None) -> Folds:
    """The sample has `most` rows, or as many as a search can hold."""
    table, groups = question.table, question.groups
    cv = question.cv if question.order is None else _ordered_splits(question.order)
    most = most or min(MAX_SAMPLE_ROWS, max(MAX_SAMPLE_CELLS // len(table.schema.kinds), MIN_SAMPLE_ROWS))
    sample = table.target.sample(most, seed)
    frame, target = table.take(sample).typed(), table.target.take(sample)
    copies = number_copies(frame, target.strata)
    together = (
        copies if groups is None else pd.factorize(np.asarray(groups)[sample], use_na_sentinel=False)[0]
    )
    if together.max() < 1 and cv is None:
        raise InputError("All rows are in one group, so none can be held out. A search needs two or more.")
    given = () if cv is None else _given_splits(table, cv, groups, sample)
    if repeated := copies.max() + 1 < len(copies):
        # A splitter knows nothing of copies, so a row that it trains on is not also scored.
        unseen = ((train, unseen_rows(train, test, copies)) for train, test in given)
        given = tuple((train, test) for train, test in unseen if len(test)) or given
    parted = copies if repeated and groups is not None else None
    return Folds(frame, target, together, int(copies.max()) + 1, given, seed, parted)


def _given_splits(
    table: Table, cv: Any, groups: Any, sample: Integers
) -> tuple[tuple[Integers, Integers], ...]:

    place = np.full(len(table), -1)
    place[sample] = np.arange(len(sample))
    try:
        grouped = isinstance(cv, Integral) and groups is not None
        splitter = (
            GroupKFold(cv) if grouped else check_cv(cv, table.y, classifier=not table.target.is_quantity)
        )
        pairs = [(place[train], place[test]) for train, test in splitter.split(table.raw, table.y, groups)]
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(f"cv cannot split this table: {str(error).splitlines()[0]}") from error
    kept = [(train[train >= 0], test[test >= 0]) for train, test in pairs]
    if not any(len(train) and len(test) for train, test in kept):
        raise InputError("cv gave no split with both training and test rows.")
    return tuple((train, test) for train, test in kept if len(train) and len(test))


def _ordered_splits(ranks: Integers) -> list[tuple[Integers, Integers]]:
    """Splits that train on earlier rows, in order, and test on later ones. Equal ranks stay on one side.

    The latest comes first: it is most like the final fit, and racing may stop at it.
    """
    in_order = np.argsort(ranks, kind="stable")
    in_order = in_order[ranks[in_order] >= 0]
    ordered = ranks[in_order]
    # The first half is never tested: a model of so few rows says little about one of them all.
    shares = (1 + np.arange(FOLDS) / FOLDS) / 2
    starts = np.maximum(ordered[(shares * len(ordered)).astype(int)], ordered[0] + 1)
    cuts = np.unique([*ordered.searchsorted(starts), len(ordered)])
    return [(in_order[:start], in_order[start:end]) for end, start in pairwise(cuts[::-1])]
