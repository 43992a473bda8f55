import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from ipt_engine.methods.step import Step
from ipt_engine.pipeline.derived import Derived
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import make_table
from scripts.benchmarks.protocol.suites import Rows
from scripts.benchmarks.review import fit_sequence, review, share_changed, shortened

X = pd.DataFrame(np.random.default_rng(0).lognormal(size=(400, 5)), columns=list("abcde"))
y = (np.log(X["a"]) + X["b"] + 9).to_numpy()
DEFAULT, LOG = Sequence(make_table(X, y).schema), Step.of("log")
RATIO = Derived.of("ratio", "b", "c")


@pytest.mark.parametrize(
    ("method", "expected"), [("scale", 0.2), ("log_target", 0.2), ("relevance_weighting", 1), ("pca", 1)]
)
def test_a_global_step_changes_every_column_unless_it_is_a_scale_or_of_the_target(method, expected):
    assert share_changed(DEFAULT.with_steps({"a": [LOG], None: [Step.of(method)]})) == expected


def test_a_derived_column_counts_its_inputs_and_is_left_out_with_its_steps():
    sequence = DEFAULT.with_derived(RATIO).with_steps({RATIO.name: [LOG], "b": [LOG]})
    assert share_changed(sequence) == 0.4
    assert set(shortened(sequence)) == {
        DEFAULT.with_steps({"b": [LOG]}),
        sequence.with_steps({"b": []}),
        sequence.with_steps({RATIO.name: []}),
    }


def test_of_a_right_step_and_a_wrong_one_half_help():
    train, test = (Rows(X, y, "regression").take(rows) for rows in np.split(np.arange(400), 2))
    sequence = DEFAULT.with_steps({"a": [LOG], "b": [LOG]})
    found = review(sequence, fit_sequence(sequence, train, Ridge()), train, Ridge(), None, True, test)
    assert found == {"changed": 0.4, "helping": 0.5}
