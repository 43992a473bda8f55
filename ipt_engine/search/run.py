"""A whole search, from a table to an outcome."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from random import Random

from joblib import effective_n_jobs

from ipt_engine.evidence.changes import Move
from ipt_engine.fitness.evaluator import Evaluator
from ipt_engine.fitness.folds import make_folds
from ipt_engine.messages.errors import InputError
from ipt_engine.messages.gains import amount, as_change
from ipt_engine.question import Question
from ipt_engine.search.exploration import Exploration
from ipt_engine.search.final_check import FinalCheck
from ipt_engine.search.full_size import FullSize
from ipt_engine.search.optimisers import OPTIMISERS
from ipt_engine.search.outcome import Outcome, Progress
from ipt_engine.search.penalty import Penalty
from ipt_engine.search.settings import SearchSettings
from ipt_engine.search.space import Space
from ipt_engine.search.strategies import STRATEGIES
from ipt_engine.search.trial_queue import Stopped, TrialQueue
from ipt_engine.search.verdict import Verdict
from ipt_engine.search.workers import TOO_SLOW, start_workers
from ipt_engine.sequences.footprint import count_levels, output_width
from ipt_engine.sequences.genes import genes
from ipt_engine.sequences.reasons import Reason
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables.facts import gather_facts


def run_search(
    question: Question,
    settings: SearchSettings,
    given: Iterable[Sequence] = (),
    report: Callable[[Progress], None] | None = None,
    started: float | None = None,
    evaluator: Evaluator | None = None,
    resumed: bool = False,
    leads: tuple[Move, ...] = (),
) -> Outcome:
    """Search from the `given` seeds, best first. The budget counts from `started`, a `time.monotonic()`.

    Ctrl-C or `settings.stop` ends the search with the best so far. A caller
    who has already measured on this table can lend its `evaluator`, and with it the cache;
    the final check then keeps to the stand-ins and rows that the search used. `resumed` says
    that the first seed is an earlier search's winner. `leads` are the changes that the evidence favours.
    """
    started = time.monotonic() if started is None else started
    question.check_measurable()
    table, lent = question.table, evaluator is not None
    evaluator = evaluator or Evaluator(question, make_folds(question, settings.seed))
    folds, jobs = evaluator.folds, effective_n_jobs(settings.n_jobs)
    seeds = [question.constraints.impose(seed).without_disabled() for seed in given]
    facts = gather_facts(folds.frame, folds.target, table.schema)
    space = Space(question, facts, leads, settings.frugal, {step for seed in seeds for _, step in seed})
    seeds = seeds or [space.start]
    strategy = STRATEGIES[settings.strategy](
        space, OPTIMISERS[settings.optimiser], Random(int(settings.seed))
    )
    strategy.enqueue([seeds[0], space.start, *(s for s in seeds[1:] if space.affords(step for _, step in s))])

    luck, perfect = question.model.family.luck, evaluator.perfect_steering
    penalty = Penalty(seeds[0], len(folds.target), space.selects_only, errors=luck, perfect=perfect)
    check, interrupted = None, False
    with closing(start_workers(evaluator, jobs, timed=settings.time_budget is not None)) as workers:
        queue = TrialQueue(workers, settings, started, space.start, report)
        full_size = FullSize(queue, folds, len(table), evaluator.learner.stand_in_speedup, wanted=not lent)
        exploration = Exploration(queue, folds, strategy, penalty, {*seeds} - {space.start}, jobs, full_size)

        def final_check() -> FinalCheck:
            chosen = resumed or exploration.penalty.anchor != seeds[0]
            backed, rounds = not resumed and seeds[0] != space.start, exploration.rounds
            return FinalCheck(queue, folds, space, rounds, exploration.penalty, full_size, chosen, backed)

        try:
            exploration.run()
            if exploration.rounds:
                check = final_check()
                check.run(math.inf if lent else evaluator.learner.stand_in_speedup)
            # A short search may end before its second report is due.
            queue.report_progress()
        except Stopped, KeyboardInterrupt:
            interrupted = True

    verdict = Verdict(
        seeds[0], notice="Not even the default could be measured in the time, so this answer is unmeasured."
    )
    if exploration.rounds:
        verdict = (check or final_check()).verdict()
        if all(entry.sequence != verdict.sequence or entry.failure for entry in queue.history):
            unreached = "The budget did not reach to the pinned steps, so this answer is unmeasured."
            verdict = Verdict(verdict.sequence, notice=unreached)
    notices = ["The search was stopped early."] if interrupted else []
    if verdict.notice:
        notices.append(verdict.notice)
    if failures := [entry.failure for entry in queue.history if entry.failure]:
        if len(failures) == len(queue.history) - len(exploration.rounds) and TOO_SLOW.failure not in failures:
            raise InputError(f"All {len(failures)} candidates failed. The first: {failures[0]}")
        notices.append(f"{len(failures)} of the candidates failed; the history has their reasons.")
    if folds.independent_rows < len(folds.target):
        notices.append(
            "Some rows are copies or near copies of others. None was scored by a model that saw its copy."
        )
    levels = count_levels(table, folds.frame.iloc[folds.target.sample(300)].nunique().to_dict())
    full = verdict.comparison if verdict.in_full else None
    return Outcome(
        question,
        verdict.sequence,
        full.score if full else None,
        full.baseline_score if full else None,
        full.gain_error if full else None,
        tuple(_reasons(verdict, question.scoring.name)),
        output_width(verdict.sequence, levels, table.target.outputs),
        tuple(queue.history),
        len(queue.fitted),
        queue.elapsed,
        interrupted,
        (*question.notices, *notices),
        comparison=verdict.comparison,
    )


def _reasons(verdict: Verdict, metric: str) -> Iterator[Reason]:
    for gene in genes(verdict.sequence):
        text, found = gene.step.declaration.summary, verdict.contributions.get((gene.step, gene.derived))
        if found:
            change = f"{as_change(-found.mean, metric)} (± {amount(found.error, metric)})"
            trial = f", in a trial on {verdict.weighed_on:,} training rows" if verdict.weighed_on else ""
            text += f" Leaving the step out changes {change}{trial}."
        figures = (found.mean, found.error) if found else (None, None)
        yield Reason(tuple(filter(None, gene.columns)), gene.step, text, *figures)
