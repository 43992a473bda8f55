import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import sem
from sklearn import metrics
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Ridge

from ipt_engine.messages.errors import InputError
from ipt_engine.models.differences import difference
from ipt_engine.models.row_metrics import ROW_METRICS, TASK_METRICS, roc_auc
from ipt_engine.models.scoring import resolve_scoring
from ipt_engine.tables.target import Task

REFERENCES = {
    "accuracy": lambda y, support: metrics.accuracy_score(y, support.argmax(axis=1)),
    "balanced_accuracy": lambda y, support: metrics.balanced_accuracy_score(y, support.argmax(axis=1)),
    "neg_log_loss": lambda y, support: -metrics.log_loss(y, support),
    "roc_auc": lambda y, support: metrics.roc_auc_score(
        y, support[:, 1] if support.shape[1] == 2 else support, multi_class="ovr"
    ),
}


def predictions(classes):
    """With unequal classes, tied scores and one sure miss."""
    random = np.random.default_rng(0)
    y = random.choice(classes, 200, p=softmax(np.arange(classes) / 2))
    support = softmax(random.integers(0, 4, (200, classes)) + np.eye(classes)[y], axis=1)
    support[0] = np.eye(classes)[y[0] - 1]
    return y, support


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", [metric.__name__ for metric in TASK_METRICS[Task.CLASSIFICATION]])
def test_the_mean_of_the_row_terms_is_scikit_learns_score(name, classes):
    y, support = predictions(classes)
    terms = ROW_METRICS[name](y, support.argmax(axis=1), support)
    assert terms.mean() == pytest.approx(REFERENCES[name](y, support))


@pytest.mark.parametrize("metric", TASK_METRICS[Task.REGRESSION])
def test_the_mean_of_a_quantitys_terms_is_scikit_learns_score(metric):
    X, y = load_diabetes(return_X_y=True)
    chosen = (model := Ridge().fit(X, y)).predict(X)
    expected = metrics.get_scorer(metric.__name__)(model, X, y)
    assert metric(y, chosen, chosen[:, None]).mean() == pytest.approx(expected)


def test_the_spread_of_the_auc_terms_is_delongs_variance():
    y, support = predictions(2)
    wins = (np.sign(support[y == 1, 1, None] - support[y == 0, 1]) + 1) / 2
    variance = sum(placements.var() / len(placements) for placements in (wins.mean(0), wins.mean(1)))
    assert roc_auc(y, y, support).var() / len(y) == pytest.approx(variance)


def test_a_difference_is_paired_over_the_splits_that_both_have():
    new, old = np.random.default_rng(0).random((2, 3, 20))
    found = difference(new[:2], old)
    assert (found.mean, found.error) == pytest.approx(((new - old)[:2].mean(), sem((new - old)[:2].ravel())))
    assert difference(new[:2], old, independent=0.25).error == pytest.approx(found.error * (39 / 9) ** 0.5)


@pytest.mark.parametrize(
    ("scoring", "nearest"),
    [
        ("log_loss", "neg_log_loss"),
        ("f1_macro", "balanced_accuracy"),
        (metrics.make_scorer(metrics.average_precision_score), "roc_auc"),
        (lambda model, X, y: 0.0, "accuracy"),
    ],
)
def test_any_scorer_has_a_nearest_metric(scoring, nearest):
    assert resolve_scoring(scoring).nearest(Task.CLASSIFICATION) == nearest


def test_a_misspelt_scorer_is_refused_with_the_closest():
    with pytest.raises(InputError, match="Closest: 'accuracy'"):
        resolve_scoring("acuracy")
