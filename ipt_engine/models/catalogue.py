"""The models known by name, and the family that any other is nearest to."""

import re
from dataclasses import dataclass

from sklearn.base import clone
from sklearn.utils import get_tags

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.models.families import FAMILIES, FOREST, LINEAR, SEEDED, SVM, TREE, Blueprint, ModelFamily
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.tables.target import Task

_OTHER_LOSSES = "poisson|gamma|tweedie|quantile|absolute|l1|mae|mape|transformedtarget"
# These fit about as quickly as the linear family's own model, and answer steps in ways of their own.
_QUICK = "Ridge|Lasso|ElasticNet|LinearRegression|(Poisson|Gamma|Tweedie)Regressor|GaussianNB"
_TASKS = {"classifier": Task.CLASSIFICATION, "regressor": Task.REGRESSION}


@dataclass(frozen=True)
class Model:
    """A model as the user gave it. `borrows` says that `family` is only the nearest one.

    A family's name stands for either task, and has no `task` until `for_task` gives it one.
    """

    name: str
    title: str
    family: ModelFamily
    task: Task | None = None
    given: Blueprint | Estimator = None
    borrows: bool = False

    def for_task(self, task: Task) -> Model:
        if self.task not in (None, task):
            raise InputError(f"{self.name} is a model for {self.task}, and the task is {task}.")
        family = self.family
        name, title = family.called.get(task, (family.name, family.title))
        return self if self.task else Model(name, title, family, task, family.estimator(task))

    def build(self) -> Estimator:
        return self.given.build() if isinstance(self.given, Blueprint) else self.given

    @property
    def learns_the_mean(self) -> bool:
        """Whether a regressor has a squared loss or the like. Others model the target's shape themselves."""
        if isinstance(self.given, Blueprint):
            return True
        losses = [
            value
            for name, value in self.given.get_params().items()
            if re.search("loss|objective|criterion", name)
        ]
        names = [type(each).__name__ for each in _layers(self.given)]
        return not re.search(_OTHER_LOSSES, f"{names} {losses}".lower())

    @property
    def tied_to_units(self) -> bool:
        """Whether a setting is in the target's units, so that on another scale it may learn nothing."""
        if isinstance(self.given, Blueprint):
            return False
        last = _layers(self.given)[-1]
        name = type(last).__name__
        wide_margin = name.endswith("SVR") and getattr(last, "epsilon", 0) > 0.1
        pruned = any(getattr(last, each, 0) for each in ("ccp_alpha", "min_impurity_decrease"))
        return name in ("Lasso", "LassoLars", "ElasticNet") or wide_margin or pruned

    @property
    def quick(self) -> Estimator | None:
        """The linear estimator, if it is quick enough to judge many steps in an instant."""
        if self.family is not LINEAR:
            return None
        return _quick_part(self.build()) if self.borrows else self.build()

    @property
    def native(self) -> bool:
        """Whether its default passes gaps as they are. A few boosters cannot take them."""
        named = isinstance(self.given, Blueprint | None)
        return self.family.native and (named or _takes_gaps(self.given))


def _layers(estimator: Estimator) -> list[Estimator]:
    """An estimator, what it wraps, and so on."""
    inner = inner_estimator(estimator)
    return [estimator, *([] if inner is None else _layers(inner))]


def _quick_part(estimator: Estimator) -> Estimator | None:
    """A pipeline's own steps are left out, since they may take any time."""
    name = type(estimator).__name__
    if hasattr(estimator, "steps"):
        return _quick_part(inner_estimator(estimator))
    if name == "TransformedTargetRegressor" and estimator.regressor is not None:
        inner = _quick_part(estimator.regressor)
        return None if inner is None else clone(estimator).set_params(regressor=inner)
    if name.endswith("SearchCV"):
        # A tuner will change the penalty, so the family's model stands in as well, unless there is a link.
        inner = _quick_part(estimator.estimator)
        return inner if re.search(_OTHER_LOSSES, type(inner).__name__.lower()) else None
    return estimator if re.fullmatch(_QUICK, name) else None


def _takes_gaps(estimator: Estimator) -> bool:
    """A tuner or a calibrator hands the table on as it is, though its tags do not say so."""
    inner = None if hasattr(estimator, "steps") else inner_estimator(estimator)
    return bool(get_tags(estimator).input_tags.allow_nan or (inner is not None and _takes_gaps(inner)))


def _classifier(name: str, title: str, family: ModelFamily, module: str, kind: str) -> Model:
    return Model(name, title, family, Task.CLASSIFICATION, Blueprint(module, kind, SEEDED), borrows=True)


_FAMILIES = [Model(family.name, family.title, family) for family in FAMILIES.values()]
MODELS = {
    model.name: model
    for model in (
        *_FAMILIES,
        *(each.for_task(task) for each in _FAMILIES for task in each.family.called),
        _classifier("pruned-tree", "pruned tree", TREE, f"{__package__}.pruned_tree", "PrunedTree"),
        _classifier("adaboost", "AdaBoost", FOREST, "sklearn.ensemble", "AdaBoostClassifier"),
        _classifier("robustboost", "RobustBoost", FOREST, f"{__package__}.robustboost", "RobustBoost"),
    )
}


def resolve_model(model: Estimator | str) -> Model:
    if isinstance(model, str):
        if model.lower() in ("lightgbm", "lgbm", "xgboost", "catboost"):
            raise InputError(f"Unknown model {model!r}. Use 'boosting', or in Python pass its estimator.")
        if model not in MODELS:
            raise unknown("model", model, MODELS)
        return MODELS[model]
    tagged = not isinstance(model, type) and hasattr(model, "__sklearn_tags__")
    if not tagged or not (task := _TASKS.get(get_tags(model).estimator_type)):
        raise InputError(
            f"model must be a name or a scikit-learn classifier or regressor object, not {model!r:.80}."
        )
    family, name = _nearest_family(model), type(model).__name__
    kinds = {kind.__name__ for kind in type(model).__mro__}
    if family is SVM:
        member = bool(kinds & {"SVC", "SVR"}) and model.kernel == "rbf"
    else:
        member = family.native or name == family.estimator(task).name
    return Model(name, name, family, task, model, borrows=not member)


def _nearest_family(estimator: Estimator) -> ModelFamily:
    if getattr(estimator, "kernel", None) == "linear":
        return LINEAR
    names = [f"{kind.__module__}.{kind.__name__}" for kind in type(estimator).__mro__]
    # What a class inherits from scikit-learn says more than the name that its author gave it.
    for lineage in (" ".join(name for name in names if name.startswith("sklearn.")), " ".join(names)):
        # The longest sign is the most particular: ExtraTrees are a forest, and LinearSVC is linear.
        signs = {sign: family for family in FAMILIES.values() for sign in family.signs if sign in lineage}
        if signs:
            return signs[max(signs, key=len)]
    inner = inner_estimator(estimator)
    return LINEAR if inner is None else _nearest_family(inner)


def inner_estimator(estimator: Estimator) -> Estimator | None:
    """What a pipeline, a tuner or another wrapper holds."""
    if hasattr(estimator, "steps"):
        return estimator.steps[-1][1]
    return getattr(estimator, "estimator", getattr(estimator, "regressor", None))
