import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ipt_engine.fitness.shortcuts import one_hot, standardised
from ipt_engine.numerics.matrices import dense


def test_columns_are_standardised_as_by_the_scaler():
    train, test = np.random.default_rng(0).normal([0, 1e6, -3], [1e-4, 5, 1e9], (2, 50, 3))
    scaler = StandardScaler().fit(train)
    for ours, rows in zip(standardised(StandardScaler(), train, test), (train, test), strict=True):
        assert_allclose(ours, scaler.transform(rows), atol=1e-8)


@pytest.mark.parametrize("column", [[0.1, 0.1, 0.1], [1, np.nan, 2], [1e9, 1e9, 1e9 + 1e-7]])
def test_constant_columns_and_gaps_are_left_to_the_scaler(column):
    train = np.array(column)[:, None]
    assert standardised(StandardScaler(), train, train) is None


@pytest.mark.parametrize("dense_up_to", [0, 32])
@pytest.mark.parametrize("last", [np.nan, 7])
def test_levels_gaps_and_unseen_levels_are_encoded_as_by_the_encoder(dense_up_to, last):
    train, test = np.array([[3, 1, last, 3, 5], [np.nan, 0, 3, 4, 9]])[:, :, None]
    encoder = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=10)
    for ours, rows in zip(one_hot(encoder, train, test, dense_up_to), (train, test), strict=True):
        assert_array_equal(dense(ours), dense(encoder.fit(train).transform(rows)))


@pytest.mark.parametrize("pooling", [{"min_frequency": 2}, {"max_categories": 3}])
def test_pooled_levels_are_left_to_the_encoder(pooling):
    train = np.array([[1.0], [2], [3], [3]])
    assert one_hot(OneHotEncoder(handle_unknown="infrequent_if_exist", **pooling), train, train, 32) is None
