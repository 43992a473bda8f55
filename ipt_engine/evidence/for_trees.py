"""From the evidence to steps for trees, which find curves by themselves but not what lies across columns."""

from collections.abc import Iterable
from math import log

import numpy as np

from ipt_engine.evidence import candidates, for_any
from ipt_engine.evidence.candidates import MOST_ENCODED_CLASSES
from ipt_engine.evidence.changes import Change, deriving, on
from ipt_engine.evidence.claims import ARITHMETIC, CYCLES, READINGS
from ipt_engine.evidence.draft import Draft
from ipt_engine.evidence.sample import Sample
from ipt_engine.evidence.screening import ENOUGH, Screening
from ipt_engine.methods.step import Step
from ipt_engine.numerics.arrays import Floats, Integers
from ipt_engine.tables import Kind

# A category with more levels than this may be encoded otherwise: for a booster, and for one-hot columns.
_LONG, _LONG_ONE_HOT = 12, 5
# The most derived columns in one trial, and the bins in which each is compared with the target.
_MOST_ADDED, _BINS = 4, 8
# The quick model gets no more columns than this.
_MOST_COLUMNS = 120
# Standard errors of gain that a change needs, and twice as many if it is the best of many.
_SURE = 0.8


def faint_columns(sample: Sample, screening: Screening) -> list[str]:
    """Trees pass over columns that tell little, but take as long for them as for the others."""
    faint = sorted(screening.alone, key=screening.alone.__getitem__)[_MOST_COLUMNS:]
    return [name for name in faint if name not in sample.schema.clocks]


def compose(draft: Draft, screening: Screening) -> None:
    sample = draft.sample
    kinds, facts = sample.schema.kinds, sample.facts
    if sample.schema.order_by:
        for_any.settle_time(draft)
    found = [lead.change for lead in screening.chosen.values()]
    cycles = [on("cycle", name, cycle) for name in screening.weighed for cycle in facts[name].cycles]
    cycles = [each for each in cycles if each in screening.leads]
    draft.attempt([*cycles, *candidates.date_differences(sample)], errors=0.3, name=CYCLES)
    # One-hot columns part a category's levels one split at a time.
    few = _LONG if sample.question.model.native else _LONG_ONE_HOT
    long = [
        name for name in screening.weighed if kinds[name] is Kind.CATEGORICAL and facts[name].distinct > few
    ]
    # Encoding a column that tells nothing could only help by muting it, which leaving it out says plainly.
    useless = set(screening.uninformative())
    idle, long = [name for name in long if name in useless], [name for name in long if name not in useless]
    draft.attempt([on("uninformative", name, "drop") for name in idle], errors=_SURE)
    if sample.target.outputs <= MOST_ENCODED_CLASSES:
        counted = [
            on("many-levels", name, "add_frequency")
            for name in long
            if facts[name].distinct > candidates.FEW_LEVELS
        ]
        codes = [on("codes", each.column, "add_target") for each in found if each.slot[1] == "add_codes"]
        draft.attempt(
            [*(on("many-levels", name, "target") for name in long), *counted, *codes],
            [*(on("many-levels", name, "add_target") for name in long), *counted, *codes],
            errors=_SURE,
        )
    for name in for_any.wordy_columns(sample, screening):
        unit = for_any.unit_of(sample, name)
        method = "text_components" if kinds[name] is Kind.TEXT else "add_text_components"
        dropped = [on("uninformative", name, "drop")] if kinds[name] is Kind.TEXT else []
        draft.attempt([on("text", name, Step.of(method, unit=unit))], dropped, errors=_SURE)
    draft.attempt(for_any.repeated_texts(sample), errors=_SURE)
    if not sample.question.model.native:
        # The median hides the gaps from a tree.
        draft.attempt([each for each in found if each.slot[1] == "missing_indicator"], errors=_SURE)
    readings = ("number_in_text", "text_length", "tags", "time_of_day", "ordered_words")
    draft.attempt([each for each in found if each.methods[0].method in readings], errors=_SURE, name=READINGS)
    maps = list(candidates.coordinates(sample.schema, facts))
    draft.attempt([each for pair in maps for each in candidates.rotations(pair)], errors=_SURE)

    numbers = [name for name in screening.amounts(screening.ranked()) if facts[name].distinct > 4][:10]
    # A latitude has no true zero, so its product with a number of rooms means nothing.
    amounts = [name for name in numbers if not any(name in pair for pair in maps)]
    pairs = list(candidates.arithmetic(amounts, sample, "+ − × ÷"))
    if pairs:
        telling = _most_telling(draft, pairs, candidates.rough_values(pairs, sample).T)
        slanted = _slanted(draft, pairs, screening)
        draft.attempt(telling, slanted, errors=2 * _SURE, name=ARITHMETIC)
    grouped = [
        deriving("interaction", "against_group", (number, group))
        for number in numbers[:3]
        for group in long[:2]
    ]
    draft.attempt(
        _most_telling(draft, grouped, (sample.values(each.derived) for each in grouped if each.derived)),
        errors=2 * _SURE,
    )
    draft.attempt(*([each] for each in for_any.usable_scales(draft)[:1]), errors=2 * _SURE)
    _thin(draft, screening)


def _slanted(draft: Draft, pairs: list[Change], screening: Screening) -> list[Change]:
    """Those that alone tell far more than either of their columns, which trees can only reach in stairs."""
    sample, Y = draft.sample, screening.model.target.matrix
    names = list(dict.fromkeys(name for change in pairs for name in change.inputs))
    cells = np.array([sample.facts[name].cells for name in names])
    told = [_share_explained(values, Y) for values in (*cells, *candidates.rough_values(pairs, sample).T)]
    alone, best = dict(zip(names, told, strict=False)), max(told[: len(names)])
    leads = {
        change: share - max(0.7 * best, *(alone[name] for name in change.inputs))
        for change, share in zip(pairs, told[len(names) :], strict=True)
    }
    chosen: list[Change] = []
    for change in sorted(leads, key=leads.__getitem__, reverse=True):
        fresh = not any(name in each.inputs for each in chosen for name in change.inputs)
        if fresh and leads[change] > 0.1 * best + 2 * _BINS / len(sample):
            chosen.append(change)
    return chosen[: _MOST_ADDED - 1]


def _bins(values: Floats) -> Integers:
    values = np.nan_to_num(values)
    some = np.sort(values[:: 1 + len(values) // 200])
    return some[np.arange(1, _BINS) * len(some) // _BINS].searchsorted(values)


def _share_explained(values: Floats, Y: Floats) -> float:
    bins, centred = _bins(values), Y - Y.mean(axis=0)
    between = sum(np.bincount(bins, each) ** 2 for each in centred.T) / np.maximum(np.bincount(bins), 1)
    return float(np.sum(between) / np.sum(centred**2))


def _thin(draft: Draft, screening: Screening) -> None:
    """Deep trees fit the noise in whatever they are given, so give them less."""
    sample = draft.sample
    if len(sample.schema.kinds) > _MOST_COLUMNS:
        return
    ranked = [name for name in screening.ranked() if name not in sample.schema.clocks]
    useless = [name for name in screening.uninformative() if not draft.sequence.steps(name)]
    options = [[on("uninformative", name, "drop") for name in useless]]
    if deep := sample.question.model.family.fits_noise:
        minor = [name for name in ranked[max(len(ranked) // 3, 2) :] if not draft.sequence.steps(name)]
        options.append([on("minor", name, "drop") for name in reversed(minor)])
    draft.attempt(*options, errors=2 * _SURE)
    if deep:
        fine = [
            name
            for name in ranked
            if sample.is_amount(name) and sample.facts[name].distinct > 10 and not draft.sequence.steps(name)
        ]
        coarse = Step.of("supervised_bins", bins=4)
        draft.attempt([on("fine-grained", name, coarse) for name in fine], errors=2 * _SURE)


def _most_telling(draft: Draft, changes: list[Change], columns: Iterable[Floats]) -> list[Change]:
    """Those whose bins best explain what the model gets wrong on held-out rows."""
    if not changes or draft.sample.late:
        return []
    residuals, rows = draft.held_out.residuals(draft.sequence), draft.held_out.rows
    evidence = {}
    for change, values in zip(changes, columns, strict=True):
        evidence[change] = residuals.of_levels(_bins(values[rows])).evidence
    best: dict[frozenset[str], Change] = {}
    for change in sorted(evidence, key=evidence.__getitem__, reverse=True):
        if evidence[change] > ENOUGH - 1 + log(len(changes)) / 2:
            best.setdefault(frozenset(change.inputs), change)
    return list(best.values())[:_MOST_ADDED]
