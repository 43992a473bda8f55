"""Fitting the user's model on prepared features, by the quickest route that gives its answers."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
lazy from sklearn.dummy import DummyClassifier

from ipt_engine.fitness.blocks import Block, join
from ipt_engine.fitness.linear_fits import LinearFits, Solution
from ipt_engine.models.boosters import silence
from ipt_engine.models.catalogue import Model
from ipt_engine.numerics.arrays import Estimator, Floats, Integers, Matrix
from ipt_engine.pipeline.construction import finishing_steps, model_settings, with_target_step
from ipt_engine.pipeline.guards import bounded
from ipt_engine.pipeline.plan import Plan
from ipt_engine.pipeline.table_pipeline import TablePipeline
from ipt_engine.tables.target import Target

# These predict the class that they score highest, so one pass over the test rows gives both.
_PLAIN = (
    "ExtraTreesClassifier",
    "RandomForestClassifier",
    "LogisticRegression",
    "KNeighborsClassifier",
    "DecisionTreeClassifier",
    "SVC",
)


@dataclass(frozen=True, eq=False)
class Prediction:
    """For each test row, the class or number chosen and, as a column for each output, the support for it.

    The support for classes is their probabilities, if the model has them.
    """

    chosen: Any
    support: Floats
    fitted: Estimator = None
    test: Matrix = None
    solution: Solution | None = None


class Learner:
    """With `whole`, the user's model itself is fitted on the labels as written, as a custom scorer needs."""

    def __init__(self, model: Model, target: Target, whole: bool = False) -> None:
        self._model = estimator = clone(model.build())
        settings = estimator.get_params()
        # Candidates are compared in pairs, which works best when they share the model's luck.
        seeds = [name for name in settings if name.endswith("random_state")]
        estimator.set_params(**{name: 0 for name in seeds if not isinstance(settings[name], Integral)})
        self._classes, self._outputs = target.classes, target.outputs
        self._plain = (
            type(estimator).__name__ in _PLAIN
            and type(estimator).__module__.startswith("sklearn.")
            and not whole
            and not settings.get("warm_start")
            and not isinstance(settings.get("class_weight"), dict)
            # An SVC's probabilities can disagree with the class that it predicts.
            and settings.get("probability") is not True
        )
        if "n_jobs" in settings:
            estimator.set_params(n_jobs=1)
        silence(estimator)
        solvable = self._plain or (target.is_quantity and not whole)
        solver = model.family.solver(estimator) if solvable else None
        self._linear = LinearFits(solver) if solver else None
        self._stand_in = model.family.stand_in(estimator, self._plain)
        self.stand_in_speedup = self._stand_in.speedup if self._stand_in else 1.0

    def predict(
        self, plan: Plan, blocks: list[Block], y: Any, stand_in: bool = False, near: Solution | None = None
    ) -> Prediction:
        """`near` is the solution of a similar plan on the same rows, from which a solver starts."""
        if self._linear and not plan.native:
            if self._classes is None:
                numbers, solution = self._linear.numbers(blocks, y, plan.target, near)
                return Prediction(numbers, numbers[:, None], solution=solution)
            if len(present := np.flatnonzero(np.bincount(y))) > 1:
                support, solution = self._linear.probabilities(blocks, present.searchsorted(y), near)
                return replace(self._spread(support, present), solution=solution)
        block = join(blocks)
        train, test = (part if plan.native else bounded(part) for part in (block.train, block.test))
        for _, step in finishing_steps(plan, self._model):
            train, test = step.fit_transform(train), step.transform(test)
        model = self._stand_in.estimator if stand_in and self._stand_in else self._model
        settings: dict[str, Any] = {} if self._plain else model_settings(plan, model)
        if self._classes is None:
            regressor = with_target_step(plan, model, held_out=500)
            if settings:
                regressor = TablePipeline([("regressor", regressor)], decimal=".", **settings)
            regressor.fit(train, y)
            numbers = np.ravel(regressor.predict(test)).astype(float)
            return Prediction(numbers, numbers[:, None], regressor, test)
        if not self._plain and (settings or (self._classes.dtype.kind == "f" and (self._classes % 1).any())):
            model = TablePipeline([("classifier", model)], **settings)
        return self._classified(model, train, y, test, self._classes)

    def _classified(
        self, classifier: Estimator, train: Matrix, y: Integers, test: Matrix, classes: Any
    ) -> Prediction:
        if len(present := np.flatnonzero(np.bincount(y))) == 1:
            classifier = DummyClassifier()
        if self._plain:
            # A plain classifier is never handed out, so one object serves every fit.
            return self._spread(_support(classifier.fit(train, y), test), present)
        classifier = clone(classifier).fit(train, classes[y])
        order = np.argsort(classes, kind="stable")
        chosen, known = (
            order[classes[order].searchsorted(np.ravel(labels))]
            for labels in (classifier.predict(test), classifier.classes_)
        )
        scored = hasattr(classifier, "predict_proba") or hasattr(classifier, "decision_function")
        support = _support(classifier, test) if scored else (chosen[:, None] == known).astype(float)
        return Prediction(chosen, self._spread(support, known).support, classifier, test)

    def _spread(self, support: Floats, present: Integers) -> Prediction:
        full = np.zeros((len(support), self._outputs))
        full[:, present] = support
        return Prediction(full.argmax(axis=1), full)


def _support(classifier: Estimator, test: Matrix) -> Floats:
    if hasattr(classifier, "predict_proba"):
        return np.asarray(classifier.predict_proba(test))
    if getattr(classifier, "decision_function_shape", None) == "ovo":
        classifier.decision_function_shape = "ovr"
    margins = classifier.decision_function(test)
    margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else 2 * margins
    return np.asarray(softmax(margins, axis=1))
