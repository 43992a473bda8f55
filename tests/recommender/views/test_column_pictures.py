"""A picture's figures are those of the table's own rows."""

import re

import numpy as np
import pandas as pd
import pytest

from ipt_engine.tables import make_table
from recommender import Derived, Sequence, Step
from recommender.views.html.column_pictures import ColumnPictures
from recommender.views.html.row_groups import brief
from recommender.views.lines import Line


def drawn(columns, y, line=None, *derived):
    table = make_table(pd.DataFrame(columns), pd.Series(y, name="y"))
    line = line or Line((next(iter(columns)),), "", "")
    return ColumnPictures(table).of_line(line, Sequence(table.schema).with_derived(*derived))


def test_two_classes_show_the_share_of_the_event_in_bars_of_that_length():
    chart = drawn({"plan": list("aaaaaaaabbbb")}, list("xxxxxxyyxyyy"))
    assert (chart.caption, chart.description) == ("Share of 'y', by level", "b: 75%; a: 25%")
    long, short = (
        float(end) - float(start) for start, end in re.findall(r"M(\S+) \S+?H(\S+?)v", chart.paths["share"])
    )
    assert long == pytest.approx(3 * short, rel=0.01)


def test_a_level_with_a_row_or_two_gets_no_bar():
    chart = drawn({"plan": list("a" * 40 + "b" * 40 + "cc")}, list("xy" * 41))
    assert (chart.caption, chart.description) == (
        "Share of 'y', by level (the commonest of 3)",
        "a: 50%; b: 50%",
    )


def test_many_classes_are_stacked_with_a_legend():
    chart = drawn({"plan": list("a" * 12 + "b" * 12)}, list("x" * 9 + "y" * 3 + "x" * 3 + "y" * 3 + "z" * 6))
    assert (chart.legend[0], chart.description) == ("x", "a: 75%; b: 25%")
    assert {"class-1", "class-2", "class-3"} <= chart.paths.keys()
    assert drawn({"x": np.arange(200) % 7}, list("abcdefghij") * 20).legend[-1] == "3 others"


def test_a_quantity_shows_its_average_with_gaps_and_codes_set_apart():
    x = np.r_[np.repeat([1.0, 2, 3, 4, 5, 6, 7, 8, 9, 10], 70), [-999] * 30, [np.nan] * 30]
    chart = drawn({"x": x}, np.where(x > 0, 1.5 * x, np.where(np.isnan(x), 0.25, 40.5)))
    assert chart.caption == "Average y, by value"
    assert chart.description.startswith("1: 1.5; 2: 3;")
    assert chart.description.endswith("10: 15; −999: 40.5; missing: 0.25")
    assert (chart.paths["points"].count("M"), len(chart.paths["line"].split())) == (12, 2 * 10)


def test_a_very_common_value_has_a_band_to_itself_and_close_values_get_more_digits():
    x = np.r_[np.linspace(-1, -0.01, 200), [0] * 250, np.linspace(0.01, 1, 250)]
    assert "; 0: 7.5; " in drawn({"x": x}, np.where(x == 0, 7.5, x)).description
    labels = re.findall(r"([\d.]+):", drawn({"x": 145 + np.arange(700) / 2000}, x).description)
    assert len(set(labels)) == 10


def test_a_date_is_shown_by_the_cycle_of_its_step():
    days = pd.date_range("2024-01-01", periods=140)
    sales = np.where(days.day_of_week == 5, 9.5, days.day_of_week + 0.5)
    weekly = drawn(
        {"day": days.repeat(2)}, sales.repeat(2), Line(("day",), "cycle", "", (Step.of("weekday"),))
    )
    assert "Fri: 4.5; Sat: 9.5; Sun: 6.5" in weekly.description
    assert drawn({"day": days.repeat(2)}, sales.repeat(2)).description.startswith("2024-01: ")


def test_text_is_shown_by_its_telling_words():
    random = np.random.default_rng(0)
    words = [f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
    texts = [" ".join([*random.choice(words, 9), *["refund"] * (row % 5 == 0)]) for row in range(300)]
    chart = drawn({"remark": texts}, np.where(np.arange(300) % 5 == 0, "angry", "calm"))
    assert chart.description.startswith("refund: 100%")


def test_a_derived_column_is_shown_by_its_own_values():
    a, ratio = np.arange(300) % 7 + 1.0, Derived.of("ratio", "b", "a")
    factor = np.tile([2.5, 3.5, 4.5], 100)
    chart = drawn({"a": a * 2, "b": a * 2 * factor}, factor, Line((ratio.name,), "", ""), ratio)
    assert chart.description == "2.5: 2.5; 3.5: 3.5; 4.5: 4.5"


def test_a_step_on_the_target_shows_how_its_values_are_spread():
    y = np.random.default_rng(0).lognormal(size=500)
    chart = drawn({"x": np.arange(500) % 9}, y, Line(("y",), "target", "", (Step.of("log_target"),)))
    assert [int(count) for count in re.findall(r": (\d+)", chart.description)] == np.histogram(y, 24)[
        0
    ].tolist()


def test_numbers_are_brief():
    values = (-0.0, 1453.2, 238_400, -0.01234, 3e20)
    assert list(map(brief, values)) == ["0", "1450", "238k", "−0.0123", "3e+20"]
