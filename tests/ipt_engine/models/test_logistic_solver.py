import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from ipt_engine.models.linear_weights import weighted_sums
from ipt_engine.models.logistic_solver import logistic_probabilities, logistic_weights, probabilities


@pytest.mark.filterwarnings("ignore:divide by zero encountered in remainder")
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("solid", "thin", "C"),
    [(6, 0, 1), (6, 0, 0.01), (6, 0, 100), (0, 80, 1), (6, 80, 1), (200, 0, 1), (1000, 0, 0.1)],
    ids=["dense", "tight", "loose", "sparse", "both", "wide", "very wide"],
)
def test_the_fast_solver_finds_scikit_learns_optimum(solid, thin, C, classes):
    random = np.random.default_rng(0)
    values = (
        random.normal(size=(200, solid)) * random.uniform(0.3, 3, solid) + random.normal(size=(200, 1)) + 2
    )
    flags = (random.random((200, thin)) < 0.05).astype(float)
    X = np.hstack([values, flags])
    y = (X[:, :classes] - X[:, :classes].mean(axis=0) + random.gumbel(size=(200, classes))).argmax(axis=1)
    blocks = [block for block in (values[:, :2], sparse.csr_matrix(flags), values[:, 2:]) if block.shape[1]]

    ours = logistic_probabilities(
        [each[:150] for each in blocks], y[:150], [each[150:] for each in blocks], C
    )
    reference = LogisticRegression(C=C, solver="newton-cg", tol=1e-8).fit(X[:150], y[:150])
    train, test = [each[:150] for each in blocks], [each[150:] for each in blocks]
    near = logistic_weights(train, y[:150], None, C)
    near[1:3] = 0
    guesses = (near, random.normal(0, 30, near.shape))
    guessed = [probabilities(weighted_sums(test, logistic_weights(train, y[:150], g, C))) for g in guesses]
    for each in (ours, *guessed):
        errors = np.abs(each - reference.predict_proba(X[150:]))
        assert errors.mean() < 0.005
        assert errors.max() < 0.05


@pytest.mark.parametrize("others", [1, 150], ids=["narrow", "wide"])
@pytest.mark.parametrize("classes", [2, 3])
def test_it_finds_what_lies_in_the_difference_of_two_nearly_equal_columns(classes, others):
    random = np.random.default_rng(0)
    common, gap = random.normal(size=(2, 3000))
    X = np.column_stack([common, common + 5e-4 * gap, random.normal(size=(3000, others))])
    y = (np.outer(3 * gap + X[:, 2], np.arange(classes)) + random.gumbel(size=(3000, classes))).argmax(axis=1)
    reference = LogisticRegression(C=1e4, solver="newton-cholesky", tol=1e-8).fit(X, y).predict_proba(X)
    assert np.abs(logistic_probabilities([X], y, [X], 1e4) - reference).mean() < 0.005
