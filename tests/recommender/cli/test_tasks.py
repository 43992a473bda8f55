"""Quantities, boosting and tables in time, from the question to the exported script."""

import json
import runpy
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_score

from recommender import Sequence, Step, export_script
from tests.recommender.running import SALES, document, refusal, succeed

FRAME = pd.read_csv(SALES)
X, y = FRAME.drop(columns="revenue"), FRAME["revenue"]
RESUME = ("search", SALES, "--resume", "s.json", "--evaluations", 1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(*options, file=SALES, model="linear", steps=None):
    succeed("suggest", file, *options, "--model", model, "--out", "s.json")
    sequence = Sequence(Sequence.load("s.json").schema).with_steps(steps or {})
    sequence.save("s.json", model)
    return sequence


def tried(script, file, monkeypatch, capsys):
    Path("script.py").write_text(script, encoding="utf-8")
    monkeypatch.setattr("sys.argv", ["script.py", str(file)])
    runpy.run_path("script.py", run_name="__main__")
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "answer"),
    [
        ((), ("regression", None, "ridge", "r2")),
        (("--model", "logistic"), ("classification", 40, "logistic", "accuracy")),
        (("--scoring", "roc_auc"), ("classification", 40, "logistic", "roc_auc")),
        (("--task", "classification", "--model", "tree"), ("classification", 40, "tree", "accuracy")),
    ],
)
def test_the_task_is_settled_before_the_file_is_read(options, answer):
    X.assign(shelf=np.random.default_rng(0).integers(0, 40, len(X))).to_csv("shelves.csv", index=False)
    got = document("suggest", "shelves.csv", *options)
    assert (got["task"], got["classes"], got["model"], got["scoring"]) == answer
    assert any("--task classification" in notice for notice in got["notices"]) == (not options)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (("suggest", "--model", "logistic"), "--task classification"),
        (
            ("suggest", "--task", "regression", "--model", "adaboost"),
            "adaboost is a model for classification",
        ),
        (("suggest", "--order-by", "date", "--group", "weather"), "Give one of them"),
        (("profile", "--task", "regression", "--target", "weather"), "holds no numbers"),
    ],
)
def test_options_that_disagree_are_refused(command, message):
    assert message in refusal(*command, SALES)


def test_resume_keeps_the_task_and_the_order_until_told_otherwise():
    def schema(*options):
        return document(*RESUME, *options)["sequence"]["schema"]

    FRAME.assign(revenue=y.rank() // 100).to_csv("bands.csv", index=False)
    saved("--task", "regression", "--order-by", "date", file="bands.csv", model="tree")
    assert document("search", "bands.csv", *RESUME[2:])["task"] == "regression"
    assert schema()["order_by"] == "date"
    assert schema("--order-by", "")["order_by"] is schema("--group", "weather")["order_by"] is None

    saved()
    stored = json.loads(Path("s.json").read_text())
    Path("s.json").write_text(json.dumps({**stored, "options": {"order_by": "date"}}))
    assert schema()["order_by"] == "date"


def test_predictions_are_in_the_targets_units_and_transformed_rows_say_what_they_lack():
    sequence = saved(
        "--order-by", "date", steps={None: [Step.of("log_target")], "date": [Step.of("weekday")]}
    )
    succeed("apply", "s.json", "--train", SALES, "--predict", "--out", "out.csv")
    predicted = pd.read_csv("out.csv")["prediction"]
    np.testing.assert_allclose(predicted, sequence.to_pipeline("ridge").fit(X, y).predict(X))
    assert predicted.mean() == pytest.approx(y.mean(), rel=0.03)
    assert (
        "log_target works inside" in succeed("apply", "s.json", "--train", SALES, "--out", "out.csv").stderr
    )
    assert pd.read_csv("out.csv")["revenue"].equals(y)


@pytest.mark.parametrize(("out", "read"), [("out.csv", pd.read_csv), ("out.parquet", pd.read_parquet)])
def test_a_boosters_rows_keep_their_gaps_and_their_levels_names(out, read):
    shops = [f"s{row % 260 if row < 300 else 0}" for row in range(len(X))]
    FRAME.assign(shop=shops).to_csv("train.csv", index=False)
    new = X[:3].assign(shop=["s0", "s259", "new"], weather=["sun", "hail", "rain"], temperature=[1, None, 3])
    new.to_csv("new.csv", index=False)
    saved("--target", "revenue", "--kind", "shop=categorical", file="train.csv", model="boosting")
    succeed("apply", "s.json", "--train", "train.csv", "--to", "new.csv", "--out", out)
    rows = read(out).rename(columns=lambda name: name.partition("__")[2])
    assert rows["weather"].fillna("gap").tolist() == ["sun", "gap", "rain"]
    assert rows["shop"][0] == "s0"
    assert rows["temperature"].fillna(-1).tolist() == [1, -1, 3]
    succeed("apply", "s.json", "--train", "train.csv", "--out", out)
    written = read(out).filter(like="shop").iloc[:, 0]
    assert (written.nunique(), set(written[written != shops])) == (255, {"(rare levels)"})


def test_a_script_scores_a_quantity_by_r2(monkeypatch, capsys):
    pipeline = saved().to_pipeline("ridge")
    words, figure = tried(succeed("export", "s.json").stdout, SALES, monkeypatch, capsys).split(": ")
    assert words == "r2 on unseen rows"
    expected = cross_val_score(pipeline, X, y, cv=KFold(shuffle=True, random_state=0))
    assert float(figure) == pytest.approx(expected.mean(), abs=1e-4)


@pytest.mark.parametrize(("library", "name"), [("lightgbm", "LGBMRegressor"), ("xgboost", "XGBRegressor")])
def test_a_boosters_script_names_its_library_and_its_default(library, name, monkeypatch, capsys):
    sequence = saved(model="boosting")
    script = export_script(sequence, getattr(import_module(library), name)(n_estimators=20, n_jobs=1))
    assert library in next(line for line in script.splitlines() if line.startswith("# Needs:")).split()
    assert "SimpleImputer" not in script
    assert float(tried(script, SALES, monkeypatch, capsys).split(": ")[-1]) > 0.2
    assert "SimpleImputer" in export_script(sequence, "ridge")
