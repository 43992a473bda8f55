"""The preprocessing methods, one module per family. Importing a module registers its methods."""

# A seeded search draws methods in the order of their registering, so reordering these changes its answer.
# isort: off
from ipt_engine.methods.stacked import additive  # noqa: F401
from ipt_engine.methods import nonlinear, discretisation, encoding, enrichment, imputation, selection  # noqa: F401
from ipt_engine.methods.stacked import kernels, leaves  # noqa: F401
from ipt_engine.methods import normalisation, outliers, pairs, projection, reduction  # noqa: F401
from ipt_engine.methods.stacked import discriminants  # noqa: F401
from ipt_engine.methods import rescaling, arithmetic  # noqa: F401

# isort: on
from ipt_engine.evidence.facts import Facts
from ipt_engine.methods.parameters import Choice, Integer, Parameter, Real, Value
from ipt_engine.methods.registry import Method, Stage, all_methods, get_method, method, register, unregister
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
