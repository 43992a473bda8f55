import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from ipt_engine.models.small_forest import SmallForest


@pytest.mark.parametrize(
    "forest",
    [
        RandomForestClassifier(),
        ExtraTreesClassifier(),
        RandomForestClassifier(max_depth=2, max_features=None),
    ],
    ids=str,
)
def test_the_stand_in_gives_nearly_the_probabilities_of_the_forest(forest):
    X, y = make_classification(500, 8, n_informative=5, n_classes=3, random_state=0)
    theirs = forest.set_params(random_state=0).fit(X[:300], y[:300]).predict_proba(X[300:])
    assert np.abs(SmallForest(forest).fit(X[:300], y[:300]).predict_proba(X[300:]) - theirs).mean() < 0.055


@pytest.mark.parametrize("classes", [2, 30])
def test_a_sparse_matrix_gets_the_forest_that_a_dense_one_does(classes):
    random = np.random.default_rng(0)
    X, y = (random.random((400, 30)) < 0.1) * random.random((400, 30)), np.arange(300) % classes
    solid, thin = (
        SmallForest(RandomForestClassifier()).fit(stored(X[:300]), y).predict_proba(stored(X[300:]))
        for stored in (np.asarray, sparse.csr_matrix)
    )
    assert np.abs(solid - thin).mean() < 0.01
