"""One ranked answer: what the rules make of a table's evidence, and perhaps stacked recipes."""

from pathlib import Path
from typing import Literal

from ipt_engine.evidence.claims import Judge
from ipt_engine.evidence.diagnosis import diagnose
from ipt_engine.evidence.sample import Deadline, never
from ipt_engine.processes.threads import one_blas_thread
from ipt_engine.question import Question
from ipt_engine.sequences.footprint import count_levels, output_width, relative_cost
from ipt_engine.sequences.sequence import Sequence
from metadb.advice.offers import ALL_CHANGES, DEFAULT, MAIN_CHANGES, ONLY_PINNED, Offer, pinned_reasons
from metadb.advice.placing import Placing
from metadb.advice.proposals import Advice, Proposal
from metadb.advice.rule_judge import RuleJudge
from metadb.advice.stacked_recipes import StackedRecipes, has_recipes
from metadb.rules.knowledge import knowledge_for, load_knowledge

_SPOILED = (
    "The first suggestion is likely to make the probabilities worse. If they matter, score by neg_log_loss "
    "or take a readable suggestion."
)


def advise[P: Proposal](
    question: Question,
    db: str | Path | None,
    kind: type[P],
    is_late: Deadline = never,
    use: Literal["rules", "trees", "threshold"] = "rules",
) -> Advice[P]:
    """The proposals are made as `kind`. The evidence weighs nothing more once it `is_late`.

    To measure what learning adds, `use` the "trees" without the map, or a fixed "threshold" without either.
    """
    with one_blas_thread():
        return _advised(question, db, kind, is_late, use)


def _advised[P: Proposal](
    question: Question, db: str | Path | None, kind: type[P], is_late: Deadline, use: str
) -> Advice[P]:
    knowledge, borrowed = knowledge_for(question.model.family.name, db)
    metric = _metric(question)
    notices = [*question.notices, *borrowed]
    if metric != question.scoring.name:
        notices.append(f"Gains cannot be foreseen in {question.scoring.name}, so they are given in {metric}.")
    start = question.constraints.impose(Sequence(question.table.schema))
    if not start.is_default:
        notices.append("Expected gains are on top of the pinned steps, whose own effect is not known.")

    placing = Placing(knowledge, question.table)
    cells = placing.cells if use == "rules" else None
    judge = Judge() if use == "threshold" else RuleJudge(knowledge, question, placing.attributes, cells)
    diagnosis, pinned = diagnose(question, metric, is_late, judge), pinned_reasons(start)
    offers = [
        Offer(name, its.sequence, its.gain, its.likely, its.reasons + pinned, its.skill, its.skill_range)
        for name, its in zip((ALL_CHANGES, MAIN_CHANGES), diagnosis.prescriptions, strict=False)
    ]
    seeds = [each.sequence for each in offers]
    nothing = (0.0, 0.0)
    offers.append(
        Offer(DEFAULT if start.is_default else ONLY_PINNED, start, 0.0, nothing, pinned, 0.0, nothing)
    )
    if has_recipes(question):
        stacked = StackedRecipes(load_knowledge(db), question, metric)
        offers = sorted(
            [*offers, *stacked.offers(diagnosis.room, offers[0].gain)], key=lambda each: -each.gain
        )
        seeds += stacked.sequences
        if stacked.spoils_probabilities(offers[0].sequence):
            notices.append(_SPOILED)
    return Advice(
        question,
        _proposals(question, offers, metric, kind),
        placing.placements,
        placing.clusters,
        (*notices, *placing.notices(), *diagnosis.notices),
        tuple(dict.fromkeys([offers[0].sequence, *seeds])),
        diagnosis.findings,
        diagnosis.leads,
    )


def _metric(question: Question) -> str:
    """The nearest to the question's in which gains can be foreseen."""
    metric, stand_in = question.scoring.nearest(question.task), question.model.family.estimator(question.task)
    return (
        "roc_auc" if metric == "neg_log_loss" and not hasattr(stand_in.build(), "predict_proba") else metric
    )


def _proposals[P: Proposal](
    question: Question, offers: list[Offer], metric: str, kind: type[P]
) -> tuple[P, ...]:
    table = question.table
    levels = count_levels(table, table.take(table.target.sample(300)).typed().nunique().to_dict())
    usual, made = output_width(Sequence(table.schema), levels, table.target.outputs), []
    for name, sequence, gain, likely, reasons, skill, skill_range in offers:
        width = output_width(sequence, levels, table.target.outputs)
        cost = relative_cost(sequence, width, usual, len(table), question.model.family)
        gains = _rounded(gain), _ends(likely)
        skills = skill and _rounded(skill), skill_range and _ends(skill_range)
        made.append(kind(name, sequence, *gains, reasons, width, cost, metric, *skills))
    return tuple(made)


def _ends(likely: tuple[float, float]) -> tuple[float, float]:
    return _rounded(likely[0]), _rounded(likely[1])


def _rounded(figure: float) -> float:
    return float(f"{figure:.4g}")
