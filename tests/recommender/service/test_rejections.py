"""The field `reject`."""

import numpy as np
import pandas as pd
import pytest

from ipt_engine.search.settings import SearchSettings
from recommender.searching import search_for
from recommender.service.answers import Upload, question_of
from recommender.service.fields import QuestionFields
from recommender.service.settings import ServiceSettings
from recommender.suggesting import suggest_for


@pytest.fixture(scope="module")
def table():
    """Two effects that bend and two pairs that interact, so that each method is wanted twice."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(500, 6)), columns=["a=1", *"bcdef"])
    a, b, c, d, e, f = frame.to_numpy().T
    frame["y"] = 2 * np.cos(2 * a) + 2 * np.cos(2 * b) + c * d + e * f + 0.3 * random.normal(size=500)
    return frame.round(3).to_csv(index=False).encode()


def asked(table, *reject):
    return question_of(Upload(QuestionFields(reject=list(reject)), "table.csv", table), ServiceSettings())


def steps(*sequences):
    return {(column, step.method) for sequence in sequences for column, step in sequence}


def places(found, method):
    return sorted(column for column, each in found if each == method)


@pytest.mark.parametrize("derived", [False, True])
def test_a_step_is_rejected_for_one_column_and_stays_for_another(table, derived):
    best = suggest_for(asked(table))[0].sequence
    method = best.derived[0].step.method if derived else "splines"
    first, second = places(steps(best), method)
    question = asked(table, f"{first}={method}")
    offered = places(steps(*(each.sequence for each in suggest_for(question))), method)
    assert (first in offered, second in offered) == (False, True)

    result = search_for(question, SearchSettings(None, 60, seed=0))
    tried = places(steps(result.sequence, *(each.sequence for each in result.history)), method)
    assert (first in tried, second in tried) == (False, True)


def test_a_step_can_be_rejected_for_thousands_of_columns(server):
    reply = server.upload(reject=[f"gene_{number}=drop" for number in range(2000)] + ["age=splines"])
    assert "splines" not in str(reply.json()["suggestions"][0]["sequence"]["local"].get("age"))


def test_a_method_alone_is_rejected_for_all_columns(table):
    answer = suggest_for(asked(table, "splines"))
    assert places(steps(*(each.sequence for each in answer)), "splines") == []
