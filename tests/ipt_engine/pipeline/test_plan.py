"""Completion with the default, and running order."""

from dataclasses import replace

import pytest

from ipt_engine.messages.errors import InputError
from ipt_engine.methods.step import Step
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind, Schema

SCHEMA = Schema((("age", Kind.NUMERIC), ("pay", Kind.NUMERIC), ("job", Kind.CATEGORICAL), ("cv", Kind.TEXT)))


def planned(**subsequences):
    steps = {
        None if key == "whole" else key: map(Step.of, names.split()) for key, names in subsequences.items()
    }
    return Sequence(SCHEMA).with_steps(steps).plan()


def spelt(steps):
    return " ".join(step.method for step in steps)


def test_the_empty_sequence_is_the_default_and_like_columns_share_a_branch():
    assert {branch.columns: spelt(branch.steps) for branch in planned().branches} == {
        ("age", "pay"): "median z_score",
        ("job",): "one_hot",
        ("cv",): "text_ngrams",
    }


@pytest.mark.parametrize(
    ("column", "given", "chains"),
    [
        ("age", "log", ["median log z_score"]),
        ("age", "quantile", ["median quantile"]),
        ("age", "weight root mean clip", ["mean root clip z_score weight"]),
        ("age", "mean constant", ["mean z_score"]),
        ("age", "missing_indicator", ["median z_score", "missing_indicator"]),
        ("age", "log drop missing_indicator", []),
        ("job", "mode", ["mode one_hot"]),
        ("job", "target one_hot", ["target z_score"]),
    ],
)
def test_a_subsequence_gets_only_the_parts_of_the_default_that_it_lacks(column, given, chains):
    branches = planned(**{column: given}).branches
    assert [spelt(branch.steps) for branch in branches if column in branch.columns] == chains


def test_global_steps_run_by_stage_and_then_in_their_own_order():
    plan = planned(whole="scale pca pairwise smote_categorical iterative drop_rows", pay="drop", age="log")
    assert spelt(plan.table) == "drop_rows iterative smote_categorical"
    assert spelt(plan.matrix) == "scale pca"
    ((inputs,),) = [construction.inputs for construction in plan.constructions]
    assert (inputs.columns, spelt(inputs.steps)) == (("age",), "median")


@pytest.mark.parametrize(
    "subsequences",
    [{"job": "target", "whole": "smote_categorical"}, {"whole": "smote_categorical leaf_shares"}],
)
def test_rows_are_not_multiplied_before_a_cross_fitted_step(subsequences):
    plan = planned(**subsequences)
    assert (spelt(plan.table), spelt(plan.matrix)) == ("", "smote")


def test_a_disabled_step_does_not_run():
    disabled = {
        "age": [replace(Step.of("drop"), enabled=False)],
        None: [replace(Step.of("pca"), enabled=False)],
    }
    assert Sequence(SCHEMA).with_steps(disabled).plan() == planned()


def test_dropping_every_column_is_refused():
    with pytest.raises(InputError, match="drops every column"):
        planned(age="drop", pay="drop", job="drop", cv="drop")
