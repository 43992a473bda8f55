import numpy as np
import pandas as pd
import pytest

from ipt_engine.fitness.row_copies import number_copies


@pytest.mark.parametrize(("columns", "copied", "times"), [(3, 300, 2), (10, 40, 1), (60, 100, 9)])
def test_near_copies_share_a_number_beside_categories_gaps_and_any_units(columns, copied, times):
    random = np.random.default_rng(0)
    origin = np.concatenate([np.arange(300), np.tile(np.arange(copied), times)])
    values = random.normal(size=(300, columns))
    values[::7, 0] = np.nan
    jittered = values[origin] + random.normal(scale=0.001, size=(len(origin), columns))
    frame = pd.DataFrame(jittered * 10.0 ** (np.arange(columns) % 7))
    frame["level"] = random.choice(list("abc"), 300).astype(object)[origin]
    numbers = number_copies(frame, random.integers(0, 2, 300)[origin])
    assert (numbers == numbers[origin]).all()
    assert len(set(numbers)) >= 295


@pytest.mark.parametrize("kind", ["one column", "a curve", "levels and a tail", "clusters"])
def test_rows_that_are_merely_close_are_not_copies(kind):
    random = np.random.default_rng(0)
    x = random.random(600)
    columns = {
        "one column": [x],
        "a curve": [x, x**2, np.sin(3 * x)],
        "levels and a tail": [x > 0.5, *random.integers(0, 3, (4, 600)), random.lognormal(0, 4, 600)],
        "clusters": (x * 50).astype(int) % np.c_[[3, 7, 11]] + random.normal(0, 0.15, (3, 600)),
    }[kind]
    frame = pd.DataFrame(np.array(columns, dtype=float).T)
    assert len(set(number_copies(frame, (x > 0.5).astype(int)))) == 600
