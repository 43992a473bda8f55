"""The verdict on made-up rounds, with no time left to measure more."""

from types import SimpleNamespace

import numpy as np
import pytest

from ipt_engine.fitness.evaluator import Measurement
from ipt_engine.fitness.folds import Split
from ipt_engine.methods.step import Step
from ipt_engine.search.final_check import FinalCheck
from ipt_engine.search.penalty import Penalty
from ipt_engine.search.rounds import Round
from ipt_engine.sequences.genes import genes
from ipt_engine.sequences.sequence import Sequence
from tests.ipt_engine.awkward import table_named

DEFAULT = Sequence(table_named("mixed").schema)
SUGGESTED = DEFAULT.with_steps({None: [Step.of("scale")]})


def verdict(*gains, baselines=(0.5, 0.5, 0.5), prunable=False, signal=9.0, backed=False):
    rounds = []
    for shuffle, (gain, baseline) in enumerate(zip(gains, baselines, strict=True)):
        terms = {DEFAULT: (np.full(100, baseline),), SUGGESTED: (np.full(100, baseline + gain),)}
        measured = {sequence: Measurement(each, each, 1.0, signal=signal) for sequence, each in terms.items()}
        fitness = {DEFAULT: 0.0, SUGGESTED: gain}
        rounds.append(Round((Split(shuffle, 0, 400),), 1.0, measured, fitness, set(terms)))
    spent = SimpleNamespace(budget=1, elapsed=1)
    folds = SimpleNamespace(for_check=lambda renewal, rows: (), rows=lambda split: (range(400), ()))
    full_size = SimpleNamespace(stand_in_speedup=1, covers=lambda *_: True, reserve=lambda *_: 0)
    space = SimpleNamespace(start=DEFAULT, free_genes=lambda sequence: genes(sequence) * prunable)
    check = FinalCheck(
        spent, folds, space, rounds, Penalty(SUGGESTED, 100), full_size, chosen=False, backed=backed
    )
    check.run(1.0)
    return check.verdict()


def test_the_suggestion_is_judged_on_every_round_and_not_on_the_last():
    kept = verdict(0.05, 0.05, -0.01)
    assert (kept.sequence, kept.comparison.score - kept.comparison.baseline_score) == (
        SUGGESTED,
        pytest.approx(0.03),
    )
    assert verdict(-0.05, -0.05, 0.01).sequence == DEFAULT


def test_a_pooled_gain_is_added_to_the_pooled_default_and_so_stays_possible():
    kept = verdict(0.06, 0.06, 0.0, baselines=(0.94, 0.94, 1.0))
    assert (kept.comparison.score, kept.comparison.baseline_score) == pytest.approx((1.0, 0.96))


def test_a_suggestion_that_is_pruned_to_nothing_leaves_no_gain_to_the_default():
    kept = verdict(0.05, 0.05, -0.01, prunable=True)
    assert (kept.sequence, kept.comparison.score) == (DEFAULT, kept.comparison.baseline_score)


def test_a_suggestion_that_tames_a_wild_default_stays_although_it_predicts_little():
    assert verdict(0.3, 0.3, 0.3, signal=1.0, backed=True).sequence == SUGGESTED
    assert verdict(0.3, 0.3, 0.3, signal=1.0).sequence == DEFAULT
