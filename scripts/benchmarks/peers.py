"""The peers, in plain scikit-learn and none of this project's code. Each returns a fitted pipeline."""

import numpy as np
from joblib import hash as digest
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    PolynomialFeatures,
    QuantileTransformer,
    SplineTransformer,
    StandardScaler,
)

# The hand portfolio chooses on this many rows, and a forest of this many trees chooses for a larger one.
_CHOICE_ROWS, _CHOICE_TREES = 1500, 30


def encoding(X, numeric=None, sparse=False):
    """The default: median imputation, standard scaling and one-hot encoding."""
    numbers = list(X.select_dtypes("number").columns)
    scaled = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), numeric or StandardScaler()
    )
    levels = OneHotEncoder(handle_unknown="ignore", max_categories=None if sparse else 100)
    parts = [("numbers", scaled, numbers), ("levels", levels, [name for name in X if name not in numbers])]
    return ColumnTransformer(parts, sparse_threshold=0.05 if sparse else 0)


def _splined(X):
    splines = make_pipeline(QuantileTransformer(n_quantiles=100, random_state=0), SplineTransformer())
    return encoding(X, make_union(StandardScaler(), splines))


def default(X, y, classifier):
    return make_pipeline(encoding(X, sparse=True), classifier).fit(X, y)


def splines(X, y, classifier):
    return make_pipeline(_splined(X), classifier).fit(X, y)


def skrub(X, y, classifier):
    from skrub import tabular_pipeline

    return tabular_pipeline(classifier).fit(X, y)


class _Leaves(TransformerMixin, BaseEstimator):
    def fit(self, X, y):
        self.forest_ = RandomForestClassifier(30, max_leaf_nodes=16, random_state=0).fit(X, y)
        self.encoder_ = OneHotEncoder(sparse_output=False).fit(self.forest_.apply(X))
        return self

    def transform(self, X):
        return np.hstack([X, 0.5 * self.encoder_.transform(self.forest_.apply(X))])


def _hand_recipes(X):
    best = make_pipeline(encoding(X), SelectKBest(k=8))
    return [
        encoding(X),
        make_pipeline(encoding(X), FunctionTransformer(lambda values: 0.3 * values)),
        encoding(X, make_pipeline(QuantileTransformer(n_quantiles=100, random_state=0), StandardScaler())),
        _splined(X),
        make_union(
            _splined(X), make_pipeline(clone(best), PolynomialFeatures(include_bias=False), StandardScaler())
        ),
        best,
        make_pipeline(_splined(X), LinearDiscriminantAnalysis()),
        make_pipeline(encoding(X), _Leaves()),
    ]


_PREPARED: dict[str, list] = {}


def _prepared_folds(X, y):
    """Each recipe's three folds. They do not depend on the classifier, so the last table's are kept."""
    if (key := digest((X, y))) not in _PREPARED:
        _PREPARED.clear()
        rows = np.random.default_rng(0).permutation(len(y))[:_CHOICE_ROWS]
        folds = [(rows[train], rows[test]) for train, test in KFold(3).split(rows)]
        _PREPARED[key] = [
            [
                (recipe.fit_transform(X.iloc[a], y[a]), y[a], recipe.transform(X.iloc[b]), y[b])
                for a, b in folds
            ]
            for recipe in _hand_recipes(X)
        ]
    return _PREPARED[key]


def portfolio(X, y, classifier):
    """The best 3-fold Brier score among eight recipes written by hand."""
    judge = clone(classifier)
    if isinstance(judge, RandomForestClassifier):
        judge.set_params(n_estimators=_CHOICE_TREES)

    def brier(train, labels, test, truth):
        shares = np.zeros((len(truth), y.max() + 1))
        shares[:, np.unique(labels)] = judge.fit(train, labels).predict_proba(test)
        return np.sum((shares - np.eye(y.max() + 1)[truth]) ** 2)

    losses = [sum(brier(*fold) for fold in folds) for folds in _prepared_folds(X, y)]
    return make_pipeline(_hand_recipes(X)[int(np.argmin(losses))], classifier).fit(X, y)


def tpot(X, y, classifier, seconds):
    """TPOT's linear space without inner predictors, over the default encoding, ending in the classifier."""
    from ConfigSpace import ConfigurationSpace
    from tpot import TPOTEstimator
    from tpot.config.template_search_spaces import get_linear_search_space
    from tpot.search_spaces.nodes import EstimatorNode

    encoder = encoding(X).fit(X)
    encoded = encoder.transform(X)
    shape = {"n_classes": len(set(y)), "n_samples": len(y), "n_features": encoded.shape[1], "random_state": 0}
    space = get_linear_search_space(inner_predictors=False, **shape)
    space.search_spaces[-1] = EstimatorNode(
        type(classifier), ConfigurationSpace({"max_iter": classifier.max_iter})
    )
    minutes = seconds / 60
    limits = {"max_time_mins": minutes, "max_eval_time_mins": minutes / 4, "population_size": 20, "cv": 3}
    found = TPOTEstimator(space, ["accuracy"], [1], True, n_jobs=1, processes=False, random_state=0, **limits)
    return make_pipeline(encoder, found.fit(encoded, y).fitted_pipeline_)
