"""What a table shows, the sequence that this calls for, and what that is likely to be worth."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ipt_engine.evidence import for_any
from ipt_engine.evidence.changes import Change, Move, composed
from ipt_engine.evidence.claims import Judge
from ipt_engine.evidence.composition import compose, predictable
from ipt_engine.evidence.draft import Draft
from ipt_engine.evidence.findings import Finding
from ipt_engine.evidence.leads import leads_of
from ipt_engine.evidence.notes import FindingNotes
from ipt_engine.evidence.sample import Deadline, Sample, never
from ipt_engine.evidence.screening import Screening
from ipt_engine.evidence.screening_passes import screened
from ipt_engine.fitness.evaluator import quietly
from ipt_engine.question import Question
from ipt_engine.sequences.reasons import Reason, Worth
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind

# Fewer rows than this show nothing beyond chance.
FEWEST_ROWS = 30
# Half of the 80% range, in standard errors and as a share of the gain.
_RANGE_ERRORS, _RANGE_SHARE = 1.6, 0.2
# The short answer keeps the changes that bring this much of the gain.
_MOST_OF_THE_GAIN = 0.75
# The share of the error that another family must surely remove to be worth a line.
_CLEARLY_BETTER = 0.05
# Boosting is tried on this many of the most telling columns, because its time grows with their number.
_BOOSTED_COLUMNS = 16


@dataclass(frozen=True)
class Prescription:
    """`gain` and its `likely` range are in the metric's units. `skill` is a share of the squared error,
    and has a range of its own."""

    sequence: Sequence
    reasons: tuple[Reason, ...]
    gain: float
    likely: tuple[float, float]
    skill: float
    skill_range: tuple[float, float]


@dataclass(frozen=True)
class Diagnosis:
    """`prescriptions` are the best sequence and perhaps a shorter one, or none if the default is right.

    `leads` are all the changes that showed some promise, the likeliest first. `notices` say where
    another model would do better. `room` is how far the default's score is from a perfect one.
    """

    findings: tuple[Finding, ...]
    prescriptions: tuple[Prescription, ...] = ()
    leads: tuple[Move, ...] = ()
    notices: tuple[str, ...] = ()
    room: float = math.inf


def findings(question: Question, is_late: Deadline = never) -> tuple[Finding, ...]:
    """What the table shows whatever the model."""
    with quietly():
        notes = FindingNotes(question.table)
        if sample := sample_of(question, is_late):
            notes.add_screening(screened(sample, next(iter(for_any.target_scales(sample)), None)))
        return notes.all()


def diagnose(
    question: Question, metric: str, is_late: Deadline = never, judge: Judge | None = None
) -> Diagnosis:
    """Gains are in `metric`. Once it `is_late`, no further change is weighed."""
    with quietly():
        notes = FindingNotes(question.table)
        if not (sample := sample_of(question, is_late)):
            return Diagnosis(notes.all())
        draft, screening = compose(sample, judge or Judge())
        notes.add_screening(screening)
        changes = draft.ranked()
        evened = for_any.even_classes(draft, metric) if predictable(draft, screening) else []
        prescriptions = (
            [_prescription(draft, [*changes, *evened], metric, notes)] if changes or evened else []
        )
        if few := _shortened(draft, changes):
            short = _prescription(draft, [*few, *evened], metric, notes)
            prescriptions = [short] if short.gain >= prescriptions[0].gain else [*prescriptions, short]
        notices, room = tuple(_better_family(draft, screening)), draft.held_out.room(sample.start, metric)
    worthy = tuple(each for each in prescriptions if each.gain > 0)
    return Diagnosis(notes.all(), worthy, leads_of(draft, screening), notices, room)


def _better_family(draft: Draft, screening: Screening) -> Iterator[str]:
    """Only where boosting is likely to win and quick to try."""
    sample, kinds = draft.sample, draft.sample.schema.kinds
    quick = len(kinds) <= 100 and sample.target.outputs <= 10 and Kind.TEXT not in kinds.values()
    if quick and len(sample) >= 2000 and not (sample.late or sample.question.model.family.native):
        used = {name for change in draft.shares for name in change.inputs}
        spared = [name for name in screening.ranked()[_BOOSTED_COLUMNS:] if name not in used]
        lead = draft.held_out.skill_of_boosting(draft.sequence, spared)
        if lead.mean - 2 * lead.error > _CLEARLY_BETTER:
            yield f"Gradient boosting would do better than any step found: about {lead.mean:.0%} less error."


def sample_of(question: Question, is_late: Deadline = never, depth: float = 1) -> Sample | None:
    if not math.isfinite(question.table.target.y.var()):
        return None  # Squared errors would overflow.
    if len(question.table) < FEWEST_ROWS:
        return None
    sample = Sample(question, is_late, depth)
    return sample if sample.splits else None


def _shortened(draft: Draft, changes: list[Change]) -> list[Change]:
    """The first third of the changes, if they bring most of the gain."""
    if len(changes) < 5 or draft.sample.late:
        return []
    scale = [change for change in changes if change.kind == "target"]
    few = list(dict.fromkeys([*scale, *changes[: math.ceil(len(changes) / 3)]]))
    short, whole = (draft.whole(each).promise for each in (few, changes))
    return few if short > _MOST_OF_THE_GAIN * whole else []


def _prescription(draft: Draft, changes: list[Change], metric: str, notes: FindingNotes) -> Prescription:
    held_out, start, claim = draft.held_out, draft.sample.start, draft.whole(changes)
    sequence, (skill, stretch) = composed(start, claim.after), draft.judge.expected(claim)
    gain, room = held_out.gain(sequence, start, metric), held_out.room(start, metric)
    if any(change.kind == "imbalance" for change in changes):
        skill, expected = min(skill, claim.promise), gain.mean
    else:
        # A metric that counts hits is noisy, so it is averaged with what the squared error implies for it.
        implied = room * skill * (0.5 if metric == "neg_mean_absolute_error" else 1)
        measured = gain.mean * min(skill / claim.promise, 1) if claim.promise > 0 else 0
        expected = max((measured + implied) / 2, implied / 4)
    # Where no hit happened to change, new rows still may.
    one_hit = metric.endswith("accuracy") / len(held_out.rows)
    reach = stretch * reach_of(expected, max(gain.error, one_hit))
    worths = _worths(draft, changes, skill)
    reasons = tuple(reason for change in changes for reason in notes.reasons(change, worths.get(change)))
    share = held_out.repeatable(start, metric)
    likely = share * (expected - reach), share * min(expected + reach, room)
    spread = stretch * reach_of(skill, claim.error)
    return Prescription(
        sequence, reasons, share * expected, likely, skill, (skill - spread, min(skill + spread, 1))
    )


def _worths(draft: Draft, changes: list[Change], skill: float) -> dict[Change, Worth]:
    """The whole's `skill`, divided in proportion to what each change showed when it was made.

    Evening the classes is for the metric and costs squared error, so then there is nothing to divide.
    """
    if skill <= 0 or any(change not in draft.shares for change in changes):
        return {}
    parts: dict[tuple[Change, ...], list[Change]] = defaultdict(list)
    for change in changes:
        parts[draft.trials.get(change, (change,))].append(change)
    shown = [sum(draft.shares[change] for change in part) for part in parts.values()]
    return {
        change: Worth(skill * shown[place] / sum(shown) if sum(shown) else skill / len(shown), place)
        for place, part in enumerate(parts.values())
        for change in part
    }


def reach_of(gain: float, error: float) -> float:
    """Half of the 80% range around an expected gain, before the judge stretches it."""
    return _RANGE_ERRORS * error + _RANGE_SHARE * abs(gain)
