"""What the views say of a quantity, a clock and a booster's default."""

import re
from dataclasses import replace

import numpy as np
import pytest

from ipt_engine.messages.gains import as_change, score, with_unit
from recommender import Sequence, Step, read_table, search, suggest
from recommender.views.documents import search_document
from tests.recommender.running import SALES
from tests.recommender.views.samples import customers

TABLE = read_table(SALES)


def found(model, steps):
    result = search(TABLE, None, model, None, 1, order_by="date")
    return replace(result, sequence=Sequence(result.sequence.schema).with_steps(steps), reasons=())


@pytest.mark.parametrize(
    ("metric", "value", "gain", "words"),
    [
        ("accuracy", 0.912, 0.02, ("91.2%", "+2.0 points")),
        ("r2", -0.25, 0.02, ("−0.250", "+0.020 in R²")),
        ("neg_mean_absolute_error", -41234.5, 123.44, ("41,234", "123.4 less mean absolute error")),
        ("neg_mean_squared_error", -0.001234, -0.0002, ("0.00123", "0.0002 more mean squared error")),
    ],
)
def test_scores_read_in_their_own_units(metric, value, gain, words):
    assert (score(value, metric), with_unit(gain, metric)) == words


def test_a_step_on_the_target_goes_under_its_name_and_a_clock_is_left_out():
    result = found("ridge", {None: [Step.of("log_target")], "date": [Step.of("weekday")]})
    text, report = str(result), result.to_html()
    assert re.search(r"revenue \(the target\) .* learn its logarithm", text)
    assert "data-method=\"log_target\" data-columns='[]'" in report
    assert "Predictions come back in its own units." in report
    assert "Average revenue, by weekday" in report
    assert "need only the default: price, temperature, weather, promotion." in str(found("ridge", {}))
    for view in (text, report.partition("<body")[2].partition("<details")[0]):
        assert "regression" in view
        assert "sales.csv" in view
        assert "Rows are in time by date" in view
        assert "Later rows will not repeat" in view
        assert not re.search("whole table|classes|classifier", view)
    groups = search_document(result)["groups"]
    assert [group["columns"] for group in groups if group["left_out"]] == [["date"]]


def test_a_boosters_default_is_shown_as_it_is():
    result = found("boosting", {})
    assert re.search(
        "need only the default: price, temperature.*\nThe default is gaps left in place", str(result)
    )
    report = suggest(TABLE, model="boosting").to_html()
    assert "gaps left in place" in report
    assert not re.search("no picture|median imputation", report)


def test_an_answer_says_what_a_group_does():
    frame = customers(100).drop(columns="customer_id").assign(shop=np.arange(100) % 20)
    y = frame.pop("left")
    for groups, rows in (("shop", "with the same shop"), (frame.shop, "of one group")):
        answer = suggest(frame, y, groups=groups)
        for view in (str(answer), answer.to_html()):
            assert f"Rows {rows} stay on one side of every split" in view
    assert "every split" not in str(suggest(frame, y))


@pytest.mark.parametrize(
    ("gain", "metric", "words"),
    [
        (-1.6034, "r2", "R² by −1.603"),
        (-0.012, "accuracy", "accuracy by −1.2 points"),
        (-12.34, "neg_mean_squared_error", "mean squared error by +12.3"),
    ],
)
def test_a_change_is_worded_as_one_and_a_loss_rises(gain, metric, words):
    assert as_change(gain, metric) == words
