"""Changes that are never made, because they would mislead a reader or go wild on new rows."""

import numpy as np
import pandas as pd
import pytest

from ipt_engine.evidence.changes import on
from ipt_engine.evidence.claims import Judge
from ipt_engine.evidence.composition import compose
from ipt_engine.evidence.draft import Draft
from ipt_engine.evidence.for_any import target_scales
from ipt_engine.evidence.held_out import HeldOut
from ipt_engine.evidence.sample import Sample
from ipt_engine.evidence.screening_passes import screened
from ipt_engine.fitness.evaluator import quietly
from ipt_engine.methods.step import Step
from ipt_engine.question import pose

ROWS = 1500


@pytest.fixture
def random():
    return np.random.default_rng(0)


def tried_for_boosting(X, y):
    with quietly():
        draft, _ = compose(Sample(pose(X, y, "boosting", readable=True)), Judge())
    return [change for trial in draft.tried for change in trial]


def test_far_values_are_pulled_in_when_the_targets_logarithm_is_learned(random):
    area = random.lognormal(7, 0.7, ROWS)
    y = np.exp(3 * np.log1p(area / 1100) + random.normal(0, 0.3, ROWS))
    area[0] = 50_000
    sample = Sample(pose(pd.DataFrame({"area": area, "noise": random.normal(size=ROWS)}), y))
    lead = screened(sample, target_scales(sample)[0]).chosen["area", ""]
    assert {Step.of("log", offset=1), Step.of("root")}.isdisjoint(lead.change.steps)


def test_two_columns_give_one_derived_column_at_most(random):
    X = pd.DataFrame(random.uniform(1, 5, (ROWS, 3)), columns=["a", "b", "noise"])
    y = X.a * X.b + 8 * X.a / X.b + random.normal(0, 0.1, ROWS)
    pairs = [{*lead.change.inputs} for lead in screened(Sample(pose(X, y))).chosen.values()]
    assert pairs.count({"a", "b"}) == 1


def test_trees_are_not_offered_an_encoding_of_a_column_that_tells_nothing(random):
    shop, noise = random.integers(40, size=(2, ROWS))
    X = pd.DataFrame({"shop": [f"shop {n}" for n in shop], "noise": [f"tag {n}" for n in noise]})
    tried = tried_for_boosting(X, random.normal(size=40)[shop] + random.normal(size=ROWS))
    methods = {name: {each.steps[0].method for each in tried if each.column == name} for name in X}
    assert "target" in methods["shop"]
    assert methods["noise"] == {"drop"}


def test_trees_are_not_offered_arithmetic_on_a_coordinate(random):
    X = pd.DataFrame(random.uniform(1, 5, (ROWS, 3)), columns=["lat", "lon", "area"])
    tried = tried_for_boosting(X, X.area * X.lat + 0.1 * X.lon + random.normal(0, 0.1, ROWS))
    assert {each.methods[0].method for each in tried if each.derived} == {"rotation"}


def test_a_true_product_is_not_given_as_a_product_of_ranks(random):
    X = pd.DataFrame(random.normal(size=(ROWS, 3)), columns=[*"abc"])
    chosen = screened(Sample(pose(X, X.a * X.b + X.c + random.normal(0, 0.3, ROWS)))).chosen.values()
    assert [lead.change.derived.step.method for lead in chosen if lead.change.derived] == ["product"]


def test_no_step_is_credited_on_a_column_that_is_left_out(random):
    sample = Sample(
        pose(pd.DataFrame(random.normal(size=(100, 2)), columns=[*"ab"]), random.normal(size=100))
    )
    draft = Draft(sample, HeldOut(sample), Judge())
    kept = {on("uninformative", "a", "drop"): 0.01, on("spike", "b", "spike_flag"): 0.1}
    draft.shares = {on("spike", "a", "spike_flag"): 0.1, **kept}
    features = draft.sequence.plan()
    draft.forget_the_dropped()
    assert (draft.shares, draft.sequence.plan()) == (kept, features)


def taken(X, y, model):
    with quietly():
        draft, _ = compose(Sample(pose(X, y, model, readable=True)), Judge())
    return {(change.column, change.methods[0].method) for change in draft.shares}


def test_a_text_that_recurs_is_encoded_for_boosting_and_one_that_does_not_is_never_tried(random):
    words = ["".join(random.choice(list("abcdefgh"), 4)) for _ in range(60)]
    titles = np.array([" ".join(random.choice(words, 7)) for _ in range(5000)])
    album, worth = random.integers(1000, size=4000), random.normal(size=1000)
    X = pd.DataFrame({"album": titles[album], "remark": titles[1000:], "length": random.normal(size=4000)})
    y = worth[album] + 0.3 * random.normal(size=4000)
    assert pose(X, y, "boosting").table.schema.kinds["album"] == "text"
    assert ("album", "add_target") in taken(X, y, "boosting")
    assert on("recurring-text", "remark", "add_target") not in tried_for_boosting(X, y)


def test_a_tree_is_shown_the_gaps_that_the_median_hides(random):
    gaps, level = random.random(ROWS) < 0.2, random.integers(3, size=ROWS).astype(float)
    X = pd.DataFrame({"level": np.where(gaps, np.nan, level), "other": random.normal(size=ROWS)})
    y = 2.0 * gaps + X["other"] + 0.3 * random.normal(size=ROWS)
    assert ("level", "missing_indicator") in taken(X, y, "tree")
    assert on("informative-gaps", "level", "missing_indicator") not in tried_for_boosting(X, y)
