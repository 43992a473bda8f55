"""One run of the builder: evidence and searches choose steps on some rows, and other rows measure them."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from ipt_engine.evidence.changes import Move, composed
from ipt_engine.evidence.claims import Claim, Judge
from ipt_engine.evidence.composition import compose
from ipt_engine.evidence.diagnosis import sample_of
from ipt_engine.evidence.leads import leads_of
from ipt_engine.fitness.evaluator import Evaluator, quietly
from ipt_engine.fitness.folds import Split, make_folds
from ipt_engine.methods import Stage, all_methods, get_method
from ipt_engine.methods.step import Step
from ipt_engine.question import Question, pose
from ipt_engine.search.outcome import Outcome
from ipt_engine.search.run import run_search
from ipt_engine.search.settings import SearchSettings
from ipt_engine.search.space import Space
from ipt_engine.sequences.genes import Gene, added, genes, replaced
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Table
from ipt_engine.tables.facts import gather_facts
from metadb.builder.unseen_rows import UnseenRows, partings
from metadb.rules.cases import evidence_of
from metadb.store.records import SKILL, Effort, Probe, Run

# Each probed column gets this many of the steps that apply to it, so a corpus covers them all.
_STEPS_PER_COLUMN = 4
# These are probed beside each method's default, so that the map can say which setting suits a column.
_OTHER_SETTINGS = {
    "splines": (Step.of("splines", pieces=3), Step.of("splines", pieces=12)),
    "weight": (Step.of("weight", factor=0.5),),
}
# Contributions are stored for this many of a winner's steps, and for this many columns of each.
_MOST_GENES, _MOST_SHARERS = 10, 8
_SEARCHED_ROWS = 1500
# A wide table gets fewer candidates, and not more time.
_CELLS_PER_EVALUATION = 300_000


class _Witness(Judge):
    """Decides by the fixed threshold and notes every claim, so that no run depends on earlier rules."""

    def __init__(self) -> None:
        self.claims: dict[Claim, None] = {}
        self.explained = 0.0

    def meet(self, explained: float) -> None:
        self.explained = explained

    def worth(self, claim: Claim) -> float:
        self.claims[claim] = None
        return super().worth(claim)


def study(table: Table, model: str, effort: Effort) -> Run:
    """The table's schema says which column groups or orders its rows."""
    return _run(table, model, effort, None, 0)


def record(table: Table, model: str, sequence: Sequence, evaluations: int = 0) -> Run:
    """The run for a search that has already found `sequence`, which takes the place of the run's own."""
    return _run(table, model, Effort(), sequence, evaluations)


def _run(table: Table, model: str, effort: Effort, found: Sequence | None, evaluations: int) -> Run:
    question = _question(table, model)
    default = Sequence(question.table.schema)
    with quietly():
        first, *others = partings(question, effort.seed)
        probes, explained, suggested, leads = _claims(first)
        probes += [probe for unseen in others for probe in _claims(unseen)[0]]
        probes += _single_steps(first, effort)
        outcomes = [] if found else list(_searches(first.seen, effort, suggested, leads))
        winners = [found] if found else [outcome.sequence for outcome in outcomes]
        probes += [probe for winner in dict.fromkeys(winners) for probe in _contributions(first, winner)]
        baseline, best = first.scores(default) | {SKILL: explained}, first.effects(winners[0], default)
    evaluations += sum(outcome.evaluations for outcome in outcomes)
    return Run(question.model.name, len(table), evaluations, baseline, best, tuple(probes))


def _question(table: Table, model: str) -> Question:
    """Without the steps that advice could not use: those that change rows, or mix or pick unnamed columns."""
    unused = [
        method.name
        for method in all_methods()
        if not (method.is_local or method.stage in (Stage.DERIVED, Stage.TARGET) or method.name == "scale")
    ]
    return pose(table, model=model, order_by=table.schema.order_by, readable=True, exclude=unused)


def _claims(unseen: UnseenRows) -> tuple[list[Probe], float, Sequence, tuple[Move, ...]]:
    """What became of each claim; the default's skill over a constant; the evidence's sequence and leads."""
    witness, start = _Witness(), Sequence(unseen.seen.table.schema)
    if not (sample := sample_of(unseen.seen)):
        return [], 0.0, start, ()
    draft, screening = compose(sample, witness)
    probes = []
    for claim in witness.claims:
        effects = unseen.effects(composed(start, claim.after), composed(start, claim.before))
        column, partner, *_ = *claim.changes[0].inputs, None, None
        step = claim.changes[0].methods[0]
        probes.append(Probe(claim.kind, claim.name, column, step, effects, evidence_of(claim), partner))
    return probes, witness.explained, draft.sequence, leads_of(draft, screening)


def _single_steps(unseen: UnseenRows, effort: Effort) -> Iterator[Probe]:
    question, random = unseen.seen, Random(f"{effort.seed} {len(unseen.seen.table)}")
    table = question.table.take(question.table.target.sample(1000))
    space = Space(question, gather_facts(table.typed(), table.target, table.schema))
    count = round(effort.columns * min(question.model.family.effort_share, 1))
    for column in random.sample(list(table.schema.kinds), min(count, len(table.schema.kinds))):
        steps = [
            step
            for name, places in space.places.items()
            if column in places and get_method(name).is_local
            for step in (Step.of(name), *_OTHER_SETTINGS.get(name, ()))
        ]
        for step in random.sample(steps, min(_STEPS_PER_COLUMN, len(steps))):
            if space.admits(sequence := added(space.start, Gene(step, (column,)))):
                yield Probe("step", step.method, column, step, unseen.effects(sequence, space.start))


def _searches(
    question: Question, effort: Effort, suggested: Sequence, leads: tuple[Move, ...]
) -> Iterator[Outcome]:
    """From the evidence's sequence and leads, and then from nothing. Both are steered by squared error."""
    family = question.model.family
    count = max(round(effort.evaluations * family.effort_share / 2), 2)
    settings = SearchSettings(
        None, count, seed=effort.seed, frugal=True, max_cells=_CELLS_PER_EVALUATION * count
    )
    question = replace(question, model=replace(question.model, family=replace(family, brier_share=1.0)))
    folds = make_folds(question, effort.seed, _SEARCHED_ROWS)
    if family.effort_share <= 1:
        # With few candidates, one split is enough to tell them apart.
        folds = replace(folds, given=(folds.rows(Split(0, folds.count - 1, _SEARCHED_ROWS)),))
    evaluator = Evaluator(question, folds)
    yield run_search(question, settings, [suggested], evaluator=evaluator, leads=leads)
    yield run_search(question, settings, evaluator=evaluator)


def _contributions(unseen: UnseenRows, winner: Sequence) -> Iterator[Probe]:
    """Columns that share a step share its contribution equally."""
    for gene in [each for each in genes(winner) if each.columns != (None,)][-_MOST_GENES:]:
        effects = unseen.effects(winner, replaced(winner, gene, None), len(gene.columns))
        for column in gene.columns[:_MOST_SHARERS]:
            column, partner = gene.derived.inputs if gene.derived else (column, None)
            yield Probe("contribution", gene.step.method, column, gene.step, effects, partner=partner)
