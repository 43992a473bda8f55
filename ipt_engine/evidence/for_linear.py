"""From the evidence to steps for a linear model."""

from ipt_engine.evidence import for_any
from ipt_engine.evidence.changes import Change, composed, on
from ipt_engine.evidence.claims import LOOSER, TIGHTER
from ipt_engine.evidence.draft import Draft
from ipt_engine.evidence.screening import Screening
from ipt_engine.methods.step import Step
from ipt_engine.tables import Kind

# In a table in time, changes of these kinds are checked again on later rows.
_EXTRAPOLATING = ("curve", "skew", "outliers", "interaction", "codes", "cycle", "informative-gaps", "spike")
# Multipliers for all the features, which tighten or loosen the penalty. The mildest come first.
_TIGHTER, _LOOSER = (0.5, 0.2, 0.1, 0.05), (2.5, 6, 15)
# Above so many columns each trial is slow, and only a much tighter penalty is likely to pay.
_VERY_WIDE = 1000


def take_screening(draft: Draft, screening: Screening, scale: Change | None) -> None:
    if scale:
        draft.shares[scale] = 0.0
    draft.shares |= {
        lead.change: lead.share for lead in screening.chosen.values() if draft.usable([lead.change])
    }
    if draft.sample.schema.order_by:
        for_any.settle_time(draft)
        # What bends or multiplies numbers is what fails on later rows. Levels do not reach outside the past.
        doubtful = (each for each in draft.shares if each.kind in _EXTRAPOLATING)
        draft.reconsider(sorted(doubtful, key=draft.shares.__getitem__))


def finish(draft: Draft, screening: Screening) -> None:
    """What no closed form can weigh: thousands of sparse columns, and the penalty as a whole."""
    sample = draft.sample
    for name in for_any.wordy_columns(sample, screening):
        step = Step.of(
            "text_ngrams" if sample.schema.kinds[name] is Kind.TEXT else "add_text_ngrams", terms=5000
        )
        step = step.having(unit=for_any.unit_of(sample, name))

        change = on("text", name, step)
        factors = (0.4, 1) if sample.target.is_quantity else (1, 3)
        options = ([change if factor == 1 else change.multiplied(factor)] for factor in factors)
        if not draft.attempt(*options, errors=0.5) and step.method == "text_ngrams":
            draft.attempt([on("uninformative", name, "drop")], errors=0.5)
    draft.attempt(for_any.repeated_texts(sample))
    _settle_penalty(draft)


def _settle_penalty(draft: Draft) -> None:
    """Along the multipliers in whichever direction helps, for as long as held-out rows improve."""

    def penalty(factor: float) -> list[Change]:
        return draft.usable([on("penalty", None, Step.of("scale", factor=factor))])

    def skill(factor: float) -> float:
        return draft.held_out.skill(composed(present, penalty(factor)), present).mean

    present = draft.sequence
    if draft.sample.late or not penalty(_TIGHTER[0]):
        return
    if len(draft.sample.schema.kinds) > _VERY_WIDE:
        draft.attempt(penalty(_TIGHTER[2]), least=0.004, name=TIGHTER)
        return
    lead = skill(_TIGHTER[0])
    if -0.01 < lead <= 0.001 or (lead < 0 and draft.sample.target.is_quantity):
        return
    best, *further = _TIGHTER if lead > 0 else _LOOSER
    for factor in further:
        if draft.sample.late or skill(best) < 0.003 or skill(factor) < skill(best):
            break
        best = factor
    draft.attempt(penalty(best), least=0.004, name=TIGHTER if best < 1 else LOOSER)
