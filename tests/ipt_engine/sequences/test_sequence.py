import json
from dataclasses import replace

import numpy as np
import pytest

from ipt_engine.messages.errors import InputError
from ipt_engine.methods.step import Step
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import Kind, Schema

DEFAULT = Sequence(Schema((("age", Kind.NUMERIC), ("job", Kind.CATEGORICAL))))


def test_a_saved_sequence_keeps_parameters_order_and_disabled_steps(tmp_path):
    steps = [Step.of("splines", pieces=np.int64(3)), replace(Step.of("log", offset=0.5), enabled=False)]
    DEFAULT.with_steps({"age": steps, None: [Step.of("scale")]}).save(tmp_path / "sequence.json")
    assert str(Sequence.load(tmp_path / "sequence.json")).splitlines() == [
        "age: splines(pieces=3) → [log(offset=0.5)]",
        "(all columns): scale(factor=0.3)",
    ]


@pytest.mark.parametrize(
    ("column", "step", "message"),
    [
        ("job", "log", "does not apply to 'job'"),
        ("age", "pca", "works on the whole table"),
        (None, "log", "works on one column"),
        ("aeg", "log", "Closest: 'age'"),
        ("age", "spline", "Closest: 'splines'"),
    ],
)
def test_a_step_in_the_wrong_place_is_refused(column, step, message):
    with pytest.raises(InputError, match=message):
        DEFAULT.with_steps({column: [Step.of(step)]})


@pytest.mark.parametrize("pieces", [1, 2.5, "6", None, True, float("nan"), float("inf"), [3]])
def test_a_parameter_outside_its_space_is_refused(pieces):
    with pytest.raises(InputError, match="pieces of splines must be a whole number from 2 to 64"):
        Step.of("splines", pieces=pieces)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age,job", "not JSON"),
        ("[]", "not a saved sequence"),
        (json.dumps({**DEFAULT.to_dict(), "global": [3]}), "not a saved sequence"),
        (json.dumps({**DEFAULT.to_dict(), "format": 99}), "Upgrade"),
    ],
)
def test_what_is_not_a_saved_sequence_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        Sequence.from_json(text)
