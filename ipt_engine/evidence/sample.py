"""The rows that evidence is drawn from, and what any step makes of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ipt_engine.evidence.changes import Change
from ipt_engine.fitness.feature_cache import FeatureCache
from ipt_engine.fitness.folds import Split, make_folds
from ipt_engine.methods.step import Steps
from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.numerics.matrices import dense
from ipt_engine.pipeline.derived import Derived
from ipt_engine.pipeline.guards import bounded
from ipt_engine.pipeline.plan import Branch, column_chains
from ipt_engine.question import Question
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables.facts import gather_facts
from ipt_engine.tables.inference.identifiers import holds_codes
from ipt_engine.tables.kinds import NUMBERS

MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 4000, 600, 400_000
FOLDS = 3
# One huge group can leave a split with fewer rows than a model needs.
_FEWEST_TRAINED = 10
# A table in time is taken as this many periods, whose rows are not independent of one another.
_PERIODS = 40
# The shares of a table in time at which each test starts and ends.
_LATER = ((0.7, 1.0), (0.5, 0.75))

Deadline = Callable[[], bool]


def never() -> bool:
    return False


class Sample:
    """Rows with the same number in `clusters` are related: a group, a period, or copies of one row.

    Each of `splits` tests on other clusters than it trains on, and in a table in time on later ones.
    A `depth` above 1 takes that many times the rows that an instant answer can afford.
    """

    def __init__(self, question: Question, is_late: Deadline = never, depth: float = 1) -> None:
        self._is_late, self.depth = is_late, depth
        self.question, self.schema = question, question.table.schema
        most = int(depth * min(max(_MOST_CELLS // len(self.schema.kinds), _FEWEST_ROWS), MOST_ROWS))
        folds = make_folds(replace(question, cv=None, order=None), most=most)
        self.frame, self.target, rows = folds.frame, folds.target, np.arange(len(folds.target))
        self.clusters: Integers
        self.fold: Integers
        if question.order is None:
            self.clusters = folds.groups
            self.fold = folds.dealt(FOLDS, np.random.default_rng(0))
            pairs = [(rows[self.fold != fold], rows[self.fold == fold]) for fold in range(FOLDS)]
        else:
            ranks = question.order[question.table.target.sample(most)]
            lateness = np.sort(ranks).searchsorted(ranks) / len(rows)
            self.clusters = pd.factorize((lateness * _PERIODS).astype(int), sort=True)[0]
            self.fold, timed = self.clusters % FOLDS, np.argsort(ranks, kind="stable")
            late = lateness[timed]
            pairs = [(timed[late < start], timed[(late >= start) & (late < end)]) for start, end in _LATER]
        pairs = [(train, test) for train, test in pairs if len(train) >= _FEWEST_TRAINED and len(test)]
        self.folds = replace(folds, given=(*pairs, (rows, rows[:1])))
        trained = int(depth * question.model.family.sketch_rows)
        self.splits = [Split(0, fold, trained) for fold in range(len(pairs))]
        self._whole = Split(0, len(pairs), len(rows))
        self.features = FeatureCache(self.folds, self.schema)
        self.facts = gather_facts(self.frame, self.target, self.schema)
        self.start = question.constraints.impose(Sequence(self.schema))

    def __len__(self) -> int:
        return len(self.target)

    @property
    def late(self) -> bool:
        """Whether a search has no time to weigh any more, or has been stopped."""
        return self._is_late()

    def admits(self, change: Change) -> bool:
        """Whether the user allows it. Whether it can matter to the model is judged later."""
        constraints = self.question.constraints
        # The working model lacks pinned derived columns, and would find their pairs a second time.
        paired = any(set(each.inputs) == set(change.inputs) for each in self.start.derived)
        clash = change.derived and (paired or change.column in self.start.kinds)
        dropped = any(step.method == "drop" for name in change.inputs for step in self.start.steps(name))
        allowed = all(constraints.allows(step.declaration, change.column) for step in change.methods)
        return allowed and not (clash or dropped or change.column in constraints.pin)

    def is_amount(self, name: str) -> bool:
        """Whether a curve through the column, or arithmetic on it, would mean anything."""
        return self.schema.kinds[name] in NUMBERS and not holds_codes(name, self.facts[name].cells)

    def codes(self, name: str) -> Integers:
        """A number for each value of the column, a gap being one."""
        return np.asarray(pd.factorize(self.facts[name].cells, use_na_sentinel=False)[0])

    def values(self, derived: Derived) -> Floats:
        """A derived column's numbers, or the numbers of its levels."""
        return np.ravel(
            self.features.each_column(self._whole, Branch((derived.name,), ()), (derived,))[0].train
        )

    def columns(self, changes: Iterable[Change]) -> dict[Change, Floats]:
        """The features that each change would put in its slot, for a linear model."""
        sharing: dict[tuple[Steps, Derived | None], list[Change]] = defaultdict(list)
        parts: dict[Change, list[Floats]] = {}
        for change in changes:
            kind = change.derived.kind if change.derived else self.schema.kinds[str(change.column)]
            main, *added = column_chains(kind, change.steps)
            for chain in added if change.is_addition else (main, *added):
                sharing[chain, change.derived].append(change)
            parts[change] = []
        for (chain, derived), its in sharing.items():
            branch = Branch(tuple(dict.fromkeys(str(change.column) for change in its)), chain)
            blocks = self.features.each_column(self._whole, branch, (derived,) if derived else ())
            for change in its:
                parts[change].append(dense(bounded(blocks[branch.columns.index(str(change.column))].train)))
        return {change: its[0] if len(its) == 1 else np.hstack(its) for change, its in parts.items()}
