import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from ipt_engine.messages.errors import InputError
from ipt_engine.problems import CURABLE, PLANTABLE, planted_table
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import make_table

# One-hot encoding, or a model's own weights, already deal with the others.
HARMFUL = sorted(set(CURABLE) - {"redundant", "uninformative", "ordered-words", "many-levels", "text"})


def ceiling(problem):
    model = LinearRegression().fit(problem.ideal[:2000], problem.y[:2000])
    return model.score(problem.ideal[2000:], problem.y[2000:])


def default(problem):
    X, y = problem.X[:2000], problem.y[:2000]
    model = Sequence(make_table(X, y).schema).to_pipeline(LinearRegression()).fit(X, y)
    return model.score(problem.X[2000:], problem.y[2000:])


@pytest.mark.parametrize("fault", [*HARMFUL, "multiplicative"])
def test_the_true_features_beat_the_default(fault):
    problem = planted_table([fault], "regression", "strong")
    assert ceiling(problem) > default(problem) + 0.03


def test_the_default_is_right_for_sound_columns():
    problem = planted_table([], "regression")
    assert default(problem) == pytest.approx(ceiling(problem), abs=0.005)


def test_the_true_features_leave_only_the_noise():
    problem = planted_table([*CURABLE, "drift"], "regression")
    fitted = LinearRegression().fit(problem.ideal, problem.y).predict(problem.ideal)
    assert (problem.y - fitted).std() == pytest.approx(20, rel=0.03)


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_every_column_is_sound_or_has_one_fault(task):
    problem = planted_table(set(PLANTABLE) - {"multiplicative"}, task, rows=500, sound=8)
    named = [*problem.sound, *(name for names in problem.faults.values() for name in names)]
    assert sorted(named) == sorted(problem.X.columns)
    assert problem.X[problem.order_by].is_monotonic_increasing
    assert make_table(problem.X, problem.y).target.task == task


def test_a_seed_decides_the_table():
    first, again, other = (planted_table(rows=200, seed=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first.X, again.X)
    assert first.y.equals(again.y)
    assert not first.y.equals(other.y)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"faults": ["skewed"]}, "skewed"),
        ({"task": "ranking"}, "ranking"),
        ({"strength": "mild"}, "mild"),
        ({"faults": ["multiplicative"]}, "Only a quantity"),
    ],
)
def test_what_cannot_be_planted_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        planted_table(**options)
