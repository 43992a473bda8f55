"""A whole search, from a table to an outcome."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from random import Random

from joblib import effective_n_jobs

from ipt_engine.evidence.facts import gather_facts
from ipt_engine.fitness.evaluator import Evaluator
from ipt_engine.fitness.folds import make_folds
from ipt_engine.messages.errors import InputError
from ipt_engine.models.catalogue import resolve_model
from ipt_engine.models.scoring import Scoring
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.search.exploration import Exploration
from ipt_engine.search.final_check import FinalCheck
from ipt_engine.search.optimisers import OPTIMISERS
from ipt_engine.search.outcome import Outcome, Progress, SearchSettings
from ipt_engine.search.space import Space
from ipt_engine.search.strategies import STRATEGIES
from ipt_engine.search.trial_queue import TrialQueue
from ipt_engine.search.workers import TOO_SLOW, start_workers
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Table


def run_search(
    table: Table,
    classifier: Estimator,
    scoring: Scoring,
    settings: SearchSettings,
    seeds: Iterable[Sequence] = (),
    report: Callable[[Progress], None] | None = None,
    started: float | None = None,
    evaluator: Evaluator | None = None,
    resumed: bool = False,
) -> Outcome:
    """Search from `seeds`, best first. The budget counts from `started`, a `time.monotonic()`.

    KeyboardInterrupt, from the user or from `report`, ends the search with the best so far. A caller
    who has already measured on this table can lend its `evaluator`, and with it the cache;
    the final check then keeps to the stand-ins that such a caller measures with. `resumed` says
    that the first seed is an earlier search's winner.
    """
    started = time.monotonic() if started is None else started
    lent = evaluator is not None
    if evaluator is None:
        evaluator = Evaluator(
            table, make_folds(table, settings.cv, settings.groups, settings.seed), classifier, scoring
        )
    folds, jobs = evaluator.folds, effective_n_jobs(settings.n_jobs)
    space = Space(
        table.schema,
        gather_facts(folds.frame, folds.y, table.schema),
        settings.constraints,
        order_only=resolve_model(classifier).family in ("tree", "forest"),
        favours_balance=scoring.nearest == "balanced_accuracy",
    )
    seeds = [settings.constraints.impose(seed).without_disabled() for seed in seeds] or [space.start]
    strategy = STRATEGIES[settings.strategy](
        space, OPTIMISERS[settings.optimiser], Random(int(settings.seed))
    )
    strategy.enqueue([seeds[0], space.start, *seeds[1:]])

    check, interrupted = None, False
    with closing(start_workers(evaluator, jobs, timed=settings.time_budget is not None)) as workers:
        queue = TrialQueue(workers, settings, started, space.start, report)
        exploration = Exploration(queue, folds, strategy, seeds[0], jobs, evaluator.learner.stand_in_speedup)
        try:
            exploration.run()
            if exploration.rounds:
                check = FinalCheck(queue, folds, space, exploration.rounds, exploration.penalty, resumed)
                check.run(math.inf if lent else evaluator.learner.stand_in_speedup)
        except KeyboardInterrupt:
            interrupted = True

    history, notices = tuple(queue.history), ["The search was stopped early."] if interrupted else []
    tally = history, len(queue.fitted), queue.elapsed, interrupted
    if not exploration.rounds:
        notices.append("Not even the default could be measured in the time, so this answer is unmeasured.")
        return Outcome(seeds[0], None, None, None, (), *tally, tuple(notices))
    verdict = (
        check or FinalCheck(queue, folds, space, exploration.rounds, exploration.penalty, resumed)
    ).verdict()
    notices += [verdict.notice] if verdict.notice else []
    if failures := [entry.failure for entry in history if entry.failure]:
        if len(failures) == len(history) - len(exploration.rounds) and TOO_SLOW.failure not in failures:
            raise InputError(f"All {len(failures)} candidates failed. The first: {failures[0]}")
        notices.append(f"{len(failures)} of the candidates failed; the history has their reasons.")
    if folds.independent_rows < len(folds.y):
        notices.append("Some rows are copies of others. No row was scored by a model that had seen its copy.")
    if all(entry.sequence != verdict.sequence or entry.failure for entry in history):
        notices.append("The budget did not reach to the pinned steps, so this answer is unmeasured.")
        return Outcome(verdict.sequence, None, None, None, (), *tally, tuple(notices))
    return Outcome(
        verdict.sequence,
        verdict.score,
        verdict.baseline_score,
        verdict.error,
        verdict.contributions,
        *tally,
        tuple(notices),
    )
