import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Lasso, Ridge

from ipt_engine.models.linear_weights import weighted_sums
from ipt_engine.models.ridge_solver import ridge_solver
from ipt_engine.numerics.matrices import dense


@pytest.mark.parametrize("alpha", [0.01, 1, 100])
@pytest.mark.parametrize(
    ("numbers", "levels"), [(6, 0), (400, 0), (6, 40), (0, 40), (6, 500), (400, 40)], ids=str
)
def test_it_predicts_what_ridge_does(numbers, levels, alpha):
    random = np.random.default_rng(0)
    blocks = [random.normal(3, 1, (300, numbers // 2)) for _ in range(2)] if numbers else []
    if levels:
        blocks += [sparse.csr_matrix(np.eye(levels)[random.integers(levels, size=300)]) for _ in range(2)]
    X = np.hstack([dense(block) for block in blocks])
    y = 1000 + X @ random.normal(size=X.shape[1]) + random.normal(size=300)
    expected = Ridge(alpha, solver="svd").fit(X[:200], y[:200]).predict(X[200:])
    train, test = [block[:200] for block in blocks], [block[200:] for block in blocks]
    # Sparse columns are solved by iteration.
    tolerance = y.std() * (5e-3 if levels else 1e-7)
    weights = ridge_solver(Ridge(alpha))(train, y[:200], None)
    assert_allclose(weighted_sums(test, weights)[:, 0], expected, atol=tolerance, rtol=0)
    again = ridge_solver(Ridge(alpha))(train, y[:200], weights * random.uniform(0.9, 1.1, weights.shape))
    assert_allclose(weighted_sums(test, again)[:, 0], expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize(
    "model", [Ridge(0), Ridge(positive=True), Ridge(fit_intercept=False), Ridge(np.ones(1)), Lasso()], ids=str
)
def test_it_stands_in_for_no_other_model(model):
    assert ridge_solver(model) is None
