"""From a question to the changes that its table calls for."""

from ipt_engine.evidence import for_any, for_distances, for_linear, for_trees
from ipt_engine.evidence.claims import Judge
from ipt_engine.evidence.draft import Draft
from ipt_engine.evidence.greedy_choice import LEAST_SHARE
from ipt_engine.evidence.held_out import HeldOut
from ipt_engine.evidence.sample import Sample
from ipt_engine.evidence.screening import Screening
from ipt_engine.evidence.screening_passes import screened
from ipt_engine.models.families import LINEAR

# Standard errors above chance that show the target to be predictable, where no single column does.
_SIGNAL = 3.5
# On fewer rows another scale is a gamble, and must win by a standard error.
_FEW_ROWS = 200


def compose(sample: Sample, judge: Judge) -> tuple[Draft, Screening]:
    held_out, family = HeldOut(sample), sample.question.model.family
    draft = Draft(sample, held_out, judge)
    if family is LINEAR:
        judge.meet(held_out.explained())
        draft, screening = _for_linear(draft)
    else:
        screening = screened(sample, next(iter(for_any.usable_scales(draft)), None))
        if family.order_only:
            held_out.ignore(for_trees.faint_columns(sample, screening))
        judge.meet(held_out.explained())
        (for_trees if family.order_only else for_distances).compose(draft, screening)
    for_any.try_nominations(draft, screening)
    draft.forget_the_dropped()
    if draft.shares and (
        not predictable(draft, screening) or judge.worth(draft.whole(draft.ranked())) <= LEAST_SHARE
    ):
        draft.shares.clear()
    return draft, screening


def predictable(draft: Draft, screening: Screening) -> bool:
    """Whether anything tells of the target beyond chance."""
    return screening.has_signal or draft.held_out.signal(draft.sequence) > _SIGNAL


def _for_linear(draft: Draft) -> tuple[Draft, Screening]:
    sample, held_out, judge = draft.sample, draft.held_out, draft.judge
    scales = for_any.usable_scales(draft)
    for_linear.take_screening(draft, screening := screened(sample, None, judge), None)
    # A model with a link or a transformer of its own works on another scale without a step.
    linked = held_out.is_own and not sample.question.model.learns_the_mean
    if (others := for_any.target_scales(sample) if linked else scales) and not sample.late:
        # Columns call for other steps on another scale, so each scale is composed whole.
        rival, its_screening = Draft(sample, held_out, judge), screened(sample, others[0], judge)
        for_linear.take_screening(rival, its_screening, None if linked else others[0])
        rival.attempt(scales[1:], errors=0)
        claim = draft.claim(others[:1], draft.shares, rival.shares, float(len(sample) < _FEW_ROWS))
        if judge.worth(claim) > 0:
            if not linked:
                scale = next(each for each in rival.shares if each.kind == "target")
                rival.shares[scale] += max(claim.promise, 0)
            draft, screening = rival, its_screening
    for_linear.finish(draft, screening)
    return draft, screening
