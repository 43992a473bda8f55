"""One ranked answer from a table's own evidence and from the rules."""

import math
from pathlib import Path

from ipt_engine.evidence.diagnosis import diagnose
from ipt_engine.question import Question
from ipt_engine.sequences.footprint import count_levels, output_width, relative_cost
from ipt_engine.sequences.sequence import Sequence
from metadb.advice.adviser import Adviser, Offer, has_rules, pinned_reasons, title
from metadb.advice.proposals import Advice, P
from metadb.rules.knowledge import NO_RULES, load_knowledge

_SEEDS = 14
# The evidence has weighed readable steps on this very table, so a readable recipe may promise only this
# share of what it found.
_CEILING = 0.9


def advise(question: Question, db: str | Path | None, kind: type[P], deadline: float = math.inf) -> Advice[P]:
    """The proposals are made as `kind`. The evidence weighs nothing more after the `deadline`."""
    adviser, notices = None, list(question.notices)
    knowledge = load_knowledge(db) if has_rules(question) or db is not None else None
    if knowledge and not knowledge.families:
        notices.append(NO_RULES)
    elif knowledge and has_rules(question):
        adviser = Adviser(knowledge, question)
    metric = adviser.metric if adviser else question.scoring.nearest(question.task)
    if metric != question.scoring.name:
        notices.append(f"Gains cannot be foreseen in {question.scoring.name}, so they are given in {metric}.")
    start = question.constraints.impose(Sequence(question.table.schema))
    if not start.is_default:
        notices.append("Expected gains are on top of the pinned steps, whose own effect is not known.")

    diagnosis, pinned = diagnose(question, metric, deadline), pinned_reasons(start)
    offers = [
        Offer(title(each.sequence), each.sequence, each.gain, each.likely, each.reasons + pinned, each.skill)
        for each in diagnosis.prescriptions
    ]
    ceiling, runners_up = _CEILING * max((each.gain for each in offers), default=0.0), list[Sequence]()
    name = "default" if start.is_default else "pinned steps only"
    offers.append(Offer(name, start, 0.0, (0.0, 0.0), pinned, 0.0))
    if adviser:
        offers += adviser.offers(ceiling, taken=[each.sequence for each in offers])
        runners_up = adviser.sequences
        notices += adviser.novelty()
    offers.sort(key=lambda each: -each.gain)
    seeds = dict.fromkeys(
        [offers[0].sequence, *(each.sequence for each in diagnosis.prescriptions), *runners_up]
    )
    return Advice(
        question,
        _proposals(question, offers, metric, kind),
        adviser.placements if adviser else (),
        adviser.clusters if adviser else (),
        (*notices, *diagnosis.notices),
        tuple(seeds)[:_SEEDS],
        diagnosis.findings,
        diagnosis.leads,
    )


def _proposals(question: Question, offers: list[Offer], metric: str, kind: type[P]) -> tuple[P, ...]:
    table = question.table
    levels = count_levels(table, table.take(table.target.sample(300)).typed().nunique().to_dict())
    usual, made = output_width(Sequence(table.schema), levels, table.target.outputs), []
    for name, sequence, gain, (low, high), reasons, skill in offers:
        width = output_width(sequence, levels, table.target.outputs)
        cost = relative_cost(sequence, width, usual, len(table), question.model.family)
        figures = _rounded(gain), (_rounded(low), _rounded(high))
        made.append(kind(name, sequence, *figures, reasons, width, cost, metric, skill and _rounded(skill)))
    return tuple(made)


def _rounded(figure: float) -> float:
    return float(f"{figure:.4g}")
