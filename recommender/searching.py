"""The search, started from the suggestions."""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np

from ipt_engine.evidence.changes import Move
from ipt_engine.evidence.diagnosis import findings
from ipt_engine.evidence.sample import Deadline
from ipt_engine.evidence.second_opinion import DEEPEST, SHALLOWEST, second_opinion
from ipt_engine.messages.errors import InputError
from ipt_engine.numerics.arrays import Estimator, Matrix
from ipt_engine.question import Question, pose
from ipt_engine.search.outcome import Progress
from ipt_engine.search.settings import SearchSettings
from ipt_engine.sequences.constraints import Pins
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Table
from metadb.advice.proposals import Advice
from recommender.results import SearchResult, Suggestion
from recommender.suggesting import suggest_for
lazy from ipt_engine.search.run import run_search

# The shares of the budget after which the evidence weighs nothing more, at its first look and its second.
_DIAGNOSIS_SHARE, _SECOND_SHARE = 0.4, 0.3


def search(
    X: Matrix | Table,
    y: Any = None,
    model: Estimator | str = "linear",
    time_budget: float | None = 10,
    max_evaluations: int | None = None,
    warm_start: bool | Sequence | Suggestion | SearchResult | str | Path = True,
    cv: Any = None,
    groups: Any = None,
    n_jobs: int | None = 1,
    random_state: int | np.random.RandomState | None = 0,
    *,
    scoring: Any = None,
    task: str | None = None,
    order_by: str | None = None,
    readable: bool | None = None,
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
    and `groups` may also name a column. Once measuring begins, `progress` is called about ten times a second.
    KeyboardInterrupt, from it or from Ctrl-C, returns the best so far. Steps are `readable` unless the
    sequence to go on from has stacked ones. The other options are those of `suggest`.

    >>> from sklearn.datasets import load_wine
    >>> result = search(*load_wine(return_X_y=True), model="knn", time_budget=None, max_evaluations=20)
    >>> result.score >= result.baseline_score
    True
    """
    started, earlier = time.monotonic(), _earlier(warm_start)
    settings = SearchSettings.of(time_budget, max_evaluations, strategy, optimiser, n_jobs, random_state)
    question = pose(
        X,
        y,
        model,
        scoring,
        readable=(earlier is None or earlier.readable) if readable is None else readable,
        exclude=exclude,
        methods=methods,
        pin=pin,
        groups=groups,
        cv=cv,
        task=task,
        order_by=order_by,
        earlier=earlier.schema if earlier else None,
    )
    was_split = (
        warm_start.question.split_as_asked
        if isinstance(warm_start, SearchResult)
        else earlier and earlier.schema.group
    )
    if was_split and not question.split_as_asked:
        notice = "The earlier search had its own groups or splits, and this one has none."
        question = replace(question, notices=(*question.notices, notice))
    return search_for(question, settings, earlier or bool(warm_start), db, progress, started)


def search_for(
    question: Question,
    settings: SearchSettings,
    start: Sequence | bool = True,
    db: str | Path | None = None,
    progress: Callable[[Progress], None] | None = None,
    started: float | None = None,
) -> SearchResult:
    """`start` is a sequence to go on from, or whether to start from the suggestions."""
    started = time.monotonic() if started is None else started

    seeds = [_carried_over(start, question.table)] if isinstance(start, Sequence) else []
    is_late = _deadline(started + _DIAGNOSIS_SHARE * (settings.time_budget or math.inf), settings)
    advice = suggest_for(question, db, is_late).advice if start else None
    found = advice.findings if advice else findings(question, is_late)
    resumed = bool(seeds and advice and seeds[0] != advice.proposals[0].sequence)
    leads: tuple[Move, ...] = ()
    if advice:
        try:
            again, leads = _looked_again(question, settings, time.monotonic() - started)
        except KeyboardInterrupt:
            # A search that is stopped from the start answers with its first seed.
            again, stop = (), Event()
            stop.set()
            settings = replace(settings, stop=stop)
        seeds += [advice.seeds[0], *again, *advice.seeds[1:]]
        leads = leads or advice.leads
    outcome = run_search(question, settings, seeds, progress, started, None, resumed, leads)
    if not outcome.comparison and advice and advice.proposals[0].sequence == outcome.sequence:
        outcome = replace(outcome, reasons=advice.proposals[0].reasons)
    elif advice:
        outcome = replace(outcome, reasons=tuple(_with_finding(each, advice) for each in outcome.reasons))
    outcome = replace(outcome, sequence=question.answered_by(outcome.sequence, outcome.reasons))
    return SearchResult(**vars(outcome), advice=advice, findings=found)


def _deadline(moment: float, settings: SearchSettings) -> Deadline:
    return lambda: time.monotonic() > moment or bool(settings.stop and settings.stop.is_set())


def _looked_again(
    question: Question, settings: SearchSettings, took: float
) -> tuple[tuple[Sequence, ...], tuple[Move, ...]]:
    """A second opinion, as deep as its share of the budget allows if the first `took` so many seconds."""
    if settings.stop and settings.stop.is_set():
        return (), ()
    allowed = _SECOND_SHARE * (settings.time_budget or math.inf)
    depth = min(allowed / max(took, 1e-3), DEEPEST)
    is_late = _deadline(time.monotonic() + allowed, settings)
    return second_opinion(question, depth, is_late) if depth >= SHALLOWEST else ((), ())


def _with_finding(measured: Reason, advice: Advice[Suggestion]) -> Reason:
    """A step that the evidence called for keeps the finding behind it."""
    for reason in (reason for proposal in advice.proposals for reason in proposal.reasons):
        if (reason.columns, reason.step.method) == (measured.columns, measured.step.method):
            for finding in advice.findings:
                if reason.text.startswith(finding.text):
                    return replace(measured, text=f"{finding.text} {measured.text}")
    return measured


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
    return earlier.carried_to(table.schema)
