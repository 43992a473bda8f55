"""The preprocessing methods, one module per family. Importing a module registers its methods."""

from ipt_engine.methods import (  # noqa: F401
    arithmetic,
    combinations,
    cycles,
    discretisation,
    encoding,
    enrichment,
    imputation,
    nonlinear,
    normalisation,
    numbers_in_words,
    outliers,
    pairs,
    projection,
    reduction,
    rescaling,
    selection,
    special_values,
    target_encoding,
    target_scales,
    text,
)
from ipt_engine.methods.parameters import Choice, Integer, Parameter, Real, Value
from ipt_engine.methods.registry import Method, Stage, all_methods, get_method, method, register, unregister
from ipt_engine.methods.stacked import additive, discriminants, kernels, leaves  # noqa: F401
from ipt_engine.tables.facts import Facts
from ipt_engine.tables.kinds import CATEGORIES, NUMBERS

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
