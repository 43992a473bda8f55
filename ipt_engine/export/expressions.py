"""An unfitted estimator as the Python expression that builds it."""

import inspect
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ipt_engine.export.namespace import Namespace, NotExportable

_WIDTH = 100
_INDENT = " " * 4


@dataclass(frozen=True)
class Expression:
    """Text, then any comma-separated `items`, then the text that closes them."""

    opening: str
    items: tuple["Expression", ...] = ()
    closing: str = ""

    def after(self, prefix: str) -> "Expression":
        return replace(self, opening=prefix + self.opening)

    def __str__(self) -> str:
        return f"{self.opening}{', '.join(map(str, self.items))}{self.closing}"


def express(value: Any, namespace: Namespace) -> Expression:
    """Whatever the expression mentions is added to `namespace`."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return Expression(f'float("{value}")')
    if type(value) is str:
        return Expression(_quoted(value))
    if value is None or type(value) in (bool, int, float, bytes, slice):
        return Expression(repr(value))
    if type(value) in (list, tuple):
        brackets = ("[", "]") if type(value) is list else ("(", ",)" if len(value) == 1 else ")")
        return Expression(brackets[0], tuple(express(item, namespace) for item in value), brackets[1])
    if type(value) is dict:
        pairs = (
            express(item, namespace).after(f"{express(key, namespace)}: ") for key, item in value.items()
        )
        return Expression("{", tuple(pairs), "}")
    if isinstance(value, np.ndarray):
        return Expression(f"{namespace.refer(np.array)}(", (express(value.tolist(), namespace),), ")")
    if not isinstance(value, type) and (hasattr(value, "get_params") or hasattr(value, "get_n_splits")):
        return _construction(value, namespace)
    return Expression(namespace.refer(value))


def lines(expression: Expression, depth: int, ending: str = "") -> list[str]:
    """On one line if it fits. Otherwise an item a line, except that plain values fill their lines."""
    margin = _INDENT * depth
    whole = f"{margin}{expression}{ending}"
    if len(whole) <= _WIDTH or not expression.items:
        return [whole]
    first = expression.items[0]
    if len(expression.items) == 1 and first.items and expression.closing == ")":
        hugged = Expression(expression.opening + first.opening, first.items, first.closing + ")")
        return lines(hugged, depth, ending)
    inner = [line for item in expression.items for line in lines(item, depth + 1, ",")]
    if not any(item.items for item in expression.items):
        inner = _filled(inner)
    return [margin + expression.opening, *inner, margin + expression.closing.lstrip(",") + ending]


def _filled(short_lines: list[str]) -> list[str]:
    filled = short_lines[:1]
    for line in short_lines[1:]:
        joined = f"{filled[-1]} {line.lstrip()}"
        filled[-1:] = [joined] if len(joined) <= _WIDTH else [filled[-1], line]
    return filled


def _quoted(text: str) -> str:
    return repr(text) if '"' in text or "'" in text else f'"{repr(text)[1:-1]}"'


def _parameters(kind: type) -> dict[str, inspect.Parameter]:
    """Its constructor's, then those of the base classes that it passes keywords on to, as XGBoost does."""
    own = dict(inspect.signature(kind).parameters)
    if any(each.kind is each.VAR_KEYWORD for each in own.values()):
        for base in kind.__mro__[1:-1]:
            for name, each in inspect.signature(base).parameters.items():
                own.setdefault(name, each)
    return own


def _construction(estimator: Any, namespace: Namespace) -> Expression:
    """The call with the arguments that differ from their defaults."""
    kind = type(estimator)
    name, declared = namespace.refer(kind), _parameters(kind)
    if hasattr(estimator, "get_params"):
        given = estimator.get_params(deep=False)
    elif all(hasattr(estimator, key) for key in declared):
        given = {key: getattr(estimator, key) for key in declared}
    else:
        raise NotExportable(f"{name} does not keep its arguments")
    arguments = []
    for position, key in enumerate(dict.fromkeys([*(key for key in declared if key in given), *given])):
        value, parameter = given[key], declared.get(key)
        default = parameter.default if parameter else inspect.Parameter.empty
        if value is default or (type(value) is type(default) and repr(value) == repr(default)):
            continue
        leading = position == 0 and parameter is not None and parameter.kind is not parameter.KEYWORD_ONLY
        bare = leading and default is inspect.Parameter.empty
        arguments.append(express(value, namespace).after("" if bare else f"{key}="))
    output = getattr(estimator, "_sklearn_output_config", {}).get("transform")
    closing = f").set_output(transform={_quoted(output)})" if output else ")"
    return Expression(f"{name}(", tuple(arguments), closing)
