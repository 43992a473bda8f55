"""The search, started from the suggestions."""

import time
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ipt_engine.arrays import Estimator, Matrix
from ipt_engine.classifiers import make_classifier
from ipt_engine.errors import InputError
from ipt_engine.fitness.scoring import resolve_scoring
from ipt_engine.footprint import count_levels, output_width
from ipt_engine.genes import genes
from ipt_engine.sampling import stratified_rows
from ipt_engine.search.outcome import Outcome, Progress, Settings
from ipt_engine.sequence import Sequence
from ipt_engine.tables import Table
from metadb.advice import Reason
from recommender.results import SearchResult, Suggestions
from recommender.suggesting import Pins, as_table, make_constraints, pose, suggest


def search(
    X: Matrix | Table,
    y: Any = None,
    model: Estimator | str = "logistic",
    time_budget: float | None = 10,
    max_evaluations: int | None = None,
    warm_start: bool | Sequence | SearchResult = True,
    cv: Any = None,
    groups: Any = None,
    n_jobs: int | None = 1,
    random_state: int | np.random.RandomState | None = 0,
    *,
    scoring: Any = "accuracy",
    readable: bool = False,
    db: str | Path | None = None,
    exclude: Collection[str] = (),
    methods: Collection[str] | None = None,
    pin: Pins | None = None,
    strategy: str = "genetic",
    optimiser: str = "one-change",
    progress: Callable[[Progress], None] | None = None,
) -> SearchResult:
    """Measure sequences on this table until `time_budget` seconds or `max_evaluations` are used.

    `warm_start` is True to start from the suggestions, False to start from nothing, or an earlier
    result or sequence to go on from. `cv`, `groups` and `scoring` are as in scikit-learn. `progress` is
    called about ten times a second; KeyboardInterrupt, from it or from Ctrl-C, returns the best so far.
    The other options are those of `suggest`.

    >>> from sklearn.datasets import load_wine
    >>> result = search(*load_wine(return_X_y=True), model="knn", time_budget=None, max_evaluations=20)
    >>> result.score >= result.baseline_score
    True
    """
    started = time.monotonic()
    # The engine imports much of scikit-learn, which suggesting alone should not pay for.
    from ipt_engine.search.run import run_search

    constraints = make_constraints(readable, exclude, methods, pin)
    seed = np.random.RandomState() if random_state is None else random_state
    seed = int(seed.randint(2**31 - 1)) if isinstance(seed, np.random.RandomState) else seed
    jobs = 1 if n_jobs is None else n_jobs
    settings = Settings(
        time_budget, max_evaluations, strategy, optimiser, constraints, n_jobs=jobs, seed=seed
    )
    table = as_table(X, y)
    given_rows = None if isinstance(X, Table) else len(table) + table.unlabelled
    settings = replace(
        settings, cv=_aligned_splits(cv, table, given_rows), groups=_aligned_groups(groups, table, given_rows)
    )
    question, notices = pose(table, model, scoring)
    classifier = make_classifier(model)
    if question.scoring == "neg_log_loss" and not hasattr(classifier, "predict_proba"):
        raise InputError(f"Log loss needs probabilities, and {question.model} gives none. Try roc_auc.")

    seeds, suggestions = [], None
    if isinstance(warm_start, Sequence | SearchResult):
        earlier = warm_start if isinstance(warm_start, Sequence) else warm_start.sequence
        seeds.append(
            Sequence(table.schema).with_steps({**dict(earlier.local_steps), None: earlier.global_steps})
        )
    if warm_start is not False and warm_start is not None:
        options: dict[str, Any] = {"exclude": exclude, "methods": methods, "pin": constraints.pin}
        suggestions = suggest(table, None, model, scoring, readable, db, **options)
        seeds += suggestions.seeds

    resumed = bool(seeds and suggestions and seeds[0] != suggestions[0].sequence)
    outcome = run_search(
        table, classifier, resolve_scoring(scoring), settings, seeds, progress, started, resumed=resumed
    )
    levels = count_levels(table, table.take(stratified_rows(table.y, 300)).typed().nunique().to_dict())
    return SearchResult(
        question,
        outcome.sequence,
        outcome.score,
        outcome.baseline_score,
        outcome.gain_error,
        _reasons(outcome, suggestions),
        output_width(outcome.sequence, levels, len(table.classes)),
        outcome.history,
        outcome.evaluations,
        time.monotonic() - started,
        outcome.interrupted,
        notices + outcome.notices,
        suggestions,
    )


def _aligned_groups(groups: Any, table: Table, given_rows: int | None) -> Any:
    """One group for each of the table's rows, from one for each row of the input, labelled or not."""
    if groups is None:
        return None
    groups = np.asarray(groups)
    if groups.shape == (len(table),) and given_rows in (None, len(table)):
        return groups
    if groups.ndim != 1 or len(groups) != (given_rows or len(groups)) or len(groups) <= table.labelled.max():
        raise InputError(f"groups must have one value for each of the {given_rows or len(table):,} rows.")
    return groups[table.labelled]


def _aligned_splits(cv: Any, table: Table, given_rows: int | None) -> Any:
    """Splits that pick among all rows of a DataFrame or array, as positions among its labelled rows."""
    from sklearn.model_selection import PredefinedSplit

    if given_rows is None or given_rows == len(table):
        return cv
    splits = cv.split() if isinstance(cv, PredefinedSplit) else cv
    if hasattr(splits, "split") or not np.iterable(splits):
        return cv
    place = np.full(given_rows, -1)
    place[table.labelled] = np.arange(len(table))
    try:
        pairs = [(place[train], place[test]) for train, test in splits]
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(f"cv cannot split this table: {error}") from error
    return [(train[train >= 0], test[test >= 0]) for train, test in pairs]


def _reasons(outcome: Outcome, suggestions: Suggestions | None) -> tuple[Reason, ...]:
    if outcome.score is None and suggestions and suggestions[0].sequence == outcome.sequence:
        return suggestions[0].reasons
    measured = {each.gene.step: each for each in outcome.contributions}
    reasons = []
    for gene in genes(outcome.sequence):
        text, found = gene.step.declaration.summary, measured.get(gene.step)
        columns = tuple(column for column in gene.columns if column is not None)
        if found:
            text += f" Leaving it out changes the score by {-found.gain:+.4f} (± {found.error:.4f})."
        reasons.append(Reason(columns, gene.step, text, found.gain if found else None))
    return tuple(reasons)
