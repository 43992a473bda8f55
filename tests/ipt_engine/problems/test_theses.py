import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score

from ipt_engine.messages.errors import InputError
from ipt_engine.problems import FAULTS, long_servedio, noise_columns, planted_faults
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import make_table
from tests.ipt_engine.awkward import everywhere

REPAIRS = {
    "missing": "missing_indicator",
    "imbalanced": "smote",
    "non-linear": "quantile",
    "outliers": "quantile",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_hurts_the_default_and_has_a_repair(fault):
    (X, y), (new, truth) = planted_faults([fault]), planted_faults([fault], rows=3000, seed=1)
    schema = make_table(X, y).schema
    default, repaired = (
        balanced_accuracy_score(truth, sequence.to_pipeline("logistic").fit(X, y).predict(new))
        for sequence in (Sequence(schema), everywhere(schema, REPAIRS[fault]))
    )
    assert repaired > max(default + 0.05, 0.85)


def test_an_unknown_fault_is_refused():
    with pytest.raises(InputError, match="Closest: 'outliers'"):
        planted_faults(["outlier"])


def test_in_long_and_servedios_problem_the_majority_is_wrong_only_where_the_label_is_flipped():
    for noise in (0, 0.1):
        X, y = long_servedio(4000, noise)
        assert np.mean((X.sum(axis=1) > 0) != y) == pytest.approx(noise, rel=0.15)
        assert np.mean(X.sum(axis=1).abs() == 1) == pytest.approx(0.75, abs=0.03)


def test_only_the_useful_columns_tell_the_class():
    X, y = noise_columns()
    assert X.shape == (1000, 110)
    assert sorted(X.columns[X.corrwith(y).abs() > 0.2]) == [f"useful_{n}" for n in range(10)]
