"""Rules are learned from planted experience, where the right answer is known."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from ipt_engine.evidence.changes import on
from ipt_engine.evidence.claims import WHOLE, Claim, Judge
from ipt_engine.evidence.diagnosis import reach_of
from ipt_engine.methods.step import Step
from ipt_engine.models.families import LINEAR
from ipt_engine.question import pose
from metadb.advice.rule_judge import RuleJudge
from metadb.metafeatures.measures import ATTRIBUTE_FEATURES, DATASET_FEATURES, MetaFeatures, plain
from metadb.rules.cases import family_folds
from metadb.rules.knowledge import Knowledge
from metadb.rules.learning import learn
from metadb.rules.step_rules import expectation
from metadb.rules.trees import Trees
from metadb.store.records import SKILL, Effect, Evidence, Experience, Probe, Run
from recommender.views.rulebook import rulebook

SKEW = ATTRIBUTE_FEATURES.index("skewness")
CURVE = DATASET_FEATURES.index("splines' lead over a linear model")
ERROR = 0.01


def planted(number):
    """A log's evidence holds on skewed columns alone, a clip's always, and a root's never.

    Finer splines suit skewed columns, and tree leaves pay where the landmark says so.
    """
    random = np.random.default_rng(number)
    dataset = np.full(len(DATASET_FEATURES), 0.1)
    dataset[[0, CURVE]] = 3, random.uniform(-1, 1)
    attributes = random.normal(size=(8, len(ATTRIBUTE_FEATURES)))
    columns = tuple("abcdefgh")

    def effects(gain, metric=SKILL):
        return {metric: Effect(gain + random.normal(0, 0.002), 0.002)}

    probes = [
        Probe("recipe", "leaves", None, None, effects(0.05 if dataset[CURVE] > 0 else -0.02, "accuracy")),
        Probe("recipe", "kernel+firm", None, None, effects(0.0, "accuracy")),
    ]
    for column, row in zip(columns, attributes, strict=True):
        for method, holds in (("log", row[SKEW] > 0.5), ("clip", True), ("root", False)):
            evidence = Evidence(random.uniform(-1, 4) * ERROR, ERROR, 1, 0, 1)
            gain = evidence.promise if holds else -ERROR
            probes.append(Probe("tried", method, column, Step.of(method), effects(gain), evidence))
        for pieces, gain in ((6, 0.02), (12, 0.02 + 0.02 * np.sign(row[SKEW]))):
            probes.append(Probe("step", "splines", column, Step.of("splines", pieces=pieces), effects(gain)))
    whole = Evidence(random.uniform(0.05, 0.3), ERROR, 1, 0, 1)
    gain = whole.promise / 2 + random.normal(0, 0.1)
    probes.append(Probe("sequence", WHOLE, "a", Step.of("log"), effects(gain), whole))
    run = Run("logistic", 1000, 1, {"accuracy": 0.8, SKILL: 0.3}, {}, tuple(probes))
    features = MetaFeatures(dataset, columns, attributes)
    return Experience(f"set{number}", f"family{number // 2}", features, (run,), dataset=f"set{number}")


@pytest.fixture(scope="module")
def knowledge():
    return Knowledge(learn([planted(number) for number in range(80)]))


def judge_of(knowledge, skewness, cell=None):
    """For a table whose one column, `a`, is that skewed."""
    question = pose(pd.DataFrame({"a": np.arange(700.0) % 97}), np.arange(700) % 2)
    attributes = plain(skewness * (np.arange(len(ATTRIBUTE_FEATURES)) == SKEW))[None]
    return RuleJudge(knowledge, question, attributes, None if cell is None else np.array([cell]))


def claim(method, promise, kind="tried", name=""):
    return Claim(kind, name or method, (change := on("", "a", method),), (), (change,), promise, ERROR, 1.0)


def test_a_planted_rule_is_found_and_noise_is_pruned_away(knowledge):
    rules = {
        line["method"]: line["cases"] for line in rulebook(knowledge, LINEAR, "accuracy", knowledge)["rules"]
    }
    rule, threshold = rules["log"][0]["when"].rsplit(" ", 1)
    assert (rule, len(rules["log"])) == ("the column's skewness is over", 2)
    assert float(threshold) == pytest.approx(0.5, abs=0.05)
    assert rules["log"][0]["evidence"] < 1 < 4 < rules["log"][1]["evidence"]
    assert [case["when"] for case in rules["clip"]] == ["always"]


@pytest.mark.parametrize(
    ("method", "skewness", "errors", "taken"),
    [("log", 2, 0.9, True), ("log", -1, 3, False), ("clip", -1, 0.6, True), ("root", 2, 3, False)],
)
def test_the_rules_overrule_the_fixed_threshold_either_way(knowledge, method, skewness, errors, taken):
    made = claim(method, errors * ERROR)
    assert (judge_of(knowledge, skewness).worth(made) > 0, Judge().worth(made) > 0) == (taken, not taken)


def test_no_claim_is_worth_more_for_being_very_noisy():
    generous = np.array([0.8, 0.8])
    wild, sound = expectation(generous, np.array([[-0.3, 0.4], [0.05, 0.02]]))
    assert wild < 0 < 0.05 < sound


def test_a_kind_of_claim_that_was_never_seen_meets_the_fixed_threshold(knowledge):
    made = claim("log", 0.02, "screened")
    assert judge_of(knowledge, -1).worth(made) == Judge().worth(made) == pytest.approx(0.01)


def test_a_whole_sequence_is_expected_to_keep_what_earlier_ones_kept(knowledge):
    expected, stretch = judge_of(knowledge, 0).expected(claim("log", 0.2, "sequence", WHOLE))
    assert expected == pytest.approx(0.1, abs=0.03)
    assert stretch * reach_of(expected, ERROR) == pytest.approx(1.28 * 0.1, rel=0.35)


def test_the_map_nominates_the_setting_that_suited_a_neighbourhood(knowledge):
    skewness = knowledge.map.planes()[:, SKEW]
    for cell, pieces in ((skewness.argmin(), 6), (skewness.argmax(), 12)):
        nominated = list(judge_of(knowledge, 0, cell).nominations())
        assert nominated == [[on("precedent", "a", Step.of("splines", pieces=pieces))]]
    assert not list(judge_of(knowledge, 0).nominations())


def test_the_rulebook_says_how_often_a_recipe_is_called_rightly_on_families_left_out(knowledge):
    lines = {line["recipe"]: line for line in rulebook(knowledge, LINEAR, "accuracy", knowledge)["recipes"]}
    assert lines["leaves"]["helps"] == pytest.approx(0.5, abs=0.15)
    assert lines["kernel+firm"]["called_rightly"] < 0.7 < 0.9 < lines["leaves"]["called_rightly"]


def test_a_recipe_is_predicted_and_explained_by_the_feature_that_decides(knowledge):
    rules = knowledge.recipe_rules("logistic", "accuracy")
    place, features = rules.names.index("leaves"), planted(0).features.dataset.copy()
    for lead, gain in ((0.6, 0.05), (-0.6, -0.02)):
        features[CURVE] = lead
        assert rules.gains(features)[place] == pytest.approx(gain, abs=0.01)
        assert np.abs(rules.attributions(features)[:, place]).argmax() == CURVE


def test_the_range_covers_about_four_new_cases_in_five(knowledge):
    rules, covered = knowledge.recipe_rules("logistic", "accuracy"), []
    for table in map(planted, range(1000, 1300)):
        gains = rules.gains(table.features.dataset)
        low, high = rules.range(table.features.dataset, gains.max())
        real = {probe.name: probe.effects["accuracy"].gain for probe in table.runs[0].probes[:2]}
        covered.append(low <= real[rules.names[gains.argmax()]] <= high)
    assert 0.68 < np.mean(covered) < 0.97


def test_the_map_knows_an_ordinary_attribute_from_an_extreme_one(knowledge):
    attributes = np.zeros((2, len(ATTRIBUTE_FEATURES)))
    attributes[1, :6] = 100
    ordinary, extreme = knowledge.map.locate(plain(attributes))[1]
    assert ordinary < knowledge.map.far[0] < extreme


def test_stored_trees_predict_as_scikit_learn_does():
    random = np.random.default_rng(0)
    X, Y, new = random.normal(size=(200, 5)), random.normal(size=(200, 3)), random.normal(size=(50, 5))
    forest = ExtraTreesRegressor(7, min_samples_leaf=3, random_state=0).fit(X, Y)
    trees = Trees.load(Trees.of(forest.estimators_).stored("some"), "some")
    np.testing.assert_allclose(trees.predict(new), forest.predict(new), atol=1e-3)
    explained = Y.mean(axis=0) + trees.attributions(new[0]).sum(axis=0)
    np.testing.assert_allclose(explained, forest.predict(new[:1])[0], atol=2e-3)


def test_a_family_is_never_on_both_sides_of_a_fold():
    families = np.array(list("aabcccdeffgh"))
    folds = family_folds(families)
    assert np.sum(folds, axis=0).tolist() == [1] * len(families)
    assert not any(set(families[out]) & set(families[~out]) for out in folds)
