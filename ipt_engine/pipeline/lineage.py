"""Which columns of the table each output feature of a fitted pipeline comes from."""

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from ipt_engine.methods.owners import owners
from ipt_engine.numerics.arrays import Estimator
from ipt_engine.pipeline.derived import AddColumn
from ipt_engine.pipeline.guards import plain_names
from ipt_engine.pipeline.joined_columns import Cells

_Features = dict[str, tuple[str, ...]]


def feature_inputs(pipeline: Estimator) -> _Features:
    """For a fitted `to_pipeline()`, each feature that a model would get, with its input columns.

    An output of a method that mixes its columns, such as `pca`, has all the columns that the method read.
    """
    features: _Features = {name: (name,) for name in pipeline[0].get_feature_names_out()}
    return _through(
        Pipeline([step for step in pipeline.steps[1:] if step[0] not in ("classifier", "regressor")]),
        features,
    )


def _through(step: Estimator, given: _Features, local: bool = False) -> _Features:
    if isinstance(step, Pipeline):
        for _, part in step.steps:
            given = _through(part, given, isinstance(step[0], Cells))
        return given
    if not hasattr(step, "transform"):
        return given
    inputs = list(given.values())
    names = list(step.get_feature_names_out(np.array(list(given), dtype=object)))
    if isinstance(step, ColumnTransformer):
        made = [
            each
            for name, part, columns in step.transformers_
            if step.output_indices_[name].stop
            for each in _through(
                part, given if isinstance(columns, slice) else {column: given[column] for column in columns}
            ).values()
        ]
    elif isinstance(step, AddColumn):
        made = [*inputs, _union([given[name] for name in step.inputs])]
    elif (places := owners(step)) is not None:
        made = [_union([inputs[place] for place in np.atleast_1d(row)]) for row in places]
    elif names in (list(given), plain_names(list(given))) or (local and len(names) == len(given)):
        made = inputs
    else:
        made = [_union(inputs)] * len(names)
    return dict(zip(names, made, strict=True))


def _union(inputs: list[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for names in inputs for name in names))
