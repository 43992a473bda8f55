"""Steps for neighbours and kernels, on synthetic tables whose telling columns are known."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.neighbors import KNeighborsRegressor

from ipt_engine.evidence.diagnosis import diagnose
from ipt_engine.evidence.neighbourhoods import WIDEST, NearestRows, Pairs
from ipt_engine.fitness.blocks import Block
from ipt_engine.question import pose


def noise(rows, columns):
    return pd.DataFrame(np.random.default_rng(1).normal(size=(rows, columns))).add_prefix("x")


def jitter(rows):
    return np.random.default_rng(2).normal(0, 0.3, rows)


def diagnosed(X, y, model="knn", **options):
    question = pose(X, y, model, readable=True, **options)
    return diagnose(question, question.scoring.nearest(question.task))


def steps(diagnosis):
    return {(name, step.method): step for each in diagnosis.prescriptions[:1] for name, step in each.sequence}


def pairs_of(parts, Y):
    return Pairs([Block(part[:200], part[200:]) for part in parts], np.arange(100), Y[:200], Y[200:])


def test_the_gradient_is_that_of_the_misfit():
    X, weights = noise(300, 4).to_numpy(), np.array([2, 0.5, 1])
    near = NearestRows([pairs_of([X[:, :1], X[:, 1:2], X[:, 2:]], np.sin(X[:, :2]))], weights)
    slopes = [
        (near.misfit(weights * np.exp(nudge))[0] - near.misfit(weights / np.exp(nudge))[0]) / 0.02
        for nudge in 0.01 * np.eye(3)
    ]
    assert near.misfit(weights)[1] == pytest.approx(slopes, abs=0.02)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_a_wide_block_counts_as_its_narrow_parts_do(form):
    X = noise(300, WIDEST + 3).to_numpy()
    wide = pairs_of([X[:, :1], form(X[:, 1:])], X[:, :1])
    narrow = pairs_of([X[:, :1], X[:, 1:9], X[:, 9:]], X[:, :1])
    misfits = [
        NearestRows([pairs], weights).misfit(weights)[0]
        for pairs, weights in ((wide, np.array([9.0, 1])), (narrow, np.array([9.0, 1, 1])))
    ]
    assert misfits[0] == pytest.approx(misfits[1], rel=1e-3)


@pytest.mark.parametrize("model", ["knn", "svm"])
@pytest.mark.parametrize("classes", [False, True])
def test_the_few_telling_columns_are_raised_and_say_why(model, classes):
    X = noise(600, 15)
    y = np.sin(2 * X.x0) + X.x1 + jitter(600)
    diagnosis = diagnosed(X, y > 0 if classes else y, model)
    found = steps(diagnosis)
    assert all(dict(found[name, "weight"].parameters)["factor"] > 1 for name in ("x0", "x1"))
    assert len({name for name, _ in found}) <= 5
    (finding,) = (each for each in diagnosis.findings if (each.kind, each.columns) == ("telling", ("x1",)))
    assert "up to" in finding.text


def test_columns_that_tell_only_together_are_found():
    X = noise(1200, 9)
    y = np.sin(2 * X.x0) * np.sin(2 * X.x1) + jitter(1200) / 3
    pipeline = diagnosed(X[:900], y[:900]).prescriptions[0].sequence.to_pipeline(KNeighborsRegressor())
    assert pipeline.fit(X[:900], y[:900]).score(X[900:], y[900:]) > 0.6


def test_a_lone_useless_column_is_dropped_and_the_rest_left_alone():
    X = noise(900, 5)
    assert set(steps(diagnosed(X, X.iloc[:, :4].sum(axis=1) + jitter(900)))) == {("x4", "drop")}


def test_a_long_category_is_encoded_by_the_target():
    X, random = noise(900, 6), np.random.default_rng(3)
    shops = random.integers(120, size=900)
    y = random.normal(size=120)[shops] + X.x0 + X.x1 + X.x2 + jitter(900)
    assert ("shop", "target") in steps(diagnosed(X.assign(shop=[f"s{each}" for each in shops]), y))


def test_later_rows_find_their_neighbours_among_the_latest():
    X = noise(900, 3).assign(day=pd.date_range("2020-01-01", periods=900))
    y = X.x0 + np.minimum(np.arange(900), 500) / 100 + jitter(900)
    assert ("day", "trend") in steps(diagnosed(X, y, order_by="day"))


def test_a_column_that_only_names_the_group_is_not_raised():
    X, random = noise(900, 6), np.random.default_rng(3)
    groups = np.arange(900) // 15
    y = random.normal(size=60)[groups] + X.x0 + jitter(900)
    found = steps(diagnosed(X.assign(badge=random.normal(size=60)[groups]), y, groups=groups))
    raised = {
        name for (name, method), step in found.items() if method == "weight" and step.parameters[0][1] > 1
    }
    assert "x0" in raised
    assert "badge" not in raised


@pytest.mark.parametrize("rows", [20, 500])
def test_noise_gets_no_steps(rows):
    assert not steps(diagnosed(noise(rows, 10), jitter(rows)))
