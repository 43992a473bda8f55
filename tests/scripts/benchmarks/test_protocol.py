from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

from scripts.benchmarks.protocol.baseline import baseline
from scripts.benchmarks.protocol.measuring import error_and_accuracy, measure
from scripts.benchmarks.protocol.models import MODELS, make_model
from scripts.benchmarks.protocol.suites import Rows, read_suite


def test_a_suite_has_only_the_tables_of_its_split(folder):
    assert [each.name for each in read_suite("raw", folder, "test")] == ["long"]
    assert [each.name for each in read_suite("published", folder, "test")] == ["reported"]


def test_a_long_raw_table_is_a_seeded_sample_with_one_split(dataset):
    long = dataset("long", split="test")
    assert long.read().X.row.tolist() == sorted(np.random.RandomState(0).permutation(16_000)[:15_000])
    assert list(long.seeds) == [0]
    assert len(dataset("long", "clean", "test").read().y) == 16_000
    assert len(dataset("long", split="test", most_rows=50).read().y) == 50


def test_a_short_table_has_three_stratified_splits(dataset):
    classes = dataset("classes")
    splits = [classes.split(seed) for seed in classes.seeds]
    assert len({frozenset(test.X.row) for _, test in splits}) == 3
    for train, test in splits:
        assert sorted([*train.X.row, *test.X.row]) == list(range(200))
        assert len(test.y) == 60
        assert test.y.sum() == pytest.approx(0.3 * classes.read().y.sum(), abs=0.5)


def test_groups_stay_on_one_side_and_are_no_feature(dataset):
    train, test = dataset("grouped").split(0)
    assert not set(train.groups) & set(test.groups)
    assert "shop" not in train.X


def test_an_ordered_table_is_tested_on_its_last_dated_rows(dataset):
    ordered = dataset("ordered")
    train, test = ordered.split(0)
    assert (len(train.y), len(test.y), list(ordered.seeds)) == (140, 60, [0])
    assert pd.concat([train.X, test.X]).set_index(["day", "row"]).index.is_monotonic_increasing


def test_the_published_split(dataset):
    _, test = dataset("reported", "published").split(0)
    assert test.X.row.tolist() == np.random.RandomState(1).permutation(103)[:20].tolist()


def test_the_brier_score_counts_a_class_that_training_never_saw():
    X = pd.DataFrame({"x": [0, 0]})
    even = DummyClassifier().fit(X, [0, 2])
    assert error_and_accuracy(even, Rows(X, np.array([0, 1]), "classification")) == ((0.5 + 1.5) / 2, 0.5)


@pytest.mark.parametrize("family", MODELS)
@pytest.mark.parametrize("name", ["plain", "classes"])
def test_the_baseline_beats_a_constant(dataset, family, name):
    y = dataset(name).split(0)[1].y
    assert measure(baseline, family, dataset(name), 0).error < y.var() * (2 if name == "classes" else 1)


@pytest.mark.parametrize(("family", "width"), [("linear", 2 + 30 + 3), ("boosting", 4)])
def test_the_baselines_columns(family, width):
    rows = np.arange(600)
    X = pd.DataFrame(
        {
            "gaps": np.where(rows % 2, rows, np.nan),
            "empty": np.nan,
            "day": pd.to_datetime(rows, unit="D"),
            "code": (rows % 300).astype(str),
            "flag": pd.array([True, False, None] * 200),
        }
    )
    pipeline = baseline(Rows(X, rows * 1.0, "regression"), make_model(family, "regression")).pipeline
    features = pipeline[0].transform(X)
    assert features.shape[1] == width
    assert np.isnan(features).any() == (family == "boosting")
    if family == "boosting":
        assert features[:, 1].tolist() == rows.tolist()
        assert len(set(features[:, 2])) == 250
        assert pipeline[-1].is_categorical_.tolist() == [False, False, True, True]


def test_svm_gives_probabilities_though_a_class_has_one_row(dataset):
    train, test = dataset("classes").split(0)
    train = replace(train, y=np.r_[2, train.y[1:]])
    with pytest.warns(UserWarning, match="least populated"):
        pipeline = baseline(train, make_model("svm", train.task)).pipeline
    assert pipeline.predict_proba(test.X).shape == (60, 3)


def test_svr_takes_no_notice_of_the_targets_units(dataset):
    train, test = dataset("plain").split(0)
    small, large = (
        baseline(replace(train, y=unit * train.y), make_model("svm", train.task)).pipeline.predict(test.X)
        for unit in (1, 1e6)
    )
    assert large / 1e6 == pytest.approx(small, abs=0.01)
