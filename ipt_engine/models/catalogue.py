"""Names, families, and which family an unknown classifier is nearest to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from sklearn.base import is_classifier

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.numerics.arrays import Estimator

FAMILIES = ("logistic", "tree", "knn", "svm", "forest")


@dataclass(frozen=True)
class Named:
    """Where a classifier's class lives. It is imported when first built, as suggesting needs none."""

    family: str
    module: str
    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)

    def build(self) -> Estimator:
        return getattr(import_module(self.module), self.name)(**self.settings)


_SEEDED = {"random_state": 0}
CLASSIFIERS = {
    "logistic": Named("logistic", "sklearn.linear_model", "LogisticRegression", {"max_iter": 1000}),
    "tree": Named(
        "tree",
        "sklearn.tree",
        "DecisionTreeClassifier",
        {"criterion": "entropy", "min_samples_leaf": 5, **_SEEDED},
    ),
    "knn": Named("knn", "sklearn.neighbors", "KNeighborsClassifier"),
    "svm": Named("svm", "sklearn.svm", "SVC"),
    "forest": Named("forest", "sklearn.ensemble", "RandomForestClassifier", _SEEDED),
    "boosting": Named("forest", "sklearn.ensemble", "HistGradientBoostingClassifier", _SEEDED),
    "pruned-tree": Named("tree", "ipt_engine.models.pruned_tree", "PrunedTree", _SEEDED),
    "adaboost": Named("forest", "sklearn.ensemble", "AdaBoostClassifier", _SEEDED),
    "robustboost": Named("forest", "ipt_engine.models.robustboost", "RobustBoost", _SEEDED),
}

# Words in the name of a class, of its bases or of their modules. The first match decides.
_SIGNS = (
    ("logistic", ("LinearSVC",)),
    ("forest", ("Forest", "Boost", "Bagging", "ExtraTrees", "XGB", "LGBM")),
    ("tree", ("Tree",)),
    ("knn", ("Neighbors", "Centroid", "semi_supervised")),
    ("svm", ("SVC", "MLP", "GaussianProcess", "Quadratic")),
)


@dataclass(frozen=True)
class Model:
    """A classifier as the user gave it. `borrows` says that `family` is only the nearest one."""

    given: Estimator | str
    name: str
    family: str
    borrows: bool


def make_classifier(model: Estimator | str) -> Estimator:
    """The classifier with this name, or the classifier itself."""
    return CLASSIFIERS[model].build() if isinstance(resolve_model(model).given, str) else model


def resolve_model(model: Estimator | str) -> Model:
    if isinstance(model, str):
        if model not in CLASSIFIERS:
            raise unknown("model", model, CLASSIFIERS)
        return Model(model, model, CLASSIFIERS[model].family, borrows=model not in FAMILIES)
    if isinstance(model, type) or not hasattr(model, "__sklearn_tags__") or not is_classifier(model):
        raise InputError(
            f"model must be a name or an instance of a scikit-learn classifier, not {model!r:.80}."
        )
    family, name = _nearest_family(model), type(model).__name__
    borrows = name != CLASSIFIERS[family].name or (family == "svm" and model.kernel != "rbf")
    return Model(model, name, family, borrows)


def _nearest_family(classifier: Estimator) -> str:
    if getattr(classifier, "kernel", None) == "linear":
        return "logistic"
    lineage = " ".join(f"{kind.__module__}.{kind.__name__}" for kind in type(classifier).__mro__)
    for family, words in _SIGNS:
        if any(word in lineage for word in words):
            return family
    inner = (
        classifier.steps[-1][1] if hasattr(classifier, "steps") else getattr(classifier, "estimator", None)
    )
    return "logistic" if inner is None else _nearest_family(inner)
