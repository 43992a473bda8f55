"""Our own methods against scikit-learn, imbalanced-learn or the obvious slow way."""

import numpy as np
import pandas as pd
import pytest
from imblearn.under_sampling import TomekLinks
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import rankdata, zscore
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import KBinsDiscretizer
from sklearn.tree import DecisionTreeClassifier

from ipt_engine.methods.enrichment import common_levels, donor_rows
from ipt_engine.methods.step import Step
from ipt_engine.numerics.matrices import indicators
from ipt_engine.numerics.ridge import ridge
from ipt_engine.numerics.tree_growth import grow_tree, shares_in_leaves

RANDOM = np.random.default_rng(0)
Y = (RANDOM.random(200) < 0.3).astype(int)
X = RANDOM.normal(size=(200, 5)) @ RANDOM.normal(size=(5, 5)) + np.outer(Y, [2, 0, 1, 0, 0])
NOISE = RANDOM.normal(size=(400, 6))
either_storage = pytest.mark.parametrize("stored", [np.asarray, sparse.csr_matrix])


def built(method, **parameters):
    return Step.of(method, **parameters).split_weight()[0].build()


@either_storage
@pytest.mark.parametrize("whitening", [0, 1])
def test_pca_is_scikit_learns_up_to_sign(stored, whitening):
    ours = built("pca", components=3, whitening=whitening).fit_transform(stored(X), Y)
    theirs = PCA(3, whiten=bool(whitening)).fit_transform(X) * (200 / 199) ** (whitening / 2)
    assert_allclose(ours * np.sign(ours[0] * theirs[0]), theirs, atol=1e-8)


@either_storage
def test_unshrunk_discriminants_are_fishers(stored):
    ours = built("discriminants", shrinkage=1e-6).fit_transform(stored(X), Y)
    theirs = LinearDiscriminantAnalysis().fit_transform(X, Y)
    assert abs(np.corrcoef(ours.T, theirs.T)[0, 1]) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("shape", [(30, 4), (12, 20)])
def test_ridge_gives_the_predictions_of_really_leaving_each_row_out(shape):
    random = np.random.default_rng(0)
    inputs, outputs = (each - each.mean(axis=0) for each in map(random.random, (shape, (shape[0], 2))))
    coefficients, held_out = ridge(inputs, outputs, 0.3)
    assert_allclose(coefficients, Ridge(0.3).fit(inputs, outputs).coef_.T, atol=1e-9)
    assert_allclose(held_out, cross_val_predict(Ridge(0.3), inputs, outputs, cv=LeaveOneOut()), atol=1e-9)


@pytest.mark.parametrize("shape", [(40, 4), (14, 20)])
def test_ridge_discriminants_are_those_of_a_ridge_regression_with_each_row_left_out(shape):
    inputs, y = np.random.default_rng(0).normal(size=shape), np.arange(shape[0]) % 2
    inputs[:, 0] += 2 * y
    step = built("ridge_discriminants", pieces=1)
    held_out = step.fit_transform(inputs, y)[:, 0] + (y.sum() - y) / (len(y) - 1)
    fitted = step.transform(inputs)[:, 0] + y.mean()
    ridges = map(Ridge, (1000, 300, 100, 30, 10, 3, 1, 0.1, 1e-2, 1e-4, 1e-6))
    same = next(each for each in ridges if np.allclose(each.fit(inputs, y).predict(inputs), fitted))
    assert_allclose(held_out, cross_val_predict(same, inputs, y, cv=LeaveOneOut()), atol=1e-9)


def test_ridge_discriminants_find_a_signal_in_a_tiny_difference_between_columns():
    inputs, y = NOISE[:, :1] + 1e-3 * NOISE[:, 1:4], NOISE[:, 1] > NOISE[:, 2]
    step = built("ridge_discriminants", pieces=1).fit(inputs[:300], y[:300])
    assert roc_auc_score(y[300:], step.transform(inputs[300:])[:, 0]) > 0.98


def test_ridge_discriminants_learn_from_a_sample_of_a_long_table_and_score_every_row(monkeypatch):
    monkeypatch.setattr("ipt_engine.methods.stacked.additive._MAX_ROWS", 200)
    y = NOISE[:, 0] * NOISE[:, 1] > 0
    scores = built("ridge_discriminants", pairs=6).fit_transform(NOISE, y)[:, 0]
    assert len(np.unique(scores)) == len(y)
    assert roc_auc_score(y, scores) > 0.85


@pytest.mark.parametrize(("classes", "rows"), [(3, 150), (40, 150)], ids=["regression", "classification"])
def test_a_grown_tree_is_the_gini_tree_and_knows_every_class(classes, rows):
    inputs = X.astype(np.float32)
    y = rankdata(X[:, 0] + X[:, 1], "ordinal").astype(int) * classes // 201
    ours = shares_in_leaves(grow_tree(inputs, indicators(y), np.arange(rows), max_depth=2), inputs)
    theirs = DecisionTreeClassifier(max_depth=2).fit(inputs[:rows], y[:rows])
    assert ours.shape == (200, classes)
    assert_allclose(ours[:, theirs.classes_], theirs.predict_proba(inputs), atol=1e-12)


@either_storage
def test_density_outliers_are_those_of_the_local_outlier_factor(stored):
    kept, _ = built("density_outliers", share=0.1, neighbours=10).fit_resample(stored(X), Y)
    inliers = LocalOutlierFactor(10, contamination=0.1).fit_predict(X) == 1
    assert_allclose(sparse.csr_matrix(kept).toarray(), X[inliers])


@pytest.mark.parametrize("method", ["distance_outliers", "density_outliers", "isolation_forest"])
def test_planted_outliers_are_left_out(method):
    kept, _ = built(method).fit_resample(np.vstack([X, 1000 * NOISE[:3, :5]]), [*Y, 0, 0, 0])
    assert np.abs(kept).max() < 20
    assert len(kept) == 192


def test_tomek_links_are_imbalanced_learns():
    assert_allclose(built("tomek_links").fit_resample(X, Y)[0], TomekLinks().fit_resample(X, Y)[0])


@pytest.mark.parametrize(
    ("method", "counts"),
    [("smote", [70, 70, 70]), ("oversample", [70, 70, 70]), ("stratified_sample", [10, 10, 10])],
)
def test_resampling_balances_the_classes(method, counts):
    _, y = built(method).fit_resample(X[:100], np.repeat([0, 1, 2], [70, 20, 10]))
    assert np.bincount(y).tolist() == counts


def test_smote_with_categories_takes_levels_from_the_class_and_keeps_the_real_rows():
    frame = pd.DataFrame({"x": np.where(X[:, 1] > 2, np.nan, X[:, 0]), "kind": np.where(Y, "rare", "usual")})
    enlarged, y = built("smote_categorical").fit_resample(frame, Y)
    pd.testing.assert_frame_equal(enlarged[:200], frame)
    assert enlarged["kind"][200:].tolist() == ["rare"] * (200 - 2 * Y.sum())
    assert y.mean() == 0.5


def test_a_new_row_with_a_pooled_level_borrows_one_of_its_own_class():
    codes = common_levels(pd.Series(["a", "b", "a", "c"]), most=1)
    assert codes.tolist() == [0, -1, 0, -1]
    y = np.array([0, 0, 1, 1, 1, 1, 0])
    assert donor_rows(np.append(codes, [-1, 0, -1]), y, 4, np.random.default_rng(0)).tolist() == [3, 0, 1]


def test_quantile_is_the_standardised_rank():
    tied = X.round()
    assert_allclose(built("quantile").fit_transform(tied), zscore(rankdata(tied, axis=0)), atol=1e-9)


@pytest.mark.parametrize(
    ("method", "strategy"), [("equal_width", "uniform"), ("equal_frequency", "quantile")]
)
def test_bins_are_scikit_learns(method, strategy):
    theirs = KBinsDiscretizer(5, encode="ordinal", strategy=strategy).fit_transform(X)
    assert built(method).fit_transform(X).tolist() == theirs.tolist()


def test_supervised_bins_cut_where_the_class_changes():
    x = np.arange(100.0)[:, None]
    bins = built("supervised_bins").fit_transform(x, (x[:, 0] >= 13) & (x[:, 0] < 70))
    assert np.bincount(bins[:, 0].astype(int)).tolist() == [13, 57, 30]


def test_splines_rise_from_one_quantile_to_the_next():
    splines = built("splines", pieces=2).fit(np.array([[0.0], [1], [2], [6], [10]]))
    ramps = np.array([[0, 0], [0.5, 0], [1, 0.5], [1, 1]])
    assert_allclose(splines.transform([[-5], [1], [6], [99]]), ramps - [0.7, 0.3])


@pytest.mark.parametrize(
    ("step", "filled"),
    [(Step.of("mode"), 1), (Step.of("mean"), 4), (Step.of("median"), 3), (Step.of("donor", rank=0.75), 6)],
    ids=str,
)
def test_a_gap_gets_the_value_that_the_imputer_names(step, filled):
    assert step.build().fit_transform(np.array([[np.nan], [1], [1], [3], [6], [9]]))[0, 0] == filled


@pytest.mark.parametrize("method", ["nearest_neighbours", "iterative"])
def test_a_gap_is_filled_from_a_related_column(method):
    truth = 1000 + 50 * NOISE[:, 0]
    frame = pd.DataFrame({"a": NOISE[:, 0], "b": np.where(np.arange(400) < 20, np.nan, truth)})
    assert np.abs(built(method).fit_transform(frame)["b"] - truth)[:20].mean() < 3


def test_frequency_is_the_logarithm_of_the_count():
    encoder = built("frequency").fit(np.array([["a"], ["a"], ["a"], [np.nan], [np.nan]], dtype=object))
    assert_allclose(
        np.exp(encoder.transform(np.array([["a"], [np.nan], ["b"]], dtype=object))), [[3], [2], [1]]
    )


@either_storage
def test_best_k_by_variance_keeps_the_highest_f_statistics(stored):
    selector = built("best_k", k=2, judge="variance").fit(stored(X), Y)
    assert selector.owners_.tolist() == sorted(np.argsort(-f_classif(X, Y)[0])[:2])


def test_the_correlation_filter_keeps_the_more_relevant_twin():
    twins = np.column_stack([NOISE[:200, 0], NOISE[:200, 1], NOISE[:200, 0] + 0.3 * Y])
    assert built("correlation_filter").fit(twins, Y).get_feature_names_out().tolist() == ["x1", "x2"]


def test_pairwise_finds_the_ratio_and_computes_what_it_names():
    frame = pd.DataFrame(np.exp(NOISE[:, :1] * 2 + NOISE[:, 1:5] / 4), columns=list("abcd"))
    pairwise = built("pairwise").fit(frame, frame["b"] > 1.2 * frame["d"])
    names = pairwise.get_feature_names_out()
    assert names[0] == "b / d"
    for name, column in zip(names, pairwise.transform(frame).T, strict=True):
        exact = frame.eval(name)
        assert_allclose(column, zscore(exact.clip(*exact.quantile([0.01, 0.99]))), atol=1e-8)


@pytest.mark.parametrize(
    "method", ["products", "kernel_features", "kernel_discriminants", "tree_leaves", "leaf_shares"]
)
def test_a_construction_lets_a_linear_model_learn_exclusive_or(method):
    inputs, y = NOISE[:, :3], NOISE[:, 0] * NOISE[:, 1] > 0
    construction = built(method)
    model = LogisticRegression(C=10).fit(construction.fit_transform(inputs[:300], y[:300]), y[:300])
    assert model.score(construction.transform(inputs[300:]), y[300:]) > 0.8


CLASS_SCORES = ["ridge_discriminants", "kernel_discriminants", "leaf_shares"]


@either_storage
@pytest.mark.parametrize("method", CLASS_SCORES)
def test_equal_rows_get_equal_scores_whatever_their_labels(method, stored):
    random = np.random.default_rng(0)
    levels = random.integers(0, 6, 300)
    scores = built(method).fit_transform(stored(np.eye(6)[levels]), random.random(300) < 0.5)
    assert pd.Series(scores[:, 0]).groupby(levels).nunique().tolist() == [1] * 6


@pytest.mark.parametrize("columns", [300, 2000])
@pytest.mark.parametrize("method", CLASS_SCORES)
def test_among_many_columns_luck_is_not_learned_and_a_signal_is(method, columns):
    random = np.random.default_rng(0)
    inputs, y = random.normal(size=(300, columns)), random.random(300) < 0.5
    assert roc_auc_score(y[:150], built(method).fit_transform(inputs[:150], y[:150])[:, 0]) < 0.7
    inputs[:, :3] += 1.3 * y[:, None]
    assert (
        roc_auc_score(y[150:], built(method).fit(inputs[:150], y[:150]).transform(inputs[150:])[:, 0]) > 0.75
    )


@pytest.mark.parametrize("method", ["target", "kernel_discriminants", "leaf_shares"])
def test_a_cross_fitted_method_does_not_leak_the_label(method):
    inputs, y = NOISE.round(2), np.random.default_rng(1).random(400) < 0.5
    encoder = built(method)
    assert roc_auc_score(y, encoder.fit_transform(inputs, y)[:, 0]) < 0.58
    assert roc_auc_score(y, encoder.transform(inputs)[:, 0]) > 0.62
