"""What sets the suggestions of one answer apart."""

from typing import NamedTuple

from ipt_engine.evidence.findings.figures import number
from ipt_engine.messages.phrases import counted
from metadb.advice.offers import ALL_CHANGES, DEFAULT, MAIN_CHANGES, ONLY_PINNED
from recommender.views.headlines import Headline, brief_gains, changes, suggestion_headline
lazy from metadb.advice.proposals import Advice, Proposal

_KEYS = {ALL_CHANGES: "best", MAIN_CHANGES: "shortest", ONLY_PINNED: DEFAULT}
# A smaller difference in the time to fit is within the estimate's own error.
_SLOWER = 1.5


class Alternative(NamedTuple):
    """`key` names the same suggestion in the answer to a slightly different question.

    One that changes nothing has no `headline`.
    """

    key: str
    name: str
    gain: str
    price: str
    headline: Headline | None


def alternatives(advice: Advice[Proposal]) -> list[Alternative]:
    stacked = not all(each.readable for each in advice.proposals)
    return [
        Alternative(
            _KEYS.get(each.name, each.name),
            _name(each, count := changes(each.sequence, advice.question), stacked),
            gain if count else "no change",
            price(each),
            suggestion_headline(each, count) if count else None,
        )
        for each, gain in zip(advice.proposals, brief_gains(advice.proposals), strict=True)
    ]


def price(suggestion: Proposal) -> str:
    slower = f", {number(suggestion.cost, 2)}× the time to fit" if suggestion.cost >= _SLOWER else ""
    unreadable = "" if suggestion.readable else ", hard to interpret"
    return f"about {counted(suggestion.width, 'output column')}{slower}{unreadable}"


def _name(suggestion: Proposal, count: int, beside_stacked: bool) -> str:
    if suggestion.name == ALL_CHANGES:
        some = counted(count, "readable change" if beside_stacked else "change")
        return f"all {some}" if count > 2 and not beside_stacked else some
    if suggestion.name == MAIN_CHANGES:
        return f"only the main {count:,} changes" if count > 1 else "only the main change"
    return "the default" if suggestion.name == DEFAULT else suggestion.name
