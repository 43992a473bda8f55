"""The product as systems: its answers, the same without parts of its learning, and fixed recipes."""

from dataclasses import replace
from functools import partial

from ipt_engine.methods.step import Step
from ipt_engine.question import pose
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables.facts import gather_facts
from metadb.advice.ranking import advise
from recommender import search, suggest
from recommender.results import Suggestion
from scripts.benchmarks.protocol.measuring import Fitted
from scripts.benchmarks.protocol.suites import Rows
from scripts.benchmarks.review import fit_sequence, review, review_score


def told(train: Rows) -> dict[str, object]:
    known = {"groups": train.groups, "order_by": train.order_by}
    return {name: value for name, value in known.items() if value is not None}


def _fitted(sequence, train: Rows, model, each_step: bool, suggestion=None) -> Fitted:
    pipeline = fit_sequence(sequence, train, model)
    reviewer = partial(review, sequence, pipeline, train, model, suggestion, each_step)
    return Fitted(pipeline, len(list(sequence)), str(sequence), reviewer)


def suggested(train: Rows, model, each_step: bool = False, **options) -> Fitted:
    best = suggest(train.X, train.y, model=model, **told(train), **options)[0]
    return _fitted(best.sequence, train, model, each_step, best)


def advised(train: Rows, model, use: str, db=None, each_step: bool = False) -> Fitted:
    question = pose(train.X, train.y, model, readable=True, **told(train))
    best = advise(question, db, Suggestion, use=use).proposals[0]
    return _fitted(best.sequence, train, model, each_step, best)


def searched(train: Rows, model, each_step: bool = False, **options) -> Fitted:
    found = search(train.X, train.y, model=model, **told(train), **options)
    fitted = _fitted(found.sequence, train, model, each_step)
    promise = partial(review_score, found, fitted.pipeline, train, model)
    return replace(fitted, review=lambda test: fitted.review(test) | promise(test))


def fixed(train: Rows, model, methods: tuple[str, ...], db=None, each_step: bool = False) -> Fitted:
    """Each method wherever it applies, whatever the table shows."""
    table = pose(train.X, train.y, model, **told(train)).table
    sequence = Sequence(table.schema)
    facts = gather_facts(table.typed(), table.target, table.schema) if methods else {}
    for step in map(Step.of, methods):
        method = step.declaration
        columns = [name for name, kind in table.schema.kinds.items() if kind in method.kinds]
        places = [place for place in (columns if method.is_local else [None]) if method.applies(facts[place])]
        sequence = sequence.with_steps({place: [*sequence.steps(place), step] for place in places})
    return _fitted(sequence, train, model, each_step)


RECIPES = {
    "all-splines": partial(fixed, methods=("splines",)),
    "all-target": partial(fixed, methods=("target",)),
    "ranks-weighted": partial(fixed, methods=("quantile", "target", "relevance_weighting")),
}
INSTANT = {
    "default": partial(fixed, methods=()),
    "suggest": partial(suggested, readable=True),
    "suggest-stacked": partial(suggested, readable=False),
    "no-map": partial(advised, use="trees"),
    "evidence": partial(advised, use="threshold"),
    **RECIPES,
}
# These are named with their seconds, as in `search:10`.
BUDGETED = {
    "search": partial(searched, readable=True),
    "search-stacked": partial(searched, readable=False),
    "search-cold": partial(searched, readable=True, warm_start=False),
}
