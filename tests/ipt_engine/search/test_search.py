"""What a search finds and reports. None of these searches has a clock."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GroupKFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    PredefinedSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ipt_engine.messages.errors import InputError
from ipt_engine.methods.step import Step
from ipt_engine.problems import planted_faults
from ipt_engine.question import pose
from ipt_engine.search.penalty import Penalty
from ipt_engine.search.run import run_search
from ipt_engine.search.settings import SearchSettings
from ipt_engine.search.strategies import STRATEGIES
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import make_table
from recommender import search
from tests.ipt_engine.awkward import TABLES, production_rows, table_named
from tests.ipt_engine.contract import labels

X, Y = planted_faults(["non-linear"], rows=250)
UNSEEN = planted_faults(["non-linear"], rows=2000, seed=1)
QUICK = ["quantile", "log", "scale", "clip", "drop"]


def cold(X=X, y=Y, evaluations=10, **options):
    options = {"warm_start": False, "methods": QUICK, **options}
    return search(X, y, time_budget=None, max_evaluations=evaluations, **options)


usual = cache(cold)


def on_unseen_rows(sequence, model="logistic"):
    return sequence.to_pipeline(model).fit(X, Y).score(*UNSEEN)


def test_the_reported_scores_hold_on_unseen_rows():
    result = usual()
    assert result.gain > 0.08
    assert result.score == pytest.approx(on_unseen_rows(result.sequence), abs=0.05)
    assert result.baseline_score == pytest.approx(on_unseen_rows(Sequence(result.sequence.schema)), abs=0.05)


def test_a_step_that_does_not_pay_is_removed_and_the_rest_are_measured():
    steps = {"c": [Step.of("quantile")], "d": [Step.of("quantile")], None: [Step.of("scale", factor=1)]}
    result = cold(warm_start=usual().sequence.with_steps({"a": [], "b": [], **steps}), evaluations=10)
    assert Step.of("scale", factor=1) not in result.sequence.global_steps
    assert max(reason.contribution or 0 for reason in result.reasons) > 0.05


@pytest.mark.parametrize("evaluations", [1, 2, 3, 7])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_evaluation_budget_is_kept(strategy, evaluations):
    result = cold(evaluations=evaluations, strategy=strategy)
    assert 0.7 * evaluations <= result.evaluations <= evaluations
    assert result.evaluations == len({entry.sequence for entry in result.history})
    assert result.score >= result.baseline_score


def test_a_random_state_object_supplies_the_seed():
    seed = np.random.RandomState(3).randint(2**31 - 1)
    given, drawn = (cold(evaluations=2, random_state=each) for each in (np.random.RandomState(3), seed))
    assert [entry.score for entry in given.history] == [entry.score for entry in drawn.history]


def test_a_search_goes_on_from_a_saved_result():
    saved = Sequence.from_json(usual().sequence.to_json())
    for earlier in (usual(), saved):
        assert cold(warm_start=earlier, evaluations=2).history[1].sequence == saved


def test_going_on_from_a_result_does_not_raise_the_gain_of_the_same_sequence():
    first = usual()
    again = cold(warm_start=first, evaluations=2)
    assert again.sequence == first.sequence
    assert again.gain <= first.gain + 1e-9


def test_columns_that_repeat_together_are_not_taken_for_copied_rows():
    random = np.random.default_rng(0)
    items = random.integers(0, 40, 600)
    features = pd.DataFrame({"item": [f"item_{item}" for item in items], "price": random.random(40)[items]})
    result = cold(features, (items % 2 == 0) ^ (random.random(600) < 0.1), evaluations=1)
    assert result.baseline_score == pytest.approx(0.9, abs=0.04)


def test_a_few_copied_rows_are_noticed():
    rows = np.append(np.arange(250), np.arange(8))
    assert any("copies" in notice for notice in cold(X.iloc[rows], np.asarray(Y)[rows], 1).notices)


def test_an_interrupt_returns_the_best_so_far(monkeypatch):
    monkeypatch.setattr("ipt_engine.search.trial_queue._PROGRESS_SECONDS", 0)

    def stop_once_ahead(progress):
        if progress.score and progress.score > progress.baseline_score + 0.08:
            raise KeyboardInterrupt

    result = cold(evaluations=500, progress=stop_once_ahead)
    assert result.interrupted
    assert result.evaluations < 50
    assert on_unseen_rows(result.sequence) > result.baseline_score + 0.05


def test_pins_exclusions_and_readable_hold_for_every_candidate():
    options = {"pin": {"c": ["log"], "a": []}, "exclude": ["quantile"], "readable": True, "methods": None}
    result = cold(evaluations=15, **options)
    for sequence in (result.sequence, *(entry.sequence for entry in result.history[1:])):
        assert (sequence.steps("c"), sequence.steps("a")) == ((Step.of("log"),), ())
        assert sequence.readable
        assert "quantile" not in str(sequence)


HARMFUL_PIN = {"a": "drop", "b": "drop"}


def test_a_harmful_pin_stays_and_its_cost_is_not_hidden():
    result = cold(pin=HARMFUL_PIN, methods=["scale"], evaluations=4)
    assert result.sequence.steps("a") == (Step.of("drop"),)
    assert result.gain < -0.05


def test_a_pin_takes_the_name_as_the_dataframe_spells_it():
    result = cold(X.rename(columns={"c": " unit  cost "}), pin={" unit  cost ": "log"}, evaluations=2)
    assert result.sequence.steps("unit cost") == (Step.of("log"),)


def test_one_evaluation_is_one_even_with_a_pin():
    result = cold(pin={"c": "log"}, evaluations=1)
    assert (result.evaluations, result.score, result.sequence.steps("c")) == (1, None, (Step.of("log"),))


def test_pinned_steps_that_were_never_measured_do_not_get_the_defaults_score(monkeypatch):
    monkeypatch.setattr("ipt_engine.search.trial_queue._PROGRESS_SECONDS", 0)

    def stop_after_the_default(progress):
        if progress.score:
            raise KeyboardInterrupt

    result = cold(pin=HARMFUL_PIN, progress=stop_after_the_default)
    assert (result.sequence.steps("a"), result.score) == ((Step.of("drop"),), None)


def test_a_winner_need_only_beat_the_pinned_steps_and_not_the_default(monkeypatch):
    monkeypatch.setattr("ipt_engine.search.final_check.FINALISTS", 1)
    steps = {"a": [], "b": [], "c": [Step.of("quantile")], "d": [Step.of("log", offset=0.01)], None: []}
    options = {"pin": HARMFUL_PIN, "warm_start": usual().sequence.with_steps(steps), "evaluations": 3}
    result = cold(*planted_faults(["non-linear"], rows=600), **options)
    assert result.gain < 0
    assert result.sequence.steps("c") == (Step.of("quantile"),)


def test_shuffled_labels_keep_the_default():
    results = [cold(y=np.random.default_rng(seed).permutation(Y), evaluations=15) for seed in range(6)]
    assert [(result.sequence.is_default, result.gain) for result in results] == [(True, 0)] * 6


@pytest.mark.parametrize("unit", [1, 10_000])
def test_leaving_one_row_out_finds_a_step_whatever_the_targets_unit(unit):
    random = np.random.default_rng(0)
    size = random.normal(size=50)
    features, y = pd.DataFrame({"size": np.exp(2 * size)}), unit * (size + random.normal(size=50) / 4)
    options = {"cv": LeaveOneOut(), "scoring": "neg_mean_squared_error", "methods": ["log"]}
    assert cold(features, y, 3, **options).sequence.steps("size")
    assert cold(features, random.permutation(y), 3, **options).sequence.is_default


def test_splits_that_each_test_one_class_can_show_a_signal():
    patients = np.arange(len(Y)) % 6 + 6 * pd.factorize(np.asarray(Y))[0]
    assert cold(groups=patients, cv=LeaveOneGroupOut()).gain > 0.05


def test_a_step_is_priced_by_the_defaults_log_loss(monkeypatch):
    rooms, price = [], Penalty.__call__
    monkeypatch.setattr(
        Penalty, "__call__", lambda its, sequence: rooms.append(its.room) or price(its, sequence)
    )
    result = cold(scoring="neg_log_loss", evaluations=2)
    assert rooms[0] == pytest.approx(-result.history[0].score)


def test_copies_of_rows_do_not_inflate_a_gain():
    random = np.random.default_rng(0)
    rows = np.tile(np.arange(60), 5)
    features, y = random.normal(size=(60, 3))[rows], random.integers(0, 2, 60)[rows]
    result = cold(features, y, methods=["tree_leaves"], evaluations=3)
    assert (result.sequence.is_default, result.gain) == (True, 0)
    assert max(entry.score for entry in result.history) < 0.7
    assert any("copies" in notice for notice in result.notices)


@pytest.mark.parametrize("cv", [None, GroupKFold(3)], ids=str)
def test_copies_in_different_groups_are_not_scored_on_each_other(cv):
    random = np.random.default_rng(0)
    rows = np.concatenate([np.tile(np.arange(40), 5), np.arange(40, 140)])
    features, y = random.normal(size=(140, 3))[rows], random.integers(0, 2, 140)[rows]
    assert cold(features, y, 1, model="knn", groups=random.integers(0, 30, 300), cv=cv).score < 0.65


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_jittered_copies_of_random_labels_score_what_new_rows_do(task):
    random = np.random.default_rng(0)
    features, y = random.normal(size=(1200, 5)), random.integers(0, 2, 1200)
    rows = np.tile(np.arange(200), 3)
    seen = features[rows] + random.normal(scale=0.001, size=(600, 5)), y[rows]
    result = cold(*seen, 4, model="tree", task=task)
    new = result.sequence.to_pipeline("tree").fit(*seen).score(features[200:], y[200:])
    assert result.score == pytest.approx(new, abs=0.1 if task == "classification" else 0.3)
    assert any("near copies" in notice for notice in result.notices)


def test_groups_stop_a_model_from_recognising_the_group():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 6)
    features = random.normal(size=(40, 3))[groups] + random.normal(scale=0.08, size=(240, 3))
    y = random.integers(0, 2, 40)[groups]
    assert cold(features, y, 1, model="knn").score > 0.9
    for cv in (None, GroupKFold(4), np.int64(4)):
        assert cold(features, y, 3, model="knn", groups=groups, cv=cv).score < 0.7


@pytest.mark.parametrize("unlabelled", [slice(0, 40), slice(210, 250)], ids=["first", "last"])
def test_given_splits_keep_their_rows_when_some_have_no_label(unlabelled):
    y, late = np.array(Y, dtype=float), np.arange(250) >= 150
    y[unlabelled] = np.nan
    known = ~np.isnan(y)
    table = make_table(X, y)
    pipeline = Sequence(table.schema).to_pipeline("tree").fit(X[known & ~late], y[known & ~late])
    expected = pytest.approx(pipeline.score(X[known & late], y[known & late]))
    for cv in ([(np.flatnonzero(~late), np.flatnonzero(late))], [(~late, late)], PredefinedSplit(late - 1)):
        assert cold(X, y, 1, model="tree", cv=cv).score == expected
    among_labelled = [(np.flatnonzero(~late[known]), np.flatnonzero(late[known]))]
    assert cold(table, None, 1, model="tree", cv=among_labelled).score == expected


@pytest.mark.filterwarnings("ignore:.*probability.*:FutureWarning")
@pytest.mark.parametrize("scoring", ["neg_log_loss", "accuracy"])
def test_an_svm_with_probabilities_scores_as_in_scikit_learn(scoring):
    model, cv = SVC(probability=True, random_state=0), [(np.arange(150), np.arange(150, 250))]
    result = cold(evaluations=1, model=model, scoring=scoring, cv=cv)
    expected = cross_val_score(result.sequence.to_pipeline(model), X, Y, scoring=scoring, cv=cv)
    assert result.score == pytest.approx(expected[0], abs=1e-3)


def true_less_false_positives(y, predicted):
    return np.sum(predicted * (2 * np.asarray(y) - 1))


@pytest.mark.parametrize(
    "options",
    [
        {"model": GaussianNB()},
        {"model": LinearDiscriminantAnalysis(), "scoring": "roc_auc"},
        {"model": SGDClassifier(), "scoring": "f1"},
        {"model": make_pipeline(StandardScaler(), LogisticRegression())},
        {"scoring": "neg_log_loss"},
        {"scoring": make_scorer(true_less_false_positives)},
        {"cv": TimeSeriesSplit(3)},
    ],
    ids=str,
)
def test_any_classifier_scorer_or_splitter_finds_the_repair(options):
    result = cold(evaluations=5, methods=["quantile", "scale"], **options)
    assert result.gain > 0.05
    assert "c: quantile" in str(result.sequence)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize("name", TABLES)
def test_a_search_of_an_awkward_table_gives_a_pipeline_that_runs(name):
    table = table_named(name)
    result = cold(table, None, 5, methods=None, readable=True)
    assert [entry.failure for entry in result.history if entry.failure] == []
    pipeline = result.sequence.to_pipeline("logistic").fit(table.raw, labels(table))
    assert np.isin(pipeline.predict(production_rows(table)), table.classes).all()


def test_a_classifier_that_cannot_take_the_default_is_an_error_with_its_reason():
    with pytest.raises(InputError, match="Negative values"):
        cold(model=MultinomialNB())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"evaluations": None}, "needs a time budget"),
        ({"evaluations": 0}, "above 0"),
        ({"strategy": "genetik"}, "Closest: 'genetic'"),
        ({"optimiser": "anealing"}, "Closest: 'annealing'"),
        ({"model": "svm", "scoring": "neg_log_loss"}, "needs probabilities"),
        ({"n_jobs": 0}, "number of jobs"),
        ({"groups": [1, 2]}, "one value for each"),
        ({"pin": {"z": "log"}}, "Unknown column 'z'"),
        ({"pin": dict.fromkeys("abcd", "drop")}, "drops every column"),
        ({"exclude": ["lgo"]}, "Unknown method"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        cold(**options)


def test_a_frugal_search_leaves_the_whole_table_alone_and_stops_at_its_cells():
    question = pose(X, Y)
    costly = Sequence(question.table.schema).with_steps({None: [Step.of("pca")]})
    seeds = [Sequence(question.table.schema), costly]
    short, long = (
        run_search(question, SearchSettings(None, 500, frugal=True, max_cells=cells), seeds)
        for cells in (3e6, 9e6)
    )
    assert 5 < short.evaluations < long.evaluations < 100
    assert not any(entry.sequence.global_steps for entry in long.history)
