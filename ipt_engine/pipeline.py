"""A plan as an ordinary scikit-learn pipeline."""

from collections import Counter
from collections.abc import Iterable

from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from ipt_engine.arrays import Estimator
from ipt_engine.classifiers import make_classifier
from ipt_engine.guards import SPARSE_BELOW, Bounded, Densify, JoinedColumns
from ipt_engine.plan import Branch, Construction, make_plan
from ipt_engine.sequence import Sequence, Steps

_Named = list[tuple[str, Estimator]]


def to_pipeline(sequence: Sequence, classifier: Estimator | str | None = None) -> Estimator:
    """scikit-learn's Pipeline, or imbalanced-learn's if a step changes the training rows."""
    plan = make_plan(sequence)
    steps = [
        ("typed", sequence.schema.transformer()),
        *_built(plan.table),
        *_joined(plan.branches, plan.constructions),
        *_built(plan.matrix),
    ]
    if plan.matrix:
        # As in the search. It also lets a pipeline whose last method changes rows transform.
        steps.append(("bounded", Bounded()))
    if classifier is not None:
        classifier = make_classifier(classifier)
        if not accepts_sparse(classifier):
            steps.append(("dense", Densify()))
        steps.append(("classifier", clone(classifier)))
    if any(hasattr(estimator, "fit_resample") for _, estimator in steps):
        from imblearn.pipeline import Pipeline as ResamplingPipeline

        return ResamplingPipeline(_numbered(steps))
    return Pipeline(_numbered(steps))


def accepts_sparse(classifier: Estimator) -> bool:
    return bool(get_tags(classifier).input_tags.sparse)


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


def _joined(
    branches: Iterable[Branch], constructions: Iterable[Construction] = (), bound: bool = True
) -> _Named:
    parts = [
        (_title(branch.steps), Pipeline(_numbered(_built(branch.steps))), branch.columns)
        for branch in branches
    ]
    for each in constructions:
        inputs = _joined(each.inputs, bound=not each.steps[0].declaration.unscaled)
        columns = tuple(name for branch in each.inputs for name in branch.columns)
        parts.append((each.steps[0].method, Pipeline(_numbered(inputs + _built(each.steps))), columns))
    named = _numbered([(name, pipeline) for name, pipeline, _ in parts])
    joiner = JoinedColumns(
        [(name, pipeline, list(part[2])) for (name, pipeline), part in zip(named, parts, strict=True)],
        sparse_threshold=SPARSE_BELOW,
    )
    return [("columns", joiner), ("bounded", Bounded())] if bound else [("columns", joiner)]


def _title(steps: Steps) -> str:
    telling = [step.method for step in steps if step.method not in ("median", "z_score")]
    return "_".join(telling) or "numeric"


def _numbered(steps: _Named) -> _Named:
    seen: Counter[str] = Counter()
    numbered = []
    for name, estimator in steps:
        seen[name] += 1
        numbered.append((name if seen[name] == 1 else f"{name}{seen[name]}", estimator))
    return numbered
