import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, LeaveOneGroupOut

from ipt_engine.fitness import folds as folds_module
from ipt_engine.fitness.folds import make_folds
from ipt_engine.messages.errors import InputError
from ipt_engine.numerics.sampling import stratified_rows
from ipt_engine.question import pose
from ipt_engine.tables import make_table

X = np.random.default_rng(0).normal(size=(200, 3))
Y = (np.arange(200) % 10 == 0).astype(int)


def folds_of(table, cv=None, groups=None, seed=0, order_by=None):
    return make_folds(pose(table, cv=cv, groups=groups, order_by=order_by), seed)


def pairs(folds, renewal=0):
    return [folds.rows(split) for split in folds.for_search(renewal, folds.training_rows)]


def test_each_row_is_tested_once_in_stratified_folds():
    found = pairs(folds_of(make_table(X, Y)))
    assert sorted(np.concatenate([test for _, test in found])) == list(range(200))
    for train, test in found:
        assert sorted([*train, *test]) == list(range(200))
        assert np.bincount(Y[test]).tolist() == [36, 4]


def test_splits_depend_only_on_the_seed_and_the_renewal():
    def first(seed, renewal):
        return pairs(folds_of(make_table(X, Y), seed=seed), renewal)[0][1].tolist()

    assert first(0, 0) == first(0, 0)
    assert first(0, 1) != first(0, 0) != first(1, 0)


@pytest.mark.parametrize("cv", [None, 3, LeaveOneGroupOut()])
def test_a_group_is_never_on_both_sides_even_in_a_sample(cv, monkeypatch):
    monkeypatch.setattr(folds_module, "MAX_SAMPLE_ROWS", 150)
    groups = np.arange(200) // 25
    folds = folds_of(make_table(np.column_stack([groups + 0.5, X]), Y), cv, groups.astype(str))
    seen = folds.frame.iloc[:, 0].to_numpy()
    assert len(seen) <= 150
    assert len(pairs(folds)) >= 3
    for train, test in pairs(folds):
        assert set(seen[train]) ^ set(seen[test]) == set(groups + 0.5)


@pytest.mark.parametrize("cv", [None, KFold(5, shuffle=True, random_state=0)])
def test_a_row_is_not_scored_by_a_model_that_saw_its_copy(cv):
    origin = np.concatenate([np.arange(200), np.arange(60)])
    folds = folds_of(make_table(X[origin], Y[origin]), cv)
    assert folds.independent_rows == 200
    assert [set(origin[train]) & set(origin[test]) for train, test in pairs(folds)] == [set()] * 5


def test_rows_that_repeat_by_chance_are_not_copies():
    levels = np.random.default_rng(0).integers(0, 3, (200, 3))
    assert folds_of(make_table(levels, Y)).independent_rows == 200


def test_a_long_table_keeps_folds_unseen_for_the_final_check():
    random = np.random.default_rng(0)
    folds = folds_of(make_table(random.normal(size=(8000, 2)), random.integers(0, 2, 8000)))
    searched, checked = (
        {row for renewal in (0, 1) for split in splits(renewal, 8000) for row in folds.rows(split)[1]}
        for splits in (folds.for_search, folds.for_check)
    )
    assert (len(searched), len(checked), len(searched & checked)) == (3200, 4800, 0)


def test_ordered_splits_train_on_strictly_earlier_rows():
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(0, 30, 200), "D")
    found = pairs(folds_of(make_table(pd.DataFrame(X).assign(day=days), Y), order_by="day"), renewal=3)
    assert [days[train].max() < days[test].min() for train, test in found] == [True] * 5


def test_a_sample_keeps_the_proportions_and_every_class():
    y = np.repeat([0, 1, 2], [9000, 999, 1])
    assert np.bincount(y[stratified_rows(y, 1000)]) == pytest.approx([900, 100, 1], rel=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": np.zeros(200)}, "one group"),
        ({"cv": 1}, "cv cannot split"),
        ({"cv": LeaveOneGroupOut()}, "cv cannot split"),
        ({"cv": [([0, 1], [500])]}, "cv cannot split"),
        ({"cv": []}, "no split"),
    ],
)
def test_impossible_splits_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        folds_of(make_table(X, Y), **options)
