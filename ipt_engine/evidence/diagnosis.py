"""What a table shows, the sequence that this calls for, and what that is likely to be worth."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from ipt_engine.evidence import for_any
from ipt_engine.evidence.changes import Change, composed
from ipt_engine.evidence.composition import compose, screened
from ipt_engine.evidence.draft import Draft
from ipt_engine.evidence.findings import Finding
from ipt_engine.evidence.notes import Notes
from ipt_engine.evidence.sample import Sample
from ipt_engine.fitness.evaluator import quietly
from ipt_engine.question import Question
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind

# Fewer rows than this show nothing beyond chance.
FEWEST_ROWS = 30
# The rows that measure a gain also chose its steps, so this many standard errors are taken off.
_OPTIMISM = 0.5
# Half of the 80% range, in standard errors and as a share of the gain.
_RANGE_ERRORS, _RANGE_SHARE = 1.6, 0.2
# The short answer keeps the changes that bring this much of the gain.
_MOST_OF_THE_GAIN = 0.75
# The share of the error that another family must surely remove to be worth a line.
_CLEARLY_BETTER = 0.05


@dataclass(frozen=True)
class Prescription:
    """`gain` and its `likely` range are in the metric's units. `skill` is a share of the squared error."""

    sequence: Sequence
    reasons: tuple[Reason, ...]
    gain: float
    likely: tuple[float, float]
    skill: float


@dataclass(frozen=True)
class Diagnosis:
    """`prescriptions` are the best sequence and perhaps a shorter one, or none if the default is right.

    `leads` are all the changes that showed some promise, the likeliest first. `notices` say where
    another model would do better.
    """

    findings: tuple[Finding, ...]
    prescriptions: tuple[Prescription, ...] = ()
    leads: tuple[Change, ...] = ()
    notices: tuple[str, ...] = ()


def findings(question: Question, deadline: float = math.inf) -> tuple[Finding, ...]:
    """What the table shows whatever the model."""
    with quietly():
        notes = Notes(question.table)
        if sample := _sample(question, deadline):
            notes.add_screening(screened(sample, next(iter(for_any.target_scales(sample)), None)))
        return notes.all()


def diagnose(question: Question, metric: str, deadline: float = math.inf) -> Diagnosis:
    """Gains are in `metric`. After the `deadline`, a `time.monotonic()`, no further change is weighed."""
    with quietly():
        notes = Notes(question.table)
        if not (sample := _sample(question, deadline)):
            return Diagnosis(notes.all())
        draft, screening = compose(sample)
        notes.add_screening(screening)
        changes = sorted(draft.shares, key=draft.shares.__getitem__, reverse=True)
        evened = for_any.even_classes(draft, metric)
        prescriptions = (
            [_prescription(draft, [*changes, *evened], metric, notes)] if changes or evened else []
        )
        if few := _shortened(draft, changes):
            short = _prescription(draft, [*few, *evened], metric, notes)
            prescriptions = [short] if short.gain >= prescriptions[0].gain else [*prescriptions, short]
        notices = tuple(_better_family(draft))
    leads = sorted(screening.leads, key=lambda change: -screening.leads[change].evidence)
    promising = draft.usable(dict.fromkeys([*leads[:10], *draft.tried, *leads[10:60]]))
    worthy = tuple(each for each in prescriptions if each.gain > 0)
    return Diagnosis(notes.all(), worthy, tuple(promising), notices)


def _better_family(draft: Draft) -> Iterator[str]:
    """Only where boosting is likely to win and quick to try."""
    sample, kinds = draft.sample, draft.sample.schema.kinds
    quick = len(kinds) <= 100 and sample.target.outputs <= 10 and Kind.TEXT not in kinds.values()
    if quick and len(sample) >= 2000 and not (sample.late or sample.question.model.family.native):
        lead = draft.held_out.skill_of_boosting(draft.sequence)
        if lead.mean - 2 * lead.error > _CLEARLY_BETTER:
            yield f"Gradient boosting would do better than any step found: about {lead.mean:.0%} less error."


def _sample(question: Question, deadline: float) -> Sample | None:
    if not math.isfinite(question.table.target.y.var()):
        return None  # Squared errors would overflow.
    enough = len(question.table) >= FEWEST_ROWS and (sample := Sample(question, deadline)).splits
    return sample if enough else None


def _shortened(draft: Draft, changes: list[Change]) -> list[Change]:
    """The first third of the changes, if they bring most of the gain."""
    if len(changes) < 5 or draft.sample.late:
        return []
    scale = [change for change in changes if change.kind == "target"]
    few = list(dict.fromkeys([*scale, *changes[: math.ceil(len(changes) / 3)]]))
    start = draft.sample.start
    short, whole = (draft.held_out.skill(_in_order(draft, each), start).mean for each in (few, changes))
    return few if short > _MOST_OF_THE_GAIN * whole else []


def _in_order(draft: Draft, changes: list[Change]) -> Sequence:
    made = dict.fromkeys([*(change for change in draft.shares if change in changes), *changes])
    return composed(draft.sample.start, made)


def _prescription(draft: Draft, changes: list[Change], metric: str, notes: Notes) -> Prescription:
    held_out, start, sequence = draft.held_out, draft.sample.start, _in_order(draft, changes)
    skill, gain = held_out.skill(sequence, start), held_out.gain(sequence, start, metric)
    kept = max(1 - _OPTIMISM * skill.error / skill.mean, 0.3) if skill.mean > 0 else 1.0
    room, expected = held_out.room(start, metric), gain.mean
    if skill.mean > 0 and all(change.kind != "imbalance" for change in changes):
        # A metric that counts hits is noisy, so it is averaged with what the squared error implies for it.
        implied = room * skill.mean * (0.5 if metric == "neg_mean_absolute_error" else 1)
        expected = kept * max((gain.mean + implied) / 2, implied / 4)
    reach = _RANGE_ERRORS * gain.error + _RANGE_SHARE * abs(expected)
    reasons = tuple(reason for change in changes for reason in notes.reasons(change))
    share = held_out.repeatable(start, metric)
    likely = share * (expected - reach), share * min(expected + reach, room)
    return Prescription(sequence, reasons, share * expected, likely, kept * skill.mean)
