"""Instant suggestions."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from ipt_engine.messages.errors import InputError
from ipt_engine.methods.step import Step
from ipt_engine.models.catalogue import resolve_model
from ipt_engine.models.scoring import Scoring, scoring_for
from ipt_engine.numerics.arrays import Estimator, Matrix
from ipt_engine.reading.cells import plain_spelling
from ipt_engine.sequences.constraints import Constraints
from ipt_engine.tables import ReadOptions, Table, make_table
from metadb.advice.adviser import advise
from recommender.results import Question, Suggestion, Suggestions

Pins = Mapping[str, Iterable[Step | str]]


def suggest(
    X: Matrix | Table,
    y: Any = None,
    model: Estimator | str = "logistic",
    scoring: Any = "accuracy",
    readable: bool = False,
    db: str | Path | None = None,
    *,
    exclude: Collection[str] = (),
    methods: Collection[str] | None = None,
    pin: Pins | None = None,
) -> Suggestions:
    """Ranked ways to prepare the columns of `X` for `model`, from learned rules and with no search.

    `X` is a DataFrame or an array with one label in `y` for each row, or a `Table` from `read_table`.
    `readable` leaves out kernel features and tree leaves. `exclude` names methods not to use, and
    `methods` the only ones to use. `pin` fixes some columns' steps: `{"age": ["log"], "sex": []}`.

    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> best = suggest(X, y, model="knn")[0]
    >>> best.sequence.to_pipeline("knn").fit(X, y).predict(X[:1])
    array([0])
    """
    constraints = make_constraints(readable, exclude, methods, pin)
    table = as_table(X, y)
    question, notices = pose(table, model, scoring)
    metric = Scoring(question.scoring).nearest
    if metric != question.scoring:
        notices += (f"The rules know nothing of {question.scoring}, so the expected gains are in {metric}.",)
    advice = advise(table, question.family, metric, constraints, db)
    ranked = [Suggestion(**vars(each)) for each in advice.proposals]
    return Suggestions(
        ranked, question, notices + advice.notices, advice.placements, advice.clusters, advice.seeds
    )


def as_table(X: Matrix | Table, y: Any, options: ReadOptions | None = None) -> Table:
    if isinstance(X, Table):
        return X
    if y is None:
        raise InputError("y is missing. Give one label for each row of X.")
    return make_table(X, y, options)


def make_constraints(
    readable: bool, exclude: Collection[str], methods: Collection[str] | None, pin: Pins | None
) -> Constraints:
    def listed(given: Any) -> tuple[Any, ...]:
        return (given,) if isinstance(given, str | Step) else tuple(given)

    pinned = {
        plain_spelling(column): tuple(
            Step.of(step) if isinstance(step, str) else step for step in listed(steps)
        )
        for column, steps in (pin or {}).items()
    }
    return Constraints(readable, listed(exclude), None if methods is None else listed(methods), pinned)


def pose(table: Table, model: Estimator | str, scoring: Any) -> tuple[Question, tuple[str, ...]]:
    """The question, and the notices that belong at the top of any answer to it."""
    resolved, notices = resolve_model(model), table.notices
    if resolved.borrows:
        notices += (f"{resolved.name} borrows the knowledge of the nearest family, {resolved.family}.",)
    scorer, remarks = scoring_for(scoring, table)
    return Question(table, resolved.name, resolved.family, scorer.name), notices + remarks
