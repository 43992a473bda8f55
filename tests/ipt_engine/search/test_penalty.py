"""What a candidate must earn to take the lead."""

import math

import pytest

from ipt_engine.methods.step import Step
from ipt_engine.models.differences import Difference
from ipt_engine.search.penalty import Penalty
from ipt_engine.sequences.sequence import Sequence
from tests.ipt_engine.awkward import table_named

DEFAULT = Sequence(table_named("mixed").schema)
SUGGESTED = DEFAULT.with_steps({"price": [Step.of("log")]})
LONGER = SUGGESTED.with_steps({"size": [Step.of("clip")]})
PENALTY = Penalty(SUGGESTED, 1000, room=0.5, errors=1.0)


def test_any_departure_from_the_suggestion_needs_a_clear_lead_and_a_return_needs_none():
    assert PENALTY.errors_needed(LONGER, SUGGESTED, 0) == PENALTY.errors_needed(DEFAULT, SUGGESTED, 0) == 1
    assert PENALTY.errors_needed(SUGGESTED, LONGER, 0) == 0


def test_one_of_many_candidates_needs_a_clearer_lead():
    assert PENALTY.errors_needed(LONGER, SUGGESTED, 500) > 2


def test_a_step_is_priced_as_a_share_of_the_defaults_error():
    assert PENALTY.surplus(LONGER, SUGGESTED, Difference(0.01, 0.004), 2) == pytest.approx(0.0015)
    assert PENALTY.surplus(LONGER, SUGGESTED, Difference(0.01, math.inf), 2) == pytest.approx(0.0095)
