"""Each readable method, on a column that it really changes, through a file and through a script."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ipt_engine.export import export_script
from ipt_engine.methods import get_method
from ipt_engine.methods.step import Step
from ipt_engine.models.catalogue import resolve_model
from ipt_engine.sequences.sequence import Sequence
from tests.ipt_engine.awkward import production_rows
from tests.ipt_engine.contract import numbers
from tests.ipt_engine.everyday import DERIVED, STEPS, question_for, with_methods
from tests.ipt_engine.shops import assert_tidy, exported, sequence_for

CASES = [
    (name, family, task)
    for name in (*STEPS, *DERIVED)
    for family, task in (("linear", "classification"), ("boosting", "regression"))
    for task in [task if task in get_method(name).tasks else "classification"]
]


@pytest.mark.parametrize(("name", "family", "task"), CASES)
def test_the_file_and_the_script_predict_what_the_pipeline_does(name, family, task, tmp_path):
    question, y = question_for(family, task)
    table, model = question.table, resolve_model(family).for_task(question.task).build()
    model.set_params(max_iter=5 if family == "boosting" else 1000)
    sequence = question.answered_by(with_methods(table.schema, [name]), ())
    sequence.save(tmp_path / "sequence.json")
    loaded = Sequence.load(tmp_path / "sequence.json")
    answers = []
    for pipeline in (sequence.to_pipeline(model), loaded.to_pipeline(model), exported(sequence, model)):
        answer = getattr(pipeline.fit(table.raw, y), "predict" if task == "regression" else "predict_proba")
        answers.append(np.concatenate([answer(table.raw[:40]), answer(production_rows(table, wild=False))]))
    assert np.isfinite(answers[0]).all()
    assert len(np.unique(answers[0])) > 5
    assert_array_equal(answers[1], answers[0])
    assert_allclose(answers[2], answers[0], rtol=1e-6, atol=1e-9)


def test_they_all_fit_in_one_script():
    question, y = question_for("linear", "classification")
    sequence, X = with_methods(question.table.schema, [*STEPS, *DERIVED]), question.table.raw
    expected = sequence.to_pipeline("linear").fit(X, y).predict_proba(X)
    assert_allclose(exported(sequence, "linear").fit(X, y).predict_proba(X), expected, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("name", [*STEPS, *DERIVED])
def test_a_saved_pipeline_and_the_script_give_the_same_features_to_the_last_bit(name):
    """Ridge solves a sparse problem to four digits, and so turns a rounding error into one of that size."""
    question, y = question_for("linear", "classification")
    sequence, X = with_methods(question.table.schema, [name]), question.table.raw
    assert_tidy(export_script(sequence, None))
    saved = pickle.dumps(sequence.to_pipeline().fit(X, y))
    assert b"cloudpickle" not in saved
    theirs = exported(sequence, None).fit(X, y).transform(X)
    assert_array_equal(numbers(theirs), numbers(pickle.loads(saved).transform(X)))


def test_numbers_in_several_texts_are_scaled_to_the_last_bit_as_in_the_pipeline():
    random = np.random.default_rng(0)
    X = pd.DataFrame({name: [f"type {n} v" for n in random.random(300).round(2)] for name in "ab"})
    sequence = sequence_for(X, y := random.random(300), local={name: ["number_in_text"] for name in X})
    theirs = exported(sequence, None).fit_transform(X, y)
    assert_array_equal(numbers(theirs), numbers(sequence.to_pipeline().fit_transform(X, y)))


@pytest.mark.parametrize("name", ["add_target", "add_frequency"])
@pytest.mark.parametrize("family", ["linear", "boosting"])
def test_a_text_that_recurs_is_encoded_alike_in_the_script(name, family):
    question, y = question_for(family, "regression")
    X = question.table.raw.assign(remark=np.tile(question.table.raw["remark"][:40], 6))
    X.loc[::7, "remark"] = X["remark"][::7].str.upper()
    sequence = Sequence(question.table.schema).with_steps({"remark": [Step.of(name)]})
    new = production_rows(question.table, wild=False)
    ours, theirs = (each.fit(X, y) for each in (sequence.to_pipeline(), exported(sequence, None)))
    for rows in (X, new):
        assert_allclose(numbers(theirs.transform(rows)), numbers(ours.transform(rows)))
