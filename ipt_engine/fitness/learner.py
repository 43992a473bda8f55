"""Fitting the user's classifier on prepared features, by the quickest route that gives its answers."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from ipt_engine.fitness.feature_cache import Block, join
from ipt_engine.models.catalogue import Model
from ipt_engine.numerics.arrays import Estimator, Floats, Integers, Matrix
from ipt_engine.pipeline.construction import accepts_sparse
from ipt_engine.pipeline.guards import Densify, bounded

# These predict the class that they score highest, so one pass over the test rows gives both.
_PLAIN = (
    ExtraTreesClassifier,
    RandomForestClassifier,
    LogisticRegression,
    KNeighborsClassifier,
    DecisionTreeClassifier,
    SVC,
)


@dataclass(frozen=True, eq=False)
class Prediction:
    """For each test row, the class chosen and the support for each class (probabilities, if it has them)."""

    chosen: Integers
    support: Floats
    fitted: Estimator = None
    test: Matrix = None


class Learner:
    """`whole` asks for a really fitted classifier on the real labels, which a custom scorer needs."""

    def __init__(self, model: Model, classes: Any, whole: bool = False) -> None:
        self._classifier = classifier = clone(model.build())
        settings = self._classifier.get_params()
        # Candidates are compared in pairs, which works best when they share the classifier's luck.
        self._classifier.set_params(
            **{
                name: 0
                for name, value in settings.items()
                if name.endswith("random_state") and not isinstance(value, Integral)
            }
        )
        self._classes = np.asarray(classes)
        self._plain = (
            type(classifier) in _PLAIN
            and not whole
            and not settings.get("warm_start")
            and not isinstance(settings.get("class_weight"), dict)
            # An SVC's probabilities can disagree with the class that it predicts.
            and settings.get("probability") is not True
        )
        self._sparse = accepts_sparse(classifier)
        if self._plain and "n_jobs" in settings:
            self._classifier.set_params(n_jobs=None)
        self._solver = model.family.solver(classifier) if self._plain else None
        self._stand_in = model.family.stand_in(self._classifier, self._plain)
        self.stand_in_speedup = self._stand_in.speedup if self._stand_in else 1.0

    def predict(self, blocks: list[Block], y: Integers, stand_in: bool = False) -> Prediction:
        present = np.flatnonzero(np.bincount(y))
        if self._solver and len(present) > 1:
            train, test = [block.train for block in blocks], [bounded(block.test) for block in blocks]
            return self._spread(self._solver(train, present.searchsorted(y), test), present)
        block = join(blocks)
        train, test = bounded(block.train), bounded(block.test)
        if not self._sparse:
            densify = Densify().fit(train)
            train, test = densify.transform(train), densify.transform(test)
        classifier = self._stand_in.estimator if stand_in and self._stand_in else self._classifier
        if len(present) == 1:
            from sklearn.dummy import DummyClassifier

            classifier = DummyClassifier()
        # A plain classifier is never handed out, so one object serves every fit.
        if self._plain:
            return self._spread(_support(classifier.fit(train, y), test), present)
        classifier = clone(classifier).fit(train, self._classes[y])
        order = np.argsort(self._classes, kind="stable")
        chosen, known = (
            order[self._classes[order].searchsorted(np.ravel(labels))]
            for labels in (classifier.predict(test), classifier.classes_)
        )
        scored = hasattr(classifier, "predict_proba") or hasattr(classifier, "decision_function")
        support = _support(classifier, test) if scored else (chosen[:, None] == known).astype(float)
        return Prediction(chosen, self._spread(support, known).support, classifier, test)

    def _spread(self, support: Floats, present: Integers) -> Prediction:
        full = np.zeros((len(support), len(self._classes)))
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
