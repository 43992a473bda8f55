from collections import Counter

import numpy as np
import pandas as pd
import pytest

from ipt_engine.tables import ReadOptions, make_table
from ipt_engine.tables.row_roles import in_time
from metadb.builder.copies import generator, modified_copy, sample
from tests.metadb.stand_ins import make_sales


@pytest.fixture(scope="module")
def table():
    rng, rows = np.random.default_rng(0), 2000
    columns = {
        "x": rng.normal(size=rows),
        "count": rng.poisson(30, rows),
        "code": pd.Categorical(rng.integers(3, size=rows)),
        "flag": rng.random(rows) < 0.5,
        "day": (pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(300, size=rows), "D")).astype(str),
    }
    return make_table(pd.DataFrame(columns), rng.permutation(["a"] * 1200 + ["b"] * 797 + ["rare"] * 3))


@pytest.fixture(scope="module")
def copies(table):
    return dict(modified_copy(table, "set", number, seed=0) for number in (2, 4, 6, 8))


def test_a_sample_keeps_the_shares_the_order_and_two_rows_of_a_rare_class(table):
    small = sample(table, 102, generator(0))
    assert np.bincount(small.y).tolist() == [60, 40, 2]
    assert (np.diff(small.labelled) > 0).all()
    assert sample(table, 2000, generator(0)) is table


def test_a_copy_depends_on_name_number_and_seed_alone(table):
    def rows(*key):
        return modified_copy(table, *key)[1].labelled.tolist()

    assert rows("set", 1, 0) == rows("set", 1, 0)
    assert rows("set", 1, 0) not in (rows("other", 1, 0), rows("set", 3, 0), rows("set", 1, 1))


def test_odd_copies_have_fewer_rows_of_varied_number(table):
    made = [modified_copy(table, f"set {n}", 1, seed=0) for n in range(40)]
    sizes = [len(copy) for _, copy in made]
    assert {kind for kind, _ in made} == {"fewer rows"}
    assert 60 <= min(sizes) < 100
    assert 400 < max(sizes) <= 600


def test_even_copies_take_the_other_kinds_in_turn_and_keep_the_column_kinds(table, copies):
    assert copies.keys() == {"missing values", "skew", "noise columns", "imbalance"}
    for copy in copies.values():
        assert len(copy) <= 600
        assert copy.schema.kinds.items() >= table.schema.kinds.items()
        assert list(copy.classes) == ["a", "b", "rare"]


def test_each_kind_does_what_it_says(table, copies):
    assert 0.01 < copies["missing values"].typed().isna().to_numpy().mean() < 0.4
    assert copies["skew"].typed()[["x", "count"]].skew().max() > 2
    assert len(copies["noise columns"].schema.kinds) >= 7
    counts = np.bincount(copies["imbalance"].y)
    assert counts[1] / counts[0] < 0.21
    assert not table.raw.isna().any(axis=None)


def sales(**options):
    frame = make_sales().assign(week=lambda frame: frame["day"].rank() // 7)
    return make_table(frame.drop(columns="sales"), frame["sales"], ReadOptions(**options))


def all_copies(table):
    return dict(modified_copy(table, "set", number, seed=0) for number in (1, 2, 4, 6, 8))


def test_copies_of_a_quantity_keep_its_groups_and_have_no_imbalance():
    table = sales(group="shop")
    made = all_copies(table)
    assert made.keys() == {"fewer rows", "missing values", "skew", "noise columns"}
    for copy in made.values():
        assert (copy.schema.task, copy.schema.group) == ("regression", "shop")
        assert "shop" not in copy.schema.kinds
        assert copy.raw["shop"].tolist() == table.raw["shop"][copy.labelled].tolist()


@pytest.mark.parametrize(("order_by", "ignore"), [("day", []), ("week", []), ("day", ["day"])])
def test_copies_keep_the_order_and_leave_its_clocks_alone(order_by, ignore):
    table = in_time(sales(ignore=ignore), order_by)[0]
    for copy in all_copies(table).values():
        assert (copy.schema.order_by, copy.schema.clocks) == (order_by, table.schema.clocks)
        assert copy.raw[["day", "week"]].equals(
            table.raw[["day", "week"]].iloc[copy.labelled].reset_index(drop=True)
        )


def test_copies_of_many_numbered_classes_hold_classes():
    table = make_table(make_sales()[["size"]], np.arange(240) % 40, ReadOptions(task="classification"))
    assert {len(copy.classes) for copy in all_copies(table).values()} == {40}


def test_kinds_that_do_not_apply_give_way():
    rng = np.random.default_rng(0)
    tiny = make_table(pd.DataFrame(rng.choice(list("xyz"), (50, 3))), rng.integers(2, size=50))
    kinds = Counter(modified_copy(tiny, "tiny", number, seed=0)[0] for number in range(1, 9))
    assert kinds.keys() == {"missing values", "noise columns"}


def test_a_column_with_no_value_in_the_sample_does_not_stop_a_copy():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 2)), columns=["full", "sparse"])
    frame.loc[20:, "sparse"] = np.nan
    table = make_table(frame, rng.integers(2, size=200)).take(slice(20, None))
    assert len({modified_copy(table, "set", number, seed=0)[0] for number in (2, 4, 6, 8)}) == 4
