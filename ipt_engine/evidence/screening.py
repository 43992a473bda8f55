"""Changes chosen one at a time by their evidence, so that twin columns are credited only once."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import log, sqrt

import numpy as np

from ipt_engine.evidence import candidates
from ipt_engine.evidence.alone import chances_alone
from ipt_engine.evidence.candidates import FEW_LEVELS, applies
from ipt_engine.evidence.changes import MAIN, Change, Slot, on
from ipt_engine.evidence.claims import Claim, Judge
from ipt_engine.evidence.prices import burden, price
from ipt_engine.evidence.sample import FOLDS, Sample
from ipt_engine.evidence.working_model import Score, WorkingModel
from ipt_engine.methods.step import Step
from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.numerics.matrices import without_twin
from ipt_engine.tables import Kind
from ipt_engine.tables.kinds import CATEGORIES, NUMBERS
from ipt_engine.tables.target import Target

# The log evidence that a fixed threshold asks of a change, and the least that is put to the judge. One of
# many pairs needs more, by the logarithm of their number.
ENOUGH, _FAINTEST = 3.0, 0.5
# And the share of the squared error that it must promise: less is not worth a reader's time.
LEAST_SHARE = 0.002
_MOST_WEIGHED, _MOST_MODELLED, _MOST_PAIRED, _MOST_CHANGES, _MOST_CLASSES = 60, 250, 12, 40, 30
_ROUNDS, _PAIR_ROUNDS, _FEWEST_IN_A_PAIR = 3, 4, 4
_CODES = (Step.of("codes"),)
_RESHAPED = ("skew", "outliers", "curve", "sentinel")
# These leave the model less to fit, which helps just as well where there is nothing to find.
_THINNING = ("many-levels", "uninformative", "ordered-words")


@dataclass(frozen=True)
class Lead:
    """A change, its log evidence, and roughly the share of the error that it removes."""

    change: Change
    evidence: float
    share: float


class Screening:
    """`chosen` are the changes that a linear model calls for, and `leads` all that showed any evidence."""

    def __init__(self, sample: Sample, scale: Change | None, judge: Judge) -> None:
        target = sample.target
        if scale:
            target = replace(target, y=np.ravel(scale.steps[0].build().fit_transform(target.y[:, None])))
        self._sample, self._target = sample, _bounded_classes(target)
        self.rows = len(sample)
        self._scale, self._judge = (scale,) if scale else (), judge
        self.chosen: dict[Slot, Lead] = {}
        self.leads: dict[Change, Lead] = {}
        self._columns: dict[Change, Floats] = {}
        kinds, facts = sample.schema.kinds, sample.facts
        usable = [name for name in kinds if facts[name].distinct > 1 or facts[name].missing]
        self.alone = chances_alone(
            sample, self._target.matrix, [name for name in usable if kinds[name] is not Kind.TEXT]
        )
        ranked = sorted(self.alone, key=self.alone.__getitem__)
        self._long = [
            name for name in ranked if kinds[name] in CATEGORIES and facts[name].distinct > FEW_LEVELS
        ]
        plain = [name for name in ranked if name not in self._long and name not in sample.schema.clocks]
        widths = np.cumsum([1 if kinds[name] in NUMBERS else facts[name].distinct for name in plain])
        defaults = sample.columns(
            on("", name) for name, width in zip(plain, widths, strict=True) if width <= _MOST_MODELLED
        )
        blocks = {change.slot: columns for change, columns in defaults.items()}
        blocks |= {(name, MAIN): self._level_means(sample.codes(name)) for name in self._long[:_MOST_WEIGHED]}
        self.model = WorkingModel(self._target, blocks, sample.clusters)
        self.weighed = [*ranked[:_MOST_WEIGHED], *(name for name in usable if kinds[name] is Kind.TEXT)]

    def run(self) -> None:
        sample, kinds = self._sample, self._sample.schema.kinds
        small = [
            each
            for name in self.weighed
            for each in candidates.small_changes(name, kinds[name], sample.facts[name])
        ]
        self._choose_codes()
        for round in range(_ROUNDS):
            before = dict(self.chosen) if round else {}
            self._choose([*small, *self._reshapings()], self._of_columns, ENOUGH)
            if self.chosen != before:
                self.model.refit()
            if round == 0:
                self._choose_levels()
                if not sample.late:
                    self._choose_pairs()
            if self.chosen == before or sample.late:
                break
        self._keep_one_of_each_pair()
        self._prune()
        self._simplify()
        self._weigh_long_categories()

    @property
    def has_signal(self) -> bool:
        """Whether anything tells of the target, beyond what the best of so many tries would by chance."""
        tries = 10 * len(self._sample.schema.kinds)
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
        sample = self._sample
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

    def _level_means(self, codes: Integers, errors: Floats | None = None) -> Floats:
        """What many levels bring to the model, as a few columns: their means in the other folds."""
        Y = without_twin(self._target.matrix) if errors is None else errors * self.model.roots
        Y = Y - Y.mean(axis=0)
        Y = Y @ np.linalg.eigh(Y.T @ Y)[1][:, -4:]
        cells, shape = codes * FOLDS + self._sample.fold, (codes.max() + 1, FOLDS)
        totals = (np.bincount(cells, each, np.prod(shape)).reshape(shape) for each in (np.ones(len(Y)), *Y.T))
        counts, *sums = ((each.sum(axis=1, keepdims=True) - each).ravel()[cells] for each in totals)
        means = np.array(sums).T / (counts[:, None] + 3)
        return np.asarray(means / (means.std(axis=0) + 1e-12))

    def _reshapings(self) -> list[Change]:
        """Only for the numbers that show a bend at a first look, which most do not."""
        sample = self._sample
        numbers = [
            name
            for name in self.weighed
            if sample.is_amount(name) and sample.facts[name].distinct > 2 and name not in sample.schema.clocks
        ]
        made = {name: self.chosen[name, MAIN].change for name in numbers if (name, MAIN) in self.chosen}
        twelve = Step.of("splines", pieces=12)
        finer = [
            on(
                "curve",
                name,
                *(step for step in change.steps if step.method == "sentinel"),
                twelve.having(pieces=24),
            )
            for name, change in made.items()
            if twelve in change.steps
        ]
        numbers = [name for name in numbers if name not in made or made[name].kind not in ("curve", "codes")]
        probes = self._probes(numbers)
        bent = (
            str(probe.column)
            for probe in probes
            if self.model.score(self._columns[probe], (None, "probe")).evidence > 0.7
        )
        return finer + [change for name in bent for change in self._forms(name)]

    def _forms(self, name: str) -> list[Change]:
        return candidates.reshapings(name, self._sample.facts[name], logged=bool(self._scale))

    def _probes(self, numbers: list[str]) -> list[Change]:
        probes = [on("curve", name, Step.of("splines", pieces=8)) for name in numbers]
        self._columns |= self._sample.columns(probe for probe in probes if probe not in self._columns)
        return probes

    def _of_columns(self, change: Change) -> tuple[Change, Score, Floats]:
        columns = self._columns[change]
        score = self.model.score(columns, change.slot)
        if (
            columns.shape[1] > 2
            and not change.slot[1]
            and score.evidence > score.unscaled + max(ENOUGH, 0.1 * score.evidence)
        ):
            return _weighted(change, score.spread), score, columns * score.spread
        return change, replace(score, evidence=min(score.evidence, score.unscaled + ENOUGH)), columns

    def _choose(
        self,
        changes: Iterable[Change],
        weigh: Callable[[Change], tuple[Change, Score, Floats]],
        enough: float,
        prepared: bool = False,
    ) -> None:
        """Greedily. Evidence mostly falls as changes are made, so only the leader is weighed again."""
        changes = [change for change in dict.fromkeys(changes) if self._sample.admits(change)]
        if not prepared:
            self._columns |= self._sample.columns(change for change in changes if change not in self._columns)
        queue, made = [(-np.inf, place, -1) for place in range(len(changes))], 0
        weighed: dict[int, tuple[Change, Score, Floats]] = {}
        # One refusal stands for a slot's other forms, which have less to show.
        refused: set[Slot] = set()
        while queue and len(self.chosen) < _MOST_CHANGES:
            rank, place, when = heapq.heappop(queue)
            if changes[place].slot in refused:
                continue
            if when == made:
                change, score, columns = weighed[place]
                if not self._believes(change, score.share, ENOUGH - enough - rank, len(changes)):
                    refused.add(change.slot)
                    continue
                earlier = self.chosen.get(change.slot, Lead(change, 0, 0))
                self.chosen[change.slot] = Lead(
                    change, earlier.evidence + score.evidence, earlier.share + score.share
                )
                self.model.put(change.slot, columns)
                made += 1
                continue
            change, score, _ = weighed[place] = weigh(changes[place])
            if score.evidence > 1:
                self.leads.setdefault(change, Lead(change, score.evidence, score.share))
            rival = self.chosen.get(change.slot, Lead(change, 0, 0))
            merit = score.evidence - price(change, score.evidence) - 0.05 * rival.evidence
            if merit > enough - ENOUGH + _FAINTEST and score.share > LEAST_SHARE:
                heapq.heappush(queue, (-merit, place, made))

    def _believes(self, change: Change, share: float, merit: float, rivals: int) -> bool:
        """`merit` is the log evidence left after paying for the change's burden and for its rivals."""
        before = (*self._scale, *(lead.change for lead in self.chosen.values()))
        # Log evidence is about half the square of a z-score.
        error, needed = share / sqrt(2 * merit), sqrt(2 * ENOUGH)
        name = change.methods[0].method
        claim = Claim("screened", name, (change,), before, (*before, change), share, error, needed, rivals)
        return self._judge.worth(claim) > self._judge.price(claim, len(self._sample.schema.kinds))

    def _of_levels(self, change: Change) -> tuple[Change, Score, Floats]:
        sample = self._sample
        values = sample.values(change.derived) if change.derived else sample.facts[change.column].cells
        codes = np.unique(values, return_inverse=True)[1]
        if change.derived and change.derived.step.method == "pair":
            # Rare combinations hold the odd rows, whose large errors would pass for an interaction.
            codes = np.where(np.bincount(codes)[codes] < _FEWEST_IN_A_PAIR, 0, codes + 1)
        score = self.model.of_levels(codes)
        weighted = _weighted(change, score.spread) if score.evidence > score.unscaled + ENOUGH else change
        return (
            weighted,
            score,
            self._level_means(codes, self.model.errors) if score.evidence > _FAINTEST else np.empty(0),
        )

    @cached_property
    def _whole_numbers(self) -> list[str]:
        """Those with many values, which may be codes."""
        sample = self._sample
        numbers = (name for name in self.weighed if sample.schema.kinds[name] is Kind.NUMERIC)
        long = (name for name in numbers if sample.facts[name].distinct > FEW_LEVELS)
        return [
            name for name in long if name not in sample.schema.clocks and applies("codes", sample.facts[name])
        ]

    def _choose_codes(self) -> None:
        """Numbers whose values tell far more one by one than any curve through them does."""
        codes = []
        for probe in self._probes(self._whole_numbers):
            if probe.slot in self.model.blocks:
                by_curve = (
                    self.model.score(self._columns[probe], (None, "probe")).evidence
                    + self.model.worth(probe.slot).evidence
                )
                name = str(probe.column)
                rival = by_curve if self._sample.is_amount(name) else 0
                if self.model.of_levels(self._sample.codes(name)).evidence > 2 * max(rival, ENOUGH):
                    codes.append(on("codes", probe.column, "codes"))
        self._choose(codes, self._of_levels, ENOUGH + 2, prepared=True)

    def _choose_levels(self) -> None:
        """What codes add to a curve, and places on a map."""
        sample, coded = (
            self._sample,
            {lead.change.column for lead in self.chosen.values() if lead.change.kind == "codes"},
        )
        changes = [on("codes", name, "add_codes") for name in self._whole_numbers if name not in coded]
        for pair in candidates.coordinates(sample):
            self._choose(candidates.rotations(pair, Step.of("splines", pieces=12)), self._of_columns, ENOUGH)
            changes += [candidates.places(pair, count) for count in (30, 200) if len(sample) > 8 * count]
        self._choose(changes, self._of_levels, ENOUGH + 2, prepared=True)

    def _choose_pairs(self) -> None:
        sample, ranked = self._sample, self.ranked()
        numbers = self.amounts(ranked)[:_MOST_PAIRED]
        pairs = list(candidates.arithmetic(numbers, sample, "× ÷ ranks"))
        enough = ENOUGH + 0.5 * log(len(pairs) + 1)
        splines = Step.of("splines")
        dated = [
            replace(each, steps=steps)
            for each in candidates.date_differences(sample)
            for steps in ((Step.of("log"),), (splines,))
        ]
        self._choose(dated, self._of_columns, ENOUGH)
        if pairs:
            values = candidates.rough_values(pairs, sample)
            for _ in range(_PAIR_ROUNDS):
                before = len(self.chosen)
                best = np.argsort(-self.model.glance(values))[:20]
                tried = (each for place in best for each in _tamed(pairs[place], values[:, place]))
                self._columns |= (rough := {each: _standard(columns) for each, columns in tried})
                self._choose(rough, self._of_columns, enough)
                if len(self.chosen) < before + 3:
                    break
                self.model.refit()
        self._choose(candidates.category_pairs(ranked, sample), self._of_levels, ENOUGH + 3, prepared=True)

    def _keep_one_of_each_pair(self) -> None:
        """A product, a ratio and a product of ranks of the same two columns cannot be read apart.

        The first one chosen need not be the true one, so they are weighed side by side.
        """
        forms: dict[frozenset[str], list[Slot]] = defaultdict(list)
        for slot, lead in self.chosen.items():
            if lead.change.kind == "interaction":
                forms[frozenset(lead.change.inputs)].append(slot)
        for slots in forms.values():
            while len(slots) > 1:
                slots.sort(key=lambda slot: self.model.worth(slot).evidence)
                gone, heir = self._remove(slots.pop(0)), self.chosen[slots[-1]]
                self.chosen[slots[-1]] = replace(heir, share=heir.share + gone.share)

    def _remove(self, slot: Slot) -> Lead:
        self.model.put(slot, np.empty((len(self._sample), 0)))
        return self.chosen.pop(slot)

    def _prune(self) -> None:
        """An addition that later changes have made needless goes again."""
        for slot, lead in reversed(list(self.chosen.items())):
            added = lead.change.derived or slot[1]
            if (
                added
                and lead.change in self._columns
                and self.model.worth(slot).evidence < min(ENOUGH - 1, lead.evidence / 2)
            ):
                self._remove(slot)

    def _simplify(self) -> None:
        """A number gets a simpler form, or none, if that does as well now that the rest is in place."""
        for slot, lead in list(self.chosen.items()):
            name = str(lead.change.column)
            if lead.change.derived or lead.change.kind not in _RESHAPED or self._sample.late:
                continue
            forms = [on("", name), *self._forms(name)]
            forms = [
                each for each in forms if burden(each) < burden(lead.change) and self._sample.admits(each)
            ]
            self._columns |= self._sample.columns(each for each in forms if each not in self._columns)
            lost = {each: -self.model.score(self._columns[each], slot).unscaled for each in forms}
            lost[lead.change] = 0.0
            # What it is worth now, which is less than at first if later changes tell the same.
            worth = max(lost.values())
            best = min(lost, key=lambda each: lost[each] + price(each, worth))
            if best != lead.change:
                self.model.put(slot, self._columns[best])
                self.chosen[slot] = replace(lead, change=best)
                if not best.steps:
                    del self.chosen[slot]

    def _weigh_long_categories(self) -> None:
        """One-hot columns of many small levels need a multiplier, or are better left out."""
        for name in self._long[:_MOST_WEIGHED]:
            slot = (name, MAIN)
            score = self.model.of_levels(self._sample.codes(name), self.model.errors_without(slot))
            gain = max(score.evidence, 0) - score.unscaled
            useless = score.evidence < 0.5 and self.alone[name] > 0.02
            change = (
                on("uninformative", name, "drop")
                if useless
                else _weighted(on("many-levels", name), max(score.spread, 0.06))
            )
            lead, open_to_it = (
                Lead(change, gain, gain / len(self._sample)),
                slot not in self.chosen and self._sample.admits(change),
            )
            if open_to_it and gain > ENOUGH and self._believes(change, lead.share, gain / 2, 1):
                self.chosen[slot] = self.leads[change] = lead


def _weighted(change: Change, factor: float) -> Change:
    if change.slot[1]:
        return replace(change, steps=(change.steps[0].having(weight=factor),))
    return replace(change, steps=(*change.steps, Step.of("weight", factor=max(factor, 0.05))))


def _tamed(change: Change, values: Floats) -> Iterable[tuple[Change, Floats]]:
    """A product or ratio as it is or, if a few of its values are far out, with those pulled in."""
    low, high = np.quantile(values, [0.005, 0.995])
    if np.ptp(values) < 2 * (high - low):
        yield change, values
    else:
        yield replace(change, steps=(Step.of("clip", share=0.005),)), values.clip(low, high)


def _standard(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() or 1))[:, None]


def _bounded_classes(target: Target) -> Target:
    """With the rarest classes as one, where there are very many."""
    if target.outputs <= _MOST_CLASSES:
        return target
    ranks = np.argsort(np.argsort(-np.bincount(target.y), kind="stable"))
    return Target(np.minimum(ranks, _MOST_CLASSES - 1)[target.y], np.arange(_MOST_CLASSES))
