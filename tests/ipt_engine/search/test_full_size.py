"""A score is that of the user's model on all the rows, whatever the search itself trained on."""

import re

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from ipt_engine.fitness.folds import Split
from ipt_engine.methods.step import Step
from ipt_engine.search.full_size import FullSize
from ipt_engine.sequences.sequence import Sequence
from ipt_engine.tables import make_table
from recommender import search
from recommender.views.documents import search_document


def chessboard(rows, seed=0):
    """A hundred rows cannot learn it, and some thousands can."""
    X = np.random.default_rng(seed).random((rows, 2))
    return X, (X * 6).astype(int).sum(axis=1) % 2


def searched(X, y, model="knn", evaluations=2, **options):
    options = {"warm_start": False, "methods": ["weight"], **options}
    return search(X, y, model, None, evaluations, **options)


def on_new_rows(sequence, model, seen, new):
    return sequence.to_pipeline(model).fit(*seen).score(*new)


@pytest.fixture(autouse=True)
def few_first_rows(monkeypatch):
    monkeypatch.setattr("ipt_engine.search.exploration.FIRST_ROWS", 100)


@pytest.mark.parametrize("model", ["knn", RandomForestClassifier(30, random_state=0)], ids=["knn", "forest"])
def test_a_search_on_few_rows_reports_the_score_of_all_of_them(model):
    result = searched(*(seen := chessboard(4500)), model)
    assert max(entry.score for entry in result.history) < 0.75
    new = on_new_rows(result.sequence, model, seen, chessboard(4000, 1))
    assert result.score == pytest.approx(new, abs=0.03)
    assert (result.comparison.rows, result.comparison.stand_in) == (3600, False)


def test_a_gain_that_more_rows_take_away_is_not_reported():
    X = np.random.default_rng(0).normal(size=(8000, 60))
    y = (X[:, 0] > 0).astype(int)
    seen, new = (X[:5000], y[:5000]), (X[5000:], y[5000:])
    default = Sequence(make_table(*seen).schema)
    start = default.with_steps({name: [Step.of("drop")] for name in list(default.kinds)[1:]})
    result = searched(*seen, "linear", warm_start=start)
    assert max(entry.score - entry.baseline for entry in result.history) > 0.05
    real = on_new_rows(result.sequence, "linear", seen, new) - on_new_rows(default, "linear", seen, new)
    assert result.gain == pytest.approx(real, abs=0.01)
    assert re.search(r"in a trial on \d{2,3} training rows", result.reasons[0].text)


def test_without_time_for_all_the_rows_there_is_a_comparison_and_no_score(monkeypatch):
    monkeypatch.setattr(FullSize, "_on", lambda *_: None)
    result = searched(*chessboard(1000), evaluations=1)
    assert (result.score, result.baseline_score, result.gain, result.measured) == (None, None, None, False)
    assert result.comparison.score == result.comparison.baseline_score == result.history[0].score
    assert (rows := search_document(result)["comparison"]["rows"]) == pytest.approx(100, abs=2)
    assert f"{rows} rows in 5 folds" in " ".join(str(result).split())
    assert f"{rows} rows in 5 folds" in result.to_html()


def test_one_short_fold_gives_no_score(monkeypatch):
    monkeypatch.setattr(FullSize, "_splits", lambda *_: (Split(1, 0, 400),))
    result = searched(*chessboard(400), evaluations=1)
    assert (result.score, result.comparison.rows, result.comparison.folds) == (None, 320, 1)


def test_a_sample_gives_a_score_only_where_more_rows_have_stopped_helping(monkeypatch):
    monkeypatch.setattr("ipt_engine.fitness.folds.MAX_SAMPLE_ROWS", 1500)
    X, y = chessboard(8000)
    assert searched(X, y, evaluations=1).score is None
    noisy = (X[:, 0] > 0.5) ^ (np.arange(8000) % 5 == 0)
    result = searched(X[:4000], noisy[:4000], "linear", 1)
    new = on_new_rows(result.sequence, "linear", (X[:4000], noisy[:4000]), (X[4000:], noisy[4000:]))
    assert result.score == pytest.approx(new, abs=0.03)
