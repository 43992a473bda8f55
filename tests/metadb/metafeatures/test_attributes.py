import numpy as np
import pandas as pd
import pytest
from pymfe.info_theory import MFEInfoTheory
from pymfe.statistical import MFEStatistical
from scipy.stats import rankdata

from ipt_engine.tables import make_table
from metadb.metafeatures.attributes import PLAIN_FEATURES, Attributes, describe_attributes
from metadb.metafeatures.measures import characterise, plain
from metadb.metafeatures.sample import draw_sample
from tests.metadb.metafeatures.test_measures import X, y

TIED = X.assign(count=X["skewed"].round())


@pytest.mark.parametrize("target", [y, X["bent"] ** 2 + X["twin"]], ids=["classes", "quantity"])
@pytest.mark.parametrize("columns", [list(TIED), ["level"], ["gappy"]])
def test_the_description_equals_the_same_measures_of_a_characterisation(target, columns):
    table = make_table(TIED[columns], target.rename("target"))
    described = describe_attributes(draw_sample(table))
    assert described.shape == (len(columns), len(PLAIN_FEATURES))
    np.testing.assert_array_equal(described, plain(characterise(table).attributes))


def test_all_columns_at_once_give_what_the_libraries_give_column_by_column():
    its = Attributes(draw_sample(make_table(TIED.drop(columns="level"), y)))
    np.testing.assert_allclose(its.skewness, MFEStatistical.ft_skewness(its.values, method=1))
    np.testing.assert_allclose(its.kurtosis, MFEStatistical.ft_kurtosis(its.values, method=1) + 3)
    np.testing.assert_allclose(its.entropy, MFEInfoTheory.ft_attr_ent(its.bins))
    mutual = its.information * its.class_entropy + its.freedom / (1000 * np.log(2))
    np.testing.assert_allclose(mutual, MFEInfoTheory.ft_mut_inf(its.bins, its.y), atol=1e-6)
    np.testing.assert_array_equal(its.ranks, rankdata(its.values, axis=0) / 501)
    counts = [pd.Series(column).value_counts(normalize=True) for column in its.values.T]
    assert its.distinct.tolist() == list(map(len, counts))
    assert its.commonest.tolist() == [each.max() for each in counts]


@pytest.mark.filterwarnings("error")
def test_a_column_that_is_constant_in_the_sample_has_no_shape():
    sample = draw_sample(make_table(X, y))
    sample.frame["bent"] = 0.1
    measures = dict(zip(PLAIN_FEATURES, describe_attributes(sample)[0], strict=True))
    assert (measures["skewness"], measures["kurtosis (log10)"], measures["entropy"]) == (0, 0, 0)
