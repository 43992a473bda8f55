"""From the evidence to steps for models that go by the distances between rows."""

from ipt_engine.evidence import for_any
from ipt_engine.evidence.changes import on
from ipt_engine.evidence.draft import Draft
from ipt_engine.evidence.screening import Screening
from ipt_engine.methods.step import Step
from ipt_engine.tables import Kind


def compose(draft: Draft, screening: Screening) -> None:
    sample = draft.sample
    kinds, facts = sample.schema.kinds, sample.facts
    if sample.schema.order_by:
        for_any.settle_time(draft)
    found = [lead.change for lead in screening.chosen.values()]
    draft.attempt([on("uninformative", name, "drop") for name in screening.uninformative()], errors=0.5)
    kept = [name for name in screening.weighed if not draft.sequence.steps(name)]
    cures = ("skew", "outliers", "sentinel", "informative-gaps", "ordered-words", "cycle", "numbers-in-text")
    draft.attempt([each for each in found if each.kind in cures], errors=0)
    if sample.target.outputs <= 12:
        levelled = [name for name in kept if kinds[name] is Kind.CATEGORICAL and facts[name].distinct > 4]
        codes = [on("codes", each.column, "add_target") for each in found if each.kind == "codes"]
        draft.attempt([*(on("many-levels", name, "target") for name in levelled), *codes], errors=0.5)
    draft.attempt(
        *(
            [on("unequal", None, Step.of("relevance_weighting", strength=strength))]
            for strength in (0.3, 0.6)
        ),
        errors=0.5,
    )
    draft.attempt(*([each] for each in for_any.usable_scales(draft)[:1]), errors=1)
