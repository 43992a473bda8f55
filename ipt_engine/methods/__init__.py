"""The preprocessing methods, one module per family. Importing a module registers its methods."""

from ipt_engine.methods import (  # noqa: F401
    additive,
    discretisation,
    encoding,
    enrichment,
    imputation,
    kernels,
    leaves,
    nonlinear,
    normalisation,
    outliers,
    pairs,
    projection,
    reduction,
    selection,
)
from ipt_engine.methods.parameters import Choice, Integer, Parameter, Real, Value
from ipt_engine.methods.registry import (
    CATEGORIES,
    NUMBERS,
    Facts,
    Method,
    Stage,
    all_methods,
    get_method,
    method,
    register,
    unregister,
)

__all__ = [
    "CATEGORIES",
    "NUMBERS",
    "Choice",
    "Facts",
    "Integer",
    "Method",
    "Parameter",
    "Real",
    "Stage",
    "Value",
    "all_methods",
    "get_method",
    "method",
    "register",
    "unregister",
]
