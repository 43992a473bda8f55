"""From the evidence to steps for models that go by the distances between rows."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from ipt_engine.evidence import candidates, for_any
from ipt_engine.evidence.candidates import MOST_ENCODED_CLASSES
from ipt_engine.evidence.changes import Change, on
from ipt_engine.evidence.claims import MULTIPLIERS
from ipt_engine.evidence.column_factors import column_factors, takes_factor
from ipt_engine.evidence.draft import Draft
from ipt_engine.evidence.neighbourhoods import WIDEST
from ipt_engine.evidence.sample import Sample
from ipt_engine.evidence.screening import Screening
from ipt_engine.methods.step import Step
from ipt_engine.tables import Kind
from ipt_engine.tables.kinds import NUMBERS

_FACTORS = np.array([0.1, 0.2, 0.3, 0.5, 1, 2, 3, 5, 10, 20])
# A column with a smaller multiplier has a tenth of its usual say, and is simpler dropped.
_FAINTEST = 0.35
# Each form costs a fit, and each wide column a matrix of distances.
_MOST_OF_A_KIND, _MOST_WIDE, _MOST_DERIVED, _MOST_TEXTS = 12, 12, 3, 2
_ADDITIONS = (
    *("missing_indicator", "spike_flag", "hour", "weekday", "month", "time_of_day"),
    *("ordered_words", "number_in_text", "text_length", "tags", "add_frequency"),
)


def compose(draft: Draft, screening: Screening) -> None:
    sample = draft.sample
    clock = for_any.finest_clock(sample)
    # With the clock in the distances, later rows find their neighbours among the latest.
    trend = [] if clock is None else [on("drift", clock, "trend")]
    names = _weighed(sample, screening)
    if names and sample.splits and not sample.late:
        others = [*trend, *_other_forms(sample, screening, names), *_found(sample, screening)]
        forms = [*(on("", name) for name in names), *draft.usable(dict.fromkeys(others))]
        factors = column_factors(sample, forms)
        # The multipliers are partly noise, so their square roots are tried too.
        options = (
            tuple(filter(None, (_weighted(form, factor**power) for form, factor in factors.items())))
            for power in (1, 0.5)
        )
        draft.attempt(*dict.fromkeys(options), errors=1, name=MULTIPLIERS)
    if trend and not any(each.column == clock for each in draft.shares):
        draft.attempt(trend, errors=1)
    draft.attempt(*([each] for each in for_any.usable_scales(draft)), errors=1)


def _weighed(sample: Sample, screening: Screening) -> list[str]:
    """The columns that get a weight of their own, the most telling first."""
    kinds, clocks = sample.schema.kinds, sample.schema.clocks
    names = [name for name in screening.weighed if name not in clocks and sample.admits(on("", name))]
    wide = [name for name in names if kinds[name] not in NUMBERS and sample.facts[name].distinct > WIDEST]
    return [name for name in names if name not in wide[_MOST_WIDE:]]


def _other_forms(sample: Sample, screening: Screening, names: list[str]) -> Iterator[Change]:
    kinds, facts = sample.schema.kinds, sample.facts
    if sample.target.outputs <= MOST_ENCODED_CLASSES:
        levelled = (name for name in names if kinds[name] is Kind.CATEGORICAL and facts[name].distinct > 3)
        telling = (name for name in levelled if screening.alone[name] < 0.05)
        yield from (on("many-levels", name, "target") for name in islice(telling, _MOST_OF_A_KIND))
    amounts = (name for name in names if kinds[name] is Kind.NUMERIC and sample.is_amount(name))
    varied = islice((name for name in amounts if facts[name].distinct > 5), 2 * _MOST_OF_A_KIND)
    shapes = (_shapes(sample, name) for name in varied)
    for its in islice(filter(None, shapes), _MOST_OF_A_KIND):
        yield from its
    for name in [name for name in names if kinds[name] is Kind.TEXT][:_MOST_TEXTS]:
        yield on("text", name, Step.of("text_components", components=10))


def _shapes(sample: Sample, name: str) -> list[Change]:
    shapes = {each.steps[-1].method: each for each in candidates.reshapings(name, sample.facts[name])[::-1]}
    return [shapes[method] for method in ("sentinel", "log", "quantile") if method in shapes]


def _found(sample: Sample, screening: Screening) -> Iterator[Change]:
    """What the linear model called for, less its multipliers and its curves, which neighbours do not need."""
    found = [lead.change for lead in sorted(screening.chosen.values(), key=lambda lead: -lead.share)]
    pairs = (each for each in found if each.methods[0].method in ("ratio", "product", "days_between"))
    for change in islice(pairs, _MOST_DERIVED):
        yield replace(change, steps=tuple(step for step in change.steps if step.method in ("clip", "log")))
    encodes = sample.target.outputs <= MOST_ENCODED_CLASSES
    for change in found:
        if (method := change.methods[0].method) in _ADDITIONS:
            yield on(change.kind, change.column, method)
        elif change.kind == "codes" and encodes and sample.facts[str(change.column)].distinct > 6:
            yield on("codes", change.column, "add_target")


def _weighted(form: Change, factor: float) -> Change | None:
    """The form with a round multiplier near `factor`, unless that leaves the column as it is."""
    if factor < _FAINTEST and not form.methods:
        return on("faint", form.column, "drop")
    factor = float(_FACTORS[np.abs(np.log(_FACTORS / factor)).argmin()])
    if factor == 1 or not takes_factor(form):
        return form if form.methods else None
    return replace(form, kind=form.kind or ("telling" if factor > 1 else "faint")).multiplied(factor)
