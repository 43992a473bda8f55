import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from ipt_engine.models.families import FAMILIES
from recommender.cli import main

WINE = Path(__file__).parents[3] / "examples" / "wine.csv"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_rules_are_printed_and_drawn_for_each_method(tmp_path):
    book = json.loads(run("rules", "--model", "tree", "--json", "--out", tmp_path).stdout)
    drawn = {f"tree-{line['kind']}-{line['method']}.png".replace(" ", "-") for line in book["rules"]}
    assert {path.name for path in tmp_path.iterdir()} == drawn
    assert "tree-tried-any-other-step.png" in drawn
    recipe = book["recipes"][0]["recipe"]
    assert recipe in run("rules", "--model", "tree", "--scoring", "accuracy").stdout
    assert recipe not in run("rules", "--model", "tree").stdout


def test_the_map_places_every_column_of_a_file(tmp_path):
    answer = json.loads(run("map", WINE, "--model", "forest", "--out", tmp_path, "--json").stdout)
    assert len(answer["columns"]) == 13
    assert len(set(answer["names"])) == 1 + max(map(max, answer["clusters"]))
    assert [Path(path).read_bytes()[:4] for path in answer["pictures"]] == [b"\x89PNG"] * 3


@pytest.mark.parametrize("model", [*FAMILIES, "ridge"])
def test_every_family_has_rules_in_plain_words(model):
    text = run("rules", "--model", model).stdout
    assert "Take it" in text
    assert "log10" not in text


def test_a_metric_that_was_not_learned_is_refused_with_the_known_ones():
    refused = run("rules", "--model", "svm", "--scoring", "neg_log_loss")
    assert refused.exit_code == 2
    assert "'roc_auc'" in refused.stderr
