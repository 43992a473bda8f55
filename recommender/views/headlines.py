"""The sentences that open an answer, in the terminal and in the report."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ipt_engine.evidence.diagnosis import FEWEST_ROWS
from ipt_engine.messages.gains import amount, in_points, is_loss, metric_name, score, signed, with_unit
from ipt_engine.messages.phrases import counted
from ipt_engine.sequences.sequence import Sequence

if TYPE_CHECKING:
    from ipt_engine.question import Question
    from ipt_engine.search.outcome import Comparison, Outcome
    from metadb.advice.proposals import Advice, Proposal

# A smaller share of the error would print as 0%.
_LEAST_SKILL = 0.005


class Headline(NamedTuple):
    claim: str
    support: str


def advice_headline(advice: Advice[Proposal]) -> Headline:
    question, best = advice.question, advice.proposals[0]
    task, count = _task(question), _changes(best.sequence, question)
    if not count and len(question.table) < FEWEST_ROWS:
        return Headline(
            f"{task}: there are too few rows to judge any step.",
            f"Fewer than {FEWEST_ROWS} rows show nothing beyond chance, so no change is suggested.",
        )
    if not count:
        verdict = (
            "the default is already right" if best.sequence.is_default else "the pinned steps are enough"
        )
        return Headline(
            f"{task}: {verdict}.",
            f"No change showed a gain on these {len(question.table):,} rows, and fewer steps are easier to "
            "review. A search can try many more.",
        )
    changes, gain = counted(count, "change"), with_unit(best.expected_gain, best.metric)
    gain += f" of {metric_name(best.metric)}" if in_points(best.metric) else ""
    if best.expected_skill is not None and best.expected_skill >= _LEAST_SKILL:
        share = f"about {min(best.expected_skill, 0.99):.0%} of the default's squared error"
        return Headline(
            f"{task}: {changes} {'removes' if count == 1 else 'remove'} {share}.",
            f"Expect {gain} (likely {likely(best)}).",
        )
    source = "other datasets" if best.expected_skill is None else "held-out rows of this table"
    return Headline(
        f"{task}: {changes} should give {gain} (likely {likely(best)}).",
        f"That is an estimate from {source}. A search measures it.",
    )


def search_headline(result: Outcome) -> Headline:
    task, metric = _task(result.question), result.question.scoring.name
    if result.score is None or result.baseline_score is None:
        if result.comparison:
            return _partial_headline(result, result.comparison)
        return Headline(f"{task}: nothing was measured.", "Give the search more time.")
    expected = f"Expected {metric_name(metric)} on new rows is {score(result.score, metric)}"
    expected += f", against the default's {score(result.baseline_score, metric)}."
    if result.sequence.is_default:
        return Headline(f"{task}: the search confirmed no gain over the default.", expected)
    gain = with_unit(result.score - result.baseline_score, metric)
    gain = f"{'' if is_loss(metric) else 'a gain of '}{gain} (± {amount(result.gain_error or 0, metric)})"
    count = len(list(result.sequence))
    return Headline(
        f"{task}: {counted(count, 'change')} {'gives' if count == 1 else 'give'} {gain}.", expected
    )


def _partial_headline(result: Outcome, made: Comparison) -> Headline:
    metric, changes = result.question.scoring.name, counted(len(list(result.sequence)), "change")
    found = "confirmed no gain over the default" if result.sequence.is_default else f"chose {changes}"
    scores = f"{score(made.score, metric)}, against the default's {score(made.baseline_score, metric)}"
    return Headline(
        f"{_task(result.question)}: the search {found}, but could not measure the result in full.",
        f"With {'a smaller model trained' if made.stand_in else 'training'} on {made.rows:,} rows in "
        f"{counted(made.folds, 'fold')}, {metric_name(metric)} was {scores}. That is no forecast.",
    )


def likely(suggestion: Proposal) -> str:
    return " to ".join(signed(end, suggestion.metric) for end in suggestion.gain_range)


def _task(question: Question) -> str:
    return f"Predicting {question.table.schema.target} with {question.model.title}"


def _changes(sequence: Sequence, question: Question) -> int:
    """Pinned steps are not counted, because a suggestion's gain is on top of them."""
    return len(set(sequence) - set(question.constraints.impose(Sequence(sequence.schema))))
