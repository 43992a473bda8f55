"""Methods that are one short function, which the pipeline runs and a script shows."""

from collections.abc import Callable
from types import CellType, CodeType, FunctionType
from typing import Any, TypeAlias

import numpy as np

from ipt_engine.methods.base import MatrixTransformer
from ipt_engine.numerics.arrays import Matrix

Curve: TypeAlias = Callable[[Any], Any]


def learned(curve: Any) -> dict[str, Any]:
    """The variables that a lambda took from the function that made it."""
    cells = zip(curve.__code__.co_freevars, curve.__closure__, strict=True)
    return {name: cell.cell_contents for name, cell in cells}


def _rebuilt(learn: Any, variables: dict[str, Any]) -> Curve:
    (code,) = (
        each for each in learn.__code__.co_consts if isinstance(each, CodeType) and each.co_name == "<lambda>"
    )
    return FunctionType(
        code, learn.__globals__, closure=tuple(CellType(variables[name]) for name in code.co_freevars)
    )


class Curves(MatrixTransformer):
    """`learn` takes a training column and the `settings`, and returns what to do with any such column.

    That is a partial or its only lambda, and gives a value for each of the column's, or several such rows.
    `endings` takes what the lambda learned, by name, and says what each output adds to the column's name.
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

    # A lambda is saved as what it learned. Its bytecode would load in only one version of Python.
    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if curves := state.get("curves_"):
            state["curves_"] = [learned(each) if isinstance(each, FunctionType) else each for each in curves]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if curves := state.get("curves_"):
            self.curves_ = [_rebuilt(self.learn, each) if isinstance(each, dict) else each for each in curves]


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
