from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from scripts.benchmarks.__main__ import main
from scripts.benchmarks.protocol.measuring import Score
from scripts.benchmarks.protocol.suites import Dataset
from scripts.benchmarks.scores import Case
from scripts.benchmarks.skill import by_split, by_table, skill, summary
from scripts.benchmarks.systems import find_system


@pytest.mark.parametrize(
    ("error", "baseline", "expected"),
    [(3, 4, 25), (5, 4, -25), (40, 4, -50), (0, 0, 0), (1e-9, 0, -50), (np.nan, 4, 0)],
)
def test_skill(error, baseline, expected):
    assert skill(error, baseline) == expected


def test_tables_weigh_the_same_and_a_failure_scores_zero():
    errors = {("a", 0): 0.4, ("a", 1): 0.7, ("a", 2): None, ("b", 0): 9.0, ("c", 0): 1.02}
    scores = {
        Case(find_system(system), "linear", Dataset("raw", Path(name), 100), seed): score
        for (name, seed), error in errors.items()
        for system, score in [
            ("baseline", Score(1, 1.0)),
            ("splines", Score(1, error, failure="" if error else "broke")),
        ]
    }
    found = summary(by_table(by_split(scores)).query("system == 'splines'"))
    expected = {"skill": "-7.3", "standard error": "23.2", "median": "-2.0", "worst": "-50.0"}
    assert found.items() >= (expected | {"tables": 3, "harmed": "33%", "failures": 1}).items()


def run(folder, *arguments):
    return CliRunner().invoke(main, ["skill", "--raw", folder, "--cache", folder / "cache", *arguments])


def test_the_command_scores_our_systems(folder):
    systems = "default,suggest,suggest-stacked,search:0.5"
    result = run(
        folder, "--tables", "classes", "--first-split", "--systems", systems, "--csv", folder / "o.csv"
    )
    assert result.exit_code == 0
    splits = pd.read_csv(folder / "o.csv", index_col="system")
    assert splits.failure.isna().all()
    assert (splits.accuracy > 0.8).all()
    assert splits.steps["default"] == 0


def test_the_command_lists_tables_and_finds_the_errors_that_differ(folder):
    run(folder, "--systems", "splines", "--csv", file := folder / "o.csv")
    splits = pd.read_csv(file)
    assert splits.query("system == 'splines' and dataset == 'plain'").skill.min() > 50
    splits.loc[(splits.system == "splines") & (splits.dataset == "ordered"), "error"] *= 1.01
    splits.to_csv(file)
    output = run(folder, "--systems", "splines", "--per-table", "--compare", file).stdout
    assert "| grouped |" in output
    assert "| raw | linear | baseline | 10 | 10 |" in output
    assert "| raw | linear | splines | 10 | 9 |" in output
    assert "| raw | linear | splines | ordered | 0 |" in output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--systems", "search"], "search:SECONDS"),
        (["--models", "logistic"], "'linear'"),
        (["--tables", "plain,long"], "no table long"),
        (["--suites", "clean"], "needs --corpus"),
    ],
)
def test_a_wrong_option_is_named(folder, arguments, cause):
    result = run(folder, *arguments)
    assert result.exit_code == 2
    assert cause in result.stderr
