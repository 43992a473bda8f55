"""Sequence files of version 0.1.0 open whole and predict what they did."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ipt_engine.tables import read_like
from recommender import Sequence, read_table
from tests.promises.release import STORED
from tests.recommender.running import succeed

PREDICTED = json.loads((STORED / "predicted.json").read_text(encoding="utf-8"))
METHODS = [json.loads(line) for line in (STORED / "methods.jsonl").read_text(encoding="utf-8").splitlines()]
# Another version of the solver may stop at a slightly different point.
TOLERANCE = 0.005
# Another version of scikit-learn may draw other trees, landmarks, rows or folds from the same seed.
DRAWN = {
    *("tree_leaves", "leaf_shares", "kernel_features", "kernel_discriminants"),
    *("best_k", "relevance_weighting", "prototypes"),
}
MEAN_TOLERANCE_IF_DRAWN = 0.03

each_file = pytest.mark.parametrize("name", PREDICTED)


def path_of(name):
    return STORED / "sequences" / f"{name}.json"


def stored(path):
    return json.loads(path.read_text(encoding="utf-8"))


def fitted(pipeline, sequence, train):
    table = read_table(train)
    return pipeline.fit(read_like(train, sequence.schema), table.classes[table.y])


def assert_same(probabilities, expected, sequence):
    if any(step.method in DRAWN for _, step in sequence):
        assert np.abs(probabilities - np.array(expected)).mean() < MEAN_TOLERANCE_IF_DRAWN
    else:
        np.testing.assert_allclose(probabilities, expected, atol=TOLERANCE)


def classifier_of(name):
    return "boosting" if name == "boosting" else "logistic"


@each_file
def test_a_file_loads_whole_and_saves_again(name, tmp_path):
    file, sequence = stored(path_of(name)), Sequence.load(path_of(name))
    for column, steps in {**file["local"], None: file["global"]}.items():
        assert [step.method for step in sequence.steps(column)] == [step["method"] for step in steps]
        for step, written in zip(sequence.steps(column), steps, strict=True):
            assert written["parameters"].items() <= dict(step.parameters).items()
    sequence.save(tmp_path / "again.json")
    assert Sequence.load(tmp_path / "again.json") == sequence


@each_file
def test_a_file_gives_the_same_probabilities(name):
    sequence, then = Sequence.load(path_of(name)), PREDICTED[name]
    model = fitted(sequence.to_pipeline(classifier_of(name)), sequence, STORED / then["train"])
    new = read_like(STORED / then["new"], sequence.schema)
    assert_same(model.predict_proba(new), then["probabilities"], sequence)


@each_file
def test_a_file_applies_and_exports_with_its_own_model(name, tmp_path):
    then, out, script = PREDICTED[name], tmp_path / "predictions.csv", tmp_path / "exported.py"
    train, new = STORED / then["train"], STORED / then["new"]
    succeed("apply", path_of(name), "--train", train, "--to", new, "--predict", "--out", out)
    applied = pd.read_csv(out)["prediction"]
    # A row or so may lie on the border between two classes.
    assert (applied != then["predictions"]).sum() <= max(1, len(applied) // 50)

    succeed("export", path_of(name), "--out", script)
    names = runpy.run_path(str(script))
    if name == "frame":
        # It came from no file, so its script is given DataFrames.
        X, rows = (pd.read_csv(each, parse_dates=["joined"]) for each in (train, new))
        y = X.pop("label")
    else:
        (X, y), rows = names["read"](train), names["read_rows"](new)
    assert names["build_pipeline"]().fit(X, y).predict(rows).tolist() == applied.tolist()


@each_file
def test_a_search_resumes_with_the_files_question(name, tmp_path):
    path, out = path_of(name), tmp_path / "resumed.json"
    succeed("search", STORED / PREDICTED[name]["train"], "--resume", path, "--evaluations", 2, "--out", out)
    before, after = stored(path), stored(out)
    assert after["model"] == before["model"]
    assert before.get("options", {}).items() <= after.get("options", {}).items()
    earlier, resumed = Sequence.load(path), Sequence.load(out)
    assert resumed.schema.kinds == earlier.schema.kinds
    for pin in before.get("options", {}).get("pins", ()):
        column = pin.split("=")[0]
        assert resumed.steps(column) == earlier.steps(column)


def load(folder, steps):
    """The stored empty sequence with these stored steps in it, which is how 0.1.0 wrote such a file."""
    local = {column: [step] for column, step in steps.items() if column is not None}
    file = stored(STORED / "default.json") | {
        "local": local,
        "global": [steps[None]] if None in steps else [],
    }
    (folder / "steps.json").write_text(json.dumps(file), encoding="utf-8")
    return Sequence.load(folder / "steps.json")


def title(line):
    return "-".join(map(str, [line["step"]["method"], *line["step"]["parameters"].values()]))


@pytest.fixture(scope="module")
def rows():
    table = read_table(STORED / "train.csv")
    return table.raw, table.classes[table.y], read_like(STORED / "new.csv", table.schema)


@pytest.mark.parametrize("line", METHODS, ids=title)
def test_each_method_gives_the_same_probabilities(line, rows, tmp_path):
    X, y, new = rows
    sequence = load(tmp_path, dict.fromkeys(line["columns"], line["step"]))
    model = sequence.to_pipeline("logistic").fit(X, y)
    assert_same(model.predict_proba(new)[:, 0], line["probabilities"], sequence)


@pytest.mark.parametrize("line", [line for line in METHODS if "values" in line], ids=title)
def test_ranks_splines_and_bins_give_the_same_values(line, rows, tmp_path):
    X, y, new = rows
    dropped = {column: {"method": "drop", "parameters": {}} for column in load(tmp_path, {}).schema.kinds}
    for column, expected in line["values"].items():
        values = load(tmp_path, dropped | {column: line["step"]}).to_pipeline().fit(X, y).transform(new)
        dense = values.toarray() if sparse.issparse(values) else values
        np.testing.assert_allclose(dense, expected, atol=0.001, err_msg=column)
