"""Derived columns, from their definition to the reports."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, TargetEncoder

from ipt_engine.fitness.blocks import join
from ipt_engine.fitness.feature_cache import FeatureCache
from ipt_engine.fitness.folds import Folds, Split
from ipt_engine.methods import CATEGORIES, Method, Stage, register, unregister
from ipt_engine.methods.target_encoding import LenientFolds
from ipt_engine.sequences.constraints import Constraints
from ipt_engine.tables import Kind
from recommender import Derived, InputError, Sequence, Step, search, suggest
from recommender.views.column_groups import lay_out
from recommender.views.documents import search_document, suggestions_document
from tests.ipt_engine import contract
from tests.ipt_engine.awkward import everywhere, table_named

TABLE = table_named("mixed")
DEFAULT = Sequence(TABLE.schema)
RATIO = Derived("price ÷ size", Step.of("ratio"), ("price", "size"))
LOGGED = DEFAULT.with_derived(RATIO).with_steps({RATIO.name: [Step.of("log")]})


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("sum", [8, 1, np.nan, 1e30]),
        ("difference", [4, 1, np.nan, 1e30]),
        ("product", [12, 0, np.nan, 1e-70]),
        ("ratio", [3, np.nan, np.nan, 1e30]),
    ],
)
def test_arithmetic_is_bounded_or_missing(method, expected):
    X = pd.DataFrame({"b": [2, 0, 1, 1e-100], "a": [6, 1, np.nan, 1e30]})
    assert_allclose(Derived("c", Step.of(method), ("a", "b")).build().fit_transform(X)["c"], expected)


@pytest.mark.parametrize(
    ("name", "method", "inputs", "message"),
    [
        ("size", "ratio", ("price", "size"), "already a column 'size'"),
        ("new", "log", ("price",), "makes no new column"),
        ("new", "ratio", ("price",), "takes 2 different columns"),
        ("new", "ratio", ("price", "price"), "takes 2 different columns"),
        ("new", "ratio", ("price", "new"), "'new'"),
        ("new", "ratio", ("price", "shop"), "'shop', which is categorical"),
    ],
)
def test_a_wrong_definition_is_refused(name, method, inputs, message):
    with pytest.raises(InputError, match=message):
        DEFAULT.with_derived(Derived(name, Step.of(method), inputs))


def test_a_derived_method_is_no_step():
    with pytest.raises(InputError, match="makes a new column"):
        DEFAULT.with_steps({None: [Step.of("ratio")]})


def paired(columns):
    return (columns.iloc[:, 0].map(str) + " & " + columns.iloc[:, 1].map(str)).to_frame()


def pair():
    return FunctionTransformer(paired)


def pair_share():
    encoder = TargetEncoder(target_type="continuous", cv=LenientFolds())
    return make_pipeline(pair(), encoder)


@pytest.mark.parametrize(("build", "kind"), [(pair, Kind.CATEGORICAL), (pair_share, Kind.NUMERIC)])
@pytest.mark.parametrize("before", [(), ("drop_rows", "smote_categorical")])
def test_a_method_may_read_categories_give_one_or_learn(build, kind, before):
    register(
        Method("own", "construction", "Pair.", build, Stage.DERIVED, takes=(CATEGORIES,) * 2, gives=kind)
    )
    try:
        column = Derived("both", Step.of("own"), ("colour", "member"))
        sequence = everywhere(TABLE.schema, *before).with_derived(column)
        assert sequence.kinds["both"] is kind
        contract.assert_search_sees_the_same(sequence, TABLE)
    finally:
        unregister("own")


def test_the_cache_makes_a_column_once_and_tells_namesakes_apart(monkeypatch):
    rows, fits, fit = np.arange(len(TABLE)), [], Step.build
    monkeypatch.setattr(Step, "build", lambda step: fits.append(step.method) or fit(step))
    folds = Folds(TABLE.typed(), TABLE.target, rows, len(rows), ((rows[:60], rows[60:]),))
    shared = FeatureCache(folds, TABLE.schema)

    def output(features, sequence):
        return join(features.prepare(sequence.plan(), Split(0, 0, len(rows)))[0]).test

    output(shared, LOGGED), output(shared, DEFAULT.with_derived(RATIO))
    assert fits.count("ratio") == 1
    for method in ("sum", "product"):
        first = Derived("first", Step.of(method), RATIO.inputs)
        second = Derived("second", Step.of("ratio"), ("first", "size"))
        sequence = everywhere(TABLE.schema, "pairwise").with_derived(first, second)
        assert_allclose(output(shared, sequence), output(FeatureCache(folds, TABLE.schema), sequence))


def test_constraints_remove_a_refused_column_with_its_steps_unless_it_is_pinned():
    assert Constraints(exclude=["ratio"]).impose(LOGGED) == DEFAULT
    assert Constraints.of(False, ["ratio"], None, {RATIO: "log"}).impose(DEFAULT) == LOGGED


def test_the_layout_starts_a_derived_column_with_its_making():
    group = lay_out(LOGGED).groups[0]
    assert (group.columns, [each.step.method for each in group.steps]) == ((RATIO.name,), ["ratio", "log"])
    assert "'price', 'size'" in group.steps[0].reason


@pytest.mark.parametrize(
    "ask",
    [
        lambda *data: suggest(*data, pin={RATIO: ["log"]}),
        lambda *data: search(*data, pin={RATIO: ["log"]}, time_budget=None, max_evaluations=6),
        lambda *data: search(*data, pin={RATIO: ["log"]}, time_budget=20, max_evaluations=6, n_jobs=2),
    ],
)
def test_a_pinned_column_is_in_every_view(ask):
    answer = ask(TABLE.raw, contract.labels(TABLE))
    document = search_document(answer) if hasattr(answer, "history") else suggestions_document(answer.advice)
    for view in (str(answer), json.dumps(document, ensure_ascii=False), answer.to_html()):
        assert RATIO.name in view


def test_a_search_goes_on_from_a_sequence_with_a_derived_column():
    result = search(
        TABLE.raw, contract.labels(TABLE), warm_start=LOGGED, time_budget=None, max_evaluations=40
    )
    assert {each.status for each in result.history if each.sequence.derived} >= {"complete"}
