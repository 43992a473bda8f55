"""The models known by name, and the family that any other is nearest to."""

from dataclasses import dataclass

from sklearn.base import is_classifier

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.models.families import FAMILIES, FOREST, LOGISTIC, SEEDED, SVM, TREE, Blueprint, ModelFamily
from ipt_engine.numerics.arrays import Estimator


@dataclass(frozen=True)
class Model:
    """A model as the user gave it. `borrows` says that `family` is only the nearest one."""

    name: str
    title: str
    family: ModelFamily
    given: Blueprint | Estimator
    borrows: bool = True

    def build(self) -> Estimator:
        return self.given.build() if isinstance(self.given, Blueprint) else self.given


_ENSEMBLE, _OURS = "sklearn.ensemble", __package__
MODELS = {
    model.name: model
    for model in (
        *(Model(each.name, each.title, each, each.classifier, borrows=False) for each in FAMILIES.values()),
        Model(
            "boosting",
            "gradient boosting",
            FOREST,
            Blueprint(_ENSEMBLE, "HistGradientBoostingClassifier", SEEDED),
        ),
        Model("pruned-tree", "pruned tree", TREE, Blueprint(f"{_OURS}.pruned_tree", "PrunedTree", SEEDED)),
        Model("adaboost", "AdaBoost", FOREST, Blueprint(_ENSEMBLE, "AdaBoostClassifier", SEEDED)),
        Model("robustboost", "RobustBoost", FOREST, Blueprint(f"{_OURS}.robustboost", "RobustBoost", SEEDED)),
    )
}


def resolve_model(model: Estimator | str) -> Model:
    if isinstance(model, str):
        if model not in MODELS:
            raise unknown("model", model, MODELS)
        return MODELS[model]
    if isinstance(model, type) or not hasattr(model, "__sklearn_tags__") or not is_classifier(model):
        raise InputError(
            f"model must be a name or an instance of a scikit-learn classifier, not {model!r:.80}."
        )
    family, name = _nearest_family(model), type(model).__name__
    borrows = name != family.classifier.name or (family is SVM and model.kernel != "rbf")
    return Model(name, name, family, model, borrows)


def _nearest_family(estimator: Estimator) -> ModelFamily:
    if getattr(estimator, "kernel", None) == "linear":
        return LOGISTIC
    lineage = " ".join(f"{kind.__module__}.{kind.__name__}" for kind in type(estimator).__mro__)
    # The longest sign is the most particular: ExtraTrees are a forest, and LinearSVC is linear.
    signs = {sign: family for family in FAMILIES.values() for sign in family.signs if sign in lineage}
    if signs:
        return signs[max(signs, key=len)]
    inner = estimator.steps[-1][1] if hasattr(estimator, "steps") else getattr(estimator, "estimator", None)
    return LOGISTIC if inner is None else _nearest_family(inner)
