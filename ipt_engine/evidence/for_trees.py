"""From the evidence to steps for trees, which find curves by themselves but not what lies across columns."""

from collections.abc import Iterable
from math import log

import numpy as np

from ipt_engine.evidence import candidates, for_any
from ipt_engine.evidence.changes import Change, deriving, on
from ipt_engine.evidence.draft import Draft
from ipt_engine.evidence.screening import ENOUGH, Screening
from ipt_engine.methods.step import Step
from ipt_engine.numerics.arrays import Floats
from ipt_engine.tables import Kind

_LONG, _MOST_ADDED, _BINS, _MOST_COLUMNS = 12, 4, 8, 120
# Target encoding gives a column for each class.
_MOST_CLASSES = 12
# Standard errors of gain that a change needs, and twice as many if it is the best of many.
_SURE = 0.8


def compose(draft: Draft, screening: Screening) -> None:
    sample = draft.sample
    kinds, facts = sample.schema.kinds, sample.facts
    # Trees pass over columns that tell little, but take as long for them as for the others.
    faint = sorted(screening.alone, key=screening.alone.__getitem__)[_MOST_COLUMNS:]
    draft.held_out.ignore([name for name in faint if name not in sample.schema.clocks])
    if sample.schema.order_by:
        for_any.settle_time(draft)
    found = [lead.change for lead in screening.chosen.values()]
    cycles = [on("cycle", name, cycle) for name in screening.weighed for cycle in facts[name].cycles]
    cycles = [each for each in cycles if each in screening.leads]
    draft.attempt([*cycles, *candidates.date_differences(sample)], errors=0.3)
    long = [
        name for name in screening.weighed if kinds[name] is Kind.CATEGORICAL and facts[name].distinct > _LONG
    ]
    if sample.target.outputs <= _MOST_CLASSES:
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
        dropped = [on("uninformative", name, "drop")] * (kinds[name] is Kind.TEXT)
        draft.attempt([on("text", name, Step.of(method, unit=unit))], dropped, errors=_SURE)
    readings = ("number_in_text", "text_length", "tags", "time_of_day", "ordered_words")
    draft.attempt([each for each in found if each.methods[0].method in readings], errors=_SURE)
    draft.attempt(
        [each for pair in candidates.coordinates(sample) for each in candidates.rotations(pair)], errors=_SURE
    )

    numbers = [name for name in screening.amounts(screening.ranked()) if facts[name].distinct > 4][:10]
    pairs = list(candidates.arithmetic(numbers, sample, "+ − × ÷"))
    if pairs:
        draft.attempt(_most_telling(draft, pairs, candidates.rough_values(pairs, sample).T), errors=2 * _SURE)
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


def _most_telling(draft: Draft, changes: list[Change], columns: Iterable[Floats]) -> list[Change]:
    """Those whose bins best explain what the model gets wrong on held-out rows."""
    if not changes or draft.sample.late:
        return []
    residuals, rows = draft.held_out.residuals(draft.sequence), draft.held_out.rows
    evidence = {}
    for change, values in zip(changes, columns, strict=True):
        values = np.nan_to_num(values[rows])
        cuts = np.sort(values[::8])[np.arange(1, _BINS) * len(values[::8]) // _BINS]
        evidence[change] = residuals.of_levels(cuts.searchsorted(values)).evidence
    best: dict[frozenset[str], Change] = {}
    for change in sorted(evidence, key=evidence.__getitem__, reverse=True):
        if evidence[change] > ENOUGH - 1 + log(len(changes)) / 2:
            best.setdefault(frozenset(change.inputs), change)
    return list(best.values())[:_MOST_ADDED]
