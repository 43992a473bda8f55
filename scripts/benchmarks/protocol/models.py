"""The model of each family and task. They are fixed here, whatever the product's own become."""

import numpy as np
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor


class ScaledSVR(SVR):
    """SVR on a standardised target. It is a subclass and no wrapper, so that systems know its family."""

    def fit(self, X, y):
        self.centre_, self.spread_ = np.mean(y), np.std(y) or 1.0
        return super().fit(X, (y - self.centre_) / self.spread_)

    def predict(self, X):
        return super().predict(X) * self.spread_ + self.centre_


MODELS = {
    "linear": (LogisticRegression(max_iter=1000), Ridge()),
    "boosting": (
        HistGradientBoostingClassifier(early_stopping=True),
        HistGradientBoostingRegressor(early_stopping=True),
    ),
    "knn": (KNeighborsClassifier(), KNeighborsRegressor()),
    "tree": (
        DecisionTreeClassifier(criterion="entropy", min_samples_leaf=5),
        DecisionTreeRegressor(min_samples_leaf=5),
    ),
    "forest": (RandomForestClassifier(), RandomForestRegressor(max_features=0.33)),
    "svm": (SVC(), ScaledSVR()),
}


def make_model(family: str, task: str):
    model = clone(MODELS[family][task == "regression"])
    return model.set_params(random_state=0) if "random_state" in model.get_params() else model


class _FoldsWithEveryClass:
    """Calibration needs every class in every fit, so the only row of a class is always trained on."""

    def get_n_splits(self, X=None, y=None, groups=None):
        return 5

    def split(self, X, y, groups=None):
        _, classes, counts = np.unique(y, return_inverse=True, return_counts=True)
        for train, test in StratifiedKFold(self.get_n_splits(), shuffle=True, random_state=0).split(X, y):
            yield np.union1d(train, np.flatnonzero(counts[classes] == 1)), test


def scorable(model):
    """What a system's pipeline ends in: the Brier score needs probabilities, which SVC lacks."""
    if isinstance(model, SVC):
        return CalibratedClassifierCV(model, cv=_FoldsWithEveryClass(), ensemble=False)
    return model
