"""The sentences around the notes: what they are worth, what was asked, and what their words mean."""

from typing import NamedTuple

from ipt_engine.evidence.diagnosis import FEWEST_ROWS
from ipt_engine.messages.gains import amount, in_points, metric_name, score, signed, with_unit
from ipt_engine.messages.phrases import DEFAULTS, counted
from ipt_engine.sequences.sequence import Sequence
from recommender.views.error_shares import (
    LEAST_SHARE,
    NO_CLEAR_GAIN,
    default_error,
    metric_error_name,
    percent,
    squared_error_name,
)
lazy from ipt_engine.question import Question
lazy from ipt_engine.search.outcome import Comparison, Outcome
lazy from ipt_engine.tables import Table
lazy from metadb.advice.proposals import Advice, Proposal


class Headline(NamedTuple):
    claim: str
    support: str


def advice_headline(advice: Advice[Proposal]) -> Headline:
    question, best = advice.question, advice.proposals[0]
    task, count = _task(question), changes(best.sequence, question)
    if not count and len(question.table) < FEWEST_ROWS:
        return Headline(
            f"{task}: there are too few rows to judge any step.",
            f"Fewer than {FEWEST_ROWS} rows show nothing beyond chance, so no change is suggested.",
        )
    if not count:
        verdict = (
            "the default is already right" if best.sequence.is_default else "the pinned steps are enough"
        )
        return Headline(f"{task}: {verdict}.", "No change showed a gain. A search can try many more.")
    claim, support = suggestion_headline(best, count)
    return Headline(f"{task}: {claim}", support)


def suggestion_headline(suggestion: Proposal, count: int) -> Headline:
    """For one that makes `count` changes."""
    some, skill = counted(count, "change"), _skill(suggestion)
    likely = f" (likely {its})" if (its := _likely(suggestion)) else ""
    if skill is None:
        effect = f"should give {_in_metric(suggestion)}{likely}"
        source = "other datasets" if suggestion.expected_skill is None else "held-out rows of this table"
        support = f"That is an estimate from {source}. A search measures it."
    else:
        share = f"about {percent(skill)}" if skill >= LEAST_SHARE else "under 1%"
        effect = f"{'removes' if count == 1 else 'remove'} {share} of the default's error{likely}"
        support = f"Expect {_in_metric(suggestion)}."
        if not suggestion.gain_range[0] > 0:
            support = f"In {metric_name(suggestion.metric)} there is {NO_CLEAR_GAIN}."
    if is_clear(suggestion):
        return Headline(f"{some} {effect}.", support)
    return Headline(
        f"{some} may help, but {'shows' if count == 1 else 'show'} {NO_CLEAR_GAIN}.",
        f"{'It' if count == 1 else 'They'} {effect}, which is within the noise. A search can tell more.",
    )


def is_clear(suggestion: Proposal) -> bool:
    """Whether even the low end of its range is a gain."""
    if (skill := _skill(suggestion)) is None:
        return suggestion.gain_range[0] > 0
    return skill >= LEAST_SHARE and (suggestion.skill_range or suggestion.gain_range)[0] > 0


def brief_gains(suggestions: tuple[Proposal, ...]) -> list[str]:
    """All in one unit: the metric's own, if any that promises a gain has no share of the error."""
    in_shares = all(_skill(each) for each in suggestions if is_clear(each))

    def brief(each: Proposal) -> str:
        return f"{percent(_skill(each) or 0)} less error" if in_shares else _in_metric(each)

    return [brief(each) if is_clear(each) else NO_CLEAR_GAIN for each in suggestions]


def _skill(suggestion: Proposal) -> float | None:
    """None where it was not measured, or where squared error is traded for the metric."""
    skill = suggestion.expected_skill
    trades = any(each.finding and each.step.declaration.changes_rows for each in suggestion.reasons)
    return None if skill is None or skill <= 0 or trades else skill


def _likely(suggestion: Proposal) -> str:
    if _skill(suggestion) is None:
        return " to ".join(signed(end, suggestion.metric) for end in suggestion.gain_range)
    return " to ".join(map(percent, suggestion.skill_range or ()))


def _in_metric(suggestion: Proposal) -> str:
    metric = suggestion.metric
    gain = with_unit(suggestion.expected_gain, metric)
    return f"{gain} of {metric_name(metric)}" if in_points(metric) else gain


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
    count, gain, noise = len(list(result.sequence)), result.gain or 0.0, result.gain_error or 0.0
    error = default_error(result.baseline_score, metric)
    if gain < -noise:
        verb, effect = "score", "worse than the default"
    elif gain <= noise or (error and round(gain / error, 2) <= round(noise / error, 2)):
        verb, effect = "show", f"{NO_CLEAR_GAIN} over the default"
    elif error:
        margin = f" (± {percent(max(noise / error, 0.01))})" if noise else ""
        verb, effect = "remove", f"{percent(gain / error)} of the default's error{margin}"
    else:
        verb, effect = "give", f"{with_unit(gain, metric)} (± {amount(noise, metric)})"
    verb += "s" if count == 1 else ""
    return Headline(f"{task}: {counted(count, 'change')} {verb} {effect}.", expected)


def _partial_headline(result: Outcome, made: Comparison) -> Headline:
    metric, some = result.question.scoring.name, counted(len(list(result.sequence)), "change")
    found = "confirmed no gain over the default" if result.sequence.is_default else f"chose {some}"
    scores = f"{score(made.score, metric)}, against the default's {score(made.baseline_score, metric)}"
    return Headline(
        f"{_task(result.question)}: the search {found}, but could not measure the result in full.",
        f"With {'a smaller model trained' if made.stand_in else 'training'} on {made.rows:,} rows in "
        f"{counted(made.folds, 'fold')}, {metric_name(metric)} was {scores}. That is no forecast.",
    )


def facts(question: Question) -> list[str]:
    """What was asked, but for the file, the target and the model."""
    table = question.table
    size = counted(len(table), "row"), counted(len(table.schema.features), "feature")
    return [*size, task_name(table), f"scored by {metric_name(question.scoring.name)}"]


def task_name(table: Table) -> str:
    return (
        "regression"
        if table.target.is_quantity
        else f"classification ({counted(len(table.classes), 'class')})"
    )


def splitting(question: Question) -> str:
    """What a group or an order does to the figures."""
    schema = question.table.schema
    if question.order is not None:
        return (
            f"Rows are in time by {schema.order_by}, so steps are judged on later rows than they learn from."
        )
    if question.groups is None:
        return ""
    together = f"with the same {schema.group}" if schema.group else "of one group"
    return f"Rows {together} stay on one side of every split, so gains are for unseen groups."


def advice_terms(advice: Advice[Proposal], has_worths: bool) -> str:
    question = advice.question
    if all(_skill(each) is None for each in advice.proposals):
        return _default(question)
    worth = ", and a step's worth is roughly its part of the gain" if has_worths else ""
    return f"{_default(question)} Error means {squared_error_name(question.task)}{worth}."


def search_terms(result: Outcome, has_worths: bool) -> str:
    question, metric = result.question, result.question.scoring.name
    if result.sequence.is_default or not default_error((result.comparison or result).baseline_score, metric):
        return _default(question)
    worth = " A step's worth is what was lost without it, with no allowance for luck." if has_worths else ""
    margin = ", and ± one standard error" if result.measured else ""
    return f"{_default(question)} Error means {metric_error_name(metric)}{margin}.{worth}"


def effort(result: Outcome, warm: bool) -> str:
    start = "from the suggestions" if warm else "from nothing"
    return f"Tried {counted(result.evaluations, 'candidate')} in {result.seconds:.1f} s, starting {start}."


def changes(sequence: Sequence, question: Question) -> int:
    """Pinned steps are not counted, because a suggestion's gain is on top of them."""
    return len(set(sequence) - set(question.constraints.impose(Sequence(sequence.schema))))


def _default(question: Question) -> str:
    return f"The default is {DEFAULTS[question.table.schema.default]}."


def _task(question: Question) -> str:
    return f"Predicting {question.table.schema.target} with {question.model.title}"
