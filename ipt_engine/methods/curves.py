"""Methods that are one short function, which the pipeline runs and a script shows."""

from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.methods.lambdas import lambda_of, learned
from ipt_engine.numerics.arrays import Matrix

type Curve = Callable[[Any], Any]


class Curves(MatrixTransformer):
    """For each training column, `learn(column, **settings)` returns the curve that transforms that column.

    A curve is a partial, or a lambda written in `learn`. It gives one array like the column, or one for each
    output. `endings` takes the lambda's learned variables, and gives what each output adds to the name.
    """

    _dtype = None

    def __init__(
        self,
        learn: Callable[..., Curve],
        settings: dict[str, Any] | None = None,
        endings: Callable[..., list[str]] | None = None,
    ) -> None:
        self.learn = learn
        self.settings = settings
        self.endings = endings

    def _learn(self, X: Matrix, y: Any) -> None:
        self.curves_ = [self.learn(x, **self.settings or {}) for x in X.T]
        self.endings_ = [self.endings(**learned(each)) if self.endings else [""] for each in self.curves_]
        self.owners_ = np.repeat(np.arange(X.shape[1]), list(map(len, self.endings_)))

    def _apply(self, X: Matrix) -> Matrix:
        return np.vstack([curve(x) for curve, x in zip(self.curves_, X.T, strict=True)], dtype=float).T

    def _names(self, names: list[str]) -> list[str]:
        return [name + end for name, endings in zip(names, self.endings_, strict=True) for end in endings]

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if curves := state.get("curves_"):
            state["curves_"] = [learned(each) if isinstance(each, FunctionType) else each for each in curves]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if curves := state.get("curves_"):
            self.curves_ = [
                lambda_of(self.learn, each) if isinstance(each, dict) else each for each in curves
            ]


class Applied(MatrixTransformer):
    """A function of all the columns that learns nothing. It makes an output of each for each of `endings`."""

    def __init__(
        self,
        function: Callable[..., Matrix],
        settings: dict[str, Any] | None = None,
        endings: tuple[str, ...] = ("",),
    ) -> None:
        self.function = function
        self.settings = settings
        self.endings = endings

    def _learn(self, X: Matrix, y: Any) -> None:
        self.owners_ = np.repeat(np.arange(X.shape[1]), len(self.endings))

    def _apply(self, X: Matrix) -> Matrix:
        return self.function(X, **self.settings or {})

    def _names(self, names: list[str]) -> list[str]:
        return [name + ending for name in names for ending in self.endings]
