"""A value or an unfitted estimator as the Python expression that builds it, on one line."""

import inspect
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from ipt_engine.export.namespace import Namespace, NotExportable

# Arguments of our own classes that need no keyword to be understood.
_OBVIOUS = ("func", "inverse_func", "regressor")


@dataclass(frozen=True)
class Name:
    """Stands for a variable that the script defines."""

    text: str


def quoted(text: str) -> str:
    """A string literal in the quotes that the formatter will give it."""
    return repr(text) if '"' in text or "'" in text else f'"{repr(text)[1:-1]}"'


def pattern(text: str) -> str:
    """A regular expression, raw where that is safe."""
    plain = text.isprintable() and '"' not in text and not text.endswith("\\")
    return f'r"{text}"' if plain and "\\" in text else quoted(text)


def listing(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(quoted, texts))}]"


def express(value: Any, namespace: Namespace) -> str:
    """Whatever the expression mentions is added to `namespace`."""
    if isinstance(value, Name):
        return value.text
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return "np.nan" if math.isnan(value) else f'float("{value}")'
    if type(value) is str:
        return quoted(value)
    if value is None or type(value) in (bool, int, float, bytes, slice, range):
        return repr(value).replace("range(0, ", "range(", type(value) is range and value.step == 1)
    if type(value) in (list, tuple):
        items = ", ".join(express(item, namespace) for item in value)
        return f"[{items}]" if type(value) is list else f"({items}{',' * (len(value) == 1)})"
    if type(value) is dict:
        pairs = (f"{express(key, namespace)}: {express(item, namespace)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, np.ndarray):
        return f"{namespace.refer(np.array)}({express(value.tolist(), namespace)})"
    if type(value) is partial:
        arguments = [_short(each, namespace) for each in (value.func, *value.args)]
        arguments += [f"{key}={express(each, namespace)}" for key, each in value.keywords.items()]
        return f"{namespace.refer(partial)}({', '.join(arguments)})"
    if type(value) is Pipeline:
        steps = [step for _, step in value.steps]
        if vars(value) == vars(make_pipeline(*steps)):
            return (
                f"{namespace.refer(make_pipeline)}({', '.join(express(step, namespace) for step in steps)})"
            )
    if not isinstance(value, type) and (hasattr(value, "get_params") or hasattr(value, "get_n_splits")):
        return _construction(value, namespace)
    return namespace.refer(value)


def _short(value: Any, namespace: Namespace) -> str:
    """NumPy's own functions need no import of their own."""
    if callable(value) and getattr(np, name := str(getattr(value, "__name__", "")), None) is value:
        return f"np.{name}"
    return express(value, namespace)


def _is_plain(transformer: FunctionTransformer) -> bool:
    """Its function needs no keyword, unless that is a lone one of NumPy's, as users' own methods have."""
    return not isinstance(transformer.func, np.ufunc) or transformer.inverse_func is not None


def _parameters(kind: type) -> dict[str, inspect.Parameter]:
    """Its constructor's, then those of the base classes that it passes keywords on to, as XGBoost does."""
    own = dict(inspect.signature(kind).parameters)
    if any(each.kind is each.VAR_KEYWORD for each in own.values()):
        for base in kind.__mro__[1:-1]:
            for name, each in inspect.signature(base).parameters.items():
                own.setdefault(name, each)
    return own


def _construction(estimator: Any, namespace: Namespace) -> str:
    """The call with the arguments that differ from their defaults."""
    kind = type(estimator)
    name, declared = namespace.refer(kind), _parameters(kind)
    if hasattr(estimator, "get_params"):
        given = estimator.get_params(deep=False)
    elif all(hasattr(estimator, key) for key in declared):
        given = {key: getattr(estimator, key) for key in declared}
    else:
        raise NotExportable(f"{name} does not keep its arguments")
    arguments: list[str] = []
    ours = kind.__module__.startswith("ipt_engine.") or (kind is FunctionTransformer and _is_plain(estimator))
    for position, key in enumerate(dict.fromkeys([*(key for key in declared if key in given), *given])):
        value, parameter = given[key], declared.get(key)
        default = parameter.default if parameter else inspect.Parameter.empty
        if value is default or (type(value) is type(default) and repr(value) == repr(default)):
            continue
        leading = position == 0 and parameter is not None and parameter.kind is not parameter.KEYWORD_ONLY
        bare = (leading and default is inspect.Parameter.empty) or (
            ours and key in _OBVIOUS and position == len(arguments)
        )
        text = _short(value, namespace) if ours else express(value, namespace)
        arguments.append(text if bare else f"{key}={text}")
    output = getattr(estimator, "_sklearn_output_config", {}).get("transform")
    return f"{name}({', '.join(arguments)})" + (f".set_output(transform={quoted(output)})" if output else "")
