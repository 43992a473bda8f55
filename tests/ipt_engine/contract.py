"""What every sequence promises, as assertions."""

import pickle
import warnings

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from sklearn import config_context

from ipt_engine.fitness.blocks import join
from ipt_engine.fitness.feature_cache import FeatureCache
from ipt_engine.fitness.folds import Folds, Split
from ipt_engine.models.families import BOOSTING
from ipt_engine.numerics.matrices import dense
from ipt_engine.pipeline.construction import finishing_steps
from ipt_engine.pipeline.guards import bounded
from ipt_engine.pipeline.lineage import feature_inputs
from ipt_engine.sequences.sequence import Sequence
from tests.ipt_engine.awkward import production_rows
from tests.ipt_engine.shops import exported


def labels(table):
    return table.target.labels


def numbers(output):
    """Any pipeline's output as an array. A booster's categories are numbered levels."""
    return output.astype(float).to_numpy() if isinstance(output, pd.DataFrame) else dense(output)


def assert_fit_for_production(sequence, table):
    """Finite, named output for every row, whatever rows and columns come with it. A booster's has gaps."""
    pipeline = sequence.to_pipeline().fit(table.raw, labels(table))
    rows = production_rows(table)
    output = numbers(pipeline.transform(rows))
    assert len(output) == len(rows)
    # Trees work in single precision.
    assert (np.isfinite(output.astype(np.float32)) | (np.isnan(output) & sequence.plan().native)).all()
    names = pipeline.get_feature_names_out()
    assert len(names) == len(set(names)) == output.shape[1] > 0
    lineage = feature_inputs(pipeline)
    assert list(lineage) == list(names)
    assert all(inputs and set(inputs) <= table.schema.kinds.keys() for inputs in lineage.values())

    rearranged = rows.iloc[::-1, ::-1].assign(extra=1)
    assert_allclose(numbers(pipeline.transform(rearranged[1::2])), output[::-1][1::2], rtol=1e-6, atol=1e-6)
    assert_allclose(numbers(pipeline.transform(rows[2:3])), output[2:3], rtol=1e-6, atol=1e-6)


def assert_gives_frames(sequence, table):
    """Asked in either of scikit-learn's ways, the usual output comes with its names and the rows' index."""
    X, y, rows = table.raw.set_axis([7] * len(table)), labels(table), production_rows(table)
    rows.index = list("abcdefghh")
    plain = sequence.to_pipeline().fit(X, y)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", message=".*feature names")
        frames = [sequence.to_pipeline().set_output(transform="pandas").fit(X, y).transform(rows)]
        with config_context(transform_output="pandas"):
            frames.append(sequence.to_pipeline().fit(X, y).transform(rows))
    for frame in frames:
        assert frame.index.tolist() == rows.index.tolist()
        assert frame.columns.tolist() == plain.get_feature_names_out().tolist()
        assert_allclose(numbers(frame), numbers(plain.transform(rows)), rtol=1e-6, atol=1e-6)


def assert_survives_json(sequence):
    restored = Sequence.from_json(sequence.to_json())
    assert restored == sequence
    assert restored.plan() == sequence.plan()


def assert_search_sees_the_same(sequence, table):
    """The evaluator's cached features are the pipeline's, on the training rows and on the test rows."""
    every = np.arange(len(table))
    train, test = every[every % 4 != 3], every[every % 4 == 3]
    if clock := table.schema.order_by:
        train = train[np.argsort(table.typed()[clock].to_numpy()[train], kind="stable")]
    folds = Folds(table.typed(), table.target, every, len(table), ((train, test),))
    blocks, y = FeatureCache(folds, table.schema).prepare(sequence.plan(), Split(0, 0, len(table)))
    block, plan = join(blocks), sequence.plan()
    seen = [part if plan.native else bounded(part) for part in (block.train, block.test)]
    for _, step in finishing_steps(plan, None):
        seen = [step.fit_transform(seen[0]), step.transform(seen[1])]

    pipeline = sequence.to_pipeline()
    X, expected_y = table.raw.iloc[train], table.y[train]
    for _, step in pipeline.steps:
        if hasattr(step, "fit_resample"):
            X, expected_y = step.fit_resample(X, expected_y)
        else:
            X = step.fit_transform(X, expected_y)
    assert y.tolist() == list(expected_y)
    assert_allclose(numbers(seen[0]), numbers(X), rtol=1e-4, atol=1e-4)
    expected = numbers(pipeline.transform(table.raw.iloc[test]))
    assert_allclose(numbers(seen[1]), expected, rtol=1e-4, atol=1e-4)


def assert_script_predicts_the_same(sequence, table, classifier="linear"):
    """Also after a model has been saved. Only the pipeline takes wilder values than training had."""
    if table.schema.default == "native":
        classifier = BOOSTING.estimator(table.schema.task).build().set_params(max_iter=2, min_samples_leaf=2)
    rows = production_rows(table, wild=False)
    answer = "predict" if table.target.is_quantity else "predict_proba"
    ours = getattr(sequence.to_pipeline(classifier).fit(table.raw, labels(table)), answer)(rows)
    fitted = exported(sequence, classifier).fit(table.raw, labels(table))
    assert ours.reshape(len(rows), -1).shape[1] == table.target.outputs
    assert np.isfinite(ours).all()
    assert_allclose(getattr(pickle.loads(pickle.dumps(fitted)), answer)(rows), ours, rtol=1e-6, atol=1e-9)
