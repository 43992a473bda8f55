"""Instant suggestions."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from ipt_engine.evidence.sample import Deadline, never
from ipt_engine.numerics.arrays import Estimator, Matrix
from ipt_engine.question import Question, pose
from ipt_engine.sequences.constraints import Pins
from ipt_engine.tables import Table
from metadb.advice.ranking import advise
from recommender.results import Suggestion, Suggestions


def suggest(
    X: Matrix | Table,
    y: Any = None,
    model: Estimator | str = "linear",
    scoring: Any = None,
    readable: bool = True,
    db: str | Path | None = None,
    *,
    task: str | None = None,
    groups: Any = None,
    order_by: str | None = None,
    exclude: Collection[str] = (),
    methods: Collection[str] | None = None,
    pin: Pins | None = None,
) -> Suggestions:
    """Ranked ways to prepare the columns of `X` for `model`, from what each column shows, with no search.

    `X` is a DataFrame or an array with one label in `y` for each row, or a `Table` from `read_table`.
    `task` is "classification" or "regression", where the model, the metric or the target should not decide.
    `groups` names a column, or has a value for each row, and `order_by` names the column of a table in time.
    `readable=False` adds stacked steps, such as tree leaves. `exclude` names methods not to use, and
    `methods` the only ones to use. `pin` fixes some columns' steps: `{"age": ["log"], "sex": []}`.

    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> best = suggest(X, y, model="knn")[0]
    >>> best.sequence.to_pipeline("knn").fit(X, y).predict(X[:1])
    array([0])
    """
    return suggest_for(
        pose(
            X,
            y,
            model,
            scoring,
            readable=readable,
            exclude=exclude,
            methods=methods,
            pin=pin,
            task=task,
            groups=groups,
            order_by=order_by,
        ),
        db,
    )


def suggest_for(question: Question, db: str | Path | None = None, is_late: Deadline = never) -> Suggestions:
    advice = advise(question, db, Suggestion, is_late)
    proposals = (
        replace(each, sequence=question.answered_by(each.sequence, each.reasons)) for each in advice.proposals
    )
    return Suggestions(replace(advice, proposals=tuple(proposals)))
