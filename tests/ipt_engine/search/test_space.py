"""What a search proposes, and where."""

from dataclasses import replace
from functools import cache
from random import Random

import numpy as np
import pandas as pd
import pytest

from ipt_engine.evidence.changes import deriving, on
from ipt_engine.methods import get_method
from ipt_engine.methods.step import Step
from ipt_engine.question import pose
from ipt_engine.search.space import Space
from ipt_engine.sequences.genes import Gene
from ipt_engine.tables.facts import gather_facts
from recommender import search
from tests.ipt_engine.everyday import DERIVED, STEPS, accounts, question_for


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
    space = space_for("linear", tuple((lead,) for lead in leads))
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


def readable_space(**options):
    table = question_for("linear", "classification")[0].table
    question = pose(table, **{"readable": True, **options})
    return Space(question, gather_facts(table.typed(), table.target, table.schema))


def test_a_readable_search_changes_rows_only_where_the_metric_or_the_user_asks():
    def changing(**options):
        return {name for name in readable_space(**options).places if get_method(name).changes_rows}

    assert changing() == set()
    assert "edited_neighbours" in changing(scoring="balanced_accuracy") & changing(readable=False)
    assert changing(methods=["tomek_links"]) == {"tomek_links"}


def test_a_readable_search_keeps_to_a_number_of_products_that_can_be_reviewed():
    space, stacked = readable_space(), readable_space(readable=False)
    few, many = (space.start.with_steps({None: [Step.of("products", features=n)]}) for n in (100, 101))
    assert (space.admits(few), space.admits(many), stacked.admits(many)) == (True, False, True)


def test_a_long_table_gets_no_more_splines_than_memory_allows():
    question, _ = question_for("linear", "classification")
    facts = gather_facts(question.table.typed(), question.table.target, question.table.schema)
    space = Space(question, {None: replace(facts[None], rows=500_000)} | {n: facts[n] for n in facts if n})
    few, many = (
        space.start.with_steps(dict.fromkeys(("east", "balance"), (Step.of("splines", pieces=pieces),)))
        for pieces in (20, 21)
    )
    assert (space.admits(few), space.admits(many), space_for("linear").admits(many)) == (True, False, True)


def test_a_new_form_replaces_the_old_but_a_sweep_spares_it():
    space, log, splines = readable_space(), Step.of("log"), Step.of("splines")
    logged = space.start.with_steps({"balance": [log]})
    assert space.joined(logged, Gene(splines, ("balance",))).steps("balance") == (splines,)
    swept = space.joined(logged, Gene(splines, ("balance", "east")))
    assert (swept.steps("balance"), swept.steps("east")) == ((log,), (splines,))


def test_variations_go_both_ways_from_multipliers_to_removals():
    space = readable_space()
    sequence = space.start.with_steps({"east": [Step.of("splines", pieces=8), Step.of("weight", factor=1)]})
    assert [(gene.step.method, by and by.parameters[0][1]) for gene, by in space.variations(sequence)] == [
        *[("weight", 2.5), ("weight", 0.41), ("splines", 13), ("splines", 5)],
        *[("splines", None), ("weight", None)],
    ]


def test_multipliers_are_varied_only_for_a_model_that_can_tell():
    def variations(family):
        space = space_for(family)
        return list(space.variations(space.start.with_steps({"zip": [Step.of("add_target")]})))

    assert [step for _, step in variations("tree")] == [None]
    assert len(variations("linear")) == 3


def test_a_lead_that_is_already_followed_gives_no_new_candidate():
    first, second = (on("many-levels", "zip", method) for method in ("add_target", "add_frequency"))
    both = second.applied(first.applied(space_for("tree").start))
    assert first.applied(both) == both


@pytest.mark.parametrize("names", [("north", "east"), ("latitude", "longitude")])
def test_a_readable_search_makes_places_only_from_coordinates(names):
    X, y = accounts()
    X = X.rename(columns=dict(zip(("north", "east"), names, strict=True)))
    table = (question := pose(X, y, readable=True)).table
    space = Space(question, gather_facts(table.typed(), table.target, table.schema))
    derived = (each for sequence in mutations(space, 2000) for each in sequence.derived)
    mapped = {each.inputs for each in derived if each.step.method in ("places", "rotation")}
    assert mapped == ({names} if "latitude" in names else set())
