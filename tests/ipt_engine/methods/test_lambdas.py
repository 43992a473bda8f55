"""A user's own `Curves` survives pickling, however its lambda is written."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ipt_engine.methods.curves import Curves


def halved(x):
    return lambda x: x / 2


def less_the_largest(x):
    largest = max(x, key=lambda value: abs(value))
    return lambda x: x - largest


@pytest.mark.parametrize(("learn", "expected"), [(halved, 2.0), (less_the_largest, 7.0)])
def test_a_loaded_curve_gives_what_was_learned(learn, expected):
    loaded = pickle.loads(pickle.dumps(Curves(learn).fit(np.array([[1.0], [-3.0]]))))
    assert_array_equal(loaded.transform(np.array([[4.0]])), [[expected]])
