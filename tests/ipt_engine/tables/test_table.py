"""Kinds, labels and leaks of tables in memory."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from ipt_engine.messages.errors import InputError
from ipt_engine.tables import Kind, ReadOptions, make_table
from ipt_engine.tables.target import Task

pytestmark = pytest.mark.filterwarnings("error")

N = 200
RANDOM = np.random.default_rng(0)
Y = RANDOM.integers(0, 2, N)
NOISE = RANDOM.normal(size=N)


def beside_noise(name, values, y=Y, **options):
    return make_table(pd.DataFrame({name: values, "noise": NOISE}), y, ReadOptions(**options))


def cycle(*values):
    return [values[row % len(values)] for row in range(N)]


@pytest.mark.parametrize(
    ("name", "values", "kind", "missing"),
    [
        ("a", cycle(0, 1), "numeric", 0),
        ("a", cycle(1e300, -1e300, np.inf, 2.0), "numeric", 50),
        ("a", pd.array(cycle(1, None, 3, 4), dtype="Int64"), "numeric", 50),
        ("a", pd.array(cycle(1.5, None), dtype="double[pyarrow]"), "numeric", 100),
        ("a", cycle("1", " 2.5", "?", "-"), "numeric", 100),
        ("a", cycle(decimal.Decimal("1.5"), decimal.Decimal(2)), "numeric", 0),
        ("a", pd.to_timedelta(cycle(1, 2), "h"), "numeric", 0),
        ("a", pd.Categorical(cycle(1, 2, 3)), "categorical", 0),
        ("a", cycle("0", "1", "2", "3+"), "categorical", 0),
        ("a", cycle("None", "mild", "n/a", "severe"), "categorical", 50),
        ("a", cycle("x", None), "categorical", 100),
        ("a", cycle("I do not agree at all", "I agree with all of this"), "categorical", 0),
        ("a", cycle([1], [2, 3]), "categorical", 0),
        ("a", cycle("1.2.3", "1.10.0", "2.0.1"), "categorical", 0),
        ("a", cycle(True, False), "boolean", 0),
        ("a", cycle("Yes", "no", "YES", None), "boolean", 50),
        ("a", pd.date_range("2020", periods=N, tz="Europe/Prague"), "date", 0),
        ("a", pd.period_range("2020-01", periods=N, freq="M"), "date", 0),
        ("a", cycle(datetime.date(2020, 1, 1), datetime.date(1500, 1, 1)), "date", 0),
        ("a", cycle("2020-01-01T10:00:00+02:00", "2020-01-02", "NA", "2021-05-05 01:02"), "date", 50),
        ("a", cycle("13/1/2020 3:05 PM", "2/1/2020 11:05 AM"), "date", 0),
        ("a", [f"the parcel {row} came late" for row in range(N)], "text", 0),
        ("a", cycle(7), "constant", 0),
        ("a", cycle("red", "Red "), "constant", 0),
        ("a", cycle(np.nan), "empty", N),
        ("a", cycle("?", ""), "empty", N),
        ("a", range(500, 500 + N), "identifier", 0),
        ("a", np.sort(RANDOM.choice(300, N, replace=False)), "identifier", 0),
        ("a", RANDOM.permutation(N), "identifier", 0),
        ("a", [f"C-{row:04x}" for row in range(N)], "identifier", 0),
        ("customerID", RANDOM.choice(10**6, N, replace=False), "identifier", 0),
        # Measurements whose values all differ.
        ("price", np.sort(RANDOM.choice(10**6, N, replace=False)), "numeric", 0),
        ("acid", RANDOM.choice(10**6, N, replace=False), "numeric", 0),
        ("year", range(1800, 1800 + N), "numeric", 0),
        ("a", np.argsort(np.argsort(Y + RANDOM.normal(size=N))), "numeric", 0),
        ("store_id", cycle(1, 2, 3), "numeric", 0),
    ],
)
def test_kinds(name, values, kind, missing):
    table = beside_noise(name, values)
    column = table.columns[0]
    assert (column.kind, column.missing, column.used) == (kind, missing, Kind(kind).usable)
    assert list(table.typed()) == [name, "noise"][not column.used :]


def test_what_a_sample_suggests_is_checked_on_the_whole_column():
    rows = 120_000
    random = np.random.default_rng(1)
    X = pd.DataFrame({"rare": 0.0, "word": "a", "sparse": np.nan, "shop": random.integers(0, 50_000, rows)})
    X["shop"] = "s" + X.shop.astype(str)
    X.loc[77_777, ["rare", "word", "sparse"]] = [1.0, "b", 2.0]
    X.loc[5, "shop"] = " N/A "
    table = make_table(X, random.integers(0, 2, rows))
    assert list(table.schema.kinds.values()) == ["numeric", "categorical", "numeric", "categorical"]
    assert [column.missing for column in table.columns] == [0, 0, rows - 1, 1, 0]


def test_a_typing_error_among_numbers_is_missing_and_named():
    table = beside_noise("a", ["about 3", *map(str, NOISE[1:])])
    assert (table.columns[0].kind, table.columns[0].missing) == ("numeric", 1)
    assert "'about 3'" in table.notices[0]


def test_one_column_settles_the_order_of_day_and_month_for_another():
    X = pd.DataFrame({"a": cycle("01/02/2024", "03/02/2024"), "b": cycle("25/02/2024", "01/02/2024")})
    assert (make_table(X, Y).typed().a[0], make_table(X, Y).notices) == (19754, ())
    assert "Assumed the month" in make_table(X[["a"]], Y).notices[0]


def test_options_override_decisions():
    assert beside_noise("id", range(N), keep=["ID"]).schema.kinds["id"] == "numeric"
    assert beside_noise("a", cycle(1, 2), kinds={"a": "categorical"}).typed().a[0] == "1"
    assert beside_noise("a", cycle(20240201, 20240301), kinds={"a": "date"}).typed().a[0] == 19754
    grouped = beside_noise("site", cycle("p", "q"), ignore=["site"])
    assert (list(grouped.schema.kinds), list(grouped.raw)) == (["noise"], ["site", "noise"])
    with pytest.raises(InputError, match="no value that reads as numeric"):
        beside_noise("a", cycle("p", "q"), kinds={"a": "numeric"})
    with pytest.raises(InputError, match="Closest: 'numeric'"):
        ReadOptions(kinds={"a": "number"})


@pytest.mark.parametrize("values", [5 - 3 * Y, np.where(Y, "left", "stayed"), np.where(Y, 1.0, np.nan)])
def test_the_target_recoded_is_left_out_unless_kept(values):
    table = beside_noise("a", values)
    assert list(table.schema.kinds) == ["noise"]
    assert "target recoded: 'a'" in table.notices[0]
    assert "on its own: 'a'" in beside_noise("a", values, keep=["a"]).notices[0]


@pytest.mark.parametrize(
    "values", [Y + NOISE / 20, np.r_[1 - Y[0], Y[1:]], [f"c{2 * (row % 5) + y}" for row, y in enumerate(Y)]]
)
def test_an_almost_perfect_predictor_is_kept_and_named(values):
    table = beside_noise("a", values)
    assert "a" in table.schema.kinds
    assert "on its own: 'a'" in table.notices[0]


def test_good_features_and_lucky_matches_raise_no_alarm():
    assert beside_noise("a", Y + NOISE / 2).notices == ()
    one_rare_row = np.arange(N) == 3
    assert beside_noise("a", one_rare_row * 1.0, one_rare_row).notices == ()
    rare = np.arange(20_000) % 1_000 == 0
    assert make_table(np.random.default_rng(2).normal(size=(20_000, 5)), rare).notices == ()


def test_labels_are_cleaned_and_unlabelled_rows_counted():
    table = make_table(NOISE[:7], ["yes", "No", " YES", None, "?", "yes", "None"])
    assert table.classes.tolist() == ["No", "None", "yes"]
    assert (table.y.tolist(), table.labelled.tolist()) == ([2, 0, 2, 2, 1], [0, 1, 2, 5, 6])
    assert "2 rows with no label" in table.notices[0]
    part = table.take([4, 0])
    assert (part.y.tolist(), part.labelled.tolist(), part.raw["0"].tolist()) == (
        [1, 2],
        [6, 0],
        [NOISE[6], NOISE[0]],
    )


@pytest.mark.parametrize("labels", [("AA", "Aa", "aa"), ("mW", "MW", "kW"), tuple("aAbBcC")])
def test_case_that_tells_levels_apart_is_kept(labels):
    assert make_table(NOISE, cycle(*labels)).classes.tolist() == sorted(labels)
    assert set(beside_noise("a", cycle(*labels)).typed().a) == set(labels)


@pytest.mark.parametrize("y", [np.arange(N) % 50, np.r_[2, Y[1:]], Y / 2, Y == 1, pl.Series(Y), Y[:, None]])
def test_awkward_targets_are_accepted(y):
    table = make_table(NOISE, y, ReadOptions(likely_task=Task.CLASSIFICATION))
    assert table.classes[table.y].tolist() == np.ravel(y).tolist()


@pytest.mark.parametrize("y", [NOISE, np.round(NOISE * 1000)])
def test_a_continuous_target_is_a_quantity_and_is_refused_for_a_classifier(y):
    assert make_table(NOISE[::-1], y).target.task is Task.REGRESSION
    with pytest.raises(InputError, match="continuous"):
        make_table(NOISE[::-1], y, ReadOptions(likely_task=Task.CLASSIFICATION))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (NOISE, Y[1:], "200 rows but y has 199"),
        (NOISE, cycle("a"), "single class, 'a'"),
        (NOISE, cycle(None), "no labels"),
        (NOISE, np.c_[Y, Y], "one column of labels"),
        (NOISE, None, "one label for each row"),
        (np.ones(N), Y, "No column can be used.*same value"),
        (np.ones((N, 2, 2)), Y, "table of rows and columns"),
        ([], [], "no rows"),
    ],
)
def test_refusals_name_the_cause(X, y, message):
    with pytest.raises(InputError, match=message):
        make_table(X, y)


def test_any_target_lifts_the_checks():
    assert make_table(Y, NOISE, any_target=True).columns[-1].kind == "numeric"
    assert len(make_table(Y, cycle(None), any_target=True)) == 0


def test_the_input_is_neither_copied_nor_changed():
    array = np.random.default_rng(3).normal(size=(N, 3))
    frame = pd.DataFrame(array, columns=["a", "a", 7], index=np.arange(N)[::-1], copy=False)
    for X in (array, frame):
        assert np.shares_memory(make_table(X, Y).raw.iloc[:, 0].to_numpy(), array)
    assert list(make_table(frame, Y).raw) == ["a", "a.1", "7"]
    assert list(frame) == ["a", "a", 7]


@pytest.mark.parametrize("every", [5, 40])
@pytest.mark.parametrize("written", ["{} - {}", "{}–{}", "{} to {}"])
def test_a_range_among_exact_amounts_counts_as_its_middle(written, every):
    areas = [7 * row % 150 * 10 for row in range(N)]
    cells = [written.format(n - 5, n + 5) if row % every == 3 else str(n) for row, n in enumerate(areas)]
    assert beside_noise("area", cells).typed()["area"].tolist() == areas


def test_bands_are_levels_and_a_month_is_no_range():
    bands = beside_noise("age", [f"{n % 40}-{n % 40 + 1}" for n in range(N)])
    assert bands.schema.kinds["age"] is Kind.CATEGORICAL
    typed = beside_noise("area", ["2019-05", *(str(7 * n % 150 * 20) for n in range(1, N))]).typed()
    assert np.flatnonzero(typed["area"].isna()).tolist() == [0]
