import numpy as np
import pandas as pd
import pytest

from ipt_engine.tables import Kind, ReadOptions, make_table
from ipt_engine.tables.row_roles import in_time
from metadb.builder.planted_faults import faulty_copy
from tests.metadb.stand_ins import make_sales


@pytest.fixture(scope="module")
def table():
    rng, rows = np.random.default_rng(0), 2000
    frame = pd.DataFrame({"x": rng.normal(size=rows), "town": rng.choice(list("abcde"), rows)})
    return make_table(frame, rng.integers(2, size=rows))


@pytest.fixture(scope="module")
def copies(table):
    return [faulty_copy(table, "set", number, seed=0) for number in range(1, 111)]


def test_copies_have_one_to_three_faults_and_150_to_1200_rows(table, copies):
    assert {len(faults.split(", ")) for faults, _ in copies} == {1, 2, 3}
    sizes = [len(copy) for _, copy in copies]
    assert 150 <= min(sizes) < 200 < 350 < np.median(sizes) < 550 < 1000 < max(sizes) <= 1200
    assert faulty_copy(table, "set", 1, seed=0)[1].raw.equals(copies[0][1].raw)
    assert len(faulty_copy(table, "set", 1, seed=0, rows=100)[1]) == 100


def test_each_fault_does_what_it_says(table, copies):
    alone = {faults: copy.typed() for faults, copy in copies}
    assert alone["skew"]["x"].skew() > 2
    assert set(alone["integer codes"]["town"]) == {1, 2, 3, 4, 5}
    assert 0 < (alone["outliers"]["x"].abs() > 5).mean() < 0.035
    assert abs(alone["sentinels"]["x"].mode()[0]) in (99, 999)
    assert 0.01 < alone["plain gaps"].isna().to_numpy().mean() < 0.2
    assert alone["noise numbers"].shape[1] >= 4
    assert alone["noise code"].iloc[:, -1].nunique() >= 10
    assert not table.raw.isna().any(axis=None)


def test_only_informative_gaps_tell_of_the_target(copies):
    def signal(fault):
        its = [copy for faults, copy in copies if fault in faults and faults.count("gaps") == 1]
        return np.mean([abs(np.corrcoef(copy.raw.isna().any(axis=1), copy.y)[0, 1]) for copy in its])

    assert signal("informative gaps") > 0.12 > 0.07 > signal("plain gaps")


def test_a_faulty_copy_keeps_its_order_and_its_clocks():
    frame = make_sales()
    table = in_time(make_table(frame.drop(columns="sales"), frame["sales"]), "day")[0]
    for _, copy in (faulty_copy(table, "set", number, seed=0) for number in range(1, 9)):
        assert (copy.schema.order_by, copy.schema.kinds["day"]) == ("day", Kind.DATE)
        assert copy.raw["day"].notna().all()


def test_faults_that_do_not_apply_give_way():
    rng = np.random.default_rng(0)
    flags = pd.DataFrame({"flag": rng.random(80) < 0.5, "shop": rng.choice(list("abcdef"), 80)})
    table = make_table(flags, rng.integers(2, size=80), ReadOptions(group="shop"))
    made = [faulty_copy(table, "set", number, seed=0) for number in range(1, 13)]
    planted = {fault for faults, _ in made for fault in faults.split(", ")}
    assert planted == {"informative gaps", "plain gaps", "noise numbers", "noise code"}
    assert {copy.schema.group for _, copy in made} == {"shop"}
