"""What the views say of a quantity, a clock and a booster's default."""

import re
from dataclasses import replace

import pytest

from ipt_engine.messages.gains import score, with_unit
from recommender import Sequence, Step, read_table, search, suggest
from recommender.views.documents import search_document
from tests.recommender.running import SALES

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
    assert re.search(r"revenue \(the target\) .* log_target", text)
    assert "The target, <bdi>revenue</bdi>" in report
    assert "The clock itself is left out" in report
    assert re.search("date +The clock itself is left out", str(found("ridge", {})))
    assert "7 columns, and how many rows each marks" in report
    for view in (text, report.partition("<body")[2].partition("<details")[0]):
        assert "regression" in view
        assert "Later rows will not repeat" in view
        assert not re.search("whole table|classes|classifier", view)
    groups = search_document(result)["groups"]
    assert [group["columns"] for group in groups if group["left_out"]] == [["date"]]


def test_a_boosters_default_is_shown_as_it_is():
    result = found("boosting", {})
    assert re.search(
        "Left at the default: price, temperature.*\nThe default is gaps left in place", str(result)
    )
    report = suggest(TABLE, model="boosting").to_html()
    assert "gaps left in place" in report
    assert not re.search("no picture|median imputation", report)


def test_pictures_are_coloured_by_the_bands_of_a_quantity():
    bands = re.findall(r'<li class="class-\d"><bdi>(.*?) to (.*?)</bdi>', found("ridge", {}).to_html())
    ends = [float(end) for band in bands for end in band]
    assert (len(bands), ends) == (5, sorted(ends))
    assert (ends[0], ends[-1]) == pytest.approx((TABLE.y.min(), TABLE.y.max()), rel=0.01)
