"""Rules are learned from planted experience, where the right answer is known."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from ipt_engine.methods.step import Step
from metadb.metafeatures.measures import ATTRIBUTE_FEATURES, DATASET_FEATURES, MetaFeatures, plain
from metadb.rules.column_rules import family_folds
from metadb.rules.knowledge import Knowledge
from metadb.rules.learning import learn
from metadb.rules.trees import Trees
from metadb.store.records import Effect, Experience, Probe, Run
from recommender.views.rulebook import rulebook

SKEW = ATTRIBUTE_FEATURES.index("skewness")
CURVE = DATASET_FEATURES.index("splines' lead over a linear model")


def planted(number):
    """A log helps skewed columns, clipping is noise, and splines pay where the landmark says so."""
    random = np.random.default_rng(number)
    dataset = np.full(len(DATASET_FEATURES), 0.1)
    dataset[[0, CURVE]] = 3, random.uniform(-1, 1)
    attributes = random.normal(size=(8, len(ATTRIBUTE_FEATURES)))
    columns = tuple("abcdefgh")

    def effects(gain):
        return {"accuracy": Effect(gain + random.normal(0, 0.002), 0.002)}

    probes = [
        Probe("recipe", "splines", None, None, effects(0.05 if dataset[CURVE] > 0 else -0.02)),
        Probe("recipe", "tight", None, None, effects(0.0)),
    ]
    for column, row in zip(columns, attributes, strict=True):
        probes.append(Probe("step", "log", column, Step.of("log"), effects(0.02 * (row[SKEW] > 0.5))))
        probes.append(Probe("step", "clip", column, Step.of("clip"), effects(0.0)))
    for column, row in zip(columns, attributes, strict=True):
        for pieces, gain in ((6, 0.01), (12, 0.01 + 0.01 * np.sign(row[SKEW]))):
            probes.append(Probe("step", "splines", column, Step.of("splines", pieces=pieces), effects(gain)))
    run = Run("logistic", 1000, 1, {"accuracy": 0.8}, {}, tuple(probes))
    return Experience(
        f"set{number}", f"family{number // 2}", MetaFeatures(dataset, columns, attributes), (run,)
    )


@pytest.fixture(scope="module")
def knowledge():
    return Knowledge(learn([planted(number) for number in range(80)]))


def test_a_planted_column_rule_is_found_and_noise_is_pruned_away(knowledge):
    columns = rulebook(knowledge, "logistic", "accuracy")["columns"]
    rule, threshold = columns["log"][0]["when"].rsplit(" ", 1)
    assert (rule, float(threshold), len(columns["log"])) == ("skewness >", pytest.approx(0.5, abs=0.03), 2)
    assert columns["log"][0]["gain"] == pytest.approx(0.02, abs=0.002)
    assert [case["when"] for case in columns["clip"]] == ["always"]


def test_the_map_supplies_the_setting_that_suited_a_neighbourhood(knowledge):
    rule = next(each for each in knowledge.column_rules("logistic") if each.method == "splines")
    skewness = knowledge.map.planes()[:, SKEW]
    chosen = [rule.step(cell, "accuracy") for cell in (skewness.argmin(), skewness.argmax())]
    assert chosen == [Step.of("splines", pieces=6), Step.of("splines", pieces=12)]


def test_the_rulebook_says_how_often_a_recipe_is_called_rightly_on_families_left_out(knowledge):
    lines = {line["recipe"]: line for line in rulebook(knowledge, "logistic", "accuracy")["recipes"]}
    assert lines["splines"]["helps"] == pytest.approx(0.5, abs=0.15)
    assert lines["tight"]["called_rightly"] < 0.7 < 0.9 < lines["splines"]["called_rightly"]


def test_a_recipe_is_predicted_and_explained_by_the_feature_that_decides(knowledge):
    rules = knowledge.recipe_rules("logistic", "accuracy")
    place, features = rules.names.index("splines"), planted(0).features.dataset.copy()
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
