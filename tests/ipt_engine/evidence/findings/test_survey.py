import re

import numpy as np
import pandas as pd
import pytest

from ipt_engine.evidence.findings import Survey
from ipt_engine.problems import PLANTABLE, planted_table
from ipt_engine.tables import ReadOptions, make_table
from ipt_engine.tables.row_roles import in_time

TASKS = ["classification", "regression"]
WITHOUT_A_MODEL = ["skew", "outliers", "spike", "sentinel", "informative-gaps", "many-levels", "text"]
WITHOUT_A_MODEL += ["drift", "redundant", "leak"]
ROWS = 1000


def survey(columns, y=None, order_by=None, **options):
    X = pd.DataFrame(columns)
    y = np.random.default_rng(9).integers(2, size=len(X)) if y is None else y
    table = make_table(X, pd.Series(y, name="y"), ReadOptions(**options))
    return Survey(in_time(table, order_by)[0] if order_by else table)


def found(columns, y=None, **options):
    return {(each.columns[0], each.kind): each.text for each in survey(columns, y, **options).findings()}


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("fault", WITHOUT_A_MODEL)
def test_a_planted_fault_is_named_and_nothing_else(fault, task):
    for seed in range(3):
        problem = planted_table([fault], task, rows=2000, sound=4, seed=seed)
        kinds = {
            (name, kind)
            for name, kind in found(problem.X, problem.y, order_by=problem.order_by)
            if name != "y"
        }
        assert {name for name, _ in kinds} <= set(problem.faults[fault])
        assert {kind for _, kind in kinds} - ({"spike"} if fault == "leak" else set()) == {fault}


@pytest.mark.parametrize("rows", [40, 300, 5000])
def test_sound_columns_have_no_finding(rows):
    problem = planted_table([], "regression", rows=rows, sound=24)
    assert found(problem.X, problem.y) == {}


def test_a_sentinel_has_its_figures_and_is_not_also_its_symptoms():
    years = np.r_[np.full(100, -999), np.arange(900) % 42]
    y = np.r_[np.arange(100) < 80, np.arange(900) % 10 == 0]
    assert found({"years": years}, np.where(y, "yes", "no")) == {
        ("years", "sentinel"): "10% of the values are −999, apart from the rest (0 to 41), as a code for "
        "'unknown' would be. The share of 'yes' in y is 80% in those rows and 10% in the others."
    }


def test_a_sentinel_does_not_hide_the_skew_of_the_rest(random):
    income = np.where(random.random(ROWS) < 0.2, -999, random.lognormal(3, 1.2, ROWS))
    assert found({"income": income}).keys() == {("income", "sentinel"), ("income", "skew")}


@pytest.mark.parametrize(("code", "low", "high"), [(-200, 220, 2500), (0, 1954, 2010), (-1, 0, 300)])
def test_codes_of_real_tables_are_sentinels(random, code, low, high):
    values = np.where(random.random(ROWS) < 0.1, code, random.integers(low, high, ROWS))
    assert found({"x": values}).keys() == {("x", "sentinel")}


def test_a_few_zeros_do_not_hide_a_tail(random):
    rain = np.where(np.arange(ROWS) < 60, 0, random.lognormal(2, 1, ROWS))
    assert found({"rain": rain}).keys() == {("rain", "spike"), ("rain", "skew")}


def test_a_spike_is_compared_with_known_values_only():
    hours = np.r_[np.full(400, 40), np.arange(300) % 30, np.full(300, np.nan)]
    y = np.r_[np.full(400, 5.5), np.full(300, 2.5), np.zeros(300)]
    assert "5.5 in those rows and 2.5 in the others" in found({"hours": hours}, y)["hours", "spike"]


def test_a_low_tail_reads_from_low_to_high(random):
    text = found({"x": 500 - random.lognormal(2, 1, ROWS)})["x", "skew"]
    low, high, bottom = map(float, re.search(r"between (\S+) and (\S+),.* are (\S+) or less", text).groups())
    assert bottom < low < high


def test_outliers_are_in_the_columns_own_units(random):
    built = np.r_[1196, 1900 + np.arange(ROWS - 1) % 100]
    sold = pd.to_datetime(np.r_[0, 0, 18_262 + np.arange(ROWS - 2) % 366], unit="D")
    assert found({"built": built, "sold": sold}) == {
        ("built", "outliers"): "1 value is extreme, at 1196. The rest run from 1900 to 1999.",
        (
            "sold",
            "outliers",
        ): "2 values are extreme, at 1970-01-01. The rest run from 2020-01-01 to 2020-12-31.",
    }


def test_the_end_of_a_run_of_counts_is_no_outlier():
    assert found({"cars": np.r_[np.arange(990) % 3, np.arange(1, 11)]}) == {}


def test_the_size_of_a_label_is_not_judged(random):
    values = random.lognormal(3, 1.2, ROWS).round()
    assert found({"model_id": values, "price": random.permutation(values)}).keys() == {("price", "skew")}


def test_gaps_name_the_class_that_they_tell_about():
    x = np.where(np.arange(900) < 300, np.nan, np.arange(900) % 7)
    y = np.r_[np.tile(list("abccc"), 60), np.tile(list("aabbc"), 120)]
    assert found({"x": x}, y)["x", "informative-gaps"] == (
        "Missing in 33% of the rows. The share of 'c' in y is 60% in those rows and 20% in the others."
    )


def test_gaps_at_random_are_not_reported_however_many_columns_have_them(random):
    values = np.where(random.random((ROWS, 300)) < 0.03, np.nan, random.normal(size=(ROWS, 300)))
    assert found(values, random.random(ROWS) < 0.15) == {}


@pytest.mark.parametrize("others", [3, 700])
def test_a_twin_is_named_among_any_number_of_columns(random, others):
    X = pd.DataFrame(random.normal(size=(200, others))).add_prefix("c")
    X["fahrenheit"] = 32 + 1.8 * X["c1"]
    assert found(X) == {
        ("fahrenheit", "redundant"): "Can be worked out from c1: their correlation rounds to 1."
    }


def test_a_shared_extreme_row_makes_no_twins(random):
    values = random.normal(size=(ROWS, 2))
    values[0] = 1e6
    assert {kind for _, kind in found(values)} == {"outliers"}


def test_levels_that_match_one_for_one_are_twins():
    columns = {"state": ["OH", "TX", "UT"] * 40, "name": ["Ohio", "Texas", "Utah"] * 40}
    assert found(columns) == {
        ("name", "redundant"): "Follows from state in every row: 'Ohio' goes with 'OH', and so on."
    }


def test_a_recoded_target_is_a_leak(random):
    y = random.integers(2, size=ROWS)
    columns = {"x": random.normal(size=ROWS), "status": np.where(y, "closed", "open")}
    assert found(columns, y) == {("status", "leak"): "It is y written another way, so it is left out."}


def test_drift_goes_by_the_order_and_not_by_the_file(random):
    day = random.permutation(900)
    columns = {
        "day": pd.to_datetime(day + 19_723, unit="D"),
        "plan": np.where(day < 600, np.where(day % 2, "a", "b"), np.where(day % 2, "c", "d")),
        "steady": random.normal(size=900),
    }
    texts = found(columns, (day >= 450) * 10 + random.normal(size=900), order_by="day")
    assert {name for name, kind in texts if kind == "drift"} == {"day", "plan", "y"}
    assert "from 2024-01-01 to 2026-06-18" in texts["day", "drift"]
    assert "100% of its values in the latest third" in texts["plan", "drift"]


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (["1.066,28 €", "3,50 €", "12,00 €"], "Read as numbers, so that '1.066,28 €' is 1066.28."),
        (["25/03/2021", "01/04/2021"], "Read as dates, so that '01/04/2021' is 1 April 2021."),
        (
            ["Basic", "basic", "Plus"],
            "3 spellings are read as 2 levels, so that 'Basic' and 'basic' are the same.",
        ),
        (["1", "2", "3", "?"], "'?' is taken as missing, in 25% of the rows."),
        (["same"], "Left out: the same value in every row."),
        (["2021-03-25", "2021-04-01"], None),
        (["1.5", "2", "3"], None),
    ],
)
def test_cleaning_shows_what_became_of_a_cell(random, cells, said):
    columns = {"x": cells * (120 // len(cells)), "other": random.normal(size=120)}
    assert found(columns).get(("x", "cleaning")) == said


def test_an_awkward_target_is_reported(random):
    X = {"x": random.normal(size=ROWS)}
    assert found(X, np.where(np.arange(ROWS) < 30, "fraud", "fine")) == {
        ("y", "target"): "The rarest class, 'fraud', has 30 rows (3%), against 970 for 'fine'."
    }
    claims = np.where(np.arange(ROWS) < 600, 0, random.lognormal(5, 1.3, ROWS))
    assert found(X, claims)["y", "target"].startswith("60% of the values are exactly 0. Skewed")


def test_figures_from_a_sample_say_so(random):
    x = np.where(random.random(30_000) < 0.25, -999, random.normal(size=30_000))
    assert found({"x": x})["x", "sentinel"].startswith("About 25% of the values")


def test_a_curve_shows_both_ends_and_the_turn():
    age = np.tile(np.arange(20, 100), 10)
    y = np.where((age >= 50) & (age < 60), 9.5, 1.5)
    assert survey({"age": age}, y, task="regression").explain("curve", ["age"]).text == (
        "Its effect bends: the average of y is 1.5 up to 29, 9.5 from 50 to 59 and 1.5 from 90 up."
    )


def test_a_cycle_shows_its_low_and_its_high():
    days = pd.date_range("2024-01-01", periods=700)
    y = 2.5 + (days.day_of_week == 5) - 1.0 * (days.day_of_week == 1)
    assert survey({"day": days}, y).explain("cycle", ["day"], "weekday").text == (
        "The day of the week matters. The average of y is 1.5 on Tuesdays and 3.5 on Saturdays."
    )


def test_an_interaction_shows_the_ends_of_the_derived_column(random):
    income, part = random.integers(1, 9, ROWS) * 4.0, np.arange(ROWS) % 4 / 4
    table = survey({"debt": income * part, "income": income}, 10 * part, task="regression")
    finding = table.explain("interaction", ["debt", "income"], "debt ÷ income", lambda f: f.debt / f.income)
    assert finding.columns == ("debt", "income")
    assert finding.text == (
        "debt ÷ income tells more than either column alone. "
        "The average of y is 0 with it at 0 and 7.5 with it at 0.75."
    )


OF_NUMBERS = ["skew", "outliers", "spike", "sentinel", "curve", "codes", "coordinates", "cycle"]
OF_ANY = ["informative-gaps", "uninformative", "many-levels", "text", "ordered-words", "numbers-in-text"]
OF_ANY += ["recurring-text", "tags", "drift", "leak", "cleaning", "redundant", "interaction", "target"]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("rows", [14, 300])
def test_any_column_can_be_explained_in_whole_sentences(task, rows):
    problem = planted_table(set(PLANTABLE) - {"multiplicative", "leak"}, task, rows=rows)
    X = problem.X.assign(lone=np.r_[1.0, np.full(rows - 1, np.nan)], rare=np.arange(rows) == 3, huge=1e300)
    X.loc[0, "huge"] = -1e300
    table = in_time(make_table(X, problem.y), "recorded")[0]
    explainer = Survey(table)
    for name, kind in table.schema.features:
        for asked in OF_ANY + (OF_NUMBERS if kind in ("numeric", "date") else []):
            pair = asked in ("interaction", "coordinates")
            text = explainer.explain(
                asked, [name, "height"] if pair else [name], "month" * (asked == "cycle")
            ).text
            assert text.endswith("."), (asked, name)
            assert not re.search(r"\b(nan|inf|None)\b|  |np\.", text), (asked, name)


def test_a_product_shows_what_one_column_does_at_each_end_of_the_other():
    a, b = np.arange(900) % 3, np.arange(900) // 3 % 3
    table = survey({"a": a, "b": b}, 1.5 + a * (b - 1), task="regression")
    assert table.explain("interaction", ["a", "b"], "a × b").text == (
        "a × b tells more than either column alone. "
        "From low to high a, the average of y goes from 1.5 to −0.5 with b at 0, "
        "and from 1.5 to 3.5 with it at 2."
    )


def test_a_corner_of_a_few_rows_gives_no_figure():
    a = np.arange(900.0)
    b = np.r_[899, a[1:-1], 0]
    text = survey({"a": a + 0.5, "b": b + 0.5}).explain("interaction", ["a", "b"], "a × b").text
    assert text == "a × b tells more than either column alone."


def test_the_text_of_a_category_is_explained_by_levels_that_share_a_word():
    table = survey({"place": ["Anekal", "Hosur Road", "Whitefield", "Begur Road"] * 50})
    assert table.explain("text", ["place"]).text == (
        "It has 4 levels, and some share words, as 'Hosur Road' and 'Begur Road' do."
    )


def test_a_clock_shows_how_the_target_moves_with_it():
    days, y = pd.date_range("2024-01-01", periods=300), np.repeat([1.5, 2.5, 4.5], 100)
    assert found({"day": days, "x": np.arange(300) % 7}, y, order_by="day")["day", "drift"].endswith(
        "The average of y is 1.5 in the earliest third of the rows and 4.5 in the latest."
    )
