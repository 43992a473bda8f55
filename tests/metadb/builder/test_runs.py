import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss

from ipt_engine.fitness.evaluator import Evaluator
from ipt_engine.messages.errors import InputError
from ipt_engine.tables import ReadOptions, make_table
from ipt_engine.tables.row_roles import in_time
from metadb.builder.runs import study
from metadb.store.records import SKILL, SQUARED_ERROR, Effort
from tests.metadb.stand_ins import make_frame, make_sales

BRIEF = Effort(evaluations=2, columns=2)


def table_of(frame, order_by=None, **options):
    table = make_table(frame.iloc[:, :-1], frame.iloc[:, -1], ReadOptions(**options))
    return in_time(table, order_by)[0] if order_by else table


@pytest.fixture
def fits(monkeypatch):
    """For each fit of a model: the folds, the rows trained on and tested, and the prediction."""
    made, predict = [], Evaluator.predict

    def watched(self, plan, split, stand_in=True):
        result = predict(self, plan, split, stand_in)
        made.append((self.folds, *self.folds.rows(split), result[0]))
        return result

    monkeypatch.setattr(Evaluator, "predict", watched)
    return made


def test_a_run_in_time_trains_on_earlier_rows_and_measures_each_claim(fits):
    run = study(table_of(make_sales(), "day"), "linear", BRIEF)
    assert all(
        folds.frame["day"][train].max() < folds.frame["day"][test].min() for folds, train, test, _ in fits
    )
    assert (run.model, set(run.baseline)) == (
        "ridge",
        {"r2", SQUARED_ERROR, "neg_mean_absolute_error", SKILL},
    )
    assert {probe.kind for probe in run.probes} == {"screened", "tried", "sequence", "step", "contribution"}
    claims = {(probe.column, probe.name): probe for probe in run.probes if probe.evidence}
    for claim in (claims[None, "log_target"], claims["day", "weekday"]):
        assert min(claim.evidence.promise, claim.effects[SKILL].gain) > 0.1
    assert run.best["r2"].gain > 0.1
    assert run.best[SKILL].gain == pytest.approx(-run.best[SQUARED_ERROR].gain / run.baseline[SQUARED_ERROR])


def test_no_label_comes_from_rows_that_chose_the_step():
    """The latest third of the rows follows another law, which nothing chosen on the others can know."""
    rng = np.random.default_rng(0)
    x, late = rng.normal(size=600), np.arange(600) >= 400
    y = np.where(late, -1, 1) * np.abs(x) + rng.normal(0, 0.1, 600)
    run = study(
        table_of(pd.DataFrame({"t": np.arange(600), "x": x, "y": y - 1.6 * ~late}), "t"), "linear", BRIEF
    )
    curve = next(probe for probe in run.probes if (probe.kind, probe.name) == ("screened", "splines"))
    assert curve.evidence.promise > 0.5
    assert curve.effects[SKILL].gain < -0.3
    assert run.best[SKILL].gain < -0.3


def test_groups_stay_on_one_side_even_after_the_same_columns_were_studied_without(fits):
    rng = np.random.default_rng(0)
    shop = np.repeat(np.arange(20), 8)
    place, level = rng.normal(size=(2, 20))
    frame = pd.DataFrame({"shop": shop, "place": place[shop] + rng.normal(0, 1e-3, 160), "y": level[shop]})
    assert study(table_of(frame, ignore=["shop"]), "knn", BRIEF).baseline["r2"] > 0.8
    fits.clear()
    assert study(table_of(frame, group="shop"), "knn", BRIEF).baseline["r2"] < 0.2
    assert not any(set(shop[train]) & set(shop[test]) for _, train, test, _ in fits)


def test_boosting_is_measured_from_its_native_default_with_the_brier_score(fits):
    frame = make_frame(rows=80)
    frame.loc[::7, "a"] = np.nan
    run = study(table_of(frame), "boosting", Effort(evaluations=2, columns=0))
    folds, _, test, made = next(fit for fit in fits if len(fit[0].target) == 80 and fit[3].test.shape[1] == 3)
    assert pd.DataFrame(made.test).isna().sum().sum() == frame["a"].iloc[test].isna().sum() > 0
    brier = brier_score_loss(folds.target.y[test], made.support[:, 1])
    assert run.baseline[SQUARED_ERROR] == pytest.approx(-2 * brier)


@pytest.mark.parametrize(
    ("role", "cells", "labels", "lacking"),
    [
        ("order_by", np.arange(150), np.arange(150) > 120, "times"),
        ("group", np.arange(150) % 2, np.arange(150) % 3 > 0, "groups"),
    ],
)
def test_a_table_whose_seen_rows_could_teach_nothing_is_refused(role, cells, labels, lacking):
    frame = pd.DataFrame({"key": cells, "x": np.random.default_rng(0).normal(size=150), "y": labels})
    with pytest.raises(InputError, match=f"two {lacking} and two values of the target"):
        study(table_of(frame, **{role: "key"}), "linear", BRIEF)


@pytest.mark.parametrize(
    "times", [np.repeat([1, 2, 3], [120, 20, 10]), np.where(np.arange(150) % 4, np.nan, np.arange(150))]
)
def test_tied_or_mostly_missing_times_are_studied_on_the_latest_dated_rows(times, fits):
    x = np.random.default_rng(0).normal(size=150)
    run = study(
        table_of(pd.DataFrame({"t": times, "x": x, "y": x + np.sin(np.arange(150)) / 9}), "t"),
        "linear",
        BRIEF,
    )
    assert run.baseline["r2"] > 0.9
    assert all(folds.frame["t"][train].max() < folds.frame["t"][test].min() for folds, train, test, _ in fits)
