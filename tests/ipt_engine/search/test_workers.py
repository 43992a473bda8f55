"""Searches in worker processes, and with a user's own methods, some of which misbehave."""

import math
import multiprocessing
import os
import signal
import threading
import time

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import FunctionTransformer

from ipt_engine.messages.errors import InputError
from ipt_engine.methods import NUMBERS, Method, Stage, register, unregister
from ipt_engine.problems import planted_faults
from ipt_engine.search.settings import SearchSettings
from ipt_engine.search.trial_queue import TrialQueue
from recommender import search
from recommender.searching import search_for

X, Y = planted_faults(["non-linear"], rows=200)
# Long enough for a loaded machine. Every search that has it ends on its evaluations instead.
AMPLE = 600


def cold(**options):
    defaults = {"time_budget": None, "max_evaluations": 8, "methods": ["quantile", "scale", "log"]}
    return search(X, Y, warm_start=False, **{**defaults, **options})


def account(result):
    history = [(entry.sequence, entry.status, entry.score) for entry in result.history]
    return result.sequence, result.score, result.baseline_score, result.evaluations, history


@pytest.fixture(autouse=True)
def no_worker_is_left_behind():
    before = set(multiprocessing.active_children())
    yield
    assert set(multiprocessing.active_children()) <= before


@pytest.fixture
def own():
    """Registers a function of numeric columns as a method, for one test."""
    names = []

    def declare(name, function):
        def build():
            return FunctionTransformer(function, feature_names_out="one-to-one")

        names.append(register(Method(name, "non-linear", "A test.", build, Stage.COLUMN, NUMBERS)).name)
        return name

    yield declare
    for name in names:
        unregister(name)


def refuse(values):
    raise ArithmeticError("no such luck")


@pytest.mark.parametrize("strategy", ["genetic", "annealing"])
def test_the_result_does_not_depend_on_the_number_of_jobs(strategy, monkeypatch):
    monkeypatch.setattr("ipt_engine.search.exploration.ROUND_EVALUATIONS", 12)
    options = {"max_evaluations": 25, "methods": None, "readable": True, "strategy": strategy}
    assert account(cold(n_jobs=3, **options)) == account(cold(**options))


def test_another_seed_gives_another_search():
    assert account(cold(random_state=1)) != account(cold())


def test_spawned_workers_get_a_lambda_scorer_and_a_users_method(own, monkeypatch):
    options = {
        "methods": [own("arcsinh", lambda values: np.arcsinh(100 * values))],
        "scoring": lambda model, X, y: model.score(X, y),
        "max_evaluations": 4,
    }
    expected = cold(**options)
    assert "c: arcsinh" in str(expected.sequence)
    assert expected.sequence.to_pipeline("logistic").fit(X, Y).score(X, Y) > expected.baseline_score + 0.05
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda allow_none=False: "spawn")
    assert (
        account(cold(time_budget=AMPLE, **{**options, "max_evaluations": 2}))[4] == account(expected)[4][:2]
    )


def test_a_name_can_be_registered_only_once(own):
    with pytest.raises(InputError, match="already registered"):
        own("log", np.log)


@pytest.mark.parametrize(
    ("function", "reason"),
    [(refuse, "ArithmeticError: no such luck"), (lambda values: os._exit(1), "worker process died")],
    ids=["raises", "crashes"],
)
def test_a_failing_candidate_is_recorded_and_the_search_goes_on(own, function, reason):
    result = cold(methods=[own("bad", function), "quantile", "log"], n_jobs=2)
    failed = [entry for entry in result.history if entry.status == "failed"]
    assert failed
    assert all(reason in entry.failure and "bad" in str(entry.sequence) for entry in failed)
    assert result.gain > 0.05


def test_a_hanging_candidate_is_stopped_and_the_search_goes_on(own, monkeypatch):
    submit = TrialQueue.submit

    def impatient(bench, trial, patience=math.inf):
        # Only the hanging candidate's patience is cut short, so that load cannot fail another.
        submit(bench, trial, patience / 1000 if "hang" in str(trial.sequence) else patience)

    monkeypatch.setattr(TrialQueue, "submit", impatient)
    methods = [own("hang", lambda values: time.sleep(10 * AMPLE)), "quantile"]
    result = cold(methods=methods, time_budget=AMPLE, max_evaluations=4)
    assert {entry.failure for entry in result.history} == {None, "It was too slow for the time budget."}
    assert result.gain > 0.05


def test_it_is_an_error_if_every_candidate_fails(own):
    with pytest.raises(InputError, match=r"All \d+ candidates failed.*no such luck"):
        cold(methods=[own("bad", refuse)])


class Endless(LogisticRegression):
    def fit(self, X, y):
        time.sleep(10 * AMPLE)


def test_the_answer_is_unmeasured_if_even_the_default_takes_too_long():
    result = cold(model=Endless(), time_budget=0.3, pin={"c": "log"})
    assert (result.measured, result.gain, result.evaluations) == (False, None, 0)
    assert str(result.sequence) == "c: log(offset=0.1)"
    assert any("unmeasured" in notice for notice in result.notices)


def test_an_interrupt_stops_busy_workers():
    def interrupt(progress):
        signal.raise_signal(signal.SIGINT)

    result = cold(model=Endless(), n_jobs=2, progress=interrupt)
    assert (result.interrupted, result.measured) == (True, False)


def test_a_stop_event_ends_the_search_with_the_best_so_far():
    stop = threading.Event()

    def stop_once_measured(progress):
        if progress.score:
            threading.Thread(target=stop.set).start()

    settings = SearchSettings(AMPLE, 10**6, stop=stop)
    result = search_for(cold(max_evaluations=1).question, settings, False, progress=stop_once_measured)
    assert (result.interrupted, result.measured) == (True, True)


def test_a_worker_keeps_off_a_notebooks_own_standard_output(own, monkeypatch, tmp_path):
    chatty = own("chatty", lambda values: print("chatter", flush=True) or values)
    with (tmp_path / "cell").open("w") as cell, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", cell)
        result = cold(methods=[chatty], n_jobs=2, max_evaluations=2)
    assert next(entry.failure for entry in result.history if "chatty" in str(entry.sequence)) is None
    assert (tmp_path / "cell").read_text() == ""


def test_an_error_in_the_progress_callback_is_not_swallowed():
    with pytest.raises(ArithmeticError, match="no such luck"):
        cold(n_jobs=2, progress=refuse)
