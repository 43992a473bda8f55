"""Which changes are put to a linear model, and in which order."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from math import log

import numpy as np

from ipt_engine.evidence import candidates
from ipt_engine.evidence.candidates import FEW_LEVELS, applies
from ipt_engine.evidence.changes import MAIN, Change, Slot, on
from ipt_engine.evidence.claims import Judge
from ipt_engine.evidence.greedy_choice import GreedyChoice
from ipt_engine.evidence.prices import burden, price
from ipt_engine.evidence.sample import Sample
from ipt_engine.evidence.screening import ENOUGH, Lead, Screening
from ipt_engine.methods.step import Step
from ipt_engine.numerics.arrays import Floats
from ipt_engine.tables import Kind

# The most rounds over single columns and over pairs, and the most columns that are paired.
_ROUNDS, _PAIR_ROUNDS, _MOST_PAIRED = 3, 4, 12
_RESHAPED = ("skew", "outliers", "curve", "sentinel")


def screened(sample: Sample, scale: Change | None = None, judge: Judge | None = None) -> Screening:
    """What a linear model finds, for the target as it is or on another `scale`."""
    screening = Screening(sample, scale)
    _Passes(screening, judge or Judge()).run()
    return screening


class _Passes:
    def __init__(self, screening: Screening, judge: Judge) -> None:
        self._screening, self._choice = screening, GreedyChoice(screening, judge)
        self._sample, self._model, self._chosen = screening.sample, screening.model, screening.chosen

    def run(self) -> None:
        sample, kinds = self._sample, self._sample.schema.kinds
        small = [
            each
            for name in self._screening.weighed
            for each in candidates.small_changes(name, kinds[name], sample.facts[name])
        ]
        self._choose_codes()
        for round in range(_ROUNDS):
            before = dict(self._chosen) if round else {}
            self._choice.among_columns([*small, *self._reshapings()])
            if self._chosen != before:
                self._model.refit()
            if round == 0:
                self._choose_levels()
                if not sample.late:
                    self._choose_pairs()
            if self._chosen == before or sample.late:
                break
        self._keep_one_of_each_pair()
        self._prune()
        self._simplify()
        self._weigh_long_categories()

    def _reshapings(self) -> list[Change]:
        """Only for the numbers that show a bend at a first look, which most do not."""
        sample = self._sample
        numbers = [
            name
            for name in self._screening.weighed
            if sample.is_amount(name) and sample.facts[name].distinct > 2 and name not in sample.schema.clocks
        ]
        made = {name: self._chosen[name, MAIN].change for name in numbers if (name, MAIN) in self._chosen}
        twelve = Step.of("splines", pieces=12)
        finer = []
        for name, change in made.items():
            if twelve in change.steps:
                sentinel = (step for step in change.steps if step.method == "sentinel")
                finer.append(on("curve", name, *sentinel, twelve.having(pieces=24)))
        numbers = [name for name in numbers if name not in made or made[name].kind not in ("curve", "codes")]
        probes = self._probes(numbers)
        bent = (
            str(probe.column)
            for probe in probes
            if self._model.score(self._choice.columns[probe], (None, "probe")).evidence > 0.7
        )
        return finer + [change for name in bent for change in self._forms(name)]

    def _forms(self, name: str) -> list[Change]:
        return candidates.reshapings(name, self._sample.facts[name], logged=bool(self._screening.scale))

    def _probes(self, numbers: list[str]) -> list[Change]:
        probes = [on("curve", name, Step.of("splines", pieces=8)) for name in numbers]
        self._choice.prepare(probes)
        return probes

    @cached_property
    def _whole_numbers(self) -> list[str]:
        """Those with many values, which may be codes."""
        sample = self._sample
        numbers = (name for name in self._screening.weighed if sample.schema.kinds[name] is Kind.NUMERIC)
        long = (name for name in numbers if sample.facts[name].distinct > FEW_LEVELS)
        return [
            name for name in long if name not in sample.schema.clocks and applies("codes", sample.facts[name])
        ]

    def _choose_codes(self) -> None:
        """Numbers whose values tell far more one by one than any curve through them does."""
        codes = []
        for probe in self._probes(self._whole_numbers):
            if probe.slot in self._model.blocks:
                by_curve = (
                    self._model.score(self._choice.columns[probe], (None, "probe")).evidence
                    + self._model.worth(probe.slot).evidence
                )
                name = str(probe.column)
                rival = by_curve if self._sample.is_amount(name) else 0
                if self._model.of_levels(self._sample.codes(name)).evidence > 2 * max(rival, ENOUGH):
                    codes.append(on("codes", probe.column, "codes"))
        self._choice.among_levels(codes, ENOUGH + 2)

    def _choose_levels(self) -> None:
        """What codes add to a curve, and places on a map."""
        sample = self._sample
        coded = {lead.change.column for lead in self._chosen.values() if lead.change.kind == "codes"}
        changes = [on("codes", name, "add_codes") for name in self._whole_numbers if name not in coded]
        for pair in candidates.coordinates(sample.schema, sample.facts):
            self._choice.among_columns(candidates.rotations(pair, Step.of("splines", pieces=12)))
            changes += [candidates.places(pair, count) for count in (30, 200) if len(sample) > 8 * count]
        self._choice.among_levels(changes, ENOUGH + 2)

    def _choose_pairs(self) -> None:
        sample, ranked = self._sample, self._screening.ranked()
        numbers = self._screening.amounts(ranked)[:_MOST_PAIRED]
        pairs = list(candidates.arithmetic(numbers, sample, "× ÷ ranks"))
        enough = ENOUGH + 0.5 * log(len(pairs) + 1)
        splines = Step.of("splines")
        dated = [
            replace(each, steps=steps)
            for each in candidates.date_differences(sample)
            for steps in ((Step.of("log"),), (splines,))
        ]
        self._choice.among_columns(dated)
        if pairs:
            values = candidates.rough_values(pairs, sample)
            for _ in range(_PAIR_ROUNDS):
                before = len(self._chosen)
                best = np.argsort(-self._model.glance(values))[:20]
                tried = (each for place in best for each in _tamed(pairs[place], values[:, place]))
                rough = {each: _standard(columns) for each, columns in tried}
                self._choice.columns |= rough
                self._choice.among_columns(rough, enough)
                if len(self._chosen) < before + 3:
                    break
                self._model.refit()
        self._choice.among_levels(candidates.category_pairs(ranked, sample), ENOUGH + 3)

    def _keep_one_of_each_pair(self) -> None:
        """A product, a ratio and a product of ranks of the same two columns cannot be read apart.

        The first one chosen need not be the true one, so they are weighed side by side.
        """
        forms: dict[frozenset[str], list[Slot]] = defaultdict(list)
        for slot, lead in self._chosen.items():
            if lead.change.kind == "interaction":
                forms[frozenset(lead.change.inputs)].append(slot)
        for slots in forms.values():
            while len(slots) > 1:
                slots.sort(key=lambda slot: self._model.worth(slot).evidence)
                gone, heir = self._remove(slots.pop(0)), self._chosen[slots[-1]]
                self._chosen[slots[-1]] = replace(heir, share=heir.share + gone.share)

    def _remove(self, slot: Slot) -> Lead:
        self._model.put(slot, np.empty((len(self._sample), 0)))
        return self._chosen.pop(slot)

    def _prune(self) -> None:
        """An addition that later changes have made needless goes again."""
        for slot, lead in reversed(list(self._chosen.items())):
            added = lead.change.derived or lead.change.is_addition
            if (
                added
                and lead.change in self._choice.columns
                and self._model.worth(slot).evidence < min(ENOUGH - 1, lead.evidence / 2)
            ):
                self._remove(slot)

    def _simplify(self) -> None:
        """A number gets a simpler form, or none, if that does as well now that the rest is in place."""
        for slot, lead in list(self._chosen.items()):
            name = str(lead.change.column)
            if lead.change.derived or lead.change.kind not in _RESHAPED or self._sample.late:
                continue
            forms = [on("", name), *self._forms(name)]
            forms = [
                each for each in forms if burden(each) < burden(lead.change) and self._sample.admits(each)
            ]
            self._choice.prepare(forms)
            lost = {each: -self._model.score(self._choice.columns[each], slot).unscaled for each in forms}
            lost[lead.change] = 0.0
            # What it is worth now, which is less than at first if later changes tell the same.
            worth = max(lost.values())
            best = min(lost, key=lambda each: lost[each] + price(each, worth))
            if best != lead.change:
                self._model.put(slot, self._choice.columns[best])
                self._chosen[slot] = replace(lead, change=best)
                if not best.steps:
                    del self._chosen[slot]

    def _weigh_long_categories(self) -> None:
        """One-hot columns of many small levels need a multiplier, or are better left out."""
        for name in self._screening.long:
            slot = (name, MAIN)
            score = self._model.of_levels(self._sample.codes(name), self._model.errors_without(slot))
            gain = max(score.evidence, 0) - score.unscaled
            useless = score.evidence < 0.5 and self._screening.alone[name] > 0.02
            change = (
                on("uninformative", name, "drop")
                if useless
                else on("many-levels", name).multiplied(max(score.spread, 0.06))
            )
            lead = Lead(change, gain, gain / len(self._sample))
            open_to_it = slot not in self._chosen and self._sample.admits(change)
            if open_to_it and gain > ENOUGH and self._choice.believes(change, lead.share, gain / 2, 1):
                self._chosen[slot] = self._screening.leads[change] = lead


def _tamed(change: Change, values: Floats) -> Iterable[tuple[Change, Floats]]:
    """A product or ratio as it is or, if a few of its values are far out, with those pulled in."""
    low, high = np.quantile(values, [0.005, 0.995])
    if np.ptp(values) < 2 * (high - low):
        yield change, values
    else:
        yield replace(change, steps=(Step.of("clip", share=0.005),)), values.clip(low, high)


def _standard(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() or 1))[:, None]
