"""What the evidence calls for whatever the model: a scale for the target, and care with time."""

import numpy as np
from scipy.stats import ks_2samp

from ipt_engine.evidence.candidates import MOST_ENCODED_CLASSES, applies, skewness
from ipt_engine.evidence.changes import Change, on
from ipt_engine.evidence.claims import NOMINATED
from ipt_engine.evidence.draft import Draft
from ipt_engine.evidence.sample import Sample
from ipt_engine.evidence.screening import Screening
from ipt_engine.methods.step import Step
from ipt_engine.tables import Kind
from ipt_engine.tables.kinds import NUMBERS

_MOST_WORDY = 3


def target_scales(sample: Sample) -> list[Change]:
    if not sample.target.is_quantity or skewness(sample.target.y) < 0.4 or sample.target.y.min() < 0:
        return []
    return [on("target", None, method) for method in ("log_target", "root_target")]


def usable_scales(draft: Draft) -> list[Change]:
    """A stand-in cannot tell what becomes of a model whose settings are in the target's units."""
    blind = draft.sample.question.model.tied_to_units and not draft.held_out.is_own
    return [] if blind else draft.usable(target_scales(draft.sample))


def even_classes(draft: Draft, metric: str) -> list[Change]:
    """Only for a metric that needs it, since it spoils the probabilities."""
    if metric != "balanced_accuracy":
        return []
    counts = np.bincount(draft.sample.target.y)
    if counts.max() < 1.3 * counts.min():
        return []
    options = draft.usable(on("imbalance", None, method) for method in ("oversample", "stratified_sample"))
    present = draft.sequence
    gains = {each: draft.held_out.gain(each.applied(present), present, metric) for each in options}
    best = sorted(gains, key=lambda each: gains[each].mean)[-1:]
    return [each for each in best if gains[each].mean > max(gains[each].error / 2, 0.002)]


def finest_clock(sample: Sample) -> str | None:
    return max(sample.schema.clocks, key=lambda name: sample.facts[name].distinct, default=None)


def settle_time(draft: Draft) -> None:
    sample = draft.sample
    if (clock := finest_clock(sample)) is not None:
        trend = [on("drift", clock, "trend")] if applies("trend", sample.facts[clock]) else []
        # Trees pool neighbouring periods by themselves, so they can be given finer ones.
        trees = sample.question.model.family.order_only
        level = on("drift", clock, Step.of("latest_level", periods=24 if trees else 12))
        draft.attempt(trend, [level], errors=0 if trees else 0.5)
    for name in _drifting(sample):
        draft.attempt([on("drift", name, "drop")], errors=0.7)


def _drifting(sample: Sample) -> list[str]:
    """The few columns whose later rows are least like their earlier ones."""
    (earlier, later), distances = sample.folds.rows(sample.splits[0]), {}
    for name, kind in sample.schema.kinds.items():
        cells = sample.facts[name].cells if kind in NUMBERS else sample.codes(name)
        if kind in NUMBERS:
            cells = np.nan_to_num(cells, nan=-np.inf)
            distances[name] = ks_2samp(cells[earlier], cells[later], method="asymp").statistic
        elif kind is not Kind.TEXT:
            distances[name] = 1 - np.isin(cells[later], cells[earlier]).mean()
    drifting = (name for name in distances if distances[name] > 0.3 and name not in sample.schema.clocks)
    return sorted(drifting, key=distances.__getitem__, reverse=True)[:4]


def try_nominations(draft: Draft, screening: Screening) -> None:
    """The judge's likeliest group, on the columns that the evidence has left alone."""
    sample, present = draft.sample, draft.sequence
    useless = set(screening.uninformative())
    tried = {(each.column, each.methods[0].method) for move in draft.tried for each in move}

    def is_open(change: Change) -> bool:
        name, method = str(change.column), change.steps[0].method
        untouched = (
            not present.steps(name) and (name, method) not in tried and name not in sample.schema.clocks
        )
        meaningful = sample.schema.kinds[name] not in NUMBERS or sample.is_amount(name)
        # Any other step on such a column could only help by muting it.
        meaningful = method == "drop" if name in useless else meaningful
        return untouched and meaningful and applies(method, sample.facts[name])

    groups = (draft.usable(filter(is_open, changes)) for changes in draft.judge.nominations())
    draft.attempt(next(filter(None, groups), ()), errors=1.2, name=NOMINATED)


def wordy_columns(sample: Sample, screening: Screening) -> list[str]:
    """Texts, and the categories whose many levels are mostly rare phrases."""
    kinds, facts = sample.schema.kinds, sample.facts
    phrases = [
        name
        for name in screening.weighed
        if kinds[name] is Kind.CATEGORICAL
        and facts[name].distinct > len(sample) / 20
        and applies("add_text_ngrams", facts[name])
    ]
    return [*[name for name in kinds if kinds[name] is Kind.TEXT][: 2 * _MOST_WORDY], *phrases[:_MOST_WORDY]]


def repeated_texts(sample: Sample) -> list[Change]:
    """Texts that recur, as authors and albums do, are levels too, which their words only blur."""
    if sample.target.outputs > MOST_ENCODED_CLASSES:
        return []
    texts = (name for name, kind in sample.schema.kinds.items() if kind is Kind.TEXT)
    recurring = [name for name in texts if applies("add_target", sample.facts[name])]
    return [on("recurring-text", name, "add_target") for name in recurring[:_MOST_WORDY]]


def unit_of(sample: Sample, name: str) -> str:
    """Names and titles are told apart by their letters, and sentences by their words."""
    cells = sample.facts[name].values[:300]
    return "words" if sum(len(cell.split()) for cell in cells) > 7 * len(cells) else "characters"
