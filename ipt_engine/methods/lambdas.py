"""Pickling the lambda that a method returns, as the values that it learned.

A method returns a lambda because that is its shortest form in an exported script. `pickle` refuses lambdas,
and cloudpickle stores their bytecode, so a saved pipeline would load in only one version of Python.
"""

from collections.abc import Callable, Mapping
from inspect import getclosurevars, iscode
from types import CellType, FunctionType
from typing import Any


def learned(curve: Callable[..., Any]) -> dict[str, Any]:
    """The variables that a lambda took from the function that returned it."""
    return dict(getclosurevars(curve).nonlocals)


def lambda_of(learn: Callable[..., Any], variables: Mapping[str, Any]) -> Callable[..., Any]:
    """The lambda in the function `learn` that takes these `variables`, as it would be returned with them."""
    lambdas = (each for each in learn.__code__.co_consts if iscode(each) and each.co_name == "<lambda>")
    (code,) = (each for each in lambdas if set(each.co_freevars) == variables.keys())
    cells = tuple(CellType(variables[name]) for name in code.co_freevars)
    return FunctionType(code, learn.__globals__, closure=cells)
