"""Suggestions from the shipped database, on synthetic tables that it has not seen."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_blobs, make_classification
from sklearn.metrics import balanced_accuracy_score, log_loss, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from ipt_engine.models.families import FAMILIES
from metadb.store import SHIPPED, summary
from recommender import InputError, Sequence, Step, search, suggest

RANDOM = np.random.default_rng(0)
X = (
    pd.DataFrame(RANDOM.normal(size=(1200, 8)))
    .add_prefix("x")
    .assign(level=RANDOM.choice(list("abcd"), 1200))
)
y = (X["x0"].abs() + 0.5 * X["x1"] * X["x2"] + RANDOM.normal(0, 0.2, 1200) > 0.7).to_numpy()


def held_out(sequence, model, labels=y):
    predicted = sequence.to_pipeline(model).fit(X[:600], labels[:600]).predict(X[600:])
    return balanced_accuracy_score(labels[600:], predicted)


@pytest.mark.parametrize(("model", "gain"), [("logistic", 0.2), ("knn", 0.04), ("tree", 0.01)])
def test_the_top_suggestion_beats_the_default_on_unseen_rows(model, gain):
    best = suggest(X[:600], y[:600], model)[0].sequence
    assert held_out(best, model) > held_out(Sequence(best.schema), model) + gain


@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy", "roc_auc", "neg_log_loss", "f1_macro"])
@pytest.mark.parametrize("model", [name for name in FAMILIES if name != "boosting"])
def test_an_answer_is_ranked_distinct_and_explains_every_step(model, scoring):
    answer = suggest(X, y, model, scoring, readable=False)
    gains = [each.expected_gain for each in answer]
    assert gains == sorted(gains, reverse=True)
    assert len({each.sequence for each in answer}) == len(answer) > 1
    assert any(each.sequence.is_default for each in answer)
    for each in answer:
        assert each.gain_range[0] <= each.expected_gain <= each.gain_range[1]
        explained = {(column, reason.step) for reason in each.reasons for column in reason.columns or [None]}
        assert explained == set(each.sequence)


def test_the_default_comes_first_where_it_is_already_perfect():
    assert suggest(*make_blobs(300, centers=[[0, 0], [9, 9]], random_state=0))[0].sequence.is_default


def test_suggestions_are_readable_by_default_and_still_find_the_curve():
    answer = suggest(X[:600], y[:600])
    assert all(each.readable for each in answer)
    assert not all(each.readable for each in suggest(X[:600], y[:600], readable=False))
    assert held_out(answer[0].sequence, "logistic") > 0.8


def test_an_imbalanced_table_is_resampled_only_for_a_metric_that_rewards_it():
    rare = (X["x0"] + RANDOM.normal(0, 1.2, 1200) > 2.2).to_numpy()
    balanced, plain = (
        suggest(X[:600], rare[:600], scoring=s)[0].sequence for s in ("balanced_accuracy", "accuracy")
    )
    assert any(step.declaration.changes_rows for _, step in balanced)
    assert not any(step.declaration.changes_rows for _, step in plain)
    assert held_out(balanced, "logistic", rare) > held_out(plain, "logistic", rare) + 0.05


def test_a_date_gets_the_cycle_that_matters_and_no_other():
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(RANDOM.integers(0, 700, 1200), unit="D")
    weekend = (days.day_of_week >= 5) ^ (RANDOM.random(1200) < 0.1)
    assert suggest(X.assign(day=days), weekend)[0].sequence.steps("day") == (Step.of("weekday"),)
    assert suggest(X.assign(day=days), y)[0].sequence.steps("day") == ()


def test_the_answer_says_what_it_borrowed_and_what_it_has_not_seen():
    assert suggest(X, y, GaussianNB()).notices[0] == "GaussianNB is taken for the nearest family, linear."
    wide = RANDOM.normal(size=(100, 1500))
    assert any("columns" in notice and "not 1,500" in notice for notice in suggest(wide, y[:100]).notices)


@pytest.mark.parametrize(
    ("frame", "labels"),
    [
        (X[:4], [0, 1, 0, 1]),
        (X[:20], [0] * 19 + [1]),
        (X[["level"]], y),
        (X[["x0"]], y),
        (X, np.arange(1200) % 50),
        (X.assign(x0=1e300 * X["x0"], x1=np.where(y, np.inf, X["x1"])), y),
    ],
    ids=["4 rows", "a class of one", "one category", "one number", "50 classes", "wild values"],
)
def test_awkward_tables_get_a_suggestion_that_runs(frame, labels):
    predicted = (
        suggest(frame, labels, "logistic")[0]
        .sequence.to_pipeline("logistic")
        .fit(frame, labels)
        .predict(frame)
    )
    assert len(predicted) == len(frame)
    assert set(predicted) <= set(labels)


def test_a_warm_search_measures_the_top_suggestion_first():
    result = search(X[:300], y[:300], time_budget=None, max_evaluations=3)
    assert result.history[1].sequence == result.advice.proposals[0].sequence
    assert result.gain > 0.15


def test_the_shipped_database_knows_every_family_within_its_size_limit(tmp_path):
    assert set(summary(SHIPPED).models) == {"logistic", "ridge", "boosting", "forest", "tree", "knn", "svm"}
    assert SHIPPED.stat().st_size < 15e6
    with pytest.raises(InputError, match=r"absent\.sqlite"):
        suggest(X, y, db=tmp_path / "absent.sqlite")


def test_nothing_is_promised_from_a_column_that_is_pinned_out():
    bent = (X["x0"].abs() > 0.7).to_numpy()
    assert suggest(X, bent)[0].expected_gain > 0.1
    assert suggest(X, bent, pin={"x0": ["drop"]})[0].expected_gain < 0.02


def test_the_width_counts_levels_that_the_sample_missed():
    answer = suggest(X.assign(town=[f"t{row % 400 if row % 3 else 0}" for row in range(1200)]), y)
    assert next(each.width for each in answer if each.sequence.is_default) == 8 + 4 + 400


def test_a_fold_of_one_class_does_not_dilute_the_auc():
    easy = (X["x0"] > 0).to_numpy()[:200]
    splits = [(np.arange(100), np.arange(100, 200)), (np.arange(100), 100 + np.flatnonzero(easy[100:]))]
    options = {"scoring": "roc_auc", "time_budget": None, "max_evaluations": 1}
    assert search(X[:200], easy, cv=splits, **options).baseline_score > 0.95
    with pytest.raises(InputError, match="two values of the target"):
        search(X[:200], easy, cv=splits[1:], **options)


@pytest.mark.parametrize(("rows", "chosen"), [(1200, "tree_leaves"), (6000, "ridge_discriminants")])
def test_on_a_long_table_a_costly_recipe_must_promise_clearly_more(rows, chosen, monkeypatch):
    def gains(rules, features):
        return np.array(
            [{"leaves": 0.0301, "line+curve+tighter": 0.03}.get(name, -0.1) for name in rules.names]
        )

    monkeypatch.setattr("metadb.rules.recipe_rules.RecipeRules.gains", gains)
    picked = np.arange(rows) % len(y)
    answer = suggest(X.iloc[picked], y[picked], readable=False)
    recipe = next(each for each in answer if each.expected_skill is None)
    assert recipe.sequence.global_steps[0].method == chosen


def test_a_stacked_answer_says_when_it_spoils_the_probabilities():
    frame, labels = make_classification(
        1600, 30, n_informative=25, n_clusters_per_class=1, flip_y=0.2, random_state=0
    )

    def log_loss_of(sequence):
        fitted = sequence.to_pipeline("knn").fit(frame[:800], labels[:800])
        return log_loss(labels[800:], fitted.predict_proba(frame[800:]))

    for readable in (False, True):
        answer = suggest(frame[:800], labels[:800], "knn", readable=readable)
        assert ("probabilities worse" in " ".join(answer.notices)) != readable
        if not readable:
            assert log_loss_of(answer[0].sequence) > log_loss_of(Sequence(answer[0].sequence.schema))


def test_boosting_keeps_the_mix_of_classes_when_asked_for_log_loss():
    rare = (X["x0"] + np.random.default_rng(1).normal(0, 1.2, 1200) > 2.1).to_numpy()
    for readable in (True, False):
        answer = suggest(X, rare, "boosting", "neg_log_loss", readable=readable)
        assert not any(step.declaration.changes_rows for each in answer for _, step in each.sequence)


def test_a_long_code_of_pure_noise_is_not_made_a_feature_of_the_target():
    random = np.random.default_rng(2)
    frame = pd.DataFrame({"x": random.normal(size=3000), "code": random.integers(800, size=3000).astype(str)})
    frame["code"], labels = "c" + frame["code"], (frame["x"] + random.normal(0, 3, 3000) > 0).to_numpy()
    best = suggest(frame[:2000], labels[:2000], "boosting", "roc_auc")[0].sequence
    ours, usual = (
        roc_auc_score(labels[2000:], fitted.predict_proba(frame[2000:])[:, 1])
        for each in (best, Sequence(best.schema))
        for fitted in [each.to_pipeline("boosting").fit(frame[:2000], labels[:2000])]
    )
    assert best.readable
    assert ours >= usual - 0.005


@pytest.mark.parametrize("model", ["logistic", "knn", "tree"])
def test_no_accuracy_above_all_right_is_promised(model):
    frame, labels = load_iris(return_X_y=True, as_frame=True)
    answer = suggest(frame, labels, model, readable=False)
    usual = cross_val_score(
        Sequence(answer[0].sequence.schema).to_pipeline(model), frame, labels, cv=10
    ).mean()
    # The answer's own folds leave a little more or less room than these.
    assert usual + max(each.gain_range[1] for each in answer) < 1.03


def test_a_model_without_probabilities_gives_its_gains_under_their_true_name():
    answer = suggest(X[:300], y[:300], "svm", "neg_log_loss")
    assert {each.metric for each in answer} == {"roc_auc"}
    assert "so they are given in roc_auc" in " ".join(answer.notices)


def test_a_single_tree_is_spared_the_columns_that_only_mislead_it():
    noisy = X["x0"] + np.random.default_rng(3).normal(0, 1.5, 1200)
    best = suggest(X[:600], noisy[:600], "tree")[0].sequence
    ours, usual = (
        np.mean((each.to_pipeline("tree").fit(X[:600], noisy[:600]).predict(X[600:]) - noisy[600:]) ** 2)
        for each in (best, Sequence(best.schema))
    )
    assert Step.of("drop") not in best.steps("x0")
    assert ours < 0.85 * usual


def test_pure_noise_is_not_evened_for_a_gain_that_is_luck():
    for seed in range(6):
        random = np.random.default_rng(seed)
        answer = suggest(random.normal(size=(300, 4)), random.random(300) < 0.2, scoring="balanced_accuracy")
        assert answer[0].sequence.is_default
