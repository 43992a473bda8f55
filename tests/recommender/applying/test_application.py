import numpy as np
import pandas as pd
import pytest

from recommender import Sequence, Step, read_table
from recommender.cli.row_files import defused
from tests.ipt_engine.reading.people import CSV, VARIANTS, as_bytes
from tests.recommender.running import refusal, succeed


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    size = random.normal(size=120).round(3)
    frame = pd.DataFrame(
        {
            "customer_id": [f"{number:05}" for number in range(120)],
            "size": size,
            "town": random.choice(list("abcdefgh"), 120),
            "label": np.where(size + random.normal(size=120) > 0.7, "=SUM(A1)", "-"),
        }
    )
    frame.to_csv("train.csv", sep=";", decimal=",", index=False)
    return frame


def saved(steps, model="logistic"):
    sequence = Sequence(read_table("train.csv").schema).with_steps(steps)
    sequence.save("s.json", model)
    return sequence


def applied(*options):
    succeed("apply", "s.json", "--train", "train.csv", "--out", "out.csv", *options)
    return pd.read_csv("out.csv", dtype={"customer_id": str})


def test_predictions_come_in_order_with_identifiers_by_the_saved_model(frame):
    sequence, new = saved({"size": [Step.of("log")]}, "knn"), frame[::-1].drop(columns="label")
    new.to_csv("new.csv", index=False)
    output = applied("--to", "new.csv", "--predict")
    expected = sequence.to_pipeline("knn").fit(frame, frame["label"]).predict(new)
    assert list(output) == ["customer_id", "prediction"]
    assert output["customer_id"].tolist() == new["customer_id"].tolist()
    assert output["prediction"].tolist() == [{"-": "-", "=SUM(A1)": "'=SUM(A1)"}[each] for each in expected]


def test_training_rows_stay_out_of_fold_and_unlabelled_ones_keep_their_place(frame):
    sequence = saved({"town": [Step.of("target")]})
    frame.loc[3, "label"] = None
    frame.to_csv("train.csv", sep=";", decimal=",", index=False)
    output, labelled = applied().iloc[:, 1:-1].to_numpy(), frame.drop(index=3)
    pipeline = sequence.to_pipeline()
    np.testing.assert_allclose(np.delete(output, 3, 0), pipeline.fit_transform(labelled, labelled["label"]))
    np.testing.assert_allclose(output[3:4], pipeline.transform(frame[3:4]))


def test_ratings_in_half_steps_can_be_predicted(frame):
    ratings = np.select([frame["size"] < -0.5, frame["size"] < 0.5], [-0.5, 2], 10.5)
    frame.assign(label=ratings).to_csv("train.csv", index=False)
    saved({}, "tree")
    assert applied("--predict")["prediction"].tolist() == ratings.tolist()


def test_a_step_that_adds_rows_adds_none_to_the_output(frame):
    saved({None: [Step.of("smote")]})
    assert applied()["customer_id"].tolist() == frame["customer_id"].tolist()


@pytest.mark.parametrize("name", ["out.tsv", "out.parquet"])
def test_other_formats_written_in_blocks_hold_the_same_numbers(frame, monkeypatch, name):
    saved({})
    whole = applied()
    monkeypatch.setattr("recommender.applying.application._BLOCK_CELLS", 500)
    succeed("apply", "s.json", "--train", "train.csv", "--out", name)
    output = pd.read_csv(name, sep="\t") if name.endswith("tsv") else pd.read_parquet(name)
    pd.testing.assert_frame_equal(output.iloc[:, 1:-1], whole.iloc[:, 1:-1], check_dtype=False)


def test_predictions_made_in_blocks_are_those_made_at_once(frame, monkeypatch):
    saved({})
    whole = applied("--predict")
    monkeypatch.setattr("recommender.applying.application._PREDICTED_ROWS", 50)
    pd.testing.assert_frame_equal(applied("--predict"), whole)


def test_new_rows_in_other_units_or_codes_are_pointed_out(frame):
    saved({})
    command = ("apply", "s.json", "--train", "train.csv", "--to", "new.csv", "--predict", "--out", "out.csv")
    frame[:40].to_csv("new.csv", index=False)
    assert succeed(*command).stderr == "Wrote out.csv.\n"
    frame.assign(size=frame["size"] * 100, town=frame["town"] + "-ville").to_csv("new.csv", index=False)
    said = succeed(*command).stderr
    assert "'size' lie outside the training range" in said
    assert "'town' are levels that training did not have" in said
    frame.assign(size="large").to_csv("new.csv", index=False)
    assert "'size' has unreadable values, such as 'large'" in succeed(*command).stderr


def test_only_formulas_are_defused():
    formulas, others = ["=1+1", " @x", "-1+A1", "+cmd", "\tx"], ["-1", "+", "-", "-2.5e3", "a=b", -3]
    assert [defused(each) for each in formulas + others] == [f"'{each}" for each in formulas] + others


def test_bad_input_is_refused(frame):
    saved({}, "XGBClassifier")
    frame.drop(columns="town").to_csv("lacking.csv", index=False)
    frame.assign(label="-").to_csv("single.csv", index=False)
    command = ("apply", "s.json", "--out", "out.csv", "--train")
    assert "'town'" in refusal(*command, "train.csv", "--to", "lacking.csv")
    assert "at least two values in 'label'" in refusal(*command, "single.csv")
    assert "--model" in refusal(*command, "train.csv", "--predict")
    assert "an input" in refusal(*command, "train.csv", "--out", "train.csv")
    assert ".parquet" in refusal(*command, "train.csv", "--out", "out.xlsx")


def features_for(first, second, folder):
    (folder / "first").write_bytes(as_bytes(first))
    (folder / "second").write_bytes(as_bytes(second))
    Sequence(read_table(folder / "first", "churn").schema).save(folder / "s.json", "logistic")
    files = ("--train", folder / "first", "--to", folder / "second", "--out", folder / "out.csv")
    succeed("apply", folder / "s.json", *files)
    return pd.read_csv(folder / "out.csv").iloc[:, :-1]


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_second_file_saved_differently_gives_the_same_features(variant, tmp_path):
    plain = features_for(CSV, CSV, tmp_path)
    other = list(VARIANTS.values())[list(VARIANTS).index(variant) - 17]
    for first in (CSV, other):
        pd.testing.assert_frame_equal(features_for(first, VARIANTS[variant], tmp_path), plain)


@pytest.mark.parametrize("column", ["size", "town"])
def test_a_feature_that_arrives_empty_is_predicted_and_pointed_out(frame, column):
    saved({})
    frame[:3].assign(**{column: None}).to_csv("new.csv", index=False)
    said = succeed(
        "apply", "s.json", "--train", "train.csv", "--to", "new.csv", "--predict", "--out", "o.csv"
    )
    assert f"empty in '{column}'" in said.stderr
    assert pd.read_csv("o.csv")["prediction"].count() == 3


@pytest.mark.parametrize("labels", [("001", "010", "100"), ("1.1", "1.10", "1.2"), ("NA", "EMEA", "APAC")])
def test_predictions_are_spelled_as_the_labels_were(frame, labels):
    frame["label"] = np.select([frame["size"] < -0.5, frame["size"] < 0.5], labels[:2], labels[2])
    frame.to_csv("train.csv", index=False)
    saved({}, "tree")
    applied("--predict")
    written = pd.read_csv("out.csv", dtype=str, keep_default_na=False)
    assert written["prediction"].tolist() == frame["label"].tolist()


def test_a_resumed_search_uses_a_column_that_was_constant_before(frame):
    frame.assign(size=1).to_csv("train.csv", index=False)
    saved({})
    frame.to_csv("later.csv", index=False)
    succeed("search", "later.csv", "--resume", "s.json", "--evaluations", 2, "--out", "resumed.json")
    assert list(Sequence.load("resumed.json").schema.kinds) == ["size", "town"]
