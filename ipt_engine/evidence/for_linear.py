"""From the evidence to steps for a linear model."""

from ipt_engine.evidence import for_any
from ipt_engine.evidence.changes import Change, on
from ipt_engine.evidence.draft import Draft
from ipt_engine.evidence.screening import Screening
from ipt_engine.methods.step import Step
from ipt_engine.tables import Kind

_EXTRAPOLATING = ("curve", "skew", "outliers", "interaction", "codes", "cycle", "informative-gaps", "spike")


def take_screening(draft: Draft, screening: Screening, scale: Change | None) -> None:
    draft.shares |= dict.fromkeys([scale] if scale else [], 0.0)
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

        def weighted(factor: float, name: str = name, step: Step = step) -> list[Change]:
            if step.method == "add_text_ngrams":
                return [on("text", name, step.having(weight=factor))]
            return [on("text", name, step, *[Step.of("weight", factor=factor)] * (factor != 1))]

        factors = (0.4, 1) if sample.target.is_quantity else (1, 3)
        if not draft.attempt(*map(weighted, factors), errors=0.5) and step.method == "text_ngrams":
            draft.attempt([on("uninformative", name, "drop")], errors=0.5)
    tighter, looser = (on("penalty", None, Step.of("scale", factor=factor)) for factor in (0.3, 3))
    if (
        not draft.attempt([tighter], least=0.005)
        and not sample.target.is_quantity
        and draft.usable([tighter])
    ):
        present = draft.sequence
        if not sample.late and draft.held_out.skill(tighter.applied(present), present).mean < -0.02:
            draft.attempt([looser], least=0.005)
