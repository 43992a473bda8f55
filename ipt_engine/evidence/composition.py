"""From a question to the changes that its table calls for."""

from dataclasses import replace

import numpy as np

from ipt_engine.evidence import for_any, for_distances, for_linear, for_trees
from ipt_engine.evidence.changes import Change
from ipt_engine.evidence.draft import Draft
from ipt_engine.evidence.held_out import HeldOut
from ipt_engine.evidence.sample import Sample
from ipt_engine.evidence.screening import LEAST_SHARE, Screening
from ipt_engine.models.families import LINEAR

# Standard errors above chance that show the target to be predictable, where no single column does.
_SIGNAL = 3.5
# On fewer rows another scale is a gamble, and must win by a standard error.
_FEW_ROWS = 200


def screened(sample: Sample, scale: Change | None = None) -> Screening:
    """What a linear model finds, for the target as it is or on another `scale`."""
    target = sample.target
    if scale:
        target = replace(target, y=np.ravel(scale.steps[0].build().fit_transform(target.y[:, None])))
    screening = Screening(sample, target)
    screening.run()
    return screening


def compose(sample: Sample) -> tuple[Draft, Screening]:
    held_out, family = HeldOut(sample), sample.question.model.family
    draft = Draft(sample, held_out)
    scales = for_any.usable_scales(draft)
    if family is LINEAR:
        for_linear.take_screening(draft, screening := screened(sample), None)
        # A model with a link or a transformer of its own works on another scale without a step.
        linked = held_out.is_own and not sample.question.model.learns_the_mean
        if (others := for_any.target_scales(sample) if linked else scales) and not sample.late:
            # Columns call for other steps on another scale, so each scale is composed whole.
            rival, its_screening = Draft(sample, held_out), screened(sample, others[0])
            for_linear.take_screening(rival, its_screening, None if linked else others[0])
            rival.attempt(scales[1:], errors=0)
            lead = held_out.skill(rival.sequence, draft.sequence)
            if lead.mean > (lead.error if len(sample) < _FEW_ROWS else 0):
                draft, screening = rival, its_screening
        for_linear.finish(draft, screening)
    else:
        screening = screened(sample, scales[0] if scales else None)
        (for_trees if family.order_only else for_distances).compose(draft, screening)
    if draft.shares:
        predictable = screening.has_signal or held_out.signal(draft.sequence) > _SIGNAL
        if not predictable or held_out.skill(draft.sequence, sample.start).mean <= LEAST_SHARE:
            draft.shares.clear()
    return draft, screening
