"""A linear model of the sample, the changes that have been made to it, and what it says of each column."""

from dataclasses import dataclass, replace
from math import log

import numpy as np

from ipt_engine.evidence.alone import chances_alone
from ipt_engine.evidence.candidates import FEW_LEVELS, applies
from ipt_engine.evidence.changes import MAIN, Change, Slot, on
from ipt_engine.evidence.sample import FOLDS, Sample
from ipt_engine.evidence.working_model import WorkingModel
from ipt_engine.methods.step import Step
from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.numerics.matrices import without_twin
from ipt_engine.tables import Kind
from ipt_engine.tables.kinds import CATEGORIES, NUMBERS
from ipt_engine.tables.target import Target

# The log evidence that a fixed threshold asks of a change. One of many pairs needs more, by the logarithm of
# their number.
ENOUGH = 3.0
# These bound the time: the columns that changes are weighed for, and the model's features and classes.
_MOST_WEIGHED, _MOST_MODELLED, _MOST_CLASSES = 60, 250, 30
_CODES = (Step.of("codes"),)
# These leave the model less to fit, which helps just as well where there is nothing to find.
_THINNING = ("many-levels", "uninformative", "ordered-words")


@dataclass(frozen=True)
class Lead:
    """A change, its log evidence, and roughly the share of the error that it removes."""

    change: Change
    evidence: float
    share: float


class Screening:
    """`chosen` are the changes that a linear model calls for, and `leads` all that showed any evidence.

    `screened` fills both. `alone` has each column's chance of looking so telling by itself if it were noise.
    Changes are weighed for the `weighed` columns. `long` are the categories with many levels.
    """

    def __init__(self, sample: Sample, scale: Change | None) -> None:
        target = sample.target
        if scale:
            target = replace(target, y=np.ravel(scale.steps[0].build().fit_transform(target.y[:, None])))
        self.sample, self._target = sample, _bounded_classes(target)
        self.scale = scale
        self.chosen: dict[Slot, Lead] = {}
        self.leads: dict[Change, Lead] = {}
        kinds, facts = sample.schema.kinds, sample.facts
        usable = [name for name in kinds if facts[name].distinct > 1 or facts[name].missing]
        self.alone = chances_alone(
            sample, self._target.matrix, [name for name in usable if kinds[name] is not Kind.TEXT]
        )
        ranked = sorted(self.alone, key=self.alone.__getitem__)
        long = [name for name in ranked if kinds[name] in CATEGORIES and facts[name].distinct > FEW_LEVELS]
        self.long = long[:_MOST_WEIGHED]
        plain = [name for name in ranked if name not in long and name not in sample.schema.clocks]
        widths = np.cumsum([1 if kinds[name] in NUMBERS else facts[name].distinct for name in plain])
        defaults = sample.columns(
            on("", name) for name, width in zip(plain, widths, strict=True) if width <= _MOST_MODELLED
        )
        blocks = {change.slot: columns for change, columns in defaults.items()}
        blocks |= {(name, MAIN): self.level_means(sample.codes(name)) for name in self.long}
        self.model = WorkingModel(self._target, blocks, sample.clusters)
        self.weighed = [*ranked[:_MOST_WEIGHED], *(name for name in usable if kinds[name] is Kind.TEXT)]

    @property
    def has_signal(self) -> bool:
        """Whether anything tells of the target, beyond what the best of so many tries would by chance."""
        tries = 10 * len(self.sample.schema.kinds)
        found = max(
            (lead.evidence for lead in self.chosen.values() if lead.change.kind not in _THINNING),
            default=0,
        )
        return min(self.alone.values(), default=1) < 0.1 / tries or found > ENOUGH + log(tries)

    def uninformative(self) -> list[str]:
        """The columns that tell nothing: not alone, not beside the others, and not through any change."""
        used = {
            name
            for lead in self.chosen.values()
            if lead.change.kind != "uninformative"
            for name in lead.change.inputs
        }
        modelled = (
            name for name, chance in self.alone.items() if chance > 0.02 and (name, MAIN) in self.model.blocks
        )
        return [
            name for name in modelled if name not in used and self.model.worth((name, MAIN)).evidence < 1.2
        ]

    def ranked(self) -> list[str]:
        """The columns in the model, the most telling first."""
        names = [name for name in self.weighed if (name, MAIN) in self.model.blocks]
        worth = {name: self.model.worth((name, MAIN)).evidence for name in names}
        # Each of two twins looks worthless beside the other, so what a column tells alone counts a little.
        return sorted(names, key=lambda name: -worth[name] + 0.1 * log(self.alone[name] + 1e-300))

    def amounts(self, names: list[str]) -> list[str]:
        """Those fit for arithmetic. With many gaps or a sentinel, it would only be a flag in disguise."""
        sample = self.sample
        coded = {lead.change.column for lead in self.chosen.values() if lead.change.steps[:1] == _CODES}
        return [
            name
            for name in names
            if sample.schema.kinds[name] is Kind.NUMERIC
            and sample.is_amount(name)
            and name not in coded
            and np.isnan(sample.facts[name].cells).mean() < 0.3
            and not applies("sentinel", sample.facts[name])
        ]

    def level_means(self, codes: Integers, errors: Floats | None = None) -> Floats:
        """What many levels bring to the model, as a few columns: their means in the other folds."""
        Y = without_twin(self._target.matrix) if errors is None else errors * self.model.roots
        Y = Y - Y.mean(axis=0)
        Y = Y @ np.linalg.eigh(Y.T @ Y)[1][:, -4:]
        cells, shape = codes * FOLDS + self.sample.fold, (codes.max() + 1, FOLDS)
        totals = (np.bincount(cells, each, np.prod(shape)).reshape(shape) for each in (np.ones(len(Y)), *Y.T))
        counts, *sums = ((each.sum(axis=1, keepdims=True) - each).ravel()[cells] for each in totals)
        means = np.array(sums).T / (counts[:, None] + 3)
        return np.asarray(means / (means.std(axis=0) + 1e-12))


def _bounded_classes(target: Target) -> Target:
    """With the rarest classes as one, where there are very many."""
    if target.outputs <= _MOST_CLASSES:
        return target
    ranks = np.argsort(np.argsort(-np.bincount(target.y), kind="stable"))
    return Target(np.minimum(ranks, _MOST_CLASSES - 1)[target.y], np.arange(_MOST_CLASSES))
