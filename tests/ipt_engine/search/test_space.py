"""What a search proposes, and where."""

from functools import cache
from random import Random

import numpy as np
import pandas as pd
import pytest

from ipt_engine.evidence.changes import deriving, on
from ipt_engine.search.space import Space
from ipt_engine.tables.facts import gather_facts
from recommender import search
from tests.ipt_engine.everyday import DERIVED, STEPS, question_for


@cache
def space_for(family, leads=()):
    question, _ = question_for(family, "classification")
    table = question.table
    return Space(question, gather_facts(table.typed(), table.target, table.schema), leads)


def mutations(space, count):
    random = Random(0)
    return [space.mutated(space.start, random) for _ in range(count)]


@pytest.mark.parametrize(("name", "column"), STEPS.items())
def test_a_method_is_proposed_where_it_applies(name, column):
    assert any(g.step.method == name and column in g.columns for g in space_for("linear").openings())


@pytest.mark.parametrize("name", ["sentinel", "codes", "ordered_words", "time_of_day", "text_length"])
def test_a_method_for_one_sort_of_column_is_proposed_for_no_other(name):
    assert set(space_for("linear").places[name]) - {"years"} == {STEPS[name]} - {"years"}


def test_a_booster_is_offered_what_it_cannot_find_by_itself():
    offered = space_for("boosting").places.keys()
    assert offered >= {"add_target", "add_frequency", "text_components", "tags", "ordered_words"}
    assert not offered & {"signed_log", "spike_flag", "monotone_bins"}


@pytest.mark.parametrize("family", ["linear", "boosting"])
def test_mutations_derive_columns_by_every_method_and_with_several_parameters(family):
    steps = {each.step for sequence in mutations(space_for(family), 3000) for each in sequence.derived}
    assert {step.method for step in steps} == DERIVED.keys()
    assert sum(step.method == "rotation" for step in steps) > 1


def test_mutations_follow_the_leads_and_the_first_most_often():
    leads = (deriving("interaction", "ratio", ("east", "north"), "log"), on("spike", "balance", "spike_flag"))
    space = space_for("linear", leads)
    first, second = (mutations(space, 400).count(lead.applied(space.start)) for lead in leads)
    assert first > second > 20


def test_a_search_of_daily_sales_takes_the_logarithm_and_the_weekday_but_not_the_clock():
    random, days = np.random.default_rng(0), pd.date_range("2021-01-04", periods=900)
    X = pd.DataFrame({"day": days, "price": random.normal(size=900), "visitors": random.normal(size=900)})
    week = np.log([1, 0.7, 0.8, 1.1, 1.8, 3, 0.4])[days.day_of_week]
    y = 200 * np.exp(week - 0.4 * X["price"] + 0.4 * X["visitors"] + random.normal(0, 0.15, 900))
    result = search(X, y, model="ridge", order_by="day", time_budget=None, max_evaluations=40)
    assert {(None, "log_target"), ("day", "weekday")} <= {(c, step.method) for c, step in result.sequence}
    names = result.sequence.to_pipeline().fit(X, y).get_feature_names_out()
    assert {name.partition("__")[0] for name in names if "__day" in name} == {"weekday"}
    assert result.score > 0.9
