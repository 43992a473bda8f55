"""What a method declares about itself, and the catalogue of declarations."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.methods.parameters import Parameter, Real, Value
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.tables import Kind
from ipt_engine.tables.facts import Facts, anywhere
from ipt_engine.tables.target import Task

CLASSES, QUANTITY = frozenset({Task.CLASSIFICATION}), frozenset({Task.REGRESSION})


class Stage(IntEnum):
    """When a step runs, and so what it is given. Within a stage the sequence's own order holds."""

    ROW_FILTER = 0  # the typed table
    IMPUTATION = 1  # the typed table, or one of its columns
    RAW = 2  # the typed table, with its categories unencoded
    DERIVED = 3  # some named columns of the typed table; the output is one new column of it
    BESIDE = 4  # a plain view of the table or column; the output is added beside the columns
    COLUMN = 5  # one column
    WEIGHT = 6  # one column, encoded and scaled
    GLOBAL = 7  # the whole matrix, dense or sparse
    TARGET = 8  # a quantity that is predicted, as one column; predictions go back through the inverse


def one_per_class(parameters: Mapping[str, Any], given: int, classes: int) -> int:
    return classes if classes > 2 else 1


@dataclass(frozen=True)
class Method:
    """The one declaration of a method, which search, rules, export and the catalogue all read.

    `build` takes the parameters and returns the unfitted scikit-learn or imbalanced-learn object.
    A method with `kinds` is local to columns of those kinds, and one without is global. A local method
    is handed all the columns that share it at once. It must treat each by itself, and if it widens
    them, it may give each output's input in `owners_`, which saves a search from fitting them one by one.
    """

    name: str
    family: str
    summary: str
    build: Callable[..., Estimator]
    stage: Stage
    kinds: frozenset[Kind] = frozenset()
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    applies: Callable[[Facts], bool] = anywhere
    tasks: frozenset[Task] = CLASSES | QUANTITY
    readable: bool = True
    changes_rows: bool = False
    # Its output is on a sensible scale, so the default's standardisation is not added after it.
    scaled: bool = False
    # It keeps each column's order, so trees cannot tell that it ran.
    monotone: bool = False
    # Its training output is computed out of fold, which copies of rows would defeat.
    cross_fitted: bool = False
    # It reads what a category's levels say, and not only which rows share one.
    reads_words: bool = False
    # A BESIDE method that runs wherever this one does.
    adds: str = ""
    # A global BESIDE method reads the default encoding, or with this the unscaled numeric columns.
    unscaled: bool = False
    # How many columns it yields for given parameters, where that is not what it was given.
    width: Callable[[Mapping[str, Any], int, int], float] | None = None
    # A DERIVED method takes one column for each of these sets of kinds, and gives a column of this kind.
    takes: tuple[frozenset[Kind], ...] = ()
    gives: Kind = Kind.NUMERIC
    # How such a column is named, from its inputs and its parameters.
    written: str = "{method} of {0} and {1}"
    # What a script shows, where `build` wraps stock objects to name their outputs or to serve many columns.
    # It takes the same arguments. Without it, the script holds the source of what `build` gives.
    shown: Callable[..., Estimator] | None = None
    # What is best decided once, from a column's distinct values, and then given to `shown` as `decided`.
    decides: Callable[[Any], dict[str, int]] | None = None
    # A DERIVED method that learns nothing, as a pandas expression of its inputs and parameters.
    expression: str = ""

    @property
    def is_local(self) -> bool:
        return bool(self.kinds)

    @cached_property
    def circumstances(self) -> frozenset[str]:
        """The arguments of `build` that are not parameters. A plan fills in those that it knows."""
        return frozenset(inspect.signature(self.build).parameters.keys() - self.parameters.keys())

    def complete(self, given: Mapping[str, Value]) -> dict[str, Value]:
        """All the parameters in declared order: those given, checked, and defaults for the rest."""
        for name in given.keys() - self.parameters.keys():
            raise unknown(f"parameter of {self.name}", name, self.parameters)
        values = {}
        for name, space in self.parameters.items():
            try:
                values[name] = space.checked(given.get(name, space.default))
            except ValueError, TypeError:
                raise InputError(f"{name} of {self.name} must be {space}, not {given.get(name)!r}.") from None
        return values

    def check_place(self, column: str | None, kind: Kind | None, task: Task) -> None:
        if task not in self.tasks:
            raise InputError(f"{self.name} does not apply to {task}.")
        if self.stage is Stage.DERIVED:
            raise InputError(f"{self.name} makes a new column, so it can only be the method of a Derived.")
        if kind is None and self.is_local:
            raise InputError(f"{self.name} works on one column, so it cannot be a global step.")
        if kind is not None and not self.is_local:
            raise InputError(f"{self.name} works on the whole table, so it cannot be a step of {column!r}.")
        if kind is not None and kind not in self.kinds:
            raise InputError(f"{self.name} does not apply to {column!r}, which is {kind}.")


_METHODS: dict[str, Method] = {}


def register(declaration: Method) -> Method:
    if declaration.name in _METHODS:
        raise InputError(f"A method named {declaration.name!r} is already registered.")
    _METHODS[declaration.name] = declaration
    return declaration


def unregister(name: str) -> None:
    del _METHODS[get_method(name).name]


def method(family: str, stage: Stage, **traits: Any) -> Callable[[Callable[..., Estimator]], Method]:
    """Register the decorated function as a method's `build`. Its name and docstring describe it."""

    def declare(build: Callable[..., Estimator]) -> Method:
        summary = " ".join((inspect.getdoc(build) or "").split())
        return register(Method(build.__name__, family, summary, build, stage, **traits))

    return declare


def also_beside(original: Method, kinds: frozenset[Kind], summary: str, **traits: Any) -> Method:
    """Register `add_` and an encoder's name, which puts its output beside the column's own encoding."""
    parameters = {**original.parameters, "weight": Real(0.02, 20, 1, log=True)}
    changes = {"stage": Stage.BESIDE, "kinds": kinds, "summary": summary, "parameters": parameters, **traits}
    return register(replace(original, name=f"add_{original.name}", **changes))


def get_method(name: str) -> Method:
    try:
        return _METHODS[name]
    except KeyError:
        raise unknown("method", name, _METHODS) from None


def all_methods() -> tuple[Method, ...]:
    """By name, so that what a seeded search draws does not depend on the order of imports."""
    return tuple(_METHODS[name] for name in sorted(_METHODS))
