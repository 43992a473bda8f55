import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ipt_engine.question import pose
from ipt_engine.search.outcome import Evaluation
from ipt_engine.sequences.reasons import Reason
from metadb.advice.proposals import Advice
from recommender import SearchResult, Sequence, Step, Suggestion, Suggestions
from recommender.views.column_groups import lay_out, outline
from recommender.views.documents import MAX_HISTORY, methods_document, search_document, suggestions_document

LOG, DROP, PCA = Step.of("log"), Step.of("drop"), Step.of("pca")
REASONS = (Reason(("a", "b"), LOG, "Skewed."), Reason(("c",), LOG, "Wide.", 0.01), Reason((), PCA, "Alike."))


@pytest.fixture(scope="module")
def question():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((40, 5)), columns=list("abcde")).assign(f=random.choice(list("xyz"), 40))
    return pose(X, np.arange(40) % 2, "knn")


@pytest.fixture(scope="module")
def sequence(question):
    steps = {"a": [LOG], "b": [LOG], "c": [LOG], "d": [DROP], "e": [replace(LOG, enabled=False)], None: [PCA]}
    return Sequence(question.table.schema).with_steps(steps)


def test_columns_are_grouped_by_steps_and_reasons(sequence):
    layout = lay_out(sequence, REASONS)
    assert [
        (group.columns, [each.reason for each in group.steps], [step.method for step in group.default])
        for group in layout.groups
    ] == [
        (("a", "b"), ["Skewed."], ["median", "z_score"]),
        (("c",), ["Wide."], ["median", "z_score"]),
        (("d",), ["Leave the column out."], []),
        (("e",), [], ["median", "z_score"]),
        (("f",), [], ["one_hot"]),
    ]
    assert [each.reason for each in layout.global_steps] == ["Alike."]
    assert outline(sequence) == "log on 3 columns, drop on 1 column, pca"


def test_what_a_step_brings_with_it_is_not_called_the_default(question):
    steps = {"a": [Step.of("sentinel"), Step.of("add_codes", weight=0.3)]}
    group = lay_out(Sequence(question.table.schema).with_steps(steps)).groups[0]
    assert [step.method for step in group.default] == ["z_score"]


def test_suggestions_are_strict_json_and_print_as_tables(question, sequence):
    best = Suggestion(
        "mine", sequence, np.float32(0.25), (np.nan, np.inf), REASONS, np.int64(7), 1.5, "accuracy"
    )
    suggestions = Suggestions(Advice(question, (best,), notices=("Mind <this>.",)))
    (stored,) = json.loads(json.dumps(suggestions_document(suggestions.advice), allow_nan=False))[
        "suggestions"
    ]
    assert (stored["expected_gain"], stored["gain_range"], stored["width"]) == (0.25, [None, None], 7)
    assert Sequence.from_dict(stored["sequence"]) == sequence
    assert re.search("^a, b +Skewed. +take its logarithm$", str(best), re.M)
    assert "Note: Mind <this>." in str(suggestions)


def test_a_long_history_is_thinned_but_keeps_its_leaders(question, sequence):
    history = tuple(Evaluation(sequence, "complete", n, 0.5, 0.4, leads=n % 997 == 1) for n in range(5000))
    result = SearchResult(question, sequence, 0.75, 0.5, 0.01, REASONS, 7, history, 5000, 1.0, False, ())
    stored = search_document(result)
    assert len(stored["history"]) <= MAX_HISTORY
    assert [each["number"] for each in stored["history"] if each["leads"]] == list(range(2, 5001, 997))
    assert "5 changes remove 50% of the default's error (± 2%)" in str(result)
    assert "75.0%, against the default's 50.0%" in str(result)
    assert "Skewed." in result._repr_html_()
    unmeasured = replace(result, score=None, baseline_score=None, gain_error=None, history=())
    assert search_document(unmeasured)["gain"] is None
    assert "against" not in str(unmeasured)


def test_the_catalogue_describes_parameters_and_scope():
    methods = {each["name"]: each for each in json.loads(json.dumps(methods_document()))["methods"]}
    assert (methods["splines"]["scope"], methods["splines"]["parameters"][0]["name"]) == ("local", "pieces")
    assert (methods["smote"]["scope"], methods["smote"]["changes_rows"]) == ("global", True)
