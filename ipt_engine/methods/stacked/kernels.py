"""Construction from each row's similarity to landmark rows."""

from typing import Any

import numpy as np

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.methods.parameters import Choice, Integer, Real
from ipt_engine.methods.registry import CLASSES, Stage, method, one_per_class
from ipt_engine.methods.selection import importance, relevance_weights
from ipt_engine.methods.stacked.class_scores import ClassScores
from ipt_engine.numerics.arrays import Estimator, Floats, Matrix
from ipt_engine.numerics.matrices import (
    MAX_CELLS,
    dense,
    indicators,
    inverse_root,
    similarities,
    squared_distances,
    without_twin,
)
from ipt_engine.numerics.relevance import clearly_relevant
from ipt_engine.numerics.ridge import ridge


class KernelFeatures(MatrixTransformer):
    """Nyström features of a Gaussian kernel.

    The kernel's reach, and whether important columns count for more in it, are chosen by the
    leave-one-out error of a ridge regression on the training rows. `sharpness` then narrows it.
    """

    def __init__(self, landmarks: int = 300, sharpness: float = 1.0) -> None:
        self.landmarks = landmarks
        self.sharpness = sharpness

    def _learn(self, X: Matrix, y: Any) -> None:
        Y = indicators(y)
        # With under two rows a column, weights by importance would mostly fit the labels' noise.
        self.columns_ = clearly_relevant(X, Y, min(max(len(Y) // 2, 60), 500))
        rows = np.random.default_rng(0).permutation(len(Y))[:5000]
        X, Y = dense(X[rows][:, self.columns_]), Y[rows]
        self.low_, self.high_ = np.quantile(X, [0.005, 0.995], axis=0)
        self.high_ = np.where(self.high_ > self.low_, self.high_, X.max(axis=0))
        X = np.clip(X, self.low_, self.high_)
        self.mean_, variance = X.mean(axis=0), X.var(axis=0)
        # A column whose spread was all in its outliers gets it back; 0/1 columns keep theirs.
        binary = ((self.low_ == X) | (self.high_ == X)).all(axis=0)
        even = np.where(binary, 1, 1 / np.sqrt(variance + 1e-12))
        X = (X - self.mean_) * even
        scores = importance(X, Y.argmax(axis=1), "trees")
        choices = [np.ones(X.shape[1]), *(relevance_weights(X, scores, strength) for strength in (0.5, 1.0))]
        choices = [weights / np.sqrt(X.var(axis=0) @ weights**2 + 1e-12) for weights in choices]
        count = max(min(self.landmarks, MAX_CELLS // len(y)), 1)
        weights, gamma = self._tune(X[: max(4 * count, 600)][:2000], Y, choices, min(count, 400))
        self.weights_, self.gamma_ = even * weights, gamma * self.sharpness
        self.landmarks_ = X[:count] * weights
        self.whitener_ = self._whitener(squared_distances(self.landmarks_, self.landmarks_), self.gamma_)

    def _tune(self, X: Floats, Y: Floats, choices: list[Floats], count: int) -> tuple[Floats, float]:
        Y = Y[: len(X)]
        prior = Y.mean(axis=0)

        def error(distances: Floats, gamma: float) -> float:
            whitener = self._whitener(distances[:count], gamma).astype(np.float32)
            features = similarities(distances, gamma) @ whitener
            held_out = ridge(features - features.mean(axis=0), Y - prior, 0.3)[1]
            return float(np.mean((np.clip(held_out + prior, 0, 1) - Y) ** 2))

        weighted = [(X * weights).astype(np.float32) for weights in choices]
        distances = [squared_distances(points, points[:count]) for points in weighted]
        errors = [error(each, 0.7) for each in distances]
        best, gamma, least = int(np.argmin(errors)), 0.7, min(errors)
        for factor in (2.5, 0.4):
            while 0.1 < gamma * factor < 100 and (tried := error(distances[best], gamma * factor)) < least:
                gamma, least = gamma * factor, tried
            if gamma > 0.7:
                break
        return choices[best], gamma

    @staticmethod
    def _whitener(distances: Floats, gamma: float) -> Floats:
        kernel = similarities(distances.astype(float), gamma)
        return inverse_root(kernel + 3e-3 * np.eye(len(kernel))).T

    def _similarities(self, X: Matrix) -> Floats:
        points = (np.clip(dense(X[:, self.columns_]), self.low_, self.high_) - self.mean_) * self.weights_
        return similarities(squared_distances(points, self.landmarks_), self.gamma_)

    def _apply(self, X: Matrix) -> Matrix:
        return self._similarities(X) @ self.whitener_

    def _names(self, names: list[str]) -> list[str]:
        return [f"kernel {position + 1}" for position in range(self.whitener_.shape[1])]


_KERNEL = {"landmarks": Integer(30, 2000, 200, log=True), "sharpness": Real(0.25, 8, 1, log=True)}


@method(
    "construction",
    Stage.BESIDE,
    tasks=CLASSES,
    readable=False,
    parameters={**_KERNEL, "weight": Real(0.3, 30, 3, log=True)},
    width=lambda parameters, given, classes: parameters["landmarks"],
)
def kernel_features(landmarks: int, sharpness: float) -> Estimator:
    """Add each row's similarity to landmark rows, so that a straight border can curve."""
    return KernelFeatures(landmarks, sharpness)


class KernelDiscriminants(ClassScores, KernelFeatures):
    """The kernel features, reduced by ridge regression to one column per class.

    With `held_out`, each training row gets the value that it would have had without its own label.
    """

    prefix = "kernel discriminant"

    def __init__(self, landmarks: int = 300, sharpness: float = 1.0, held_out: bool = True) -> None:
        super().__init__(landmarks, sharpness)
        self.held_out = held_out

    def _learn_scores(self, X: Matrix, y: Any) -> Floats:
        self._learn(X, y)
        Y = without_twin(indicators(y))
        similar = self._similarities(X)
        centre = similar.mean(axis=0)
        features = (similar - centre).astype(np.float32) @ self.whitener_.astype(np.float32)
        coefficients, held_out = ridge(features, Y - Y.mean(axis=0), 0.3)
        self.whitener_ = self.whitener_ @ coefficients
        self.offset_ = centre @ self.whitener_
        return held_out.astype(float) if self.held_out else similar @ self.whitener_ - self.offset_

    def _apply(self, X: Matrix) -> Matrix:
        return super()._apply(X) - self.offset_


@method(
    "construction",
    Stage.BESIDE,
    tasks=CLASSES,
    readable=False,
    cross_fitted=True,
    parameters={**_KERNEL, "held_out": Choice((True, False)), "weight": Real(0.3, 100, 5, log=True)},
    width=one_per_class,
)
def kernel_discriminants(landmarks: int, sharpness: float, held_out: bool) -> Estimator:
    """Add the directions among the kernel features that separate the classes, one column a class."""
    return KernelDiscriminants(landmarks, sharpness, held_out)
