import numpy as np
import pandas as pd
import pytest

from ipt_engine.messages.options import Option
from ipt_engine.problems import planted_table
from ipt_engine.question import pose
from ipt_engine.tables import make_table
from ipt_engine.tables.split_hints import split_hints


def options(X, y):
    return [hint.parts[-1] for hint in split_hints(make_table(X, y))]


def visits(name="patient_id", effect=1.0, patients=300, traits=0):
    random = np.random.default_rng(0)
    patient = random.permutation(np.repeat(np.arange(patients), 4))
    X = pd.DataFrame({name: patient * 7, "dose": random.normal(size=len(patient))})
    for trait in range(traits):
        X[f"trait {trait}"] = random.normal(size=patients)[patient]
    return X, effect * random.normal(size=patients)[patient] + random.normal(size=len(patient))


def sales():
    random = np.random.default_rng(0)
    days = pd.date_range("2010-01-01", periods=400, freq="10D")
    X = pd.DataFrame({"year": days.year, "sold": days.strftime("%d/%m/%Y"), "price": random.normal(size=400)})
    return X, random.integers(2, size=400)


@pytest.mark.parametrize("step", [1, -1])
def test_sorted_dates_are_named_whichever_way_they_run(step):
    X, y = sales()
    assert options(X[::step], y) == [Option("order_by", "sold")]


def test_shuffled_dates_are_no_order():
    X, y = sales()
    assert options(X.sample(frac=1, random_state=0), y) == []


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize(("name", "traits"), [("patient_id", 0), ("patient", 3)])
def test_groups_show_by_their_name_or_by_the_columns_that_they_fix(name, traits, classes):
    X, y = visits(name, effect=1.5, traits=traits)
    assert options(X, y > 0 if classes else y) == [Option("groups", name)]


def test_groups_show_in_a_sample_of_a_long_table():
    assert options(*visits(patients=50_000)) == [Option("groups", "patient_id")]


def test_groups_that_do_not_share_the_target_are_harmless():
    assert options(*visits(effect=0, traits=3)) == []


def test_an_amount_that_decides_the_target_is_no_group():
    X, y = visits("area", effect=0)
    assert options(X, y + X["area"] / 100) == []


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_independent_rows_get_no_hint(task):
    problem = planted_table(task=task, strength="strong")
    assert options(problem.X, problem.y) == []


def test_the_question_has_the_hint_unless_the_user_has_said_how_to_split():
    X, y = sales()
    assert any("order_by='sold'" in notice for notice in pose(X, y).notices)
    for asked in ({"order_by": "sold"}, {"groups": "year"}, {"cv": 3}):
        assert not any("in order of" in notice for notice in pose(X, y, **asked).notices)
