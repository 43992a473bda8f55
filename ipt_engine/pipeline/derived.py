"""A column made from other columns: its definition, and the pipeline step that adds it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.methods import NUMBERS, Stage
from ipt_engine.methods.step import Step
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.tables import Kind
from ipt_engine.tables.typed_columns import TableTransformer, TypedColumns


@dataclass(frozen=True)
class Derived:
    """`Derived("debt ÷ income", Step.of("ratio"), ("debt", "income"))`."""

    name: str
    step: Step
    inputs: tuple[str, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "inputs", tuple(self.inputs))

    @classmethod
    def of(cls, step: Step | str, *inputs: str) -> Self:
        """Named as its method writes it: `Derived.of("ratio", "debt", "income")`."""
        step = Step.of(step) if isinstance(step, str) else step
        return cls(
            step.declaration.written.format(*inputs, method=step.method, **dict(step.parameters)),
            step,
            inputs,
        )

    @property
    def kind(self) -> Kind:
        return self.step.declaration.gives

    def check(self, kinds: Mapping[str, Kind]) -> None:
        """`kinds` are the columns that come before it."""
        method = self.step.declaration
        if self.name in kinds:
            raise InputError(f"There is already a column {self.name!r}. Give the derived one another name.")
        if method.stage is not Stage.DERIVED or not self.step.enabled:
            raise InputError(f"{self.step} makes no new column, so it cannot derive {self.name!r}.")
        if not len(self.inputs) == len(set(self.inputs)) == len(method.takes):
            raise InputError(f"{method.name} takes {len(method.takes)} different columns, not {self.inputs}.")
        for name, allowed in zip(self.inputs, method.takes, strict=True):
            if name not in kinds:
                raise unknown("column", name, kinds)
            if kinds[name] not in allowed:
                raise InputError(f"{method.name} does not apply to {name!r}, which is {kinds[name]}.")

    def build(self) -> Estimator:
        # A date is already a number of days, and must not be read as a date again.
        kind = Kind.NUMERIC if self.kind in NUMBERS else self.kind
        return AddColumn(self.name, self.step.build(), list(self.inputs), kind.value)


class AddColumn(TableTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Adds to a typed table the column `name`, which `method` makes from the columns `inputs`."""

    def __init__(self, name: str, method: Estimator, inputs: list[str], kind: str = "numeric") -> None:
        self.name = name
        self.method = method
        self.inputs = inputs
        self.kind = kind

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None) -> pd.DataFrame:
        self.columns_, self.method_ = list(X), clone(self.method)
        return self._added(X, self.method_.fit_transform, y)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return self._added(X, self.method_.transform)

    def _added(self, X: pd.DataFrame, work: Any, *y: Any) -> pd.DataFrame:
        with config_context(transform_output="default"):
            column = pd.DataFrame({self.name: np.asarray(work(X[self.inputs], *y)).ravel()}, X.index)
        # The inputs' levels are already spelled in one way, so any capitals that are left tell them apart.
        form = "cased" if self.kind == "categorical" else ""
        typing = TypedColumns({self.name: self.kind}, {self.name: form})
        return pd.concat([X, typing.transform(column)], axis=1)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.array([*self.columns_, self.name], dtype=object)
