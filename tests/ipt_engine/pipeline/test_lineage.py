"""Each output feature's input columns."""

import numpy as np
import pytest
from sklearn.preprocessing import SplineTransformer

from ipt_engine.methods import NUMBERS, Method, Stage, register, unregister
from ipt_engine.numerics.matrices import dense
from recommender import Step, feature_inputs
from tests.ipt_engine.awkward import everywhere, table_named
from tests.ipt_engine.contract import assert_search_sees_the_same, labels

TABLE = table_named("mixed")


@pytest.mark.parametrize(
    ("steps", "most"),
    [
        (("splines", "missing_indicator", "date_parts", Step.of("one_hot", min_rows=6), "smote"), 1),
        (("target", "log", "best_k"), 1),
        (("ratio", "pairwise", "products"), 3),
    ],
)
def test_a_feature_changes_only_with_its_inputs(steps, most):
    pipeline = everywhere(TABLE.schema, *steps).to_pipeline("logistic").fit(TABLE.raw, labels(TABLE))
    inputs, usual = list(feature_inputs(pipeline).values()), dense(pipeline[:-1].transform(TABLE.raw))
    assert max(map(len, inputs)) <= most
    for name in TABLE.raw:
        shifted = TABLE.raw.assign(**{name: np.roll(TABLE.raw[name], 1)})
        changed = ~np.isclose(dense(pipeline[:-1].transform(shifted)), usual).all(axis=0)
        assert all(name in inputs[place] for place in np.flatnonzero(changed))


def test_a_search_runs_a_widening_method_that_names_no_owners():
    register(Method("curves", "non-linear", "Bend.", SplineTransformer, Stage.COLUMN, NUMBERS))
    try:
        assert_search_sees_the_same(everywhere(TABLE.schema, "curves"), TABLE)
    finally:
        unregister("curves")
