"""The objects that a script builds for a step: the pipeline's own, less what only names their outputs."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from ipt_engine.export import embedded
from ipt_engine.export.cleaning import appearance
from ipt_engine.methods.curves import Applied, Curves
from ipt_engine.methods.target_scales import FromZero
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.tables import Schema


def short_forms(built: Estimator, schema: Schema) -> list[Estimator]:
    """With a method's own pipeline spliced in."""
    objects = [part for _, part in built.steps] if isinstance(built, Pipeline) else [built]
    return [_short_form(each, schema) for each in objects if each != "passthrough"]


def _short_form(built: Estimator, schema: Schema) -> Estimator:
    if isinstance(built, Curves):
        return embedded.Curves(built.learn, kw_args=_changed(built.learn, built.settings))
    if isinstance(built, Applied):
        return FunctionTransformer(built.function, kw_args=built.settings)
    if isinstance(built, FromZero):
        # Such a target needs no lift. Any other that comes later is an error, and no wrong prediction.
        plain = appearance(schema).has(schema.target, "positive" if built.func is np.log else "unsigned")
        return FunctionTransformer(built.func, built.inverse_func) if plain else built
    return built


def _changed(function: Callable[..., Any], settings: dict[str, Any] | None) -> dict[str, Any] | None:
    declared = inspect.signature(function).parameters
    return {key: value for key, value in (settings or {}).items() if value != declared[key].default} or None
