"""The search, started from the suggestions."""

import time
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ipt_engine.fitness.user_splits import aligned_groups, aligned_splits
from ipt_engine.messages.errors import InputError
from ipt_engine.models.catalogue import make_classifier
from ipt_engine.models.scoring import scoring_for
from ipt_engine.numerics.arrays import Estimator, Matrix
from ipt_engine.numerics.sampling import stratified_rows
from ipt_engine.search.outcome import Outcome, Progress, SearchSettings
from ipt_engine.sequences.footprint import count_levels, output_width
from ipt_engine.sequences.genes import genes
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import ReadOptions, Table
from metadb.advice.proposals import Reason
from recommender.results import Question, SearchResult, Suggestion, Suggestions
from recommender.suggesting import Pins, as_table, make_constraints, pose, suggest


def search(
    X: Matrix | Table,
    y: Any = None,
    model: Estimator | str = "logistic",
    time_budget: float | None = 10,
    max_evaluations: int | None = None,
    warm_start: bool | Sequence | Suggestion | SearchResult | str | Path = True,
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

    `warm_start` is True to start from the suggestions, False to start from nothing, or a result, a
    suggestion, a sequence or its file to go on from. `cv`, `groups` and `scoring` are as in scikit-learn,
    and `groups` may also name a column. `progress` is called about ten times a second; KeyboardInterrupt,
    from it or from Ctrl-C, returns the best so far. The other options are those of `suggest`.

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
    settings = SearchSettings(
        time_budget, max_evaluations, strategy, optimiser, constraints, n_jobs=jobs, seed=seed
    )
    earlier = _earlier(warm_start)
    like = earlier.schema if earlier else None
    table = as_table(X, y, ReadOptions(group=groups if isinstance(groups, str) else None, earlier=like))
    if groups is None:
        groups = table.schema.group
    split_as_asked = cv is not None or groups is not None
    given_rows = None if isinstance(X, Table) else len(table) + table.unlabelled
    settings = replace(
        settings, cv=aligned_splits(cv, table, given_rows), groups=aligned_groups(groups, table, given_rows)
    )
    question, notices = pose(table, model, scoring)
    classifier, (scorer, _) = make_classifier(model), scoring_for(scoring, table)
    check_measurable(question, classifier)
    if not split_as_asked and (getattr(warm_start, "split_as_asked", False) or (like and like.group)):
        notices += ("The earlier search had its own groups or splits, and this one has none.",)

    seeds, suggestions = [_carried_over(earlier, table)] if earlier else [], None
    if earlier or warm_start:
        options: dict[str, Any] = {"exclude": exclude, "methods": methods, "pin": constraints.pin}
        suggestions = suggest(table, None, model, scoring, readable, db, **options)
        seeds += suggestions.seeds

    resumed = bool(seeds and suggestions and seeds[0] != suggestions[0].sequence)
    outcome = run_search(table, classifier, scorer, settings, seeds, progress, started, resumed=resumed)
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
        split_as_asked,
    )


def check_measurable(question: Question, model: Estimator | str) -> None:
    if question.scoring == "neg_log_loss" and not hasattr(make_classifier(model), "predict_proba"):
        raise InputError(f"Log loss needs probabilities, and {question.model} gives none. Try roc_auc.")


def _earlier(warm_start: Any) -> Sequence | None:
    if isinstance(warm_start, bool | np.bool_ | None):
        return None
    if isinstance(warm_start, str | Path):
        return Sequence.load(warm_start)
    if not isinstance(sequence := getattr(warm_start, "sequence", warm_start), Sequence):
        raise InputError(
            "warm_start must be True, False, a result, a suggestion, a sequence or its file, "
            f"not {warm_start!r:.80}."
        )
    return sequence


def _carried_over(earlier: Sequence, table: Table) -> Sequence:
    """Its steps, less those of columns that this table does not use."""
    if not earlier.schema.kinds.keys() & table.schema.kinds.keys():
        raise InputError("The sequence to go on from is for another table: they share no column.")
    local = {column: steps for column, steps in earlier.local_steps if column in table.schema.kinds}
    return Sequence(table.schema).with_steps({**local, None: earlier.global_steps})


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
