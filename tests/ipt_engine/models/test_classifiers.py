import numpy as np
import pytest
from scipy.stats import norm
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from ipt_engine.messages.errors import InputError
from ipt_engine.models.catalogue import resolve_model
from ipt_engine.models.pruned_tree import PrunedTree, errors_when_pruned
from ipt_engine.models.robustboost import Potential, RobustBoost
from ipt_engine.problems import long_servedio


def noisy_threshold(seed, rows=400):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4))
    return X, (X[:, 0] > 0) ^ (random.random(rows) < 0.15)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("classifier", [PrunedTree(), RobustBoost(n_estimators=10, error_goal=0.05)], ids=str)
def test_our_classifiers_pass_scikit_learns_checks(classifier):
    results = check_estimator(classifier, on_fail=None, on_skip=None)
    assert [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"] == []


def test_pruning_one_grown_tree_is_the_same_as_growing_a_tree_for_each_level():
    (X, y), (new, truth) = noisy_threshold(0), noisy_threshold(1)
    tree, levels = DecisionTreeClassifier(criterion="entropy", random_state=0), np.geomspace(1e-3, 1, 15)
    expected = [np.sum(clone(tree).set_params(ccp_alpha=a).fit(X, y).predict(new) != truth) for a in levels]
    assert errors_when_pruned(tree.fit(X, y), new, truth, levels).tolist() == expected
    assert len(set(expected)) > 3


def test_the_pruned_tree_keeps_the_rule_and_sheds_the_noise():
    tree = PrunedTree(random_state=0).fit(*noisy_threshold(0)).estimator_
    assert (tree.get_n_leaves(), tree.tree_.feature[0]) == (2, 0)


def test_the_pruned_tree_keeps_splits_that_only_pay_together():
    X = noisy_threshold(0)[0][:, :2]
    assert PrunedTree(random_state=0).fit(X, X.prod(axis=1) > 0).score(-X, X.prod(axis=1) > 0) > 0.9


def test_a_round_of_robustboost_solves_freunds_equations():
    goal, theta, final, time = 0.2, 0.3, 0.1, 0.25
    rho = (theta * np.e + np.sqrt((final**2 + 1) * np.e**2 - 1) * norm.isf(goal)) / (2 * np.e - 2)

    def z(margins, t):
        mean = (theta - 2 * rho) * np.exp(1 - t) + 2 * rho
        return (margins - mean) / np.sqrt((final**2 + 1) * np.exp(2 * (1 - t)) - 1)

    random = np.random.default_rng(0)
    margins, hits = random.normal(0.3, 0.5, 500), np.where(random.random(500) < 0.7, 1.0, -1.0)
    potential = Potential(goal, theta, final)
    vote, elapsed = potential.step(margins, hits, time)
    after = z(margins * np.exp(-elapsed) + hits * vote, time + elapsed)
    assert norm.sf(potential.z(np.zeros(1), 0)) == pytest.approx(goal)
    assert min(vote, elapsed) > 0.01
    assert np.mean(hits * norm.pdf(after)) == pytest.approx(0, abs=1e-5)
    assert norm.sf(after).mean() == pytest.approx(norm.sf(z(margins, time)).mean(), abs=1e-5)


def test_robustboost_beats_adaboost_by_fifteen_points_under_label_noise():
    train, clean = long_servedio(), long_servedio(2000, noise=0, seed=1)
    robust = RobustBoost(random_state=0).fit(*train)
    assert robust.committees_[0].time == 1
    assert robust.score(*clean) > AdaBoostClassifier(n_estimators=200).fit(*train).score(*clean) + 0.15


def test_robustboost_sets_each_of_several_classes_against_the_rest():
    X, y = load_iris(return_X_y=True)
    names = np.array(["setosa", "versicolor", "virginica"])[y]
    assert RobustBoost(random_state=0).fit(X[::2], names[::2]).score(X[1::2], names[1::2]) > 0.9


@pytest.mark.parametrize(
    "classifier", [RobustBoost(error_goal=0.5), RobustBoost(margin=-1), PrunedTree(cv=1)]
)
def test_a_setting_out_of_range_is_refused(classifier):
    with pytest.raises(ValueError, match="must"):
        classifier.fit(*noisy_threshold(0))


@pytest.mark.parametrize(
    ("model", "family", "borrows"),
    [
        (SVC(), "svm", False),
        (SVC(kernel="linear"), "linear", True),
        (ExtraTreesClassifier(), "forest", True),
        (make_pipeline(PrunedTree()), "tree", True),
        (RobustBoost(), "forest", True),
        (GaussianNB(), "linear", True),
    ],
    ids=str,
)
def test_any_classifier_has_a_nearest_family(model, family, borrows):
    assert (resolve_model(model).family.name, resolve_model(model).borrows) == (family, borrows)


@pytest.mark.parametrize("model", [KMeans(), SVC, "forrest", None], ids=str)
def test_what_is_no_classifier_or_regressor_is_refused(model):
    with pytest.raises(InputError, match="model"):
        resolve_model(model)
