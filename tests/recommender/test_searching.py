"""What `search` makes of its arguments."""

import pickle
from threading import Event

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import GroupKFold, KFold, cross_val_score

from ipt_engine.evidence.draft import Draft
from ipt_engine.problems import planted_faults
from ipt_engine.question import pose
from ipt_engine.search.settings import SearchSettings
from recommender import InputError, ReadOptions, Sequence, Step, make_table, search, searching, suggest
from tests.recommender.running import WINE

X = pd.read_csv(WINE)
y = X.pop("cultivar")


def brief(X=X, y=y, model="tree", evaluations=1, **options):
    return search(X, y, model, None, evaluations, **options)


def test_a_warm_start_can_be_a_file_and_keeps_its_columns_out(tmp_path):
    schema = make_table(X, y, ReadOptions(ignore=["proline"], kinds={"magnesium": "categorical"})).schema
    saved = Sequence(schema).with_steps({"hue": [Step.of("equal_width")]})
    saved.save(tmp_path / "s.json")
    result = brief(evaluations=2, warm_start=tmp_path / "s.json")
    assert result.history[1].sequence == saved
    assert "Left out, as before: 'proline'. ReadOptions(keep=['proline'])" in result.notices[0]


def test_a_warm_start_can_be_any_suggestion():
    chosen = next(each for each in suggest(X, y, "tree", readable=False)[1:] if not each.sequence.is_default)
    assert brief(evaluations=2, warm_start=chosen).history[1].sequence == chosen.sequence


@pytest.mark.parametrize(
    ("given", "message"), [("absent.json", "Cannot read"), ([1, 2], "warm_start must be")]
)
def test_a_warm_start_that_cannot_be_used_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        brief(warm_start=given)


def test_groups_can_name_a_column_which_is_then_no_feature():
    vats = np.arange(len(y)) % 6
    named = brief(X.assign(vat=vats), groups="vat", cv=GroupKFold(3))
    assert "vat" not in named.sequence.schema.kinds
    assert named.baseline_score == brief(groups=vats, cv=GroupKFold(3)).baseline_score
    with pytest.raises(InputError, match="'vat' is a feature"):
        brief(make_table(X.assign(vat=vats), y), None, groups="vat")


def test_a_search_that_goes_on_keeps_the_groups_or_says_that_it_has_none(tmp_path):
    random, family = np.random.default_rng(0), np.arange(240) // 6
    twins = pd.DataFrame(random.normal(size=(40, 4))[family] + random.normal(size=(240, 4)) / 50)
    labels, twins = random.integers(0, 2, 40)[family], twins.assign(family=family)
    first = brief(twins, labels, "knn", groups="family")
    first.sequence.save(tmp_path / "s.json")
    for earlier in (first, tmp_path / "s.json"):
        assert brief(twins, labels, "knn", warm_start=earlier).baseline_score == first.baseline_score < 0.7
    by_array = brief(twins, labels, "knn", groups=family)
    assert "this one has none" in " ".join(brief(twins, labels, "knn", warm_start=by_array).notices)


def test_f1_takes_the_rarer_of_two_named_classes_and_the_mean_of_more():
    labels, cv = np.where(y == y[0], "first", "other"), KFold(3, shuffle=True, random_state=0)
    result = brief(y=labels, scoring="f1", cv=cv)
    scorer = make_scorer(f1_score, pos_label="first")
    expected = cross_val_score(result.sequence.to_pipeline("tree"), X, labels, cv=cv, scoring=scorer).mean()
    assert result.baseline_score == pytest.approx(expected)
    assert "the rarer class, 'first'" in result.notices[0]
    assert brief(scoring="f1").baseline_score == brief(scoring="f1_macro").baseline_score


def test_stacked_steps_are_kept_only_from_a_sequence_that_has_them():
    stacked = Sequence(make_table(X, y).schema).with_steps({None: [Step.of("discriminants")]})
    assert brief(evaluations=2, warm_start=stacked).history[1].sequence == stacked
    for options in ({}, {"warm_start": Sequence(stacked.schema)}, {"warm_start": stacked, "readable": True}):
        assert all(each.sequence.readable for each in brief(evaluations=8, **options).history)


def test_a_readable_search_takes_a_step_that_improves_only_the_probabilities():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"age": random.uniform(-1, 1, 3000), "other": random.normal(size=3000)})
    y = random.random(3000) < 0.02 + 0.35 * X["age"] ** 2
    result = search(X, y, "logistic", None, 30, warm_start=False)
    assert result.sequence.steps("age")
    assert result.score == pytest.approx(result.baseline_score, abs=0.002)


@pytest.mark.parametrize("seconds", [None, 600])
def test_an_interrupt_during_the_second_opinion_returns_the_suggestion(monkeypatch, seconds):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(searching, "second_opinion", interrupt)
    table = planted_faults(["non-linear"], rows=250)
    result, best = search(*table, "logistic", seconds, 20), suggest(*table, "logistic")[0]
    assert not best.sequence.is_default
    assert (result.sequence, result.reasons) == (best.sequence, best.reasons)
    assert (result.interrupted, result.score, result.evaluations) == (True, None, 0)


def test_a_search_that_is_already_stopped_asks_for_no_second_opinion(monkeypatch):
    monkeypatch.setattr(searching, "second_opinion", lambda *_: pytest.fail("It was asked for."))
    stop = Event()
    stop.set()
    assert searching.search_for(pose(X, y, "knn", None), SearchSettings(None, 20, stop=stop)).interrupted


def test_a_stop_is_heard_while_the_evidence_is_weighed(monkeypatch):
    stop, weighed, claim = Event(), [], Draft.claim

    def weigh_and_stop(draft, *arguments):
        stop.set()
        weighed.append(claim(draft, *arguments))
        return weighed[-1]

    monkeypatch.setattr(Draft, "claim", weigh_and_stop)
    question = pose(*planted_faults(["non-linear"], rows=250), "tree", None)
    searching.search_for(question, SearchSettings(None, 1))
    unstopped = [each for each in weighed if each.kind == "tried"]
    stop.clear()
    weighed.clear()
    assert searching.search_for(question, SearchSettings(None, 1, stop=stop)).interrupted
    assert sum(each.kind == "tried" for each in weighed) == 1 < len(unstopped)


@pytest.mark.parametrize("model", ["logistic", "tree"])
def test_answers_survive_pickling(model):
    table = planted_faults(["non-linear"], rows=250)
    for answer in (suggest(*table, model), search(*table, model, None, 5)):
        again = pickle.loads(pickle.dumps(answer))
        assert (str(again), again.findings) == (str(answer), answer.findings)
    assert again.question.model.family is answer.question.model.family
    assert search(*table, model, None, 2, warm_start=again).measured
