"""Fitted pipelines on what production brings."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import MinMaxScaler, OrdinalEncoder

from ipt_engine.methods.encoding import MAX_LEVELS
from ipt_engine.methods.stacked.leaves import LeafShares
from ipt_engine.methods.step import Step
from ipt_engine.models.catalogue import MODELS
from ipt_engine.numerics.matrices import dense
from ipt_engine.pipeline import guards
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind, Schema, make_table
from tests.ipt_engine.awkward import TABLES, everywhere, production_rows, table_named
from tests.ipt_engine.contract import labels

pytestmark = pytest.mark.filterwarnings("ignore:The number of unique classes")
EVERY_STAGE = ("drop_rows", "iterative", "smote_categorical", "pairwise", "log", "frequency", "oversample")
SHOP = pd.DataFrame({"price": [1.0, 2.0, 3.0, 10.0] * 5, "colour": ["red", "blue"] * 10})
SHOP_SCHEMA = Schema((("price", Kind.NUMERIC), ("colour", Kind.CATEGORICAL)), names=("price", "colour"))


@pytest.fixture(scope="module")
def shop():
    return Sequence(SHOP_SCHEMA).to_pipeline().fit(SHOP)


def test_the_default_fills_scales_and_encodes(shop):
    output = dense(shop.transform(pd.DataFrame({"price": [10, None], "colour": ["red", "blue"]})))
    assert_allclose(output, [[6 / 12.5**0.5, 0, 1], [-1.5 / 12.5**0.5, 1, 0]])


def test_an_unseen_or_missing_category_is_none_of_the_known(shop):
    output = dense(shop.transform(pd.DataFrame({"price": [4, 4], "colour": ["green", None]})))
    assert output.tolist() == [[0, 0, 0]] * 2


def test_a_wild_value_is_bounded_and_keeps_its_side(shop):
    output = dense(shop.transform(pd.DataFrame({"price": [1e300, -1e300], "colour": "red"})))
    assert output[:, 0].tolist() == [1e6, -1e6]


def test_a_missing_column_is_an_error_that_names_it(shop):
    with pytest.raises(ValueError, match="'colour'"):
        shop.transform(SHOP[["price"]])


@pytest.mark.parametrize("name", TABLES)
def test_steps_of_every_stage_run_on_an_awkward_table(name):
    table = table_named(name)
    pipeline = everywhere(table.schema, *EVERY_STAGE).to_pipeline("tree").fit(table.raw, labels(table))
    assert pipeline.classes_.tolist() == table.classes.tolist()
    assert_allclose(pipeline.predict_proba(production_rows(table)).sum(axis=1), np.ones(9))


@pytest.mark.parametrize("model", [name for name, model in MODELS.items() if model.task != "regression"])
def test_every_named_classifier_takes_sparse_features_and_survives_pickling(model):
    table = table_named("mixed")
    pipeline = everywhere(table.schema, "tree_leaves").to_pipeline(model)
    if "n_estimators" in pipeline[-1].get_params():
        pipeline[-1].set_params(n_estimators=10)
    if model == "boosting":
        pipeline[-1].set_params(max_iter=10)
    pipeline.fit(table.raw, labels(table))
    assert pipeline.score(table.raw, labels(table)) > np.bincount(table.y).max() / len(table) + 0.05
    rows = production_rows(table)
    assert pickle.loads(pickle.dumps(pipeline)).predict(rows).tolist() == pipeline.predict(rows).tolist()


def test_a_pipeline_that_changes_rows_works_in_cross_validation_with_any_index():
    table = table_named("mixed")
    X = table.raw.set_axis([7] * len(table))
    pipeline = everywhere(table.schema, *EVERY_STAGE).to_pipeline("logistic")
    scores = cross_val_score(clone(pipeline), X, pd.Series(labels(table), X.index), cv=2, error_score="raise")
    assert scores.tolist() == cross_val_score(pipeline, table.raw, labels(table), cv=2).tolist()


@pytest.mark.filterwarnings("ignore:X has feature names")
def test_a_fitted_pipeline_with_sparse_output_can_be_asked_for_a_dataframe():
    X = pd.DataFrame(
        {"price": np.arange(60.0), "colour": [f"c{n % 30}" for n in range(60)]}, range(60, 0, -1)
    )
    pipeline = Sequence(SHOP_SCHEMA).to_pipeline().fit(X)
    expected = pipeline.transform(X).toarray()
    frame = pipeline.set_output(transform="pandas").transform(X)
    assert frame.to_numpy().tolist() == expected.tolist()
    assert frame.index[frame.iloc[:, 1] == 1].tolist() == [60, 30]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_steps_of_every_stage_predict_the_same_when_they_pass_dataframes(library):
    table = table_named("mixed")
    sequence, rows = everywhere(table.schema, "smote", *EVERY_STAGE, "tomek_links", "pca"), table.raw[:20]
    expected = sequence.to_pipeline("logistic").fit(table.raw, labels(table)).predict_proba(rows)
    with config_context(transform_output=library):
        pipeline = sequence.to_pipeline("logistic").fit(table.raw, labels(table))
        assert_allclose(pipeline.predict_proba(rows), expected, atol=1e-3)


@pytest.mark.parametrize("methods", [("kernel_features", "pairwise", "leaf_shares"), ("tree_leaves",)])
def test_rows_come_out_the_same_in_batches(methods, monkeypatch):
    table = table_named("mixed")
    pipeline = everywhere(table.schema, *methods).to_pipeline().fit(table.raw, labels(table))
    whole = pipeline.transform(table.raw)
    monkeypatch.setattr("ipt_engine.pipeline.joined_columns.BATCH_ROWS", 17)
    batched = pipeline.transform(table.raw)
    assert sparse.issparse(batched) == sparse.issparse(whole)
    assert_allclose(dense(batched), dense(whole), atol=1e-9)


@pytest.mark.parametrize(
    "change",
    [
        {"columns__transformer_weights": {"numeric": 10}},
        {"columns__numeric__z_score": "passthrough"},
        {"columns__numeric": "passthrough"},
        {"columns__numeric": "drop"},
        {"columns__numeric": MinMaxScaler()},
        {
            "columns__transformers": [("price", "passthrough", ["price"])],
            "columns__remainder": OrdinalEncoder(),
        },
    ],
)
def test_a_pipeline_that_its_user_has_changed_transforms_as_it_was_fitted(change, shop):
    pipeline = clone(shop).set_params(**change)
    fitted = dense(pipeline.fit_transform(SHOP))
    assert fitted.tolist() != dense(shop.transform(SHOP)).tolist()
    assert_allclose(dense(pipeline.transform(SHOP)), fitted)


def test_constructions_share_one_encoding_and_keep_their_names():
    sequence = everywhere(SHOP_SCHEMA, "leaf_shares", "ridge_discriminants", "kernel_discriminants")
    pipeline = sequence.to_pipeline().fit(SHOP, [0, 0, 1, 1] * 5)
    assert sum(name.endswith("one_hot__one_hot") for name in pipeline.get_params()) == 2
    assert "leaf_shares__leaf share 1 × 5" in pipeline.get_feature_names_out()


def test_metadata_goes_past_the_steps_to_the_classifier():
    y, weights = np.array([0, 0, 1, 1] * 5), np.array([1, 1, 0, 0] * 5) * 100 + 1
    with config_context(enable_metadata_routing=True):
        classifier = LogisticRegression().set_fit_request(sample_weight=True)
        pipeline = everywhere(SHOP_SCHEMA, "target", "products").to_pipeline(classifier)
        heavy = pipeline.fit(SHOP, y, sample_weight=weights).predict_proba(SHOP)[:, 0].mean()
        assert heavy > pipeline.fit(SHOP, y).predict_proba(SHOP)[:, 0].mean() + 0.05


def test_leaf_shares_do_not_grow_with_the_number_of_classes():
    X = np.random.default_rng(0).normal(size=(600, 3))
    few, many = (
        len(pickle.dumps(LeafShares(trees=10).fit(X, np.arange(600) % classes))) for classes in (10, 200)
    )
    assert many < 1.5 * few


def test_target_encoding_of_fewer_rows_than_folds_leaves_each_row_out():
    encoded = Step.of("target").build().fit_transform(np.array([list("aabb")]).T, [0, 0, 1, 1])
    # The one other row of the level, and ten rows' worth of the other three rows' mean.
    assert_allclose(encoded.ravel(), [20 / 33, 20 / 33, 13 / 33, 13 / 33])


def test_dates_and_text_are_read_and_learned_from():
    random = np.random.default_rng(0)
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 700, 300), unit="D")
    angry = random.random(300) < 0.3
    filler = [" ".join(random.choice(list("abcdefgh"), 6) + "x") for _ in angry]
    remarks = [f"{text} {'awful' if cross else 'fine'}" for text, cross in zip(filler, angry, strict=True)]
    X = pd.DataFrame({"day": days.strftime("%Y-%m-%d"), "remark": remarks})
    y = angry | (days.day_of_week >= 5)
    schema = make_table(X, y).schema
    assert schema.kinds == {"day": Kind.DATE, "remark": Kind.TEXT}
    pipeline = everywhere(schema, "date_parts").to_pipeline("tree").fit(X[:200], y[:200])
    assert pipeline.score(X[200:], y[200:]) > 0.95


@pytest.mark.parametrize(("method", "rows"), [("one_hot", 50_000), ("smote_categorical", 10_000)])
def test_a_category_of_very_many_levels_is_bounded_in_width_and_memory(method, rows):
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {"price": random.normal(size=rows), "colour": np.char.add("c", np.arange(rows).astype(str))}
    )
    pipeline = everywhere(SHOP_SCHEMA, method).to_pipeline()
    tracemalloc.start()
    try:
        output = pipeline.fit_transform(X, random.random(rows) < 0.2)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sparse.issparse(output)
    assert output.shape[1] == MAX_LEVELS + 1
    assert peak < 400e6


def test_a_matrix_too_large_to_be_dense_loses_its_emptiest_columns(monkeypatch):
    monkeypatch.setattr(guards, "MAX_CELLS", 400)
    X = sparse.hstack([sparse.eye(100), np.ones((100, 1))], format="csr")
    densify = guards.Densify().fit(X)
    assert densify.transform(X).shape == (100, 6)
    assert densify.get_feature_names_out()[-1] == "x100"
