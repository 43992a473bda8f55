from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from scripts.benchmarks.__main__ import main
from scripts.benchmarks.protocol.measuring import Score
from scripts.benchmarks.protocol.suites import Dataset
from scripts.benchmarks.scores import Case
from scripts.benchmarks.skill import by_split, by_table, skill
from scripts.benchmarks.skill_tables import conduct, leads, searches, summary, warm_starts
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


def tables_of(systems):
    """Each system has a score for a short table and for a long one."""
    datasets = [Dataset("raw", Path(name), rows) for name, rows in (("short", 100), ("long", 12_000))]
    scores = {
        Case(find_system(system), "linear", dataset, 0): score
        for system, its in systems.items()
        for dataset, score in zip(datasets, its, strict=True)
    }
    return by_table(by_split(scores))


def test_ranges_brevity_and_log_loss_are_counted_by_table():
    promise = {"low": 0.01, "high": 0.05}
    tables = tables_of(
        {
            "baseline": [Score(1, 1.0, log_loss=0.5)] * 2,
            "suggest": [
                Score(1, 0.9, log_loss=0.51, changed=0.1, helping=1.0, gain=0.02, **promise),
                Score(1, 0.9, log_loss=0.6, changed=0.3, helping=0.5, gain=0.06, **promise),
            ],
            "default": [Score(1, 1.0, changed=0.0)] * 2,
        }
    )
    ours, default = (list(conduct(tables[tables.system == name]).values()) for name in ("suggest", "default"))
    assert ours == ["20%", "75% of 2", "50% of 2", "0% of 1", "+0.055", "50% of 2"]
    assert default == ["0%", "", "", "", "", ""]


def test_the_best_fixed_recipe_is_named_and_leads_are_paired():
    errors = {
        "baseline": (1, 1),
        "suggest": (0.8, 0.6),
        "all-splines": (0.7, 1.2),
        "all-target": (0.9, 0.7),
        "evidence": (0.8, 0.64),
    }
    tables = tables_of({name: [Score(1, error) for error in its] for name, its in errors.items()})
    assert [list(row.values())[1:] for row in leads(tables)] == [
        ["all-target, the best fixed recipe", "10.0", "0.0", "2, 0"],
        ["evidence", "2.0", "2.0", "1, 0"],
    ]
    assert leads(tables[tables.system != "suggest"]) == []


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


def test_fixed_recipes_serve_both_tasks_and_steps_are_judged_on_request(folder):
    for name in ("classes", "plain"):
        frame = pd.read_parquet(file := folder / f"{name}.parquet")
        frame.assign(shop="shop " + frame["shop"]).to_parquet(file)
    systems = "suggest,all-splines,all-target,ranks-weighted"
    options = ["--tables", "classes,plain", "--first-split", "--csv", folder / "o.csv"]
    assert "the best fixed recipe" in run(folder, *options, "--systems", systems).stdout
    splits = pd.read_csv(folder / "o.csv", index_col=["system", "dataset"]).sort_index()
    assert splits.failure.isna().all()
    assert splits.helping.isna().all()
    assert splits.changed["ranks-weighted"].tolist() == [1, 1]
    assert splits.sequence["all-target"].str.startswith("shop: target").all()
    assert splits.skill["all-splines", "plain"] > 50
    curved = splits.loc["suggest", "plain"]
    assert curved.gain == pytest.approx(curved.expected, rel=1)
    run(folder, *options, "--systems", "suggest", "--each-step")
    assert (
        pd.read_csv(folder / "o.csv").query("system == 'suggest' and dataset == 'plain'").helping.item() > 0
    )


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


def test_a_search_is_compared_with_the_suggestion_and_with_its_own_promise():
    searched = [Score(1, 0.7, scored=1.0, holds=1.0, overstated=2.0), Score(1, 0.5, scored=0.0)]
    tables = tables_of(
        {"baseline": [Score(1, 1.0)] * 2, "suggest": [Score(1, 0.8)] * 2, "search:10": searched}
    )
    (row,) = searches(tables)
    assert list(row.values())[1:5] == ["search:10", "20.0 ± 10.0", "50% of 2", "100% of 1"]
    assert row["overstated"].startswith("2.0")


def test_a_warm_start_is_judged_only_where_the_cold_search_gains():
    errors = {"baseline": (1, 1), "default": (1, 0.9), "search:2": (0.7, 0.5), "search-cold:20": (0.8, 0.9)}
    (row,) = warm_starts(
        tables_of({name: [Score(1, error) for error in its] for name, its in errors.items()})
    )
    assert (row["median lead"], row["not behind"]) == ("10.0", "100% of 1")
