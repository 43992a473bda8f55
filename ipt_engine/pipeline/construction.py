"""A plan as an ordinary scikit-learn pipeline."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from ipt_engine.methods.step import Steps
from ipt_engine.models.boosters import most_levels, needs_categories_listed, needs_class_numbers
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.pipeline.guards import Bounded, Densify
from ipt_engine.pipeline.joined_columns import SPARSE_BELOW, Cells, JoinedColumns, own_name
from ipt_engine.pipeline.native_columns import NativeColumns
from ipt_engine.pipeline.plan import Branch, Construction, Plan
from ipt_engine.pipeline.table_pipeline import TablePipeline
from ipt_engine.pipeline.unbiased_target import UnbiasedTarget
from ipt_engine.tables import Schema
from ipt_engine.tables.target import Task
lazy from ipt_engine.pipeline.resampling_pipeline import ResamplingPipeline

_Named = list[tuple[str, Estimator]]


def to_pipeline(schema: Schema, plan: Plan, model: Estimator | None) -> Estimator:
    """A scikit-learn Pipeline, which is also imbalanced-learn's if a step changes the training rows."""
    steps = [
        ("typed", schema.transformer()),
        *_built(plan.table),
        *(("derived", each.build()) for each in plan.derived),
        _joined(plan.branches, plan.constructions),
    ]
    if plan.native:
        steps[-1][1].set_output(transform="pandas")
    else:
        steps.append(("bounded", Bounded()))
    if plan.matrix:
        # The search bounds their output too. It also lets a pipeline that ends in a sampler transform.
        steps += [*_built(plan.matrix), ("bounded", Bounded())]
    steps += finishing_steps(plan, model)
    settings: dict[str, Any] = {"decimal": schema.target_decimal, "label_form": schema.label_form}
    settings |= model_settings(plan, model)
    if model is not None and schema.task is Task.REGRESSION:
        steps.append(("regressor", with_target_step(plan, model)))
    elif model is not None:
        steps.append(("classifier", clone(model)))
    if plan.reads_order:
        settings["order"] = schema.order_transformer()
    if any(hasattr(estimator, "fit_resample") for _, estimator in steps):
        return ResamplingPipeline(_numbered(steps), **settings)
    return TablePipeline(_numbered(steps), **settings)


def model_settings(plan: Plan, model: Estimator | None) -> dict[str, bool]:
    """The settings of a TablePipeline that the model needs."""
    needs = {
        "numbered": model is not None and is_classifier(model) and needs_class_numbers(model),
        "lists_categories": plan.native and needs_categories_listed(model),
    }
    return {name: True for name, needed in needs.items() if needed}


def finishing_steps(plan: Plan, model: Estimator | None) -> _Named:
    """What puts the features in the form that the model takes."""
    if plan.native and needs_categories_listed(model):
        return [("native", NativeColumns(plan.categories, gaps_as_level=True))]
    if plan.native:
        return [("native", NativeColumns(plan.categories, most_levels(model)))]
    return [] if model is None or get_tags(model).input_tags.sparse else [("dense", Densify())]


def with_target_step(plan: Plan, regressor: Estimator, **options: int) -> Estimator:
    if plan.target is None:
        return clone(regressor)
    return UnbiasedTarget(clone(regressor), plan.target.build(), **options)


def _built(steps: Steps) -> _Named:
    # imbalanced-learn refuses a pipeline within a pipeline, so a method's own is spliced in.
    built = [(step.method, step.build()) for step in steps]
    return [
        (name, part)
        for name, estimator in built
        for part in (
            [part for _, part in estimator.steps] if isinstance(estimator, Pipeline) else [estimator]
        )
    ]


def _joined(branches: Iterable[Branch], constructions: Iterable[Construction] = ()) -> tuple[str, Estimator]:
    parts = [
        (title(branch.steps), [("cells", Cells()), *_built(branch.steps)], list(branch.columns))
        for branch in branches
    ]
    for inputs, sharing in groupby(constructions, key=lambda each: each.inputs):
        columns = [name for branch in inputs for name in branch.columns]
        parts.append(("constructed", _constructed(inputs, [each.steps for each in sharing]), columns))
    return "columns", _joiner(parts, SPARSE_BELOW)


def _constructed(inputs: tuple[Branch, ...], chains: list[Steps]) -> _Named:
    """The inputs, prepared once, and then each chain on all of them."""
    bound = [] if chains[0][0].declaration.unscaled else [("bounded", Bounded())]
    parts = [(chain[0].method, _built(chain), slice(0, None)) for chain in chains]
    # Sparse if any part is, because the join that holds this one decides.
    return [_joined(inputs), *bound, ("methods", _joiner(parts, 1.0))]


def _joiner(parts: list[tuple[str, _Named, Any]], sparse_below: float) -> Estimator:
    named = _numbered([(name, Pipeline(_numbered(steps))) for name, steps, _ in parts])
    return JoinedColumns(
        [(name, pipeline, columns) for (name, pipeline), (*_, columns) in zip(named, parts, strict=True)],
        sparse_threshold=sparse_below,
        verbose_feature_names_out=own_name,
    )


def title(steps: Steps) -> str:
    telling = [step.method for step in steps if step.method not in ("median", "z_score")]
    return "_".join(telling) or "numeric"


def distinct(names: Iterable[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name}{seen[name]}")
    return numbered


def _numbered(steps: _Named) -> _Named:
    return list(zip(distinct(name for name, _ in steps), (estimator for _, estimator in steps), strict=True))
