import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss

from ipt_engine.fitness.evaluator import Evaluator
from ipt_engine.tables import ReadOptions, make_table
from ipt_engine.tables.row_roles import in_time
from metadb.builder.runs import study
from metadb.store.records import SQUARED_ERROR, Effort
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


def test_a_run_in_time_trains_on_earlier_rows_and_probes_the_target_and_the_cycles(fits):
    run = study(table_of(make_sales(), "day"), "linear", BRIEF)
    assert all(
        folds.frame["day"][train].max() < folds.frame["day"][test].min() for folds, train, test, _ in fits
    )
    assert (run.model, set(run.baseline)) == ("ridge", {"r2", SQUARED_ERROR, "neg_mean_absolute_error"})
    assert {probe.kind for probe in run.probes} == {"step", "contribution"}
    steps = {(probe.column, probe.name): probe.effects for probe in run.probes if probe.kind == "step"}
    assert steps[None, "log_target"]["r2"].gain > 0.1
    assert {name for column, name in steps if column == "day"} <= {
        "weekday",
        "month",
        "trend",
        "latest_level",
    }
    assert steps["day", "weekday"]["r2"].gain > 0
    assert run.best["r2"].gain > 0.1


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
    default = fits[:5]
    given = pd.concat([pd.DataFrame(made.test) for *_, made in default])
    assert given.shape[1] == 3
    assert given.isna().sum().sum() == 12
    y = np.concatenate([folds.target.y[test] for folds, _, test, _ in default])
    chances = np.concatenate([made.support[:, 1] for *_, made in default])
    assert run.baseline[SQUARED_ERROR] == pytest.approx(-2 * brier_score_loss(y, chances))
    assert "recipe" not in {probe.kind for probe in run.probes}
