"""Reis's arithmetic on two named columns, each method giving a derived column."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.preprocessing import FunctionTransformer

from ipt_engine.methods.registry import Stage, method
from ipt_engine.numerics.arrays import Estimator, Matrix
from ipt_engine.tables import Kind

_of_two_numbers = partial(method, "construction", Stage.DERIVED, takes=(frozenset({Kind.NUMERIC}),) * 2)


def combined(columns: Matrix, operation: Any) -> Matrix:
    """The operation on two columns, with a gap where it has no finite result."""
    with np.errstate(all="ignore"):
        values = operation(*columns.to_numpy().T)
    return np.where(np.isfinite(values), values, np.nan)


@_of_two_numbers(written="{} + {}", expression="{} + {}")
def sum() -> Estimator:
    """Add two columns."""
    return FunctionTransformer(combined, kw_args={"operation": np.add})


@_of_two_numbers(written="{} − {}", expression="{} - {}")
def difference() -> Estimator:
    """Subtract the second column from the first."""
    return FunctionTransformer(combined, kw_args={"operation": np.subtract})


@_of_two_numbers(written="{} × {}", expression="{} * {}")
def product() -> Estimator:
    """Multiply two columns."""
    return FunctionTransformer(combined, kw_args={"operation": np.multiply})


@_of_two_numbers(written="{} ÷ {}", expression="{} / {}.replace(0, np.nan)")
def ratio() -> Estimator:
    """Divide the first column by the second."""
    return FunctionTransformer(combined, kw_args={"operation": np.divide})
