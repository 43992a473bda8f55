import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from recommender.cli import main
from tests.recommender.running import SALES, refusal

WINE = Path(__file__).parents[3] / "examples" / "wine.csv"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_rules_are_printed_and_drawn_for_each_method(tmp_path):
    book = json.loads(run("rules", "--model", "tree", "--json", "--out", tmp_path).stdout)
    assert {path.name for path in tmp_path.iterdir()} == {f"tree-{method}.png" for method in book["columns"]}
    assert "drop" in book["columns"]
    assert book["recipes"][0]["recipe"] in run("rules", "--model", "tree").stdout


def test_the_map_places_every_column_of_a_file(tmp_path):
    answer = json.loads(run("map", WINE, "--model", "forest", "--out", tmp_path, "--json").stdout)
    assert len(answer["columns"]) == 13
    assert [Path(path).read_bytes()[:4] for path in answer["pictures"]] == [b"\x89PNG"] * 3


@pytest.mark.parametrize(
    ("command", "what"),
    [
        (("rules", "--model", "boosting"), "boosting"),
        (("rules", "--model", "ridge"), "regression"),
        (("rules", "--model", "tree", "--scoring", "r2"), "regression"),
        (("map", SALES, "--model", "tree"), "regression"),
        (("map", SALES, "--task", "regression"), "regression"),
    ],
)
def test_no_other_rules_stand_in_for_missing_ones(command, what):
    assert f"no rules for {what}." in refusal(*command)


def test_a_metric_that_was_not_learned_is_refused_with_the_known_ones():
    refused = run("rules", "--model", "svm", "--scoring", "neg_log_loss")
    assert refused.exit_code == 2
    assert "'roc_auc'" in refused.stderr
